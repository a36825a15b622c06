//! Times whole programs with the optimiser on and off:
//! `cargo bench --bench optimiser [-- [--cpu | --gpu] [--quick] FILTER…]`.
//!
//! A process reads `JACC_OPT` once, so this one starts two [workers](worker) that take turns.
#![allow(
    clippy::needless_range_loop,
    clippy::manual_memcpy,
    reason = "index loops are the subject"
)]

mod chain;
mod fdtd;
mod himeno;
mod jacobi;
#[path = "../common/maxwell.rs"]
mod maxwell;
mod options;
#[path = "../common/process.rs"]
mod process;
#[path = "../common/race.rs"]
mod race;
#[path = "../common/random.rs"]
mod random;
#[path = "../common/relaxation.rs"]
mod relaxation;
#[expect(dead_code, reason = "no rates are shown")]
#[path = "../../examples/himeno/solver.rs"]
mod solver;
mod species;
#[path = "../common/table.rs"]
mod table;
mod worker;
mod workload;

use std::process::ExitCode;

use options::{Options, Result};
use race::{Outcome, Pace, race};
use table::Table;
use worker::Worker;
use workload::Workload;

/// The optimiser looks this far ahead, so a shorter time loop would not show all that it does.
const LEAST_STEPS: u32 = 100;

fn main() -> ExitCode {
    options::main(Workload::all(), |options| {
        if worker::is_this_process() {
            return worker::serve(&options.workloads);
        }
        println!(
            "Times are medians for a step, ± half the interquartile range. The ratio is the speed with\n\
             JACC_OPT=on over that with off, with its quartiles. A row is printed only if the two\n\
             answers have the same bits."
        );
        options.on_each_device(|devices| print_table(&options, devices))
    })
}

fn print_table(options: &Options<Workload>, devices: &str) -> Result {
    let (mut on, mut off) = (Worker::start(devices, "on")?, Worker::start(devices, "off")?);
    println!("\njacc on {}, with the optimiser on and off\n", on.devices());
    let table = Table::start([
        ("workload", 26),
        ("steps", 6),
        ("on, µs", 16),
        ("off, µs", 16),
        ("ratio", 20),
    ]);
    let pace = Pace { least_steps: LEAST_STEPS, ..Pace::new(options.quick) };
    for (position, workload) in options.workloads.iter().enumerate() {
        let seed = fastrand::u64(..);
        on.load(position, seed);
        off.load(position, seed);
        let Outcome { jacc, baseline, ratio, steps } = race(&mut on, &mut off, 0.0, pace);
        table.print_row([
            workload.to_string(),
            steps.to_string(),
            table::time(&jacc),
            table::time(&baseline),
            table::ratio(&ratio),
        ]);
    }
    Ok(())
}
