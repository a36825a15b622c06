//! Differential testing: generated programs must compute what they compute without their attributes.
//!
//! ```sh
//! # 100 medleys, 10 solvers and 20 pipelines.
//! cargo test --test differential
//! # A long run on every core, with progress and totals. Most of its time goes to rustc.
//! JACC_FIRST_SEED=0 JACC_PROGRAMS=10000 cargo test --release --test differential medleys -- --nocapture
//! JACC_FIRST_SEED=0 JACC_PROGRAMS=1000 cargo test --release --test differential solvers -- --nocapture
//! JACC_FIRST_SEED=0 JACC_PROGRAMS=1000 cargo test --release --test differential pipelines -- --nocapture
//! # Optimised, which gives some loops a lockstep form.
//! JACC_LEVEL=3 cargo test --test differential
//! # One program again.
//! JACC_FIRST_SEED=4711 JACC_PROGRAMS=1 cargo test --test differential medleys
//! ```
//!
//! In each [`Family`], a seed stands for one program and six sets of parameters and array lengths.
//! Each runs beside its plain self on the CPU, on simulated devices, on virtual GPUs, and on real
//! ones if `nvidia-smi` lists any. Their results must have the same bits, but for which NaN, or both
//! must panic. Even seeds have overflow checks, but for pipelines. A failure prints the seed, the
//! back end, the parameters and the program, and ends its batch. Loops may fall back to the host,
//! but most must launch, and in the pipelines each rule of the optimiser must fire.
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

use generate::Family;
use rayon::prelude::*;
use runner::{Batch, Setup, Tally};
use test_support::Backend::{Devices, Virtual};
use test_support::{RULES, has_gpu};

const PROGRAMS_PER_BATCH: usize = 50;
/// Slow devices take long enough over a small share to overlap it with their copies.
const SLOW: &str = "VIRTUAL_GPU_BANDWIDTH=100000";
const UNEQUAL: &str = "JACC_SIM_BANDWIDTH=1e5,3e5";
/// Room for one or two of a solver's arrays, so the others are evicted.
const CRAMPED: &str = "JACC_SIM_MEMORY=30000";
/// With one thread, the CPU leaves some loops to the GPUs on any machine.
const AUTO: &str = "JACC_DEVICES=auto RAYON_NUM_THREADS=1";
const EAGER: &str = "JACC_OPT=eager";
const OFF: &str = "JACC_OPT=off";

#[test]
fn medleys_agree_with_their_plain_selves() {
    let mut setups = Vec::from(["cpu", "sim:1", "sim:3", "sim:8"].map(|it| Setup(Devices(it), "")));
    let virtual_gpus = [(1, "on"), (2, "on"), (2, "off"), (4, "on"), (4, "off")];
    setups.extend(virtual_gpus.map(|(count, peer)| Setup(Virtual(count, peer), "")));
    setups.push(Setup(Devices("sim:3"), UNEQUAL));
    setups.push(Setup(Devices("cpu"), EAGER));
    compare(Family::Medley, 100, setups);
}

#[test]
fn solvers_agree_with_their_plain_selves() {
    let setups = vec![
        Setup(Devices("cpu"), ""),
        Setup(Devices("cpu"), EAGER),
        Setup(Devices("sim:3"), UNEQUAL),
        Setup(Devices("sim:4"), CRAMPED),
        Setup(Devices("sim:6"), ""),
        Setup(Virtual(2, "off"), SLOW),
        Setup(Virtual(8, "on"), SLOW),
        Setup(Virtual(4, "on"), AUTO),
    ];
    compare(Family::Solver, 10, setups);
}

#[test]
fn pipelines_agree_with_their_plain_selves() {
    let setups = vec![
        Setup(Devices("cpu"), OFF),
        Setup(Devices("cpu"), EAGER),
        Setup(Devices("sim:1"), EAGER),
        Setup(Devices("sim:3"), EAGER),
        Setup(Devices("sim:2"), "JACC_OPT=eager JACC_SIM_MEMORY=6000"),
        Setup(Virtual(1, "on"), EAGER),
        Setup(Virtual(2, "on"), EAGER),
    ];
    compare(Family::Pipeline, 20, setups);
}

