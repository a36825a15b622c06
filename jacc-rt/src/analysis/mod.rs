//! The launch-time half of the analysis: bounds, independence, and what some iterations touch.
//!
//! All of it takes time independent of the trip count. It knows nothing of devices.

mod dependence;
mod evaluate;
mod footprint;
mod form;
mod independence;
mod layout;
mod locality;
mod patch;
mod private;
mod resolved;
pub mod shape;
mod summary;
mod touch;
mod work;

use jacc_kernels::Extent;

use evaluate::Evaluator;
pub use footprint::Footprint;
use form::{LIMIT, Region};
pub use layout::{Axis, Layout, MAX_ROWS};
pub use locality::Reuse;
pub use patch::Patch;
pub use resolved::Resolved;
use shape::{Access, Effect, Leaf, LoopShape, Requirement, Role};
pub use summary::{Effects, Summary, Use};
use touch::{Bounded, Touch};
pub use work::Load;

/// Everything that the analysis of one launch depends on.
#[derive(Clone, Debug)]
pub struct Instance {
    pub shape: &'static LoopShape,
    pub leaves: Vec<Leaf>,
    /// By array.
    pub layouts: Vec<Layout>,
    /// Whether each thread, and each device, must run consecutive iterations.
    pub ordered: bool,
    /// A bit for each [part](LoopShape::parts) that is left out.
    pub skipped_parts: u32,
    /// If there are any, what the accesses stand for.
    pub resolved: Vec<Resolved>,
}

/// How a loop may run.
#[derive(Debug)]
pub enum Verdict {
    /// It has no iterations.
    Empty,
    /// Its iterations can run in any order.
    Parallel(Box<Nest>),
    /// It is about to panic, or has nothing for a device to do. The plain loop runs, unremarked.
    Plain,
    /// It must run in order, for this reason.
    InOrder(String),
}

/// A nest whose iterations have been proved independent.
#[derive(Debug)]
pub struct Nest {
    /// The values of each collapsed loop's variable.
    pub space: Vec<Extent>,
    /// How many of the loops, from the outermost, are independent. The rest run in order.
    pub independent_levels: usize,
    /// Whether even the checked accesses are all in bounds.
    pub in_bounds: bool,
    /// Whether it can be shared among devices: no two iterations may write one cell.
    pub divisible: bool,
    /// See [`Instance::ordered`].
    pub ordered: bool,
    /// The access that work is laid out by.
    pub anchor: Option<Anchor>,
    /// If it is walked as written, and crosswise.
    pub reuse: [Option<Reuse>; 2],
    /// How many the body has.
    pub accesses: usize,
    region: Region,
    iterations: i64,
}

/// A write if there is one, or else a read, whose index moves with the loops.
#[derive(Debug)]
pub struct Anchor {
    /// The number of cells in its array.
    pub len: i64,
    /// Its least index.
    pub first: i64,
    /// How far the index moves with a step of each collapsed loop.
    pub strides: Vec<i64>,
}

impl Nest {
    #[inline]
    pub fn iterations(&self) -> i64 {
        self.iterations
    }

    /// How far the anchor moves with a step at `level`.
    pub fn stride(&self, level: usize) -> i64 {
        self.anchor.as_ref().map_or(0, |anchor| anchor.strides[level].abs())
    }
}

impl Instance {
    /// Decides how the loop may run.
    pub fn verdict(&self) -> Verdict {
        self.nest().map_or_else(|verdict| verdict, |nest| Verdict::Parallel(nest.into()))
    }

    fn nest(&self) -> Result<Nest, Verdict> {
        let (space, region) = self.space()?;
        for requirement in self.shape.requirements {
            self.check_requirement(requirement, region)?;
        }
        let mut uses = Vec::new();
        for access in self.shape.accesses {
            uses.extend(self.touches(access, region).into_iter().map(|touch| (access, touch)));
        }
        let mut in_bounds = true;
        for (access, touch) in &uses {
            in_bounds &= self.check_bounds(access, touch)?;
        }
        uses.retain(|(access, _)| !access.bounds_only);
        self.check_private_arrays(region)?;
        let (independent_levels, divisible) = self.independence(&uses)?;
        let anchor = |written: bool| {
            let mut candidates =
                uses.iter().filter(|(access, _)| (access.effect != Effect::Read) == written);
            candidates.find_map(|(access, touch)| self.anchor(access, touch))
        };
        let anchor = anchor(true).or_else(|| anchor(false));
        Ok(Nest {
            reuse: [false, true].map(|it| locality::reuse(&uses, space.len(), it)),
            accesses: self.shape.accesses.iter().filter(|access| !access.bounds_only).count(),
            iterations: Extent::volume(&space),
            space,
            independent_levels,
            in_bounds,
            divisible,
            ordered: self.ordered,
            anchor,
            region,
        })
    }

