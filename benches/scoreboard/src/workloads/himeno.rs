//! The Himeno example's solver, in `f32`. The residual is read after the last step.

#[path = "../../../../examples/himeno/solver.rs"]
pub mod solver;

use rayon::prelude::*;
use solver::{Grid, OMEGA};

use super::rows::rows;
use crate::answer::Tolerance;
use crate::buffer::Buffer;
use crate::contender::{self, last_of};
use crate::random;
use crate::row::Work;
use crate::section::Group;
use crate::workload::{Problem, Workload};

pub const HIMENO: Workload = Workload {
    name: "himeno",
    group: Group::Programs,
    sizes: [&[18, 18, 34], &[41, 53, 101], &[128, 131, 383], &[256, 256, 512]],
    arrays: |sizes| {
        let solver::Problem { p, a, b, c, bnd, wrk1, wrk2, .. } = random::himeno(grid(sizes));
        let fields = [p].into_iter().chain(a).chain(b).chain(c).chain([bnd, wrk1]);
        fields.map(|field| field.into_vec()).chain([wrk2]).map(Buffer::from).collect()
    },
    results: &[0],
    tolerance: Tolerance::for_sum(1e-4),
    relaxed_tolerance: Tolerance::within(1e-4),
    work: |problem| Work::flops(grid(problem.sizes).flops()),
    jacc: |problem| {
        let [p, a0, a1, a2, a3, b0, b1, b2, c0, c1, c2, bnd, wrk1, wrk2] = problem.to_arrays();
        let (a, b, c) = ([a0, a1, a2, a3], [b0, b1, b2], [c0, c1, c2]);
        contender::jacc(
            solver::Problem {
                grid: grid(problem.sizes),
                p,
                a,
                b,
                c,
                bnd,
                wrk1,
                wrk2: wrk2.into_vec(),
            },
            |problem, steps| solver::jacobi(problem, steps).into(),
            |problem| vec![Buffer::copy_of(&problem.p)],
        )
    },
    rayon: |problem, steps| last_of(steps, || step_with_rayon(problem).into()),
    source: "himeno",
    entry: "himeno",
    fast_math: false,
};

fn grid(sizes: &[usize]) -> Grid {
    Grid::new(sizes[0], sizes[1], sizes[2])
}

fn step_with_rayon(problem: &mut Problem) -> f32 {
    let grid @ Grid { imax, jmax, kmax } = grid(problem.sizes);
    let plane = jmax * kmax;
    let inner_rows = || (1..jmax - 1).map(|j| j * kmax + 1..(j + 1) * kmax - 1);
    let [fields @ .., wrk2] = problem.slices::<f32, 14>();

    let read = fields.each_ref().map(|field| &**field);
    let relax_plane = |(i, next): (usize, &mut [f32])| -> f32 {
        inner_rows().map(|row| relax_row(grid, &read, i * plane + row.start, &mut next[row])).sum()
    };
    let gosa = rows(wrk2, plane, 1..imax - 1).map(relax_plane).sum();

    rows(fields[0], plane, 1..imax - 1).for_each(|(i, p)| {
        inner_rows().for_each(|row| p[row.clone()].copy_from_slice(&wrk2[i * plane..][row]));
    });
    gosa
}

/// Fills `next` for the points from `start` on, and returns their share of the residual.
fn relax_row(
    Grid { jmax, kmax, .. }: Grid,
    fields: &[&[f32]; 13],
    start: usize,
    next: &mut [f32],
) -> f32 {
    let len = next.len();
    let (p, row) = (fields[0], |field: usize| &fields[field][start..][..len]);
    let a = [row(1), row(2), row(3), row(4)];
    let b = [row(5), row(6), row(7)];
    let c = [row(8), row(9), row(10)];
    let (bnd, wrk1) = (row(11), row(12));
    let corner = start - (jmax + 1) * kmax - 1;
    let line = |i: usize, j: usize| &p[corner + (i * jmax + j) * kmax..][..len + 2];
    let lines = |i| [line(i, 0), line(i, 1), line(i, 2)];
    let around = [lines(0), lines(1), lines(2)];
    let mut gosa = 0.0;
    for k in 0..len {
        // `p(1, 1, 1)` is the pressure at the point itself.
        let p = |i: usize, j: usize, shift: usize| around[i][j][k + shift];
        let s0 = a[0][k] * p(2, 1, 1)
            + a[1][k] * p(1, 2, 1)
            + a[2][k] * p(1, 1, 2)
            + b[0][k] * (p(2, 2, 1) - p(2, 0, 1) - p(0, 2, 1) + p(0, 0, 1))
            + b[1][k] * (p(1, 2, 2) - p(1, 0, 2) - p(1, 2, 0) + p(1, 0, 0))
            + b[2][k] * (p(2, 1, 2) - p(0, 1, 2) - p(2, 1, 0) + p(0, 1, 0))
            + c[0][k] * p(0, 1, 1)
            + c[1][k] * p(1, 0, 1)
            + c[2][k] * p(1, 1, 0)
            + wrk1[k];
        let ss = (s0 * a[3][k] - p(1, 1, 1)) * bnd[k];
        gosa += ss * ss;
        next[k] = p(1, 1, 1) + OMEGA * ss;
    }
    gosa
}
