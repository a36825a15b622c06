//! The example's loops, a plane to a task. A cube of side `n` has `n + 2` cells along each axis.

use rayon::prelude::*;

use super::class::{LAPLACIAN, RESTRICTION, SMOOTHER, Weights};
use crate::workloads::rows::{line, rows};

/// A cube up to this side is not worth sharing out.
const SMALL: usize = 8;

/// `u` and `r` hold every level, from the finest on.
pub fn step(n: usize, u: &mut [f64], r: &mut [f64], v: &[f64]) -> f64 {
    let ((u, coarse_u), (r, coarse_r)) = (u.split_at_mut(cells(n)), r.split_at_mut(cells(n)));
    correct(n / 2, r, coarse_u, coarse_r);
    prolong(n / 2, coarse_u, u);
    residual(n, u, v, r);
    apply(n, SMOOTHER, r, u, |u, sum| u + sum);
    residual(n, u, v, r);
    norm(n, r)
}

/// Finds the correction on the first level of `u`, for the residual of the level before it.
fn correct(n: usize, fine_r: &[f64], u: &mut [f64], r: &mut [f64]) {
    let ((u, coarse_u), (r, coarse_r)) = (u.split_at_mut(cells(n)), r.split_at_mut(cells(n)));
    restrict(n, fine_r, r);
    if n > 2 {
        correct(n / 2, r, coarse_u, coarse_r);
    }
    planes(n, u, 0..n + 2).for_each(|(_, u)| u.fill(0.0));
    if n > 2 {
        prolong(n / 2, coarse_u, u);
        apply(n, LAPLACIAN, u, r, |r, sum| r - sum);
    }
    apply(n, SMOOTHER, r, u, |u, sum| u + sum);
}

fn cells(n: usize) -> usize {
    (n + 2).pow(3)
}

fn row_start(n: usize, i: usize, j: usize) -> usize {
    (i * (n + 2) + j) * (n + 2)
}

fn planes(
    n: usize,
    a: &mut [f64],
    numbers: std::ops::Range<usize>,
) -> impl IndexedParallelIterator<Item = (usize, &mut [f64])> {
    rows(a, (n + 2).pow(2), numbers).with_min_len(if n <= SMALL { usize::MAX } else { 1 })
}

/// Calls `fill(i, j, row)` with the real cells of each row, and then brings the ghosts up to date.
fn for_each_row(n: usize, a: &mut [f64], fill: impl Fn(usize, usize, &mut [f64]) + Sync) {
    let (side, plane) = (n + 2, (n + 2).pow(2));
    planes(n, a, 1..n + 1).for_each(|(i, a)| {
        for (row, j) in a.chunks_exact_mut(side).skip(1).zip(1..=n) {
            fill(i, j, &mut row[1..=n]);
            (row[0], row[n + 1]) = (row[n], row[1]);
        }
        a.copy_within(n * side..(n + 1) * side, 0);
        a.copy_within(side..2 * side, (n + 1) * side);
    });
    a.copy_within(n * plane..(n + 1) * plane, 0);
    a.copy_within(plane..2 * plane, (n + 1) * plane);
}

/// The nine rows around one, ghosts included.
#[inline(always)]
fn around(n: usize, a: &[f64], i: usize, j: usize, len: usize) -> [[&[f64]; 3]; 3] {
    let rows = |i| {
        [
            line(a, row_start(n, i, j - 1), len),
            line(a, row_start(n, i, j), len),
            line(a, row_start(n, i, j + 1), len),
        ]
    };
    [rows(i - 1), rows(i), rows(i + 1)]
}

/// The weighted sum of the 27 cells from `k` to `k + 2`.
#[inline(always)]
fn stencil(weights: Weights, around: &[[&[f64]; 3]; 3], k: usize) -> f64 {
    let mut sums = [0.0; 4];
    for di in 0..3 {
        for dj in 0..3 {
            for dk in 0..3 {
                sums[usize::from(di != 1) + usize::from(dj != 1) + usize::from(dk != 1)] +=
                    around[di][dj][k + dk];
            }
        }
    }
    weights[0] * sums[0] + weights[1] * sums[1] + weights[2] * sums[2] + weights[3] * sums[3]
}

pub fn residual(n: usize, u: &[f64], v: &[f64], r: &mut [f64]) {
    for_each_row(n, r, |i, j, r| {
        let (u, v) = (around(n, u, i, j, r.len() + 2), line(v, row_start(n, i, j) + 1, r.len()));
        for k in 0..r.len() {
            r[k] = v[k] - stencil(LAPLACIAN, &u, k);
        }
    });
}

/// Combines each cell of `to` with the stencil of `from`.
fn apply(
    n: usize,
    weights: Weights,
    from: &[f64],
    to: &mut [f64],
    combine: impl Fn(f64, f64) -> f64 + Sync,
) {
    for_each_row(n, to, |i, j, to| {
        let from = around(n, from, i, j, to.len() + 2);
        for k in 0..to.len() {
            to[k] = combine(to[k], stencil(weights, &from, k));
        }
    });
}

fn restrict(n: usize, fine: &[f64], r: &mut [f64]) {
    for_each_row(n, r, |i, j, r| {
        let fine = around(2 * n, fine, 2 * i, 2 * j, 2 * r.len() + 2);
        for k in 0..r.len() {
            r[k] = stencil(RESTRICTION, &fine, 2 * k + 1);
        }
    });
}

/// `n` is the side of `coarse`.
fn prolong(n: usize, coarse: &[f64], fine: &mut [f64]) {
    planes(2 * n, fine, 0..2 * n + 2).for_each(|(i, fine)| {
        for (j, fine) in fine.chunks_exact_mut(2 * n + 2).enumerate() {
            let pairs = fine.as_chunks_mut().0;
            let row = |i, j| line(coarse, row_start(n, i, j), pairs.len() + 1);
            let [near, far] =
                [i / 2, i.div_ceil(2)].map(|i| [row(i, j / 2), row(i, j.div_ceil(2))]);
            let mean = |k: usize| 0.25 * ((near[0][k] + near[1][k]) + (far[0][k] + far[1][k]));
            for (k, [even, odd]) in pairs.iter_mut().enumerate() {
                let (here, next) = (mean(k), mean(k + 1));
                *even += here;
                *odd += 0.5 * (here + next);
            }
        }
    });
}

fn norm(n: usize, r: &[f64]) -> f64 {
    let row = |i, j| line(r, row_start(n, i, j) + 1, n).iter().map(|r| r * r).sum::<f64>();
    let squares: f64 =
        (1..n + 1).into_par_iter().map(|i| (1..=n).map(|j| row(i, j)).sum::<f64>()).sum();
    (squares / n.pow(3) as f64).sqrt()
}
