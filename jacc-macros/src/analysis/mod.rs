//! The compile-time half of the analysis: what a loop reads, writes and reduces, and where.
//!
//! The macro cannot see types or values, so nothing here proves a loop independent or in bounds.
//! It describes the loop for the launch to prove, and refuses what cannot be described.

mod dependence;
mod facts;
mod flow;
mod inner;
pub mod ir;
mod nest;
mod polynomial;
mod scalars;
mod symbolic;
mod update;
mod walk;

use dependence::Dependence;
pub use facts::{Access, Edit, Facts, Node, Scalars, position_or_push};
pub use inner::MarkedLoop;
use ir::{Bounds, Effect, Index};
pub use nest::Level;
use polynomial::Polynomial;
pub use symbolic::{Capture, Leaf};
use syn::visit::Visit;
use syn::{Expr, ExprForLoop};
pub use update::Update;

use crate::syntax::directive::{LoopClauses, directive_name};
use crate::syntax::{Errors, Name, unparenthesized};

/// Accesses whose indices differ by a literal smaller than this share a view, and so a pointer.
const VIEW_REACH: i128 = 4096;

/// Each takes 16 of the 4096 bytes that a kernel's parameters have.
const MAX_VIEWS: usize = 240;
/// The launch tests them in pairs.
const MAX_ACCESSES: usize = 2000;

/// A nest that can run in parallel, if the launch agrees.
pub struct ParallelLoop {
    /// Whether the outermost range is `..=`.
    pub inclusive: bool,
    /// The loops collapsed into the outermost one.
    pub levels: Vec<Level>,
    pub scalars: Scalars,
    pub facts: Facts,
    /// By access, its view.
    pub view_of: Vec<usize>,
    /// By view, its array.
    pub views: Vec<usize>,
    pub marked: Vec<MarkedLoop>,
}

/// Analyses `nest`, around which the variables `outer` are in scope.
pub fn analyse(
    nest: &ExprForLoop,
    outer: &[Name],
    clauses: &LoopClauses,
) -> syn::Result<ParallelLoop> {
    let Expr::Range(range @ syn::ExprRange { start: Some(_), end: Some(_), .. }) =
        unparenthesized(&nest.expr)
    else {
        let message = "a parallel loop must run over a range written as `a..b` or `a..=b`; \
                       index the arrays with its variable, or mark the loop `#[acc::seq]`";
        return Err(syn::Error::new_spanned(&nest.expr, message));
    };
    let inclusive = matches!(range.limits, syn::RangeLimits::Closed(_));

    // The first walk finds what is assigned, which the second must know from the start.
    let (facts, mut errors) = walk::walk(nest, outer, clauses, &Scalars::default());
    within_limit(nest, facts.accesses.len(), MAX_ACCESSES, "array accesses")?;
    AttributeCheck(&mut errors).visit_block(&nest.body);
    let scalars = scalars::classify(&facts, clauses, &mut errors);
    errors.into_result()?;
    let (facts, mut errors) = walk::walk(nest, outer, clauses, &scalars);

    let literal = |bound: &Option<Box<Expr>>| match bound.as_deref() {
        Some(Expr::Lit(syn::ExprLit { lit: syn::Lit::Int(value), .. })) => {
            value.base10_parse().map_or(Index::Unknown, Index::Literal)
        }
        _ => Index::Unknown,
    };
    check_writes(
        &facts,
        &Bounds { start: literal(&range.start), end: literal(&range.end), inclusive },
        &mut errors,
    );
    let levels = nest::collapse(nest, &facts, clauses, &mut errors);
    errors.into_result()?;
    let (view_of, views) = group_into_views(&facts.accesses);
    within_limit(nest, views.len(), MAX_VIEWS, "separate runs of array elements")?;
    let mut analysed =
        ParallelLoop { inclusive, levels, scalars, facts, view_of, views, marked: Vec::new() };
    analysed.marked = inner::marked_loops(nest, &analysed)?;
    Ok(analysed)
}

