//! Times jacc beside its peers, and checks every answer: `cargo bench -p scoreboard -- --help`.
//! `docs/performance.md` has the method.
//!
//! A process settles its devices and `JACC_OPT` once, so each [`Section`] runs in a child process.
#![allow(
    clippy::needless_range_loop,
    clippy::manual_memcpy,
    reason = "index loops are the subject"
)]

mod answer;
mod buffer;
mod contender;
#[path = "../../../tests/ecosystem/forms/mod.rs"]
mod forms;
mod idle;
mod interfaces;
mod options;
mod overheads;
mod peers;
#[path = "../../common/process.rs"]
mod process;
#[expect(dead_code, reason = "its race has only two contenders")]
#[path = "../../common/race.rs"]
mod race;
#[path = "../../common/random.rs"]
mod random;
mod report;
mod row;
mod section;
#[path = "../../common/table.rs"]
mod table;
mod timing;
mod workload;
mod workloads;

use std::process::ExitCode;

use clap::Parser;
use options::Options;
use report::Report;
use section::{Device, Section};
use workloads::himeno::solver;

type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error + Send + Sync>>;

fn main() -> ExitCode {
    let options = Options::parse();
    let outcome = match Section::of_this_process() {
        _ if options.list => {
            workloads::ALL.iter().for_each(|it| println!("{}\t{}", it.name, it.source));
            Ok(())
        }
        _ if cfg!(debug_assertions) && !options.check => {
            println!("Nothing is timed in a debug build: use `cargo bench`.");
            Ok(())
        }
        _ if let Some(probe) = overheads::Probe::of_this_process() => probe.run(),
        Some(section) => section.measure(&options),
        None => run_sections(&options),
    };
    outcome.map_or_else(
        |error| {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        },
        |()| ExitCode::SUCCESS,
    )
}

fn run_sections(options: &Options) -> Result {
    let mut sections = Section::chosen(options)?;
    let mut report = Report::start(options.check);
    let on_gpu = |section: &Section| section.device == Device::Gpu;
    if sections.iter().any(on_gpu) && !jacc::gpus()?.iter().any(|gpu| gpu.supported) {
        report.skip("No GPU rows: there is no usable GPU.".into());
        sections.retain(|section| !on_gpu(section));
    }
    for section in sections {
        section.run_in_child(&mut report)?;
    }
    report.finish(options.json.as_deref())
}
