//! Decides which loops of a nest can run in any order.

use super::shape::{Access, Effect, Role};
use super::touch::Touch;
use super::{Instance, Verdict, dependence};

impl Instance {
    /// How many levels are independent, and whether devices can share them.
    pub(super) fn independence(&self, uses: &[(&Access, Touch)]) -> Result<(usize, bool), Verdict> {
        let (depth, vouched) = (self.shape.levels.len(), self.shape.vouched_levels);
        let (mut levels, mut divisible) = (depth, true);
        for (write, written) in uses.iter().filter(|(access, _)| access.effect != Effect::Read) {
            let array = self.array_of(write);
            let (shape, layout) = (&self.shape.arrays[array], &self.layouts[array]);
            if self.shape.scatters(array) {
                continue;
            }
            if shape.role != Role::Divided {
                if written.opaque && shape.role != Role::Private {
                    let reason = format!("the elements of `{}` have their own `Index`", shape.name);
                    return Err(Verdict::InOrder(reason));
                }
                // Only one device's memory can be the one place that all iterations agree on.
                divisible &= shape.role != Role::Atomic;
                continue;
            }
            for (access, other) in uses.iter().filter(|(access, _)| self.array_of(access) == array)
            {
                if access.separate_field && layout.plain_fields && !written.opaque {
                    continue;
                }
                let may_meet = |&level: &usize| match written.known().zip(other.known()) {
                    Some((a, b)) => dependence::may_meet(a, b, level),
                    None => true,
                };
                divisible &= access.effect == Effect::Read || !(0..vouched).any(|l| may_meet(&l));
                levels = (vouched..levels).find(may_meet).unwrap_or(levels);
                // A GPU's third axis walks all but the two innermost loops, in no order.
                if levels < depth.saturating_sub(2).max(1) {
                    return Err(Verdict::InOrder(format!(
                        "an iteration may use an element of `{}` that another one writes",
                        shape.name
                    )));
                }
            }
        }
        Ok((levels, divisible))
    }
}
