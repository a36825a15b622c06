//! The n-body example, in `f64`. The peers hold a body as its seven numbers.

#[expect(dead_code, reason = "the example checks its own answers")]
#[path = "../../../../examples/nbody/gravity.rs"]
mod gravity;
#[expect(dead_code, reason = "the example checks its own answers")]
#[path = "../../../../examples/nbody/vector.rs"]
mod vector;

use gravity::{Body, pull, simulate};
use jacc::acc;
use rayon::prelude::*;
use vector::Vector;

use crate::answer::Tolerance;
use crate::buffer::Buffer;
use crate::contender::{self, repeat};
use crate::random;
use crate::row::Work;
use crate::section::Group;
use crate::workload::{Problem, Workload};

const DT: f64 = 0.002;

pub const NBODY: Workload = Workload {
    name: "n-body",
    group: Group::Programs,
    sizes: [&[256], &[2003], &[8191], &[50_021]],
    arrays: |sizes| {
        let mut numbers = random::values(7 * sizes[0], -1.0..1.0, |number| number);
        for [.., mass] in numbers.as_chunks_mut::<7>().0 {
            *mass = (1.0 + 0.5 * *mass) / sizes[0] as f64;
        }
        vec![numbers.into()]
    },
    results: &[0],
    tolerance: Tolerance::SAME_BITS,
    relaxed_tolerance: Tolerance::within(1e-11),
    work: |problem| Work::of(problem.sizes[0].pow(2), "Gpair/s"),
    jacc: |problem| {
        contender::jacc(
            bodies(problem),
            |p, steps| repeat(1, || simulate(p, DT, steps)),
            |p| numbers(p),
        )
    },
    rayon: |problem, steps| {
        let mut bodies = bodies(problem);
        repeat(steps, || step_with_rayon(&mut bodies));
        problem.arrays = numbers(&bodies);
        0.0
    },
    source: "nbody",
    entry: "nbody",
    fast_math: false,
};

pub const FAST: Workload = Workload {
    name: "n-body fast_math",
    jacc: |problem| {
        contender::jacc(
            bodies(problem),
            |p, steps| repeat(1, || simulate_fast(p, DT, steps)),
            |p| numbers(p),
        )
    },
    fast_math: true,
    ..NBODY
};

fn bodies(problem: &Problem) -> Vec<Body> {
    let vector = |x, y, z| Vector { x, y, z };
    let body = |&[x, y, z, u, v, w, mass]: &[f64; 7]| Body {
        pos: vector(x, y, z),
        vel: vector(u, v, w),
        mass,
    };
    problem.arrays[0].view().iter().map(body).collect()
}

fn numbers(bodies: &[Body]) -> Vec<Buffer> {
    let numbers =
        |&Body { pos, vel, mass }: &Body| [pos.x, pos.y, pos.z, vel.x, vel.y, vel.z, mass];
    vec![bodies.iter().flat_map(numbers).collect::<Vec<_>>().into()]
}

/// [`simulate`], with one clause more.
#[acc::data(copy(p))]
fn simulate_fast(p: &mut [Body], dt: f64, steps: usize) {
    for _ in 0..steps {
        #[acc::parallel]
        for i in 0..p.len() {
            p[i].step(dt / 2.0);
        }
        #[acc::parallel(fast_math)]
        for i in 0..p.len() {
            for j in 0..p.len() {
                p[i].vel += pull(p[j].pos - p[i].pos, p[j].mass) * dt;
            }
        }
        #[acc::parallel]
        for i in 0..p.len() {
            p[i].step(dt / 2.0);
        }
    }
}

fn step_with_rayon(bodies: &mut [Body]) {
    bodies.iter_mut().for_each(|body| body.step(DT / 2.0));
    let others: Vec<_> = bodies.iter().map(|body| (body.pos, body.mass)).collect();
    bodies.par_iter_mut().for_each(|body| {
        body.vel =
            others.iter().fold(body.vel, |vel, &(pos, mass)| vel + pull(pos - body.pos, mass) * DT);
    });
    bodies.iter_mut().for_each(|body| body.step(DT / 2.0));
}