fn within_limit(nest: &ExprForLoop, count: usize, limit: usize, what: &str) -> syn::Result<()> {
    let message = format!(
        "this loop has {count} {what}, and the limit is {limit}; split it into several loops"
    );
    if count > limit { Err(syn::Error::new(nest.for_token.span, message)) } else { Ok(()) }
}

impl ParallelLoop {
    /// Whether an iteration may be long: the body has an inner loop, or calls a function.
    pub fn is_open_ended(&self) -> bool {
        self.facts.open_ends > self.levels.len()
    }

    /// See `jacc_kernels::Site::BATCH`.
    pub fn batch(&self) -> u32 {
        const SHORT_BODY_ACCESSES: usize = 4;
        if self.is_open_ended() || self.facts.accesses.len() > SHORT_BODY_ACCESSES { 1 } else { 4 }
    }
}

struct AttributeCheck<'a>(&'a mut Errors);

impl Visit<'_> for AttributeCheck<'_> {
    fn visit_attribute(&mut self, attribute: &syn::Attribute) {
        if attribute.path().is_ident("cfg") || attribute.path().is_ident("cfg_attr") {
            self.0.at(attribute, "a parallel loop cannot see through `#[cfg]`; use `if cfg!(…)`, or move this into a function");
        } else if directive_name(attribute).is_some_and(|name| name != "seq" && name != "parallel")
        {
            self.0.at(
                attribute,
                "only `#[acc::seq]` and `#[acc::parallel]` can stand inside a parallel loop",
            );
        }
    }
}

fn check_writes(facts: &Facts, bounds: &Bounds, errors: &mut Errors) {
    for (_, array) in facts.arrays.iter().enumerate().filter(|&(array, _)| facts.is_written(array))
    {
        if let Some(whole) =
            facts.captures.iter().find(|capture| !capture.length && capture.place.overlaps(array))
        {
            errors.at(&whole.place, scalars::used_whole(array, &whole.place));
        }
    }
    for access in facts
        .accesses
        .iter()
        .filter(|access| facts.is_written(access.array) && !access.index.is_piecewise_affine())
    {
        let message = format!(
            "cannot tell which element of `{}` this is, and the loop writes that array; build the index from \
             the loop variables and values fixed before the loop, with `+`, `-` and `*`",
            facts.arrays[access.array]
        );
        errors.at(&access.source, message);
    }
    let traceable = facts
        .accesses
        .iter()
        .all(|access| access.effect == Effect::Read || access.index.is_piecewise_affine());
    match dependence::certain(&facts.accesses, 0, bounds).filter(|_| traceable) {
        Some(Dependence::Shared(write)) => {
            let message = format!(
                "every iteration writes this same element of `{}`; reduce into a variable, \
                 declare the array inside the loop, or mark the loop `#[acc::seq]`",
                facts.arrays[write.array]
            );
            errors.at(&write.source, message);
        }
        Some(Dependence::Carried(access)) => {
            let message = format!(
                "another iteration writes this element of `{}`, so their order matters; write to a second array, \
                 or mark the loop `#[acc::seq]`",
                facts.arrays[access.array]
            );
            errors.at(&access.source, message);
        }
        None => {}
    }
}

/// Returns each access's view, and each view's array.
fn group_into_views(accesses: &[Access]) -> (Vec<usize>, Vec<usize>) {
    let mut views: Vec<(usize, Option<Polynomial>)> = Vec::new();
    let view_of = |access: &Access| {
        let own = Polynomial::of(&access.index);
        let is_near = |(array, first): &(usize, Option<Polynomial>)| {
            let distance = || own.clone()?.plus_multiple(first.as_ref()?, -1)?.literal();
            *array == access.array
                && (own == *first || distance().is_some_and(|distance| distance.abs() < VIEW_REACH))
        };
        views.iter().position(is_near).unwrap_or_else(|| {
            views.push((access.array, own));
            views.len() - 1
        })
    };
    (accesses.iter().map(view_of).collect(), views.into_iter().map(|(array, _)| array).collect())
}
