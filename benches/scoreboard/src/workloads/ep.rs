//! The NAS EP example. It draws its own numbers, so its arrays are only the results.

#[expect(dead_code, reason = "the example checks its own answers")]
#[path = "../../../../examples/nas_ep/gaussian.rs"]
mod example;

use example::{BATCH, SEED, Tally, annulus, gaussian_pair, tally};
use rayon::prelude::*;

use super::nas_random as random;
use crate::answer::Tolerance;
use crate::buffer::Buffer;
use crate::contender::{self, repeat};
use crate::row::Work;
use crate::section::Group;
use crate::workload::Workload;

pub const EP: Workload = Workload {
    name: "nas ep",
    group: Group::Kernels,
    sizes: [&[1 << 16], &[1_000_192], &[1 << 24], &[1 << 28]],
    arrays: |_| results(&Tally::default()),
    results: &[0, 1],
    tolerance: Tolerance::within(1e-9),
    relaxed_tolerance: Tolerance::within(1e-9),
    work: |problem| Work::of(problem.sizes[0], "Gpair/s"),
    jacc: |problem| {
        contender::jacc(
            (problem.sizes[0] as u64, Tally::default()),
            |(pairs, found), steps| repeat(steps, || *found = tally(*pairs)),
            |(_, found)| results(found),
        )
    },
    rayon: |problem, steps| {
        repeat(steps, || problem.arrays = results(&tally_with_rayon(problem.sizes[0] as u64)))
    },
    source: "ep",
    entry: "nas_ep",
    fast_math: false,
};

fn results(tally: &Tally) -> Vec<Buffer> {
    vec![vec![tally.sum_x, tally.sum_y].into(), Buffer::copy_of(&tally.counts)]
}

fn tally_with_rayon(pairs: u64) -> Tally {
    let add_batch = |mut tally: Tally, batch| {
        let mut random = random::Random::after(SEED, 2 * batch * BATCH);
        for (x, y) in (0..BATCH).filter_map(|_| gaussian_pair(&mut random)) {
            tally.sum_x += x;
            tally.sum_y += y;
            tally.counts[annulus(x, y)] += 1;
        }
        tally
    };
    let merge = |a: Tally, b: Tally| Tally {
        sum_x: a.sum_x + b.sum_x,
        sum_y: a.sum_y + b.sum_y,
        counts: std::array::from_fn(|ring| a.counts[ring] + b.counts[ring]),
    };
    (0..pairs / BATCH).into_par_iter().fold(Tally::default, add_batch).reduce(Tally::default, merge)
}
