//! The `acc` attributes, and where they stand. Their clauses are in the modules below.

mod data;
mod loops;
mod tuning;

pub use data::{DataClause, Request, Section, Transfer, take_requests};
pub use loops::{LoopClauses, MAX_COLLAPSE, Manner, Operator};
use proc_macro2::{Ident, TokenStream};
use syn::ext::IdentExt;
use syn::parse::{ParseStream, Parser};
use syn::punctuated::Punctuated;
use syn::{Attribute, Error, Expr, Meta, Result, Token};
pub use tuning::HintKind;

use super::{Errors, Place};

const ATTRIBUTES: &[&str] = &[
    "parallel",
    "kernels",
    "serial",
    "data",
    "seq",
    "atomic",
    "offload",
    "update",
    "wait",
    "host_data",
];

/// All that the attributes on one item or statement ask for. Each `Ident` is an attribute's name.
#[derive(Default)]
pub struct Directives {
    /// `parallel`, `kernels` or `serial`.
    pub parallel: Option<(Ident, LoopClauses)>,
    pub data: Option<(Ident, Vec<DataClause>)>,
    pub seq: Option<Ident>,
    pub atomic: Option<Ident>,
    pub offload: Option<Ident>,
}

/// The `name` in `#[acc::name]` or `#[jacc::acc::name]`.
pub fn directive_name(attribute: &Attribute) -> Option<&Ident> {
    let segments: Vec<_> = attribute.path().segments.iter().map(|segment| &segment.ident).collect();
    match segments[..] {
        [acc, name] if acc == "acc" => Some(name),
        [jacc, acc, name] if jacc == "jacc" && acc == "acc" => Some(name),
        _ => None,
    }
}

/// Whether `#[acc::seq]` is among the attributes.
pub fn is_sequential(attributes: &[Attribute]) -> bool {
    attributes.iter().filter_map(directive_name).any(|name| name == "seq")
}

impl Directives {
    /// Removes the `acc` attributes from `attributes`, and reads them.
    pub fn take(attributes: &mut Vec<Attribute>, errors: &mut Errors) -> Self {
        let mut directives = Directives::default();
        attributes.retain(|attribute| {
            let Some(name) = directive_name(attribute) else { return true };
            let read = match &attribute.meta {
                Meta::Path(_) => directives.add(name, TokenStream::new()),
                meta => {
                    meta.require_list().and_then(|list| directives.add(name, list.tokens.clone()))
                }
            };
            read.unwrap_or_else(|error| errors.push(error));
            false
        });
        directives
    }

    fn add(&mut self, name: &Ident, clauses: TokenStream) -> Result<()> {
        match &*name.to_string() {
            "parallel" | "kernels" | "serial" | "data" => {
                (|input: ParseStream| self.parse_clauses(name, input)).parse2(clauses)
            }
            "atomic" => {
                // OpenACC's kinds are allowed, though the statement shows which it is.
                let kinds = ["update", "capture", "read", "write"];
                let kind: Option<Ident> = syn::parse2(clauses)?;
                self.atomic = Some(name.clone());
                kind.filter(|kind| !kinds.iter().any(|known| kind == known))
                    .map_or(Ok(()), |kind| Err(unknown("clause", &kind, &kinds)))
            }
            "host_data" => {
                let (_, arrays) = self.data.get_or_insert_with(|| (name.clone(), Vec::new()));
                data::parse_host_data(name, clauses).map(|lent| arrays.extend(lent))
            }
            "update" | "wait" => Err(Error::new(
                name.span(),
                format!("`#[acc::{name}]` belongs on a statement, which may be an empty block"),
            )),
            "seq" | "offload" if !clauses.is_empty() => {
                Err(Error::new_spanned(clauses, format!("`#[acc::{name}]` takes no clauses")))
            }
            "seq" => {
                self.seq = Some(name.clone());
                Ok(())
            }
            "offload" => {
                self.offload = Some(name.clone());
                Ok(())
            }
            _ => Err(unknown("attribute", name, ATTRIBUTES)),
        }
    }

    fn parse_clauses(&mut self, name: &Ident, input: ParseStream) -> Result<()> {
        let mut of_loop = if name == "data" {
            self.data.get_or_insert_with(|| (name.clone(), Vec::new()));
            None
        } else {
            let manner = match &*name.to_string() {
                "kernels" => Manner::Kernels,
                "serial" => Manner::Serial,
                _ => Manner::Parallel,
            };
            let new = || (name.clone(), LoopClauses { manner, ..LoopClauses::default() });
            let (first, clauses) = self.parallel.get_or_insert_with(new);
            if first != name {
                return Err(Error::new(
                    name.span(),
                    format!("this cannot be both `{first}` and `{name}`"),
                ));
            }
            Some(clauses)
        };
        while !input.is_empty() {
            let clause = Ident::parse_any(input)?;
            let is_among = |names: &[&str]| names.iter().any(|name| clause == name);
            match &mut of_loop {
                _ if is_among(data::CLAUSES) => {
                    let (_, arrays) = self.data.get_or_insert_with(|| (name.clone(), Vec::new()));
                    arrays.extend(data::parse(&clause, input)?);
                }
                Some(of_loop) if is_among(loops::CLAUSES) => of_loop.parse(&clause, input)?,
                Some(of_loop) if is_among(tuning::CLAUSES) => {
                    of_loop.tuning.parse(&clause, input)?
                }
                Some(_) => {
                    let known = [loops::CLAUSES, tuning::CLAUSES, data::CLAUSES].concat();
                    return Err(unknown("clause", &clause, &known));
                }
                None => return Err(unknown("clause", &clause, data::CLAUSES)),
            }
            input.parse::<Option<Token![,]>>()?;
        }
        Ok(())
    }
}

