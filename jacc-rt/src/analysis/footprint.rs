//! The elements that a box of iterations touches.

use jacc_kernels::Extent;

use super::shape::{Access, Effect};
use super::{Instance, Nest};
use crate::sets::{IndexSet, Span, hull};

/// What a box of iterations does to the arrays, in [words](crate::engine::HostArray).
#[derive(Clone, Debug)]
pub struct Footprint {
    /// By array, the elements whose values must be there beforehand.
    pub needs: Vec<IndexSet>,
    /// By array, the elements that it may write. No other box of the launch touches them.
    pub writes: Vec<IndexSet>,
    /// By view, a span that holds all it touches.
    pub reach: Vec<Option<Span>>,
}

impl Instance {
    /// The footprint of the iterations of `nest` that lie in `space`.
    /// Nothing is written while `summing`.
    pub fn footprint(&self, nest: &Nest, space: &[Extent], summing: bool) -> Footprint {
        self.footprint_of(nest, space, |access| !summing || access.effect == Effect::Read)
    }

    /// The same for those accesses that `counts`.
    pub fn footprint_of(
        &self,
        nest: &Nest,
        space: &[Extent],
        counts: impl Fn(&Access) -> bool,
    ) -> Footprint {
        let region = nest.region.over(space);
        let nothing = vec![IndexSet::default(); self.layouts.len()];
        let (mut reads, mut writes, mut overwrites) = (nothing.clone(), nothing.clone(), nothing);
        let mut reach: Vec<Option<Span>> = vec![None; self.shape.views.len()];
        for access in self.shape.accesses {
            let array = self.array_of(access);
            if access.bounds_only || !counts(access) {
                continue;
            }
            for touch in self.touches(access, region) {
                let touched = touch.words(&self.layouts[array]);
                if touched.is_empty() {
                    continue;
                }
                let span = touched.hull();
                let reach = &mut reach[access.view];
                *reach = Some(reach.as_ref().map_or(span.clone(), |so_far| hull(so_far, &span)));
                let add_to = |sets: &mut [IndexSet]| sets[array] = sets[array].union(&touched);
                match access.effect {
                    Effect::Overwrite if touch.is_exact() => add_to(&mut overwrites),
                    Effect::Overwrite => {}
                    Effect::Read | Effect::Update => add_to(&mut reads),
                }
                if access.effect != Effect::Read {
                    add_to(&mut writes);
                }
            }
        }
        // What may stay unwritten must be fetched too, since the device will own it afterwards.
        let needs = (reads.iter().zip(&writes).zip(&overwrites))
            .map(|((reads, writes), overwrites)| reads.union(&writes.difference(overwrites)))
            .collect();
        Footprint { needs, writes, reach }
    }
}
