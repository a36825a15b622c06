//! Remembers inspections by what they have read.

use std::sync::{Arc, Mutex, PoisonError};

use super::Inspection;

/// Enough for a few matrices of one size that take turns.
const REMEMBERED: usize = 4;

/// All that an inspection depends on, besides the loop's leaves and layouts.
#[derive(PartialEq, Eq)]
pub struct Inputs {
    /// The loop's [key](crate::erased::AnyKernel::key), since a generic function's instances share a site.
    pub kernel: u64,
    /// Those of the resident arrays that the stages read. `None` for one that is among the values.
    pub versions: Vec<Option<u64>>,
    /// The bytes of the captured values and small arrays that they read.
    pub values: Vec<u8>,
    /// How many devices are to share the loop. 0 for the CPU.
    pub devices: usize,
}

/// The most recently used comes first. It is not locked during an inspection, whose threads may
/// take up another launch of the same loop.
#[derive(Default)]
pub struct Inspections(Mutex<Vec<(Inputs, Arc<Inspection>)>>);

impl Inspections {
    pub fn recall(&self, inputs: &Inputs) -> Option<Arc<Inspection>> {
        let mut known = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let position = known.iter().position(|(own, _)| own == inputs)?;
        known[..=position].rotate_right(1);
        Some(known[0].1.clone())
    }

    pub fn remember(&self, inputs: Inputs, inspection: Arc<Inspection>) {
        let mut known = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        known.truncate(REMEMBERED - 1);
        known.insert(0, (inputs, inspection));
    }
}
