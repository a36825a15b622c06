//! Jacobi iteration on a plane, with and without a reduction that the host reads.

use jacc::acc::{self, Array};

use crate::random;
use crate::relaxation::relax;
use crate::workload::{Program, digest};

pub struct Jacobi {
    size: [usize; 2],
    u: Array<f64>,
    next: Vec<f64>,
    /// If the host reads each step's largest change, their sum.
    changes: Option<f64>,
}

impl Jacobi {
    pub fn new(size: [usize; 2], reads_changes: bool) -> Self {
        let len = size[0] * size[1];
        let changes = reads_changes.then_some(0.0);
        Jacobi { size, u: random::vector(len).into(), next: vec![0.0; len], changes }
    }
}

impl Program for Jacobi {
    fn advance(&mut self, steps: usize) {
        let Jacobi { size, u, next, changes } = self;
        match changes {
            None => relax(u, next, *size, steps),
            Some(changes) => *changes += relax_and_watch(u, next, *size, steps),
        }
    }

    fn digests(&self) -> Vec<u64> {
        vec![digest(&self.u), digest(self.changes.as_slice())]
    }
}

/// Returns the sum of each step's largest change.
#[acc::data(create(next))]
fn relax_and_watch(
    u: &mut Array<f64>,
    next: &mut [f64],
    [rows, n]: [usize; 2],
    steps: usize,
) -> f64 {
    let mut changes = 0.0;
    for _ in 0..steps {
        let mut change = 0.0f64;
        #[acc::parallel(reduction(max: change))]
        for i in 1..rows - 1 {
            for j in 1..n - 1 {
                let c = i * n + j;
                next[c] = 0.25 * (u[c - n] + u[c + n] + u[c - 1] + u[c + 1]);
                change = change.max((next[c] - u[c]).abs());
            }
        }
        #[acc::parallel]
        for i in 1..rows - 1 {
            for j in 1..n - 1 {
                u[i * n + j] = next[i * n + j];
            }
        }
        changes += change;
    }
    changes
}
