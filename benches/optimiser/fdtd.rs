//! Maxwell's equations on a plane.

use jacc::acc::Array;

use crate::maxwell::propagate;
use crate::random;
use crate::workload::{Program, digest};

pub struct Fdtd {
    size: [usize; 2],
    fields: [Array<f64>; 3],
    /// The field along one edge, at each step of a time loop.
    source: Array<f64>,
}

impl Fdtd {
    pub fn new(size: [usize; 2]) -> Self {
        let fields = [size[0] * size[1]; 3].map(|len| random::vector(len).into());
        Fdtd { size, fields, source: Array::default() }
    }
}

impl Program for Fdtd {
    fn advance(&mut self, steps: usize) {
        // Batches stop growing before any is timed.
        if self.source.len() < steps {
            self.source = random::values(steps, -1.0..1.0, |value| value).into();
        }
        propagate(&mut self.fields, &self.source, self.size, steps);
    }

    fn digests(&self) -> Vec<u64> {
        self.fields.iter().map(|field| digest(field)).collect()
    }
}
