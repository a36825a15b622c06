//! Tells when a loop would only repeat its last run, as one that is invariant in a time loop does.

use std::sync::{Mutex, MutexGuard, PoisonError};

use crate::data::Operand;
use crate::erased::{AnyKernel, append_frozen};
use crate::recycled::List;

/// What a loop that reads no array that it writes has last been launched with.
#[derive(Default)]
pub struct LastRun(Mutex<Launched>);

#[derive(Default)]
struct Launched {
    /// Its key, once there has been a launch.
    kernel: Option<u64>,
    captures: Vec<u8>,
    /// Those that it has left its arrays with.
    versions: Vec<u64>,
}

impl LastRun {
    /// Whether the kernel and its captures are the same, and no array has changed since.
    pub fn is_repeated_by(&self, kernel: &dyn AnyKernel, operands: &[Operand]) -> bool {
        let last = self.lock();
        let has_the_captures = || {
            let mut captures = List::default();
            append_frozen(&mut captures, kernel.captures());
            *captures == last.captures
        };
        versions(operands).eq(last.versions.iter().copied().map(Some))
            && last.kernel == Some(kernel.key())
            && has_the_captures()
    }

    /// Takes note of a launch that has run or is sure to.
    pub fn record(&self, kernel: &dyn AnyKernel, operands: &[Operand]) {
        let last = &mut *self.lock();
        last.kernel = Some(kernel.key());
        last.captures.clear();
        append_frozen(&mut last.captures, kernel.captures());
        last.versions.clear();
        // If any array has none, the list is too short to match.
        last.versions.extend(versions(operands).flatten());
    }

    fn lock(&self) -> MutexGuard<'_, Launched> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn versions(operands: &[Operand]) -> impl Iterator<Item = Option<u64>> {
    operands.iter().filter(|it| it.layout.is_array).map(|it| it.residency?.version())
}
