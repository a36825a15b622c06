//! Fourier transforms of a grid, in place and not normalised.

use std::f64::consts::TAU;

use jacc::acc::{self, Array};

use crate::complex::Complex;
use crate::grid::{Axis, Grid};

/// The most points along an axis.
const MAX_LEN: usize = 256;

#[derive(Clone, Copy)]
pub enum Direction {
    Forward,
    Inverse,
}

pub struct Fft {
    grid: Grid,
    direction: Direction,
    /// The first half of the `MAX_LEN`th roots of unity.
    roots: Array<Complex>,
}

impl Fft {
    pub fn new(grid: Grid, direction: Direction) -> Self {
        assert!(grid.axes().iter().all(|axis| axis.len > 1 && MAX_LEN.is_multiple_of(axis.len)));
        let turn = match direction {
            Direction::Forward => -TAU,
            Direction::Inverse => TAU,
        };
        let angles = (0..MAX_LEN / 2).map(|k| turn * k as f64 / MAX_LEN as f64);
        let roots: Vec<_> = angles.map(|angle| Complex::new(angle.cos(), angle.sin())).collect();
        Fft { grid, direction, roots: roots.into() }
    }

    /// The pass along z comes next to the spectrum, so that the devices trade their parts only once.
    pub fn transform(&self, u: &mut Array<Complex>) {
        let [x, y, z] = self.grid.axes();
        let mut passes = [[z, y, x], [z, x, y], [y, x, z]];
        if let Direction::Inverse = self.direction {
            passes.reverse();
        }
        for axes in passes {
            transform_lines(axes, &self.roots, u);
        }
    }
}

/// Transforms every line that runs `along` an axis. The other two say which line it is.
#[acc::parallel]
fn transform_lines(
    [outer, inner, along]: [Axis; 3],
    roots: &Array<Complex>,
    u: &mut Array<Complex>,
) {
    let unused_bits = usize::BITS - along.len.ilog2();
    for i in 0..outer.len {
        for j in 0..inner.len {
            let first = i * outer.stride + j * inner.stride;
            let mut line = [Complex::ZERO; MAX_LEN];
            for k in 0..along.len {
                line[k.reverse_bits() >> unused_bits] = u[first + k * along.stride];
            }
            butterflies(&mut line[..along.len], roots);
            for k in 0..along.len {
                u[first + k * along.stride] = line[k];
            }
        }
    }
}

/// Cooley and Tukey's radix-2 transform, of a line that is in bit-reversed order.
fn butterflies(line: &mut [Complex], roots: &[Complex]) {
    for stage in 0..line.len().ilog2() {
        let (half, spacing) = (1 << stage, roots.len() >> stage);
        for block in line.chunks_exact_mut(2 * half) {
            for k in 0..half {
                let (even, odd) = (block[k], block[half + k] * roots[k * spacing]);
                (block[k], block[half + k]) = (even + odd, even - odd);
            }
        }
    }
}
