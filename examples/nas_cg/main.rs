//! The NAS conjugate gradient benchmark:
//! `cargo run --release --example nas_cg [S|A|B|C|rows] [steps]`.
//!
//! A class is checked against its published eigenvalue, so it takes at least its own number of
//! steps. A number of rows gives a matrix like that of S, which is checked against a plain solver.

mod class;
#[path = "../common/cli.rs"]
mod cli;
mod generate;
mod plain;
#[path = "../common/nas_random.rs"]
mod random;
mod solver;
mod sparse;
#[path = "../common/stopwatch.rs"]
mod stopwatch;
mod vector;

use std::ops::RangeInclusive;
use std::process::ExitCode;

use class::{CLASSES, Class, INNER_ITERATIONS, TOLERANCE};
use cli::{Arguments, Size, check, check_all};
use solver::Solver;

/// The numbers of rows that a plain solver checks.
const SMALL: RangeInclusive<usize> = 32..=20_000;

fn main() -> ExitCode {
    cli::main("[S|A|B|C|rows] [steps]    (default: S, and the class's steps)", run)
}

fn run(mut arguments: Arguments) -> Result<(), String> {
    let classes = CLASSES.iter().map(|class| (class.name, class));
    let (class, rows) = match arguments.class_or_size("S", classes, SMALL, false)? {
        Size::Class(class) => (Some(class), class.rows),
        Size::Small(rows) => (None, rows),
    };
    let &Class { nonzer, shift, steps, .. } = class.unwrap_or(&CLASSES[0]);
    let steps = arguments.number("steps", steps, class.map_or(1, |class| class.steps)..=1000)?;
    arguments.finish()?;

    let matrix = generate::matrix(rows, nonzer, shift);
    let entries = matrix.entries();
    println!("NAS CG of {rows} rows and {entries} entries on {}", jacc::devices().join(", "));
    let mut solver = Solver::new(matrix);
    let (estimates, seconds) =
        stopwatch::time(|| (0..steps).map(|_| solver.step()).collect::<Vec<_>>());

    let zeta = |step: usize| shift + estimates[step - 1].eigenvalue;
    let residual = estimates[steps - 1].residual;
    println!("zeta after {steps} steps: {:.13}, with a residual of {residual:.1e}", zeta(steps));
    if let Some(class) = class {
        let error = zeta(class.steps) / class.zeta - 1.0;
        check(&format!("zeta for class {}", class.name), error, TOLERANCE)?;
    } else {
        let pairs = estimates.iter().zip(plain::eigenvalues(&solver.a));
        let errors = pairs.map(|(found, plain)| found.eigenvalue / plain - 1.0);
        check_all("eigenvalues, against a plain solver", errors, TOLERANCE)?;
    }
    let millions = (entries * (INNER_ITERATIONS + 1)) as f64 * steps as f64 / 1e6;
    println!("{:.1} million entries/s over {steps} steps, in {seconds:.3} s", millions / seconds);
    Ok(())
}
