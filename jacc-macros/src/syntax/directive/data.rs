//! The clauses that say which arrays stay on the devices, and the attributes that move them early.

use proc_macro2::{Ident, TokenStream};
use quote::ToTokens;
use syn::ext::IdentExt;
use syn::parse::{ParseStream, Parser};
use syn::punctuated::Punctuated;
use syn::{Attribute, Error, Expr, Meta, Result, Token};

use super::{arguments, directive_name, places, unknown};
use crate::syntax::{Errors, Place, unparenthesized};

pub const CLAUSES: &[&str] =
    &["copy", "copyin", "copyout", "create", "present", "deviceptr", "async", "wait"];
const UPDATE_CLAUSES: &[&str] = &["host", "self", "device", "async", "wait"];

pub enum DataClause {
    Array(Transfer, Section),
    /// An argument of `async` or `wait`. Work is queued in order, so only its type matters.
    Queue(Expr),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Transfer {
    Copy,
    CopyIn,
    CopyOut,
    Create,
    Present,
    /// `present` of one of the function's slice parameters.
    Parameter {
        mutable: bool,
    },
    DevicePtr,
    UseDevice,
}

/// `a`, or `a[lo..hi]`.
pub struct Section {
    pub array: Place,
    pub range: Option<Expr>,
}

/// What `#[acc::update]` or `#[acc::wait]` asks for ahead of a statement.
pub enum Request {
    Host(Section),
    Device(Section),
    Queue(Expr),
    Wait,
}

/// Parses what follows `clause`, which is one of [`CLAUSES`].
pub fn parse(clause: &Ident, input: ParseStream) -> Result<Vec<DataClause>> {
    let transfer = match &*clause.to_string() {
        "copy" => Transfer::Copy,
        "copyin" => Transfer::CopyIn,
        "copyout" => Transfer::CopyOut,
        "create" => Transfer::Create,
        "present" => Transfer::Present,
        "deviceptr" => return whole_arrays(Transfer::DevicePtr, clause, input),
        _ => return Ok(queues(clause, input)?.into_iter().map(DataClause::Queue).collect()),
    };
    let sections = sections(clause, input)?.into_iter();
    Ok(sections.map(|section| DataClause::Array(transfer, section)).collect())
}

/// Parses the clauses of `#[acc::host_data]`, which is `name`.
pub fn parse_host_data(name: &Ident, clauses: TokenStream) -> Result<Vec<DataClause>> {
    let arrays = each_clause(clauses, &["use_device"], |clause, input| {
        whole_arrays(Transfer::UseDevice, clause, input)
    })?;
    let message = "`#[acc::host_data]` needs the arrays to hand out: `use_device(a)`";
    if arrays.is_empty() { Err(Error::new(name.span(), message)) } else { Ok(arrays) }
}

/// Removes `#[acc::update]` and `#[acc::wait]` from a statement's attributes, and reads them.
pub fn take_requests(attributes: &mut Vec<Attribute>, errors: &mut Errors) -> Vec<Request> {
    let mut requests = Vec::new();
    attributes.retain(|attribute| {
        let clauses = || match &attribute.meta {
            Meta::Path(_) => Ok(TokenStream::new()),
            meta => meta.require_list().map(|list| list.tokens.clone()),
        };
        let read = match directive_name(attribute) {
            Some(name) if name == "update" => clauses().and_then(|it| parse_update(name, it)),
            Some(name) if name == "wait" => clauses().and_then(parse_wait),
            _ => return true,
        };
        read.map_or_else(|error| errors.push(error), |read| requests.extend(read));
        false
    });
    requests
}

fn parse_update(name: &Ident, clauses: TokenStream) -> Result<Vec<Request>> {
    let requests = each_clause(clauses, UPDATE_CLAUSES, |clause, input| {
        Ok(match &*clause.to_string() {
            "host" | "self" => sections(clause, input)?.into_iter().map(Request::Host).collect(),
            "device" => sections(clause, input)?.into_iter().map(Request::Device).collect(),
            _ => queues(clause, input)?.into_iter().map(Request::Queue).collect(),
        })
    })?;
    if requests.iter().all(|request| matches!(request, Request::Queue(_))) {
        let message = "`#[acc::update]` needs something to move: `host(a)` or `device(a)`";
        return Err(Error::new(name.span(), message));
    }
    Ok(requests)
}

fn parse_wait(queues: TokenStream) -> Result<Vec<Request>> {
    let queues = expressions.parse2(queues)?.into_iter().map(Request::Queue);
    Ok(queues.chain([Request::Wait]).collect())
}

/// Parses clauses whose names are among the `known` ones.
fn each_clause<T>(
    clauses: TokenStream,
    known: &[&str],
    parse: impl Fn(&Ident, ParseStream) -> Result<Vec<T>>,
) -> Result<Vec<T>> {
    let parser = |input: ParseStream| {
        let mut all = Vec::new();
        while !input.is_empty() {
            let clause = Ident::parse_any(input)?;
            if known.iter().all(|name| clause != name) {
                return Err(unknown("clause", &clause, known));
            }
            all.extend(parse(&clause, input)?);
            input.parse::<Option<Token![,]>>()?;
        }
        Ok(all)
    };
    parser.parse2(clauses)
}

fn expressions(input: ParseStream) -> Result<Vec<Expr>> {
    Ok(Punctuated::<Expr, Token![,]>::parse_terminated(input)?.into_iter().collect())
}

/// The arguments of `async` or `wait`, which need none.
fn queues(clause: &Ident, input: ParseStream) -> Result<Vec<Expr>> {
    if !input.peek(syn::token::Paren) {
        return Ok(Vec::new());
    }
    let queues = arguments(clause, "1", input, expressions)?;
    match queues.get(1).filter(|_| clause == "async") {
        Some(second) => Err(Error::new_spanned(second, "`async` takes one queue")),
        None => Ok(queues),
    }
}

fn whole_arrays(transfer: Transfer, clause: &Ident, input: ParseStream) -> Result<Vec<DataClause>> {
    let arrays = arguments(clause, "a", input, |input| places(input, Place::of))?.into_iter();
    Ok(arrays.map(|array| DataClause::Array(transfer, Section { array, range: None })).collect())
}

fn sections(clause: &Ident, input: ParseStream) -> Result<Vec<Section>> {
    arguments(clause, "a", input, |input| {
        refuse_start_and_length(input.cursor().token_stream())?;
        expressions(input)?.iter().map(Section::of).collect()
    })
}

/// OpenACC's `a[start:length]`.
fn refuse_start_and_length(tokens: TokenStream) -> Result<()> {
    use proc_macro2::{Delimiter, TokenTree};
    let has_colon = |input: ParseStream| {
        let _ = input.parse::<Expr>();
        let found = input.peek(Token![:]);
        input.parse::<TokenStream>().map(|_| found)
    };
    for token in tokens {
        if let TokenTree::Group(index) = token
            && index.delimiter() == Delimiter::Bracket
            && has_colon.parse2(index.stream()).unwrap_or(false)
        {
            let message = "a part of an array is a Rust range here: `a[start..end]`";
            return Err(Error::new(index.span(), message));
        }
    }
    Ok(())
}

impl Section {
    fn of(expr: &Expr) -> Result<Self> {
        let (array, range) = match unparenthesized(expr) {
            Expr::Index(part) => (&*part.expr, Some(unparenthesized(&part.index).clone())),
            array => (array, None),
        };
        if let Some(Expr::Lit(index)) = &range {
            let index = index.to_token_stream();
            let message = format!("expected a range, such as `..{index}` or `{index}..={index}`");
            return Err(Error::new_spanned(index, message));
        }
        let message =
            "expected a variable, a field or a range of one, such as `self.a` or `a[..n]`";
        let array = Place::of(array).ok_or_else(|| Error::new_spanned(expr, message))?;
        Ok(Section { array, range })
    }
}
