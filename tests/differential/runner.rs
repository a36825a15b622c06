//! Compiles a batch of programs, runs it on each back end, and explains what goes wrong.

use std::time::{Duration, Instant};

use test_support::{Backend, Outcome, Project, RULES, Run};

use crate::generate::Family;
use crate::harness::{BOTH_PANICKED, COMPARING};
use crate::inputs::Case;
use crate::print;

/// A back end, and more variables of the environment, as `NAME=value` with spaces between.
#[derive(Clone, Copy, Debug)]
pub struct Setup(pub Backend, pub &'static str);

/// Programs that are compiled together.
pub struct Batch {
    pub family: Family,
    pub seeds: Vec<u64>,
    pub overflow_checks: bool,
}

/// What a batch did, when every back end agreed with the plain programs.
pub struct Tally {
    pub comparisons: u64,
    /// The comparisons in which both selves panicked.
    pub panics: u64,
    /// At most this many parallel loops had iterations to run.
    pub parallel_loops: u64,
    pub generating: Duration,
    pub compiling: Duration,
    /// By setup.
    pub runs: Vec<RunTally>,
}

pub struct RunTally {
    pub launches: u64,
    /// The launches that `auto` kept from the devices.
    pub cpu_launches: u64,
    pub fallbacks: u64,
    /// How often each of the [`RULES`] fired.
    pub rules: [u64; RULES.len()],
    pub time: Duration,
}

impl Batch {
    pub fn run(&self, setups: &[Setup]) -> Result<Tally, String> {
        let (cases, generating) =
            timed(|| Vec::from_iter(self.seeds.iter().map(|&seed| Case::new(self.family, seed))));
        let source = print::batch(&cases);
        let (project, overflow_checks) =
            (Project::default(), format!("-Coverflow-checks={}", self.overflow_checks));
        let level = format!("-Copt-level={}", std::env::var("JACC_LEVEL").unwrap_or("0".into()));
        let options = [
            "--cap-lints=allow",
            "-Cdebug-assertions=no",
            "-Cstrip=symbols",
            &overflow_checks,
            &level,
        ];
        let (executable, compiling) = timed(|| project.compile("batch", &source, &options));
        let executable = executable.map_err(|errors| self.explain_errors(&source, &errors))?;
        let inputs = || cases.iter().flat_map(|case| &case.inputs);
        let mut tally = Tally {
            comparisons: inputs().count() as u64,
            panics: 0,
            parallel_loops: inputs().map(|input| input.parallel_loops).sum(),
            generating,
            compiling,
            runs: Vec::new(),
        };
        for &setup @ Setup(backend, variables) in setups {
            let variables = variables.split(' ').filter_map(|variable| variable.split_once('='));
            let run = variables
                .fold(Run::new(&executable, backend), |run, (name, value)| run.env(name, value))
                .env("JACC_STRICT", "0")
                .env("VIRTUAL_GPU_SEED", self.seeds[0].to_string());
            let (outcome, time) = timed(|| run.finish());
            if !outcome.success {
                return Err(self.explain_mismatch(&cases, setup, &outcome));
            }
            tally.panics = outcome.text.matches(BOTH_PANICKED).count() as u64;
            let [launches, cpu_launches, fallbacks] =
                ["kernel_launches", "cpu_launches", "host_fallbacks"].map(|it| outcome.count(it));
            let rules = RULES.map(|rule| outcome.rule(rule));
            tally.runs.push(RunTally { launches, cpu_launches, fallbacks, rules, time });
        }
        Ok(tally)
    }

    /// Shows rustc's errors, and the program in which the first of them is.
    fn explain_errors(&self, source: &str, errors: &str) -> String {
        let culprit = || {
            let line = errors.split_once("batch.rs:")?.1.split_once(':')?.0.parse().ok()?;
            let modules = source.lines().take(line).filter(|line| line.starts_with("mod program_"));
            let seed = self.seeds[modules.count().checked_sub(1)?];
            Some(format!(
                "seed {seed} is:\n{}",
                print::function(&Case::new(self.family, seed).program, "program")
            ))
        };
        format!("seeds {:?} do not compile:\n{errors}{}", self.seeds, culprit().unwrap_or_default())
    }

    fn explain_mismatch(&self, cases: &[Case], setup: Setup, outcome: &Outcome) -> String {
        let explain = || {
            let (position, rest) = outcome.text.rsplit_once(COMPARING)?.1.split_once('\n')?;
            let (seed, input) = position.split_once(' ')?;
            let case = cases.iter().find(|case| case.program.seed.to_string() == seed)?;
            let is_news = |line: &&str| !line.starts_with("jacc: the loop at");
            Some(format!(
                "seed {seed} fails on {setup:?}, with overflow checks {}:\n{}\nwhen {}, in:\n{}",
                if self.overflow_checks { "on" } else { "off" },
                print::joined(rest.lines().filter(is_news), "\n"),
                case.inputs[input.parse::<usize>().ok()?],
                print::function(&case.program, "program"),
            ))
        };
        explain()
            .unwrap_or_else(|| format!("a batch fails to start on {setup:?}:\n{}", outcome.text))
    }
}

fn timed<T>(work: impl FnOnce() -> T) -> (T, Duration) {
    let start = Instant::now();
    (work(), start.elapsed())
}
