//! The clauses that say how a loop is laid out on a device, and how exactly it computes.

use proc_macro2::Ident;
use syn::parse::ParseStream;
use syn::punctuated::Punctuated;
use syn::{Error, Expr, Result, Token, token};

use super::{MAX_COLLAPSE, arguments};

pub const CLAUSES: &[&str] =
    &["gang", "worker", "vector", "num_gangs", "num_workers", "vector_length", "tile", "fast_math"];

#[derive(Clone, Default)]
pub struct Tuning {
    pub fast_math: Option<Ident>,
    pub hints: Vec<Hint>,
}

/// One clause, or one size of a `tile`.
#[derive(Clone)]
pub struct Hint {
    pub kind: HintKind,
    /// How many loops inside the one with the attribute it is about. Only a `tile` reaches in.
    pub reach: usize,
    /// `None` leaves the number to jacc.
    pub size: Option<Expr>,
}

/// The names are those of `jacc_rt::hints::Clause`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum HintKind {
    Gang,
    Worker,
    Vector,
    NumGangs,
    NumWorkers,
    VectorLength,
    Tile,
}

impl Tuning {
    /// Parses what follows `clause`, which is one of [`CLAUSES`].
    pub fn parse(&mut self, clause: &Ident, input: ParseStream) -> Result<()> {
        let refuse = |problem| Err(Error::new(clause.span(), format!("`{clause}` {problem}")));
        let has_arguments = input.peek(token::Paren);
        let kind = match &*clause.to_string() {
            "gang" => HintKind::Gang,
            "worker" => HintKind::Worker,
            "vector" => HintKind::Vector,
            "num_gangs" => HintKind::NumGangs,
            "num_workers" => HintKind::NumWorkers,
            "vector_length" => HintKind::VectorLength,
            "tile" => HintKind::Tile,
            _ if has_arguments => return refuse("takes no argument".to_owned()),
            _ => {
                self.fast_math = Some(clause.clone());
                return Ok(());
            }
        };
        if self.hints.iter().any(|hint| hint.kind == kind) {
            return refuse("is given twice; keep one".to_owned());
        }
        let sizes = match kind {
            HintKind::Gang | HintKind::Worker | HintKind::Vector if !has_arguments => vec![None],
            HintKind::Tile => arguments(clause, "32, 8", input, sizes)?,
            _ => arguments(clause, "128", input, sizes)?,
        };
        match kind {
            HintKind::Tile if sizes.len() <= MAX_COLLAPSE => {}
            HintKind::Tile => return refuse(format!("takes at most {MAX_COLLAPSE} numbers")),
            _ if sizes.len() > 1 => return refuse("takes one number".to_owned()),
            _ => {}
        }
        // As in OpenACC, a tile's first size is that of the innermost loop.
        let sizes = sizes.into_iter().rev().enumerate();
        self.hints.extend(sizes.map(|(reach, size)| Hint { kind, reach, size }));
        Ok(())
    }

    /// Whether it asks for the loop to be shared among the threads of a block.
    pub fn asks_for_threads(&self) -> bool {
        use HintKind::{NumWorkers, Vector, VectorLength, Worker};
        self.hints
            .iter()
            .any(|hint| matches!(hint.kind, Worker | Vector | NumWorkers | VectorLength))
    }
}

/// A list of expressions, any of which may be `*`.
fn sizes(input: ParseStream) -> Result<Vec<Option<Expr>>> {
    let size = |input: ParseStream| {
        let ahead = input.fork();
        if ahead.parse::<Token![*]>().is_ok() && (ahead.is_empty() || ahead.peek(Token![,])) {
            return input.parse::<Token![*]>().map(|_| None);
        }
        input.parse().map(Some)
    };
    Ok(Punctuated::<_, Token![,]>::parse_terminated_with(input, size)?.into_iter().collect())
}
