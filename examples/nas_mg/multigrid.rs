//! Solves ∇²u = v on a periodic cube, by V-cycles.

use std::iter::successors;

use jacc::acc::Array;

use super::charges::Charge;
use super::class::Weights;
use super::level::Level;

pub struct Multigrid {
    /// From the finest to the coarsest.
    levels: Vec<Level>,
    smoother: Weights,
    /// The solution, and then the correction on each coarser level.
    pub u: Array<f64>,
    /// The residual on every level.
    r: Array<f64>,
    /// The right-hand side, on the finest level alone.
    v: Array<f64>,
}

impl Multigrid {
    /// Starts from u = 0. `n` is a power of two, and at least 4.
    pub fn new(n: usize, smoother: Weights, charges: &[Charge]) -> Self {
        let finest = Level::finest(n);
        let levels: Vec<_> = successors(Some(finest), Level::coarser).collect();
        let mut v = vec![0.0; finest.end()];
        for &Charge { cell: [i, j, k], value } in charges {
            v[finest.at(i + 1, j + 1, k + 1)] = value;
        }
        let zeros = || Array::from(vec![0.0; levels[levels.len() - 1].end()]);
        let (u, mut r, v) = (zeros(), zeros(), Array::from(v));
        finest.residual(&u, &v, &mut r);
        Multigrid { levels, smoother, u, r, v }
    }

    /// Runs one V-cycle, and returns the norm of the new residual.
    pub fn step(&mut self) -> f64 {
        let Multigrid { levels, smoother, u, r, v } = self;
        let (finest, coarsest) = (levels[0], levels[levels.len() - 1]);
        for pair in levels.windows(2) {
            pair[1].restrict_from(pair[0], r);
        }

        coarsest.clear(u);
        coarsest.smooth(*smoother, r, u);
        for pair in levels[1..].windows(2).rev() {
            let (fine, coarse) = (pair[0], pair[1]);
            fine.clear(u);
            coarse.prolong_to(fine, u);
            fine.update_residual(u, r);
            fine.smooth(*smoother, r, u);
        }
        levels[1].prolong_to(finest, u);
        finest.residual(u, v, r);
        finest.smooth(*smoother, r, u);

        finest.residual(u, v, r);
        finest.norm(r)
    }

    /// The solution in a cell, counted from 0.
    pub fn solution(&self, [i, j, k]: [usize; 3]) -> f64 {
        self.u[self.levels[0].at(i + 1, j + 1, k + 1)]
    }
}
