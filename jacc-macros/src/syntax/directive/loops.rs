//! The clauses that say what a loop does with its variables.

use proc_macro2::Ident;
use syn::parse::ParseStream;
use syn::{Error, LitInt, Result, Token};

use super::tuning::Tuning;
use super::{arguments, places};
use crate::syntax::Place;

pub const CLAUSES: &[&str] = &["reduction", "collapse"];

/// The most loops that are collapsed into one.
pub const MAX_COLLAPSE: usize = 8;

#[derive(Clone, Default)]
pub struct LoopClauses {
    pub collapse: Option<(LitInt, usize)>,
    pub reductions: Vec<(Operator, Place)>,
    pub tuning: Tuning,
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
        }
    }
}

impl LoopClauses {
    /// Parses what follows `clause`, which is one of [`CLAUSES`].
    pub fn parse(&mut self, clause: &Ident, input: ParseStream) -> Result<()> {
        arguments(clause, "…", input, |input| self.parse_arguments(clause, input))
    }

    fn parse_arguments(&mut self, clause: &Ident, input: ParseStream) -> Result<()> {
        if clause == "collapse" {
            let literal: LitInt = input.parse()?;
            let depth =
                literal.base10_parse().ok().filter(|depth| (1..=MAX_COLLAPSE).contains(depth));
            let message = format!("`collapse` takes a number from 1 to {MAX_COLLAPSE}");
            self.collapse =
                Some((literal.clone(), depth.ok_or(Error::new(literal.span(), message))?));
            return Ok(());
        }
        let (span, mut symbol) = (input.span(), String::new());
        while !input.is_empty() && !input.peek(Token![:]) {
            symbol += &input.parse::<proc_macro2::TokenTree>()?.to_string();
        }
        let operator = match &*symbol {
            "+" => Operator::Sum,
            "*" => Operator::Product,
            "min" => Operator::Min,
            "max" => Operator::Max,
            "&" | "&&" => Operator::And,
            "|" | "||" => Operator::Or,
            "^" => Operator::Xor,
            _ => {
                return Err(Error::new(
                    span,
                    "expected one of `+ * min max & | ^ && ||`, as in `reduction(+: sum)`",
                ));
            }
        };
        input.parse::<Token![:]>()?;
        self.reductions
            .extend(places(input, Place::assigned_by)?.into_iter().map(|place| (operator, place)));
        Ok(())
    }
}
