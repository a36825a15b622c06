//! Times contenders in alternating batches, so that all meet the same noise.

use std::iter::{chain, zip};
use std::time::{Duration, Instant};

use crate::answer::Tolerance;
use crate::contender::Contender;
use crate::idle;
use crate::options::Options;
use crate::row::{Samples, Times};
use crate::section::{Device, Group, Section};

/// The most steps in a program's batch.
pub const MAX_STEPS: usize = 1 << 14;

/// The name of a rival that is none of the peers.
pub const BASELINE: &str = "baseline";

/// The steps before the answers are first compared.
const FIRST_STEPS: usize = 2;

/// The times of a race, or how its answers differ.
pub type Verdict = Result<Times, String>;

/// A peer in a race.
pub struct Rival {
    pub name: String,
    pub contender: Box<dyn Contender>,
    pub tolerance: Tolerance,
    /// Whether it rounds as jacc does. If so, it runs the same steps and is compared after the last
    /// too. If not, it may drift away, and so its batches are sized for it alone.
    pub keeps_pace: bool,
}

impl Rival {
    /// The only one in its race.
    pub fn baseline(contender: Box<dyn Contender>, tolerance: Tolerance) -> Self {
        Rival { name: BASELINE.into(), contender, tolerance, keeps_pace: true }
    }
}

/// How long a race goes on.
#[derive(Clone, Copy)]
pub struct Pace {
    /// Whether to stop at the first comparison.
    only_check: bool,
    /// The slowest contender's batch takes this long.
    batch_time: Duration,
    /// A batch also has this many steps, unless it would take longer than `patience`.
    least_steps: usize,
    patience: Duration,
    most_steps: usize,
    /// Untimed batches run for this long, so that jacc has made the kernels that it will keep to.
    warm_up: Duration,
    /// On a GPU, that takes 0.3 s of jacc's own time.
    own_warm_up: Duration,
    /// There are `most_batches` for each contender, or as few as `least_batches` after `budget`.
    /// Both are odd, so that the median is one of the samples.
    least_batches: usize,
    most_batches: usize,
    budget: Duration,
}

impl Pace {
    pub fn new(section: Section, options: &Options) -> Self {
        // The interfaces' rows are many, and each has two races.
        let is_quick = options.quick || section.group == Group::Interfaces;
        let either = |quick, full| if is_quick { quick } else { full };
        let millis = |quick, full| Duration::from_millis(either(quick, full) as u64);
        Pace {
            only_check: options.check,
            batch_time: millis(10, 30),
            // The optimiser needs to see about so many of a time loop.
            least_steps: if section.group == Group::Programs { 100 } else { 1 },
            most_steps: if section.group == Group::Programs { MAX_STEPS } else { usize::MAX },
            patience: millis(200, 500),
            warm_up: millis(100, 250),
            own_warm_up: Duration::from_millis(if section.device == Device::Gpu { 400 } else { 0 }),
            least_batches: either(3, 5),
            most_batches: either(5, 11),
            budget: millis(500, 2000),
        }
    }

    /// The steps of a batch, if one takes `seconds`.
    fn steps_for(&self, seconds: f64) -> usize {
        let fitting = |span: Duration| (span.as_secs_f64() / seconds).ceil() as usize;
        fitting(self.batch_time)
            .max(self.least_steps.min(fitting(self.patience)))
            .min(self.most_steps)
    }

    fn is_over(&self, batches: usize, elapsed: Duration) -> bool {
        let is_late = batches >= self.least_batches && batches % 2 == 1 && elapsed >= self.budget;
        is_late || batches >= self.most_batches
    }
}

/// The answers are compared after the first steps, and after the last.
pub fn race(jacc: &mut dyn Contender, rivals: &mut [Rival], pace: Pace) -> Verdict {
    // Each has a lane, and jacc the first.
    let mut steps = vec![FIRST_STEPS; 1 + rivals.len()];
    let mut rounds = vec![round(jacc, rivals, &steps)];
    compare(jacc, rivals.iter_mut())?;
    if !pace.only_check {
        steps = warm_up(jacc, rivals, &rounds[0], pace);
        rounds.clear();
        let started = Instant::now();
        while !pace.is_over(rounds.len(), started.elapsed()) {
            rounds.push(round(jacc, rivals, &steps));
        }
        compare(jacc, rivals.iter_mut().filter(|rival| rival.keeps_pace))?;
    }

    let samples = |lane: usize| Samples(rounds.iter().map(|round| round[lane]).collect());
    let peers = rivals.iter().zip(1..).map(|(rival, lane)| (rival.name.clone(), samples(lane)));
    Ok(Times { steps: steps[0], jacc: samples(0), peers: peers.collect() })
}

/// Runs untimed batches, from the seconds that the first steps took. Returns each lane's steps.
fn warm_up(
    jacc: &mut dyn Contender,
    rivals: &mut [Rival],
    first: &[f64],
    pace: Pace,
) -> Vec<usize> {
    let (started, mut own_time) = (Instant::now(), Duration::ZERO);
    let mut steps = next_steps(rivals, first, pace);
    loop {
        // A far slower rival would make that take for ever.
        while own_time < pace.own_warm_up && started.elapsed() < 5 * pace.own_warm_up {
            own_time += jacc.time(steps[0]);
            for rival in rivals.iter_mut().filter(|rival| rival.keeps_pace) {
                rival.contender.time(steps[0]);
            }
        }
        let seconds = round(jacc, rivals, &steps);
        let next = next_steps(rivals, &seconds, pace);
        // The time for a step falls as one-off costs are shared by more of them.
        let has_settled = zip(&next, &steps).all(|(&next, &steps)| next <= steps + steps / 2);
        steps = next;
        if has_settled && started.elapsed() >= pace.warm_up {
            return steps;
        }
    }
}

/// Runs one batch in each lane, and returns the seconds for a step.
fn round<'a>(jacc: &'a mut dyn Contender, rivals: &'a mut [Rival], steps: &[usize]) -> Vec<f64> {
    let batch = |(contender, &steps): (&mut dyn Contender, _)| {
        idle::wait_for_other_threads();
        contender.time(steps).as_secs_f64() / steps as f64
    };
    let others = rivals.iter_mut().map(|rival| &mut *rival.contender as _);
    chain([jacc], others).zip(steps).map(batch).collect()
}

/// Those that keep pace with jacc go by the slowest of them.
fn next_steps(rivals: &[Rival], seconds: &[f64], pace: Pace) -> Vec<usize> {
    let lanes = || chain([true], rivals.iter().map(|rival| rival.keeps_pace)).zip(seconds);
    let slowest = lanes().filter_map(|(is_tied, &own)| is_tied.then_some(own)).fold(0.0, f64::max);
    lanes().map(|(is_tied, &own)| pace.steps_for(if is_tied { slowest } else { own })).collect()
}

fn compare<'a>(
    jacc: &mut dyn Contender,
    mut rivals: impl Iterator<Item = &'a mut Rival>,
) -> Result<(), String> {
    let ours = jacc.answer();
    rivals.try_for_each(|Rival { name, contender, tolerance, .. }| {
        let verdict = ours.compare(&contender.answer(), *tolerance);
        verdict.map_err(|difference| format!("jacc and {name} disagree: {difference}"))
    })
}