    fn evaluator(&self) -> Evaluator<'_> {
        Evaluator(&self.leaves)
    }

    fn array_of(&self, access: &Access) -> usize {
        self.shape.views[access.view]
    }

    /// The collapsed loops' ranges, outermost first, stopping at one that is empty.
    fn space(&self) -> Result<(Vec<Extent>, Region), Verdict> {
        let too_large =
            || Verdict::InOrder("a bound overflows, or a bound or a length passes 2^60".into());
        let (mut space, mut region, mut iterations) = (Vec::new(), Region::POINT, 1i128);
        for (depth, bounds) in self.shape.levels.iter().enumerate() {
            let no_iterations =
                if depth > 0 && self.shape.imperfect { Verdict::Plain } else { Verdict::Empty };
            region = self.evaluator().enter(depth, bounds, region).ok_or(no_iterations)?;
            let extent = region.extents[depth].filter(|_| region.exact).ok_or_else(too_large)?;
            iterations *= i128::from(extent.count());
            if iterations > LIMIT {
                return Err(too_large());
            }
            space.push(extent);
        }
        if self.layouts.iter().any(|layout| layout.cells() > LIMIT) {
            return Err(too_large());
        }
        Ok((space, region))
    }

    /// Whether the access is in bounds. It has to be, if the kernel does not check it.
    fn check_bounds(&self, access: &Access, touch: &Touch) -> Result<bool, Verdict> {
        let name = self.shape.arrays[self.array_of(access)].name;
        match touch.bounds {
            Bounded::Within => Ok(true),
            _ if access.speculative && !self.shape.is_repeatable() => {
                Err(Verdict::InOrder(format!(
                    "an index of `{name}` may be out of bounds once `&&` or `||` has its answer; \
                     if it never is, reduce with `&=` or `|=`"
                )))
            }
            Bounded::Checked => Ok(false),
            Bounded::Beyond => Err(Verdict::Plain),
            Bounded::Unknown => Err(Verdict::InOrder(format!(
                "an index of `{name}`, or a condition on it, may overflow"
            ))),
        }
    }

    fn check_requirement(&self, requirement: &Requirement, region: Region) -> Result<(), Verdict> {
        let evaluator = self.evaluator();
        let fails = |&region: &Region| {
            !evaluator.satisfying(&requirement.condition, false, region).is_empty()
        };
        match evaluator.satisfying(&requirement.guard, true, region).into_iter().find(fails) {
            None => Ok(()),
            Some(region) if region.exact => Err(Verdict::Plain),
            Some(_) => Err(Verdict::InOrder("a condition on a slice may overflow".into())),
        }
    }

    fn anchor(&self, access: &Access, touch: &Touch) -> Option<Anchor> {
        let (form, region) = touch.known()?;
        let strides: Vec<i64> =
            form.slopes[..self.shape.levels.len()].iter().map(|&slope| slope as i64).collect();
        let (first, _) = form.limits(region)?;
        let array = self.array_of(access);
        let moves = strides.iter().any(|&stride| stride != 0);
        (moves && self.shape.arrays[array].role == Role::Divided).then_some(Anchor {
            len: self.layouts[array].cells() as i64,
            first: first as i64,
            strides,
        })
    }
}

#[cfg(test)]
impl Nest {
    pub fn of_counts_and_strides(levels: &[(i64, i64)], independent_levels: usize) -> Self {
        let (space, strides): (Vec<_>, _) =
            levels.iter().map(|&(end, stride)| (Extent { start: 0, end }, stride)).unzip();
        let anchor = Some(Anchor { len: 0, first: 0, strides });
        Nest {
            iterations: Extent::volume(&space),
            space,
            independent_levels,
            in_bounds: true,
            divisible: true,
            ordered: false,
            anchor,
            reuse: [None; 2],
            accesses: 1,
            region: Region::POINT,
        }
    }
}
