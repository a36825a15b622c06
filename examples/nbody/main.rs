//! A star cluster: `cargo run --release --example nbody [bodies] [steps]`.
//!
//! The first steps must match a run with no attributes bit for bit, and the whole run must
//! conserve momentum and energy.

#[path = "../common/cli.rs"]
mod cli;
mod gravity;
mod vector;

use std::process::ExitCode;
use std::time::Instant;

use cli::{Arguments, check, check_all};
use gravity::{Body, energy, momentum, pull, simulate};
use vector::Vector;

const DT: f64 = 0.002;
const COMPARED_STEPS: usize = 2;

/// The plain run takes quadratic time on one core, so it gets a cluster of at most this many.
const COMPARED_BODIES: usize = 2048;

fn main() -> ExitCode {
    cli::main("[bodies] [steps]    (default: 2048 80)", run)
}

fn run(mut arguments: Arguments) -> Result<(), String> {
    let count = arguments.number("bodies", 2048, 2..=1 << 24)?;
    let steps = arguments.number("steps", 80, 1..=1_000_000)?;
    arguments.finish()?;

    println!("{count} bodies on {}", jacc::devices().join(", "));
    compare_with_plain_run(cluster(count.min(COMPARED_BODIES)))?;

    let mut bodies = cluster(count);
    let (first_momentum, first_energy) = (momentum(&bodies), energy(&bodies));
    let started = Instant::now();
    simulate(&mut bodies, DT, steps);
    let seconds = started.elapsed().as_secs_f64();

    check("momentum", (momentum(&bodies) - first_momentum).length(), 1e-11)?;
    check("energy", energy(&bodies) / first_energy - 1.0, 1e-3)?;
    let billions = (count as f64).powi(2) * steps as f64 / 1e9;
    println!(
        "{:.3} billion interactions/s over {steps} steps, in {seconds:.3} s",
        billions / seconds
    );
    Ok(())
}

/// Slow bodies in a cube of side 2, with a mass of about 1 in all.
fn cluster(count: usize) -> Vec<Body> {
    let mut rng = fastrand::Rng::with_seed(1);
    let mut signed = || 2.0 * rng.f64() - 1.0;
    let body = |_| Body {
        pos: Vector { x: signed(), y: signed(), z: signed() },
        vel: Vector { x: signed(), y: signed(), z: signed() } * 0.2,
        mass: (1.0 + 0.5 * signed()) / count as f64,
    };
    (0..count).map(body).collect()
}

fn compare_with_plain_run(mut plain: Vec<Body>) -> Result<(), String> {
    let mut annotated = plain.clone();
    simulate(&mut annotated, DT, COMPARED_STEPS);

    for _ in 0..COMPARED_STEPS {
        plain.iter_mut().for_each(|body| body.step(DT / 2.0));
        let others = plain.clone();
        for body in &mut plain {
            for other in &others {
                body.vel += pull(other.pos - body.pos, other.mass) * DT;
            }
            body.step(DT / 2.0);
        }
    }

    let pairs = annotated.iter().zip(&plain);
    let errors = pairs.map(|(a, b)| (a.pos - b.pos).length() + (a.vel - b.vel).length());
    check_all("steps, against a plain run", errors, 0.0)
}
