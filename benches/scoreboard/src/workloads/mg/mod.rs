//! The NAS MG example, with charges at random places. A step is one V-cycle.

#[expect(dead_code, reason = "the charges are drawn here")]
#[path = "../../../../../examples/nas_mg/charges.rs"]
mod charges;
#[expect(dead_code, reason = "the example checks its own answers")]
#[path = "../../../../../examples/nas_mg/class.rs"]
mod class;
#[path = "../../../../../examples/nas_mg/level.rs"]
mod level;
#[expect(dead_code, reason = "the example checks its own answers")]
#[path = "../../../../../examples/nas_mg/multigrid.rs"]
mod multigrid;
mod with_rayon;

use std::iter::successors;

use charges::Charge;
use level::Level;
use multigrid::Multigrid;

use super::nas_random as random;
use crate::answer::Tolerance;
use crate::buffer::Buffer;
use crate::contender::{self, last_of};
use crate::row::Work;
use crate::section::Group;
use crate::workload::{Problem, Workload};

const CHARGES: usize = 20;

pub const MG: Workload = Workload {
    name: "nas mg",
    group: Group::Programs,
    sizes: [&[16], &[64], &[256], &[256]],
    arrays: |sizes| arrays(sizes[0]),
    results: &[0],
    tolerance: Tolerance::for_sum(1e-10),
    relaxed_tolerance: Tolerance::within(1e-10),
    work: |problem| Work::of(problem.sizes[0].pow(3), "Gcell/s"),
    jacc: |problem| {
        contender::jacc(
            Multigrid::new(problem.sizes[0], class::SMOOTHER, &charges_of(problem)),
            |multigrid, steps| last_of(steps, || multigrid.step()),
            |multigrid| vec![Buffer::copy_of(&multigrid.u)],
        )
    },
    rayon: |problem, steps| {
        let ([n], [u, r, v]) = (problem.sizes(), problem.slices());
        last_of(steps, || with_rayon::step(n, u, r, v))
    },
    source: "mg",
    entry: "nas_mg",
    fast_math: false,
};

/// The solution and the residual on every level, and the right-hand side on the finest.
fn arrays(n: usize) -> Vec<Buffer> {
    let finest = Level::finest(n);
    let len = successors(Some(finest), Level::coarser).last().expect("there is the finest").end();
    let (u, mut r, mut v) = (vec![0.0; len], vec![0.0; len], vec![0.0; finest.end()]);
    for sign in [1.0, -1.0].into_iter().cycle().take(CHARGES) {
        let [i, j, k] = [n; 3].map(|n| fastrand::usize(1..=n));
        v[finest.at(i, j, k)] += sign;
    }
    with_rayon::residual(n, &u, &v, &mut r[..finest.end()]);
    vec![u.into(), r.into(), v.into()]
}

fn charges_of(problem: &Problem) -> Vec<Charge> {
    let side = problem.sizes[0] + 2;
    let charge = |(at, &value): (usize, &f64)| {
        let cell = || [at / side / side, at / side % side, at % side].map(|place| place - 1);
        (value != 0.0).then(|| Charge { cell: cell(), value })
    };
    problem.arrays[2].view().iter().enumerate().filter_map(charge).collect()
}
