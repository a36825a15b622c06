//! BabelStream's five kernels, in `f64`.

#[expect(dead_code, reason = "the example checks its own answers")]
#[path = "../../../../examples/babelstream/stream.rs"]
mod example;

use example::Stream;
use rayon::prelude::*;

use crate::answer::Tolerance;
use crate::buffer::Buffer;
use crate::contender::{self, last_of, repeat};
use crate::random;
use crate::row::Work;
use crate::section::Group;
use crate::workload::{Problem, Workload};

const SCALAR: f64 = 0.4;

pub const COPY: Workload = Workload {
    name: "copy",
    group: Group::Kernels,
    sizes: [&[16_384], &[400_009], &[20_000_003], &[1 << 25]],
    arrays: |sizes| [sizes[0]; 3].map(|len| random::vector(len).into()).into(),
    results: &[2],
    tolerance: Tolerance::SAME_BITS,
    relaxed_tolerance: Tolerance::within(1e-11),
    work: passes::<2>,
    jacc: |problem| {
        contender::jacc(
            stream(problem),
            |s, steps| repeat(steps, || s.copy()),
            |s| vec![Buffer::copy_of(&s.c)],
        )
    },
    rayon: |problem, steps| {
        let [a, _, c] = problem.slices::<f64, 3>();
        repeat(steps, || (&mut *c, &*a).into_par_iter().for_each(|(c, a)| *c = *a))
    },
    source: "stream",
    entry: "stream_copy",
    fast_math: false,
};

pub const MUL: Workload = Workload {
    name: "mul",
    results: &[1],
    jacc: |problem| {
        contender::jacc(
            stream(problem),
            |s, steps| repeat(steps, || s.mul()),
            |s| vec![Buffer::copy_of(&s.b)],
        )
    },
    rayon: |problem, steps| {
        let [_, b, c] = problem.slices::<f64, 3>();
        repeat(steps, || (&mut *b, &*c).into_par_iter().for_each(|(b, c)| *b = SCALAR * c))
    },
    entry: "stream_mul",
    ..COPY
};

pub const ADD: Workload = Workload {
    name: "add",
    work: passes::<3>,
    jacc: |problem| {
        contender::jacc(
            stream(problem),
            |s, steps| repeat(steps, || s.add()),
            |s| vec![Buffer::copy_of(&s.c)],
        )
    },
    rayon: |problem, steps| {
        let [a, b, c] = problem.slices::<f64, 3>();
        repeat(steps, || (&mut *c, &*a, &*b).into_par_iter().for_each(|(c, a, b)| *c = a + b))
    },
    entry: "stream_add",
    ..COPY
};

pub const TRIAD: Workload = Workload {
    name: "triad",
    results: &[0],
    work: passes::<3>,
    jacc: |problem| {
        contender::jacc(
            stream(problem),
            |s, steps| repeat(steps, || s.triad()),
            |s| vec![Buffer::copy_of(&s.a)],
        )
    },
    rayon: |problem, steps| {
        let [a, b, c] = problem.slices::<f64, 3>();
        repeat(steps, || {
            (&mut *a, &*b, &*c).into_par_iter().for_each(|(a, b, c)| *a = b + SCALAR * c)
        })
    },
    entry: "stream_triad",
    ..COPY
};

pub const DOT: Workload = Workload {
    name: "dot",
    results: &[],
    // Well above the rounding error, and well below the share of one element.
    tolerance: Tolerance::for_sum(1e-11),
    jacc: |problem| {
        contender::jacc(stream(problem), |s, steps| last_of(steps, || s.dot()), |_| Vec::new())
    },
    rayon: |problem, steps| {
        let [a, b, _] = problem.slices::<f64, 3>();
        last_of(steps, || (&*a, &*b).into_par_iter().map(|(a, b)| a * b).sum())
    },
    entry: "stream_dot",
    ..COPY
};

fn stream(problem: &Problem) -> Stream<f64> {
    let [a, b, c] = problem.to_arrays();
    Stream { a, b, c, scalar: SCALAR }
}

fn passes<const ARRAYS: usize>(problem: &Problem) -> Work {
    Work::bytes(ARRAYS * problem.sizes[0] * size_of::<f64>())
}
