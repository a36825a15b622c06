//! The compile-time half of the analysis: what a loop reads, writes and reduces, and where.
//!
//! The macro cannot see types or values, so nothing here proves a loop independent or in bounds.
//! It describes the loop for the launch to prove, and refuses what cannot be described.

mod arrays;
mod choices;
mod colours;
mod copy;
mod dependence;
mod facts;
mod flow;
mod inner;
pub mod ir;
mod irregular;
mod nest;
mod parts;
mod polynomial;
mod private;
mod scalars;
mod slice;
mod symbolic;
mod triangle;
mod walk;

pub use facts::{Access, Edit, Facts, Form, Node, Reduction, ReductionKind, Scalars};
pub use inner::MarkedLoop;
use ir::{Bounds, Effect, Index, Role};
pub use irregular::{Irregular, Watched};
pub use nest::Level;
use polynomial::Polynomial;
pub use slice::{Mark, Slice, Store, macro_of};
pub use symbolic::{Capture, Leaf};
use syn::visit::Visit;
use syn::{Expr, ExprForLoop};

use crate::normalise::{Pins, Surroundings};
use crate::syntax::directive::{LoopClauses, Manner, directive_name};
use crate::syntax::{Errors, literal, unparenthesized};

/// This is `jacc_rt`'s `MAX_ROWS`.
pub const MAX_ROWS: usize = 4;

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
    pub irregular: Option<Irregular>,
    pub parts: Vec<parts::Part>,
    /// See `jacc_rt::shape::LoopShape::is_copy`.
    pub is_copy: bool,
}

/// A loop in normal form, and what is around it.
pub struct Subject<'a> {
    pub nest: &'a ExprForLoop,
    pub around: Surroundings<'a>,
    pub pins: &'a Pins,
    pub clauses: &'a LoopClauses,
}

pub fn analyse(subject: &Subject) -> syn::Result<ParallelLoop> {
    let (analysed, clauses) = (analyse_with(subject, &[])?, subject.clauses);
    let coloured = colours::coloured_writes(&analysed.facts, &analysed.scalars);
    if coloured.is_empty() || clauses.manner != Manner::Parallel || clauses.independent.is_some() {
        return Ok(analysed);
    }
    Ok(analyse_with(subject, &coloured).unwrap_or(analysed))
}

/// Leaves it to an inspector to tell the `inspected` accesses apart.
fn analyse_with(subject: &Subject, inspected: &[usize]) -> syn::Result<ParallelLoop> {
    let Subject { nest, clauses, .. } = *subject;
    let Expr::Range(range) = unparenthesized(&nest.expr) else {
        unreachable!("the loop is in normal form")
    };
    let inclusive = matches!(range.limits, syn::RangeLimits::Closed(_));

    // Each walk finds what the next must know from the start: the scalars, and then the roles.
    let (facts, mut errors) = walk::walk(subject, &Scalars::default());
    within_limit(nest, facts.accesses.len(), MAX_ACCESSES, "array accesses")?;
    AttributeCheck(&mut errors).visit_block(&nest.body);
    let mut scalars = scalars::classify(&facts, clauses, &mut errors);
    errors.into_result()?;
    let (facts, mut errors) = walk::walk(subject, &scalars);
    scalars.roles = Some(arrays::roles(&facts, subject, &mut errors));
    errors.into_result()?;
    let (mut facts, mut errors) = walk::walk(subject, &scalars);
    if clauses.manner == Manner::Kernels && (facts.may_have_effects || facts.has_foreign_macro) {
        errors.at(nest.for_token, "this loop may have effects whose order matters");
    }

    arrays::trust_receivers(&mut facts);
    arrays::separate_fields(&mut facts);
    for &access in inspected {
        facts.accesses[access].index.iter_mut().for_each(|index| *index = index.clone().loose());
    }
    private::find_writers(&mut facts, &scalars);
    let bound = |bound: &Option<Box<Expr>>| {
        bound.as_deref().and_then(literal).map_or(Index::Unknown, Index::Literal)
    };
    let bounds = Bounds { start: bound(&range.start), end: bound(&range.end), inclusive };
    arrays::check_writes(&facts, &scalars, clauses, &bounds, &mut errors);
    let levels = nest::collapse(nest, &facts, &scalars, clauses, &mut errors);
    errors.into_result()?;
    arrays::add_unindexed(&mut facts, &mut scalars);
    let (view_of, views) = group_into_views(&facts.accesses);
    within_limit(nest, views.len(), MAX_VIEWS, "separate runs of array elements")?;
    let mut analysed = ParallelLoop {
        is_copy: copy::is_copy(nest, &facts),
        inclusive,
        levels,
        scalars,
        facts,
        view_of,
        views,
        marked: Vec::new(),
        irregular: None,
        parts: Vec::new(),
    };
    analysed.marked = inner::marked_loops(nest, &analysed)?;
    irregular::add_inspector(nest, clauses, &mut analysed);
    arrays::check_scatters(&analysed, clauses)?;
    analysed.parts = parts::find(nest, &analysed);
    Ok(analysed)
}

