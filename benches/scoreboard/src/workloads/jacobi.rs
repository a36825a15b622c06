//! A five-point stencil in `f64`, and a loop that copies back.

#[path = "../../../common/relaxation.rs"]
mod relaxation;

use jacc::acc::Array;
use rayon::prelude::*;

use super::rows::{line, rows};
use crate::answer::Tolerance;
use crate::buffer::Buffer;
use crate::contender::{self, repeat};
use crate::random;
use crate::row::Work;
use crate::section::Group;
use crate::workload::Workload;

pub const JACOBI: Workload = Workload {
    name: "jacobi",
    group: Group::Programs,
    sizes: [&[160, 160], &[701, 1003], &[4000, 4096], &[6001, 8192]],
    arrays: |sizes| [sizes[0] * sizes[1]; 2].map(|len| random::vector(len).into()).into(),
    results: &[0],
    tolerance: Tolerance::SAME_BITS,
    relaxed_tolerance: Tolerance::within(1e-12),
    work: |problem| Work::of(problem.sizes.iter().product(), "Gcell/s"),
    jacc: |problem| {
        let plate: (Array<f64>, Vec<f64>, _) =
            (problem.arrays[0].to_array(), problem.arrays[1].view().to_vec(), problem.sizes());
        contender::jacc(
            plate,
            |(u, next, size), steps| repeat(1, || relaxation::relax(u, next, *size, steps)),
            |(u, ..)| vec![Buffer::copy_of(u)],
        )
    },
    rayon: |problem, steps| {
        let (size, [u, next]) = (problem.sizes(), problem.slices());
        repeat(steps, || step_with_rayon(u, next, size))
    },
    source: "jacobi",
    entry: "jacobi",
    fast_math: false,
};

fn step_with_rayon(u: &mut [f64], next: &mut [f64], [height, n]: [usize; 2]) {
    rows(next, n, 1..height - 1).for_each(|(i, next)| {
        let (next, c) = (&mut next[1..n - 1], i * n + 1);
        let at = |start| line(u, start, next.len());
        let (above, below, left, right) = (at(c - n), at(c + n), at(c - 1), at(c + 1));
        for j in 0..next.len() {
            next[j] = 0.25 * (above[j] + below[j] + left[j] + right[j]);
        }
    });
    rows(u, n, 1..height - 1)
        .for_each(|(i, u)| u[1..n - 1].copy_from_slice(line(next, i * n + 1, n - 2)));
}
