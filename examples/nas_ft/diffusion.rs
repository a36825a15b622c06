//! Solves the heat equation ∂u/∂t = α·∇²u on a periodic grid, by damping each Fourier mode.

use std::f64::consts::PI;

use jacc::acc::{self, Array};

use crate::class::ALPHA;
use crate::complex::Complex;
use crate::fft::{Direction, Fft};
use crate::grid::Grid;
use crate::random::Random;

pub const SEED: u64 = 314_159_265;

/// The points that a checksum adds.
pub const SAMPLES: usize = 1024;

pub struct Diffusion {
    grid: Grid,
    inverse: Fft,
    spectrum: Array<Complex>,
    /// What one step leaves of each mode.
    damping: Array<f64>,
    /// The solution after the latest step, times the number of points.
    pub field: Array<Complex>,
}

impl Diffusion {
    /// Starts from random values.
    pub fn new(grid: Grid) -> Self {
        let [mut spectrum, field] = [(); 2].map(|()| vec![Complex::ZERO; grid.points()].into());
        let mut damping = vec![0.0; grid.points()].into();
        randomise(grid, &mut spectrum);
        Fft::new(grid, Direction::Forward).transform(&mut spectrum);
        find_damping(grid, &mut damping);
        Diffusion { grid, inverse: Fft::new(grid, Direction::Inverse), spectrum, damping, field }
    }

    /// Advances by one unit of time, and returns the checksum.
    pub fn step(&mut self) -> Complex {
        evolve(self.grid, &self.damping, &mut self.spectrum, &mut self.field);
        self.inverse.transform(&mut self.field);
        sum_of_samples(self.grid, &self.field) * (1.0 / self.grid.points() as f64)
    }
}

/// Each row jumps to its own place in the sequence.
#[acc::parallel]
fn randomise(Grid { nx, ny, nz }: Grid, u: &mut Array<Complex>) {
    for z in 0..nz {
        for y in 0..ny {
            let first = (z * ny + y) * nx;
            let mut random = Random::after(SEED, 2 * first as u64);
            for x in 0..nx {
                u[first + x] = Complex::new(random.uniform(), random.uniform());
            }
        }
    }
}

#[acc::parallel]
fn find_damping(Grid { nx, ny, nz }: Grid, damping: &mut Array<f64>) {
    for z in 0..nz {
        for y in 0..ny {
            for x in 0..nx {
                // The upper half of an axis holds the negative frequencies.
                let square = x.min(nx - x).pow(2) + y.min(ny - y).pow(2) + z.min(nz - z).pow(2);
                damping[(z * ny + y) * nx + x] = (-4.0 * ALPHA * PI * PI * square as f64).exp();
            }
        }
    }
}

/// Damps the spectrum, and leaves a copy to be transformed.
#[acc::parallel]
fn evolve(
    Grid { nx, ny, nz }: Grid,
    damping: &Array<f64>,
    spectrum: &mut Array<Complex>,
    copy: &mut Array<Complex>,
) {
    for z in 0..nz {
        for y in 0..ny {
            for x in 0..nx {
                let at = (z * ny + y) * nx + x;
                spectrum[at] = spectrum[at] * damping[at];
                copy[at] = spectrum[at];
            }
        }
    }
}

/// Sample j is the point (j, 3j, 5j). Each plane adds those that lie in it, so none has to move.
#[acc::parallel(reduction(+: sum))]
fn sum_of_samples(Grid { nx, ny, nz }: Grid, u: &Array<Complex>) -> Complex {
    let mut sum = Complex::ZERO;
    for z in 0..nz {
        for j in 1..=SAMPLES {
            if 5 * j % nz == z {
                sum = sum + u[(z * ny + 3 * j % ny) * nx + j % nx];
            }
        }
    }
    sum
}
