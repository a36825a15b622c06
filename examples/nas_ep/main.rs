//! The "embarrassingly parallel" NAS benchmark: `cargo run --release --example nas_ep [S|W|A|C|m]`.
//!
//! A class is checked against its published sums. A number `m` draws 2ᵐ pairs, fewer than any
//! class does. Either way, up to 2²⁰ pairs are first checked against a plain loop.

mod class;
#[path = "../common/cli.rs"]
mod cli;
mod gaussian;
#[path = "../common/nas_random.rs"]
mod random;

use std::process::ExitCode;
use std::time::Instant;

use class::{CLASSES, TOLERANCE};
use cli::{Arguments, Size, check_all};
use gaussian::{BATCH, Tally, plain_tally, tally};

/// The sizes that a plain loop checks, as powers of two.
const SMALL: std::ops::RangeInclusive<usize> = BATCH.ilog2() as usize..=20;

fn main() -> ExitCode {
    cli::main("[S|W|A|C|m]    (default: W; m means 2^m pairs)", run)
}

fn run(mut arguments: Arguments) -> Result<(), String> {
    let classes = CLASSES.iter().map(|class| (class.name, class));
    let (class, log2_pairs) = match arguments.class_or_size("W", classes, SMALL, false)? {
        Size::Class(class) => (Some(class), class.log2_pairs),
        Size::Small(m) => (None, m as u32),
    };
    arguments.finish()?;

    println!("NAS EP of 2^{log2_pairs} pairs on {}", jacc::devices().join(", "));
    compare_with_plain_loop(1 << log2_pairs.min(*SMALL.end() as u32))?;

    let pairs = 1 << log2_pairs;
    let started = Instant::now();
    let found = tally(pairs);
    let seconds = started.elapsed().as_secs_f64();

    println!("sums {:.15e} and {:.15e}, counts {:?}", found.sum_x, found.sum_y, found.counts);
    if let Some(class) = class {
        check_sums(&format!("sums for class {}", class.name), &found, class.sum_x, class.sum_y)?;
    }
    println!("{:.1} million random numbers/s, in {seconds:.3} s", 2e-6 * pairs as f64 / seconds);
    Ok(())
}

fn compare_with_plain_loop(pairs: u64) -> Result<(), String> {
    let (found, plain) = (tally(pairs), plain_tally(pairs));
    check_sums("sums, against a plain loop", &found, plain.sum_x, plain.sum_y)?;
    let errors = found.counts.iter().zip(plain.counts).map(|(a, b)| a.abs_diff(b) as f64);
    check_all("counts, against a plain loop", errors, 0.0)
}

fn check_sums(what: &str, found: &Tally, sum_x: f64, sum_y: f64) -> Result<(), String> {
    check_all(what, [found.sum_x / sum_x - 1.0, found.sum_y / sum_y - 1.0], TOLERANCE)
}
