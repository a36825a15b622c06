//! The clauses that say what a loop does with its variables.

use proc_macro2::{Ident, Span, TokenStream, TokenTree};
use quote::ToTokens;
use syn::ext::IdentExt;
use syn::parse::{Parse, ParseStream};
use syn::{Error, Expr, LitInt, Path, Result, Token};

use super::tuning::Tuning;
use super::{arguments, places, unknown};
use crate::syntax::Place;

pub const CLAUSES: &[&str] =
    &["reduction", "collapse", "scan", "private", "firstprivate", "if", "unsafe", "independent"];

/// The most loops that are collapsed into one.
pub const MAX_COLLAPSE: usize = 8;

#[derive(Clone, Default)]
pub struct LoopClauses {
    pub collapse: Option<(LitInt, usize)>,
    pub reductions: Vec<(Operator, Place)>,
    /// Those of the reductions whose operator is [`Operator::Given`].
    pub functions: Vec<(Place, Path)>,
    pub scans: Vec<(Operator, Place)>,
    pub privates: Vec<Place>,
    pub firstprivates: Vec<Place>,
    /// The loop runs in order on the host unless this holds.
    pub condition: Option<Expr>,
    /// Where `unsafe(independent)` stands.
    pub independent: Option<Span>,
    pub manner: Manner,
    pub tuning: Tuning,
}

/// Which attribute a loop runs under.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Manner {
    #[default]
    Parallel,
    /// It runs in parallel only if that can be proved right.
    Kernels,
    /// It is a block, which is its one iteration.
    Serial,
}

/// How a reduction combines values. The names are those of `jacc_kernels::reduction`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operator {
    Sum,
    Product,
    Min,
    Max,
    Least,
    Greatest,
    And,
    Or,
    Xor,
    /// A function of the user's.
    Given,
}

impl Operator {
    /// How a clause spells it.
    pub fn symbol(self) -> &'static str {
        match self {
            Operator::Sum => "+",
            Operator::Product => "*",
            Operator::Min | Operator::Least => "min",
            Operator::Max | Operator::Greatest => "max",
            Operator::And => "&",
            Operator::Or => "|",
            Operator::Xor => "^",
            Operator::Given => "function",
        }
    }
}

impl LoopClauses {
    /// Parses what follows `clause`, which is one of [`CLAUSES`].
    pub fn parse(&mut self, clause: &Ident, input: ParseStream) -> Result<()> {
        let variables = |input: ParseStream| places(input, Place::of);
        match &*clause.to_string() {
            "collapse" => self.collapse = Some(arguments(clause, "2", input, collapse)?),
            "reduction" => arguments(clause, "+: sum", input, |input| self.reduction(input))?,
            "scan" => {
                let (operator, function, scanned) = arguments(clause, "+: sum", input, reduction)?;
                if let Some(function) = function {
                    return Err(Error::new_spanned(
                        function,
                        "a scan takes one of `+ * min max & | ^`",
                    ));
                }
                self.scans.extend(scanned.into_iter().map(|place| (operator, place)));
            }
            "private" => self.privates.extend(arguments(clause, "t", input, variables)?),
            "firstprivate" => self.firstprivates.extend(arguments(clause, "t", input, variables)?),
            "if" => self.condition = Some(arguments(clause, "n > 1000", input, Expr::parse)?),
            "unsafe" => {
                let promise = arguments(clause, "independent", input, Ident::parse_any)?;
                if promise != "independent" {
                    return Err(unknown("promise", &promise, &["independent"]));
                }
                self.independent = Some(clause.span());
            }
            _ => {
                let message =
                    "jacc cannot check this promise, so it is spelt `unsafe(independent)`";
                return Err(Error::new(clause.span(), message));
            }
        }
        Ok(())
    }

    fn reduction(&mut self, input: ParseStream) -> Result<()> {
        let (operator, function, reduced) = reduction(input)?;
        for place in reduced {
            self.functions.extend(function.clone().map(|function| (place.clone(), function)));
            self.reductions.push((operator, place));
        }
        Ok(())
    }

    /// Those that the clauses list.
    pub fn variables(&self) -> impl Iterator<Item = &Place> {
        let reduced = self.reductions.iter().chain(&self.scans).map(|(_, place)| place);
        reduced.chain(&self.privates).chain(&self.firstprivates)
    }

    /// Drops from the clauses the variables that fail `test`, which is told whether they are reduced.
    pub fn retain(&mut self, test: impl Fn(&Place, bool) -> bool) {
        self.reductions.retain(|(_, place)| test(place, true));
        self.scans.retain(|(_, place)| test(place, true));
        self.privates.retain(|place| test(place, false));
        self.firstprivates.retain(|place| test(place, false));
    }

    /// Whether a `reduction` or a `scan` clause lists the place.
    pub fn lists(&self, place: &Place) -> bool {
        self.reductions.iter().chain(&self.scans).any(|(_, listed)| listed == place)
    }

    /// The function that a clause reduces the place with.
    pub fn function_of(&self, place: &Place) -> Option<&Path> {
        self.functions.iter().find(|(listed, _)| listed == place).map(|(_, function)| function)
    }
}

fn collapse(input: ParseStream) -> Result<(LitInt, usize)> {
    let message = format!("`collapse` takes a number from 1 to {MAX_COLLAPSE}");
    let literal: LitInt = input.parse().map_err(|error| Error::new(error.span(), &message))?;
    let depth = literal.base10_parse().ok().filter(|depth| (1..=MAX_COLLAPSE).contains(depth));
    Ok((literal.clone(), depth.ok_or(Error::new(literal.span(), message))?))
}

/// Parses `operator: variables`.
fn reduction(input: ParseStream) -> Result<(Operator, Option<Path>, Vec<Place>)> {
    let (span, mut tokens) = (input.span(), TokenStream::new());
    while !input.is_empty() && (input.peek(Token![::]) || !input.peek(Token![:])) {
        match input.parse::<Option<Token![::]>>()? {
            Some(colons) => colons.to_tokens(&mut tokens),
            None => input.parse::<TokenTree>()?.to_tokens(&mut tokens),
        }
    }
    let expected = || {
        Error::new(
            span,
            "expected one of `+ * min max & | ^ && ||`, or a function, as in `reduction(+: sum)`",
        )
    };
    input.parse::<Token![:]>().map_err(|_| expected())?;
    let (operator, function) = match &*tokens.to_string().replace(' ', "") {
        "+" => (Operator::Sum, None),
        "*" => (Operator::Product, None),
        "min" => (Operator::Min, None),
        "max" => (Operator::Max, None),
        "&" | "&&" => (Operator::And, None),
        "|" | "||" => (Operator::Or, None),
        "^" => (Operator::Xor, None),
        _ => (Operator::Given, Some(syn::parse2(tokens).map_err(|_| expected())?)),
    };
    Ok((operator, function, places(input, Place::assigned_by)?))
}
