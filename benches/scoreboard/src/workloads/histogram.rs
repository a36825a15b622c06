//! Counts random bytes into 256 bins.

use jacc::acc::{self, Array};
use rayon::prelude::*;

use crate::answer::Tolerance;
use crate::buffer::Buffer;
use crate::contender::{self, repeat};
use crate::random;
use crate::row::Work;
use crate::section::Group;
use crate::workload::Workload;

type Counts = [u32; 256];

/// So many bytes are worth a task's own counts.
const CHUNK: usize = 1 << 14;

pub const HISTOGRAM: Workload = Workload {
    name: "histogram",
    group: Group::Kernels,
    sizes: [&[65_536], &[4_000_037], &[150_000_001], &[1 << 28]],
    arrays: |sizes| {
        vec![vec![0u32; 256].into(), random::values(sizes[0], 0.0..256.0, |key| key as u8).into()]
    },
    results: &[0],
    tolerance: Tolerance::SAME_BITS,
    relaxed_tolerance: Tolerance::SAME_BITS,
    work: |problem| Work::bytes(problem.sizes[0]),
    jacc: |problem| {
        contender::jacc(
            (problem.arrays[0].to_array(), problem.arrays[1].to_array()),
            |(counts, keys), steps| repeat(steps, || count(keys, counts)),
            |(counts, _)| vec![Buffer::copy_of(counts)],
        )
    },
    rayon: |problem, steps| {
        let [counts, keys] = problem.buffers();
        let counts = &mut counts.view_mut::<Counts>()[0];
        repeat(steps, || *counts = merge(*counts, count_with_rayon(keys.view())))
    },
    source: "histogram",
    entry: "histogram",
    fast_math: false,
};

/// Adds to the counts.
#[acc::parallel]
fn count(keys: &Array<u8>, counts: &mut Array<u32>) {
    for &key in keys {
        counts[usize::from(key)] += 1;
    }
}

fn count_with_rayon(keys: &[u8]) -> Counts {
    let count = |mut counts: Counts, keys: &[u8]| {
        keys.iter().for_each(|&key| counts[usize::from(key)] += 1);
        counts
    };
    keys.par_chunks(CHUNK).fold(|| [0; 256], count).reduce(|| [0; 256], merge)
}

fn merge(a: Counts, b: Counts) -> Counts {
    std::array::from_fn(|bin| a[bin].wrapping_add(b[bin]))
}
