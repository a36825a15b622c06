//! The same solution with no attributes and no fast transform, to check small sizes against.

use std::f64::consts::TAU;

use crate::class::ALPHA;
use crate::complex::Complex;
use crate::diffusion::{SAMPLES, SEED};
use crate::grid::{Axis, Grid};
use crate::random::Random;

/// The random start, convolved with the heat kernel along each axis.
pub fn solution(grid: Grid, time: f64) -> Vec<Complex> {
    let mut random = Random::after(SEED, 0);
    let start = (0..grid.points()).map(|_| Complex::new(random.uniform(), random.uniform()));
    let convolve = |u: Vec<_>, axis: Axis| convolved(&u, axis, &heat_kernel(axis.len, time));
    grid.axes().into_iter().fold(start.collect(), convolve)
}

pub fn checksum(Grid { nx, ny, nz }: Grid, u: &[Complex]) -> Complex {
    let samples = (1..=SAMPLES).map(|j| u[(5 * j % nz * ny + 3 * j % ny) * nx + j % nx]);
    samples.fold(Complex::ZERO, |sum, sample| sum + sample)
}

/// How much of a point's heat is at each distance from it, on a ring of `len` points.
fn heat_kernel(len: usize, time: f64) -> Vec<f64> {
    let wave = |mode: usize, distance: usize| {
        let number = TAU * (mode as f64 - (len / 2) as f64);
        (-ALPHA * number * number * time).exp() * (number * distance as f64 / len as f64).cos()
    };
    let heat = |distance| (0..len).map(|mode| wave(mode, distance)).sum::<f64>() / len as f64;
    (0..len).map(heat).collect()
}

fn convolved(u: &[Complex], Axis { len, stride }: Axis, kernel: &[f64]) -> Vec<Complex> {
    let point = |at: usize| {
        let position = at / stride % len;
        let first = at - position * stride;
        let term = |distance| u[first + (position + distance) % len * stride] * kernel[distance];
        (0..len).fold(Complex::ZERO, |sum, distance| sum + term(distance))
    };
    (0..u.len()).map(point).collect()
}