fn within_limit(nest: &ExprForLoop, count: usize, limit: usize, what: &str) -> syn::Result<()> {
    let message = format!(
        "this loop has {count} {what}, and the limit is {limit}; split it into several loops"
    );
    if count > limit { Err(syn::Error::new(nest.for_token.span, message)) } else { Ok(()) }
}

impl ParallelLoop {
    pub fn role(&self, array: usize) -> Role {
        self.scalars.role(&self.facts.arrays[array])
    }

    /// The view through which the loop uses all of the array at `place`.
    pub fn whole_view(&self, place: &crate::syntax::Place) -> usize {
        self.view_of[self.whole_access(place)]
    }

    fn whole_access(&self, place: &crate::syntax::Place) -> usize {
        let is_it =
            |access: &Access| access.index.is_empty() && self.facts.arrays[access.array] == *place;
        self.facts.accesses.iter().position(is_it).expect("the loop uses it whole")
    }

    /// Whether an access only reads back what its iteration has written, so that the launch need
    /// not know of it.
    pub fn reads_back(&self, number: usize) -> bool {
        let (accesses, own) = (&self.facts.accesses, &self.facts.accesses[number]);
        let is_plain = self.irregular.is_none()
            && self.parts.is_empty()
            && self.role(own.array) == Role::Divided;
        let is_its_write = |(write, &view): (&Access, &usize)| {
            write.effect == Effect::Overwrite
                && view == self.view_of[number]
                && write.has_just_written(own)
        };
        is_plain
            && own.effect == Effect::Read
            && accesses[..number].iter().zip(&self.view_of).any(is_its_write)
    }

    /// Whether an iteration may be long: the body has an inner loop, or calls a function.
    pub fn is_open_ended(&self) -> bool {
        self.facts.open_ends > self.levels.len()
    }

    /// See `jacc_kernels::Site::BACKWARDS`.
    pub fn backward_levels(&self) -> u32 {
        let writes = self.facts.accesses.iter().filter(|access| access.effect != Effect::Read);
        let indices: Vec<_> =
            writes.filter_map(|write| Polynomial::of(&write.flattened())).collect();
        let descends = |&level: &usize| {
            !indices.is_empty() && indices.iter().all(|index| index.slope(level).looks_negative())
        };
        (0..=self.levels.len()).filter(descends).map(|level| 1 << level).sum()
    }

    /// See `jacc_kernels::Site::CROSSWISE`.
    pub fn is_crosswise(&self) -> bool {
        let (last, Scalars { reductions, privates, .. }) = (self.levels.len(), &self.scalars);
        let mut writes =
            self.facts.accesses.iter().filter(|it| it.effect != Effect::Read).peekable();
        let runs_across = |write: &Access| {
            let index = Polynomial::of(&write.flattened());
            let slopes = index.map(|it| [last - 1, last].map(|level| it.slope(level).literal()));
            self.role(write.array) == Role::Divided
                && matches!(slopes, Some([Some(1), None | Some(2..)]))
        };
        let is_plain = reductions.is_empty() && privates.is_empty() && self.irregular.is_none();
        is_plain
            && last > 0
            && self.backward_levels() == 0
            && writes.peek().is_some()
            && writes.all(runs_across)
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
        } else if directive_name(attribute)
            .is_some_and(|name| !["seq", "parallel", "kernels"].iter().any(|known| name == known))
        {
            self.0.at(
                attribute,
                "only `#[acc::seq]`, `#[acc::parallel]` and, on a statement, `#[acc::atomic]` can stand inside a parallel loop",
            );
        }
    }
}

/// Returns each access's view, and each view's array.
fn group_into_views(accesses: &[Access]) -> (Vec<usize>, Vec<usize>) {
    let mut views: Vec<(usize, Vec<Option<Polynomial>>)> = Vec::new();
    let view_of = |access: &Access| {
        let own: Vec<_> = access.index.iter().map(Polynomial::of).collect();
        let is_near = |(a, b): (&Option<Polynomial>, &Option<Polynomial>)| {
            let distance = || a.clone()?.plus_multiple(b.as_ref()?, -1)?.literal();
            a == b || distance().is_some_and(|distance| distance.abs() < VIEW_REACH)
        };
        let fits = |(array, first): &(usize, Vec<_>)| {
            *array == access.array && own.len() == first.len() && own.iter().zip(first).all(is_near)
        };
        views.iter().position(fits).unwrap_or_else(|| {
            views.push((access.array, own));
            views.len() - 1
        })
    };
    (accesses.iter().map(view_of).collect(), views.into_iter().map(|(array, _)| array).collect())
}
