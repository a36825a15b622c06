//! Differential testing: generated programs must compute what they compute without their attributes.
//!
//! ```sh
//! # Seeds 0 to 199.
//! cargo test --test differential
//! # A long run on every core, with progress and totals. Nearly all its time goes to rustc.
//! JACC_FIRST_SEED=0 JACC_PROGRAMS=10000 cargo test --release --test differential -- --nocapture
//! # One program again.
//! JACC_FIRST_SEED=4711 JACC_PROGRAMS=1 cargo test --test differential
//! ```
//!
//! A seed stands for one program and six sets of parameters and array lengths. Each runs beside its
//! plain self on the CPU, on simulated devices, on virtual GPUs, and on real ones if `nvidia-smi`
//! lists any. Their results must have the same bits, but for which NaN, or both must panic. Even
//! seeds have overflow checks. A failure prints the seed, the back end, the parameters and the
//! program, and ends its batch. Loops may fall back to the host, but most must launch.
//!
//! To cover a new feature, add an arm to a `match` in [`generate`]. If it needs new syntax, add that
//! to [`ast`], and rustc shows what [`print`] and [`trace`] lack. Syntax whose indices need no
//! tracing can be text, within an [idiom](ast::Stmt::Idiom). Any change to the generator changes
//! what the seeds stand for, so keep a program that found a bug as a test of its own.

mod ast;
mod generate;
#[expect(dead_code, reason = "the generated programs use it")]
mod harness;
mod inputs;
mod print;
mod runner;
mod trace;

use std::env;
use std::time::Duration;

use rayon::prelude::*;
use runner::{Batch, Tally};
use test_support::{Backend, has_gpu};

const DEFAULT_PROGRAMS: u64 = 200;
const PROGRAMS_PER_BATCH: usize = 50;
/// Fewer programs say too little about how often loops launch or panic.
const REPRESENTATIVE_PROGRAMS: u64 = 100;

#[test]
fn generated_programs_agree_with_their_plain_selves() {
    let (first, count) =
        (setting("JACC_FIRST_SEED", 0), setting("JACC_PROGRAMS", DEFAULT_PROGRAMS));
    let (backends, batches) = (backends(), batches(first, count));
    let run = |batch: &Batch| {
        let tally = batch.run(&backends);
        match &tally {
            Ok(_) => println!("{} programs from seed {} agree", batch.seeds.len(), batch.seeds[0]),
            Err(failure) => println!("{failure}"),
        }
        tally.ok()
    };
    let tallies: Vec<_> = batches.iter().par_bridge().filter_map(run).collect();
    assert!(tallies.len() == batches.len(), "{} batches failed", batches.len() - tallies.len());
    summarise(&tallies, &backends, count >= REPRESENTATIVE_PROGRAMS);
}

fn setting(name: &str, default: u64) -> u64 {
    let parse =
        |text: String| text.parse().unwrap_or_else(|_| panic!("{name}={text} is no number"));
    env::var(name).map_or(default, parse)
}

fn backends() -> Vec<Backend> {
    let mut backends = Vec::from(["cpu", "sim:1", "sim:3", "sim:8"].map(Backend::Devices));
    let virtual_gpus = [(1, "on"), (2, "on"), (2, "off"), (4, "on"), (4, "off")];
    backends.extend(virtual_gpus.map(|(count, peer)| Backend::Virtual(count, peer)));
    if has_gpu() {
        backends.extend(["cuda", "cuda:0,0,0"].map(Backend::Devices));
    }
    backends
}

/// Even seeds have overflow checks, so a seed means the same in any batch.
fn batches(first: u64, count: u64) -> Vec<Batch> {
    let seeds = Vec::from_iter(first..first + count);
    let halves = |seeds: &[u64]| {
        let (even, odd) = seeds.iter().partition(|&seed| seed % 2 == 0);
        [Batch { seeds: even, overflow_checks: true }, Batch { seeds: odd, overflow_checks: false }]
    };
    let batches = seeds.chunks(2 * PROGRAMS_PER_BATCH).flat_map(halves);
    batches.filter(|batch| !batch.seeds.is_empty()).collect()
}

/// Prints the totals. If `judge` is set, asserts that the programs really exercised each back end.
fn summarise(tallies: &[Tally], backends: &[Backend], judge: bool) {
    let count = |of: &dyn Fn(&Tally) -> u64| tallies.iter().map(of).sum::<u64>();
    let time = |of: &dyn Fn(&Tally) -> Duration| tallies.iter().map(of).sum::<Duration>();
    let (comparisons, panics) = (count(&|tally| tally.comparisons), count(&|tally| tally.panics));
    let loops = count(&|tally| tally.parallel_loops);
    println!(
        "{comparisons} comparisons on each back end, with {loops} parallel loops; {panics} panicked\n\
         generating took {:.1?} and compiling {:.1?}",
        time(&|tally| tally.generating),
        time(&|tally| tally.compiling),
    );
    for (at, backend) in backends.iter().enumerate() {
        let launches = count(&|tally| tally.runs[at].launches);
        let fallbacks = count(&|tally| tally.runs[at].fallbacks);
        let time = time(&|tally| tally.runs[at].time);
        println!("{backend:?} took {time:.1?}: {launches} launches, {fallbacks} fallbacks");
        let is_exercised = launches * 2 > loops && (1..loops / 4).contains(&fallbacks);
        assert!(!judge || is_exercised, "most loops should launch, and a few fall back");
    }
    assert!(!judge || (1..comparisons / 4).contains(&panics), "only a few programs should panic");
}
