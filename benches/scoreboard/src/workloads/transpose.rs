//! Transposes a matrix of `f32` into another.

use jacc::acc::{self, Array};
use rayon::prelude::*;

use crate::answer::Tolerance;
use crate::buffer::Buffer;
use crate::contender::{self, repeat};
use crate::random;
use crate::row::Work;
use crate::section::Group;
use crate::workload::Workload;

/// The side of rayon's tiles.
const TILE: usize = 16;

pub const TRANSPOSE: Workload = Workload {
    name: "transpose",
    group: Group::Kernels,
    sizes: [&[192, 192], &[1024, 1024], &[5003, 6007], &[8191, 8192]],
    arrays: |sizes| {
        [sizes[0] * sizes[1]; 2]
            .map(|len| random::values(len, 0.5..1.5, |x| x as f32).into())
            .into()
    },
    results: &[1],
    tolerance: Tolerance::SAME_BITS,
    relaxed_tolerance: Tolerance::SAME_BITS,
    work: |problem| Work::bytes(2 * problem.sizes[0] * problem.sizes[1] * size_of::<f32>()),
    jacc: |problem| {
        contender::jacc(
            (problem.to_arrays(), problem.sizes()),
            |([a, b], size), steps| repeat(steps, || transpose(a, b, *size)),
            |([_, b], _)| vec![Buffer::copy_of(b)],
        )
    },
    rayon: |problem, steps| {
        let (size, [a, b]) = (problem.sizes(), problem.slices());
        repeat(steps, || transpose_with_rayon(a, b, size))
    },
    source: "transpose",
    entry: "transpose",
    fast_math: false,
};

#[acc::parallel]
fn transpose(a: &Array<f32>, b: &mut Array<f32>, [rows, columns]: [usize; 2]) {
    for i in 0..rows {
        for j in 0..columns {
            b[j * rows + i] = a[i * columns + j];
        }
    }
}

fn transpose_with_rayon(a: &[f32], b: &mut [f32], [rows, columns]: [usize; 2]) {
    b.par_chunks_mut(TILE * rows).enumerate().for_each(|(band, b)| {
        for (a, first) in a.chunks(TILE * columns).zip((0..).step_by(TILE)) {
            for (b, j) in b.chunks_exact_mut(rows).zip(band * TILE..) {
                for (to, a) in b[first..].iter_mut().zip(a.chunks_exact(columns)) {
                    *to = a[j];
                }
            }
        }
    });
}
