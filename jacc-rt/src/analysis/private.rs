//! Proves that no value passes from one iteration to another through a `private` array.

use super::form::Region;
use super::shape::{Access, Effect, Role};
use super::{Instance, Verdict};
use crate::sets::IndexSet;

impl Instance {
    /// Every iteration must write the same elements, and write each of those before it reads it.
    pub(super) fn check_private_arrays(&self, region: Region) -> Result<(), Verdict> {
        for (array, shape) in self.shape.arrays.iter().enumerate() {
            if shape.role != Role::Private {
                continue;
            }
            let own = || self.shape.accesses.iter().filter(|access| self.array_of(access) == array);
            let writes = || own().filter(|access| access.effect != Effect::Read);
            let changed = self.words(writes(), region, false);
            // An overwrite is among its own writers if it is the same in every iteration.
            let is_covered = |access: &Access| {
                access.written_by.is_none_or(|writers| {
                    let writers = writers.iter().map(|&writer| &self.shape.accesses[writer]);
                    let used = self.words([access], region, false).intersection(&changed);
                    used.difference(&self.words(writers, region, true)).is_empty()
                })
            };
            if !own().all(is_covered) {
                return Err(Verdict::InOrder(format!(
                    "an iteration may use an element of the private `{}` that it has not assigned",
                    shape.name
                )));
            }
        }
        Ok(())
    }

    /// The words that the accesses may reach, or those that they `surely` do.
    fn words<'a>(
        &self,
        accesses: impl IntoIterator<Item = &'a Access>,
        region: Region,
        surely: bool,
    ) -> IndexSet {
        let mut words = IndexSet::default();
        for access in accesses {
            let touches = self.touches(access, region).into_iter();
            for touch in touches.filter(|touch| touch.is_exact() || !surely) {
                words = words.union(&touch.words(&self.layouts[self.array_of(access)]));
            }
        }
        words
    }
}