/// The error for a name that is not among the `known` ones of its `kind`.
fn unknown(kind: &str, name: &Ident, known: &[&str]) -> Error {
    let typed = name.to_string().to_lowercase();
    let distance = |known: &&&str| strsim::damerau_levenshtein(&typed, known);
    let advice = match known.iter().min_by_key(distance) {
        Some(nearest) if distance(&nearest) <= typed.len() / 3 => {
            format!("did you mean `{nearest}`?")
        }
        _ => format!("expected one of `{}`", known.join("`, `")),
    };
    Error::new(name.span(), format!("unknown {kind} `{name}`: {advice}"))
}

/// Parses what stands in the parentheses after `clause`, of which `example` is a sample.
fn arguments<T>(
    clause: &Ident,
    example: &str,
    input: ParseStream,
    parse: impl FnOnce(ParseStream) -> Result<T>,
) -> Result<T> {
    let missing = || {
        Error::new(clause.span(), format!("`{clause}` needs an argument: `{clause}({example})`"))
    };
    if !input.peek(syn::token::Paren) {
        return Err(missing());
    }
    let inner;
    syn::parenthesized!(inner in input);
    if inner.is_empty() { Err(missing()) } else { parse(&inner) }
}

fn places(input: ParseStream, place: fn(&Expr) -> Option<Place>) -> Result<Vec<Place>> {
    let exprs = Punctuated::<Expr, Token![,]>::parse_terminated(input)?;
    let message = "expected a variable or a field, such as `a` or `self.a`";
    exprs.iter().map(|expr| place(expr).ok_or_else(|| Error::new_spanned(expr, message))).collect()
}

/// The attributes in front of a statement.
pub fn attributes_of_statement(statement: &mut syn::Stmt) -> Option<&mut Vec<Attribute>> {
    match statement {
        syn::Stmt::Local(local) => Some(&mut local.attrs),
        syn::Stmt::Expr(expr, _) => attributes_of(expr),
        _ => None,
    }
}

/// The attributes in front of an expression, if it is of a kind that a statement can start with.
pub fn attributes_of(expr: &mut Expr) -> Option<&mut Vec<Attribute>> {
    match expr {
        Expr::Assign(syn::ExprAssign { left, .. }) | Expr::Binary(syn::ExprBinary { left, .. }) => {
            attributes_of(left)
        }
        Expr::Cast(cast) => attributes_of(&mut cast.expr),
        Expr::Block(syn::ExprBlock { attrs, .. })
        | Expr::Array(syn::ExprArray { attrs, .. })
        | Expr::Await(syn::ExprAwait { attrs, .. })
        | Expr::Break(syn::ExprBreak { attrs, .. })
        | Expr::Continue(syn::ExprContinue { attrs, .. })
        | Expr::Lit(syn::ExprLit { attrs, .. })
        | Expr::Reference(syn::ExprReference { attrs, .. })
        | Expr::Return(syn::ExprReturn { attrs, .. })
        | Expr::Struct(syn::ExprStruct { attrs, .. })
        | Expr::Try(syn::ExprTry { attrs, .. })
        | Expr::Call(syn::ExprCall { attrs, .. })
        | Expr::Field(syn::ExprField { attrs, .. })
        | Expr::ForLoop(syn::ExprForLoop { attrs, .. })
        | Expr::If(syn::ExprIf { attrs, .. })
        | Expr::Index(syn::ExprIndex { attrs, .. })
        | Expr::Loop(syn::ExprLoop { attrs, .. })
        | Expr::Macro(syn::ExprMacro { attrs, .. })
        | Expr::Match(syn::ExprMatch { attrs, .. })
        | Expr::MethodCall(syn::ExprMethodCall { attrs, .. })
        | Expr::Paren(syn::ExprParen { attrs, .. })
        | Expr::Path(syn::ExprPath { attrs, .. })
        | Expr::Tuple(syn::ExprTuple { attrs, .. })
        | Expr::Unary(syn::ExprUnary { attrs, .. })
        | Expr::Unsafe(syn::ExprUnsafe { attrs, .. })
        | Expr::While(syn::ExprWhile { attrs, .. }) => Some(attrs),
        _ => None,
    }
}
