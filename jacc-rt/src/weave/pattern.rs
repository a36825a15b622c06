//! A recipe that can be woven, for some values of its captures.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use jacc_kernels::Extent;

use super::affine::{self, AXES, Domain};
use super::ensemble::{Ensemble, Module, Source};
use super::parameters::Fact;
use super::pointwise::Pointwise;
use super::stencil::Stencil;
use super::variant::{Lanes, Variant};
use super::{Bytes, Refusal};
use crate::fusion::{Manner, Recipe};
use crate::recycled::List;

pub struct Pattern {
    /// No other has the same.
    pub id: u64,
    pub plan: Plan,
    ensemble: Ensemble,
}

pub enum Plan {
    Pointwise(Pointwise),
    Stencil(Stencil),
}

/// What one launch of a pattern's kernel works on.
pub struct Task<'a> {
    pub(super) points: Domain,
    /// By view.
    pub origins: List<i64>,
    members: &'a [Bytes],
}

impl Task<'_> {
    /// How many groups of these lanes a row has.
    pub fn groups(&self, lanes: Lanes) -> i64 {
        let Extent { start, end } = self.points[AXES - 1];
        (end - lanes.start_for(start) + lanes.grain() - 1) / lanes.grain()
    }
}

impl Pattern {
    /// `reduces` says whether the last member's results are read.
    pub(super) fn new(
        recipe: &Arc<Recipe>,
        sources: &[Source],
        reduces: bool,
    ) -> Result<Self, Refusal> {
        static MADE: AtomicU64 = AtomicU64::new(0);
        let ensemble = Ensemble::new(recipe, sources, reduces)?;
        let plan = match recipe.manner {
            Manner::Pointwise => Plan::Pointwise(Pointwise::new(&ensemble)?),
            Manner::Stencil => Plan::Stencil(Stencil::new(&ensemble)?),
        };
        Ok(Pattern { id: MADE.fetch_add(1, Relaxed), plan, ensemble })
    }

    /// Whether the members' parameters have the values that it relies on.
    pub(super) fn fits(&self, members: &[Bytes]) -> bool {
        self.ensemble.fits(members)
    }

    pub fn recipe(&self) -> &Arc<Recipe> {
        &self.ensemble.recipe
    }

    /// Whether each block leaves results.
    pub fn reduces(&self) -> bool {
        self.ensemble.ending.is_some()
    }

    /// The task of a box of the recipe's space.
    pub fn task<'a>(
        &self,
        points: &[Extent],
        origins: List<i64>,
        members: &'a [Bytes],
    ) -> Task<'a> {
        Task { points: affine::domain(points, &self.recipe().space), origins, members }
    }

    pub fn write(&self, variant: &Variant) -> Module {
        match &self.plan {
            Plan::Pointwise(plan) => plan.write(&self.ensemble, variant),
            Plan::Stencil(plan) => plan.write(&self.ensemble, variant),
        }
    }

    /// The kernel's first argument. `rows` is how far each thread of a stencil marches.
    pub fn argument(&self, task: &Task, variant: &Variant, rows: i64) -> Bytes {
        let sides = task.points.iter().enumerate();
        let sides = sides.flat_map(|(axis, side)| {
            [(Fact::Start(axis), side.start), (Fact::End(axis), side.end)]
        });
        let first_column = variant.lanes.start_for(task.points[AXES - 1].start);
        let facts = sides.chain([(Fact::FirstColumn, first_column), (Fact::Rows, rows)]);
        self.ensemble.layout.fill(facts, &task.origins, task.members)
    }
}