/// Runs `usual` programs, unless the environment asks for another number.
fn compare(family: Family, usual: u64, mut setups: Vec<Setup>) {
    if has_gpu() {
        setups.extend(["cuda", "cuda:0,0,0"].map(|it| Setup(Devices(it), EAGER)));
    }
    let (first, count) = (setting("JACC_FIRST_SEED", 0), setting("JACC_PROGRAMS", usual));
    let batches = batches(family, first, count, (2 * PROGRAMS_PER_BATCH).min(usual as usize));
    let run = |batch: &Batch| {
        let tally = batch.run(&setups);
        match &tally {
            Ok(_) => println!("{} programs from seed {} agree", batch.seeds.len(), batch.seeds[0]),
            Err(failure) => println!("{failure}"),
        }
        tally.ok()
    };
    let tallies: Vec<_> = batches.iter().par_bridge().filter_map(run).collect();
    assert!(tallies.len() == batches.len(), "{} batches failed", batches.len() - tallies.len());
    // Fewer programs say too little about how often loops launch or panic.
    summarise(family, &tallies, &setups, count >= usual);
}

fn setting(name: &str, default: u64) -> u64 {
    let parse =
        |text: String| text.parse().unwrap_or_else(|_| panic!("{name}={text} is no number"));
    env::var(name).map_or(default, parse)
}

/// Only even seeds have overflow checks, so a seed means the same in any batch. Each `run` of seeds
/// makes two batches.
fn batches(family: Family, first: u64, count: u64, run: usize) -> Vec<Batch> {
    let seeds = Vec::from_iter(first..first + count);
    let halves =
        |seeds: &[u64]| {
            let (even, odd) = seeds.iter().partition(|&seed| seed % 2 == 0);
            [(even, family != Family::Pipeline), (odd, false)]
                .map(|(seeds, overflow_checks)| Batch { family, seeds, overflow_checks })
        };
    let batches = seeds.chunks(run).flat_map(halves);
    batches.filter(|batch| !batch.seeds.is_empty()).collect()
}

/// Prints the totals. If `judge` is set, asserts that the programs really exercised each back end.
fn summarise(family: Family, tallies: &[Tally], setups: &[Setup], judge: bool) {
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
    for (at, setup) in setups.iter().enumerate() {
        let launches = count(&|tally| tally.runs[at].launches);
        let fallbacks = count(&|tally| tally.runs[at].fallbacks);
        let time = time(&|tally| tally.runs[at].time);
        let on_cpu = count(&|tally| tally.runs[at].cpu_launches);
        let fired = |rule| count(&|tally| tally.runs[at].rules[rule]);
        let rules = Vec::from_iter((0..RULES.len()).map(|rule| (RULES[rule], fired(rule))));
        println!(
            "{setup:?} took {time:.1?}: {launches} launches, {on_cpu} more on the CPU, {fallbacks} fallbacks\n\
             {rules:?}"
        );
        if family == Family::Pipeline {
            assert!(!judge || fire_as_they_should(&rules, setup), "the wrong rules fired");
            continue;
        }
        // A scatter that `auto` keeps on the CPU runs in order without counting as a fallback.
        let some_fall_back = (u64::from(on_cpu == 0)..loops / 4).contains(&fallbacks);
        let is_exercised = launches > 0 && (launches + on_cpu) * 2 > loops && some_fall_back;
        assert!(!judge || is_exercised, "most loops should launch, and a few fall back");
    }
    assert!(!judge || (1..comparisons / 4).contains(&panics), "only a few programs should panic");
}

/// With the optimiser off, none fires. Otherwise all do, though only CUDA replays, and only one
/// device keeps a result.
fn fire_as_they_should(rules: &[(&str, u64)], &Setup(backend, variables): &Setup) -> bool {
    let is_cuda = !matches!(backend, Devices(devices) if !devices.starts_with("cuda"));
    let is_one_device = matches!(backend, Devices("sim:1" | "cuda") | Virtual(1, _));
    let should_fire = |rule| match rule {
        _ if variables == OFF => false,
        "replayed" => is_cuda,
        "kept" => is_one_device,
        _ => true,
    };
    rules.iter().all(|&(rule, count)| (count > 0) == should_fire(rule))
}
