//! The product of square matrices of `f32`, written as three loops.

use jacc::acc::{self, Array};
use rayon::prelude::*;

use crate::answer::Tolerance;
use crate::buffer::Buffer;
use crate::contender::{self, repeat};
use crate::random;
use crate::row::Work;
use crate::section::Group;
use crate::workload::Workload;

/// The factors, the product, and their side.
type Matrices = ([Array<f32>; 3], usize);

pub const MATRIX_PRODUCT: Workload = Workload {
    name: "matrix product",
    group: Group::Kernels,
    sizes: [&[96], &[384], &[1001], &[4099]],
    arrays: |sizes| {
        [sizes[0].pow(2); 3].map(|len| random::values(len, -1.0..1.0, |x| x as f32).into()).into()
    },
    results: &[2],
    tolerance: Tolerance::SAME_BITS,
    relaxed_tolerance: Tolerance::within(1e-4),
    work: |problem| Work::flops(2 * problem.sizes[0].pow(3)),
    jacc: |problem| {
        contender::jacc(
            (problem.to_arrays(), problem.sizes[0]),
            |m, steps| repeat(steps, || multiply(m)),
            results,
        )
    },
    rayon: |problem, steps| {
        let ([n], [a, b, c]) = (problem.sizes(), problem.slices());
        repeat(steps, || multiply_with_rayon(a, b, c, n))
    },
    source: "matrix_product",
    entry: "matrix_product",
    fast_math: false,
};

pub const FAST: Workload = Workload {
    name: "matrix product fast_math",
    jacc: |problem| {
        contender::jacc(
            (problem.to_arrays(), problem.sizes[0]),
            |m, steps| repeat(steps, || multiply_fast(m)),
            results,
        )
    },
    fast_math: true,
    ..MATRIX_PRODUCT
};

fn results(([.., c], _): &Matrices) -> Vec<Buffer> {
    vec![Buffer::copy_of(c)]
}

#[acc::parallel]
fn multiply(&mut ([ref a, ref b, ref mut c], n): &mut Matrices) {
    for i in 0..n {
        for j in 0..n {
            let mut sum = 0.0;
            for k in 0..n {
                sum += a[i * n + k] * b[k * n + j];
            }
            c[i * n + j] = sum;
        }
    }
}

#[acc::parallel(fast_math)]
fn multiply_fast(&mut ([ref a, ref b, ref mut c], n): &mut Matrices) {
    for i in 0..n {
        for j in 0..n {
            let mut sum = 0.0;
            for k in 0..n {
                sum += a[i * n + k] * b[k * n + j];
            }
            c[i * n + j] = sum;
        }
    }
}

/// In the order i, k, j, which adds each element's terms in the same order.
fn multiply_with_rayon(a: &[f32], b: &[f32], c: &mut [f32], n: usize) {
    c.par_chunks_exact_mut(n).zip(a.par_chunks_exact(n)).for_each(|(c, a)| {
        c.fill(0.0);
        for (a, b) in a.iter().zip(b.chunks_exact(n)) {
            c.iter_mut().zip(b).for_each(|(c, b)| *c += a * b);
        }
    });
}
