//! Times jacc against a baseline, in alternating batches so that both meet the same noise.

use std::time::{Duration, Instant};

use jacc::acc;

/// How long a race goes on.
#[derive(Clone, Copy)]
pub struct Pace {
    /// For each contender. Odd, so that the median is one of the samples.
    pub batches: usize,
    /// The slower contender's batch takes this long, so that the one wait at its end does not count.
    pub batch_time: Duration,
    /// A batch also has this many steps, unless it would take longer than `patience`.
    pub least_steps: u32,
    pub patience: Duration,
    /// Untimed batches run for this long, so that jacc has made the kernels that it will keep to.
    pub warm_up: Duration,
}

impl Pace {
    pub const fn new(quick: bool) -> Self {
        Pace {
            batches: if quick { 5 } else { 11 },
            batch_time: Duration::from_millis(if quick { 10 } else { 40 }),
            least_steps: 1,
            patience: Duration::from_millis(if quick { 400 } else { 1200 }),
            warm_up: Duration::from_millis(300),
        }
    }

    fn is_enough(&self, steps: u32, time: Duration) -> bool {
        time >= self.batch_time && (steps >= self.least_steps || time >= self.patience)
    }
}

/// Returns once jacc has run every loop so far.
#[acc::offload]
pub fn wait_for_jacc() {
    #[acc::wait]
    {}
}

/// One implementation of a workload, with its data in place.
pub trait Contender {
    /// Runs the workload once. A device may still be busy with it afterwards.
    fn step(&mut self);

    /// Waits until the steps so far are done.
    fn wait(&self) {
        wait_for_jacc();
    }

    /// What the steps so far have computed.
    fn answer(&self) -> Answer;

    /// Runs one untimed step, and then `steps` timed ones.
    fn time(&mut self, steps: u32) -> Duration {
        self.step();
        self.wait();
        let start = Instant::now();
        (0..steps).for_each(|_| self.step());
        self.wait();
        start.elapsed()
    }
}

/// What a workload computes. It may leave either part empty.
#[derive(Default)]
pub struct Answer {
    /// The bits of the array that it writes, which must match exactly.
    pub elements: Vec<u64>,
    /// Its reduction, whose last places depend on the order of the additions.
    pub sum: f64,
}

/// The quartiles of some samples.
pub struct Spread {
    pub low: f64,
    pub median: f64,
    pub high: f64,
}

pub struct Outcome {
    /// Seconds for a step.
    pub jacc: Spread,
    pub baseline: Spread,
    /// The baseline's time over jacc's, in neighbouring batches. Above 1, jacc is faster.
    pub ratio: Spread,
    /// In a batch.
    pub steps: u32,
}

impl Answer {
    /// Panics unless the elements are identical, and the sums within a relative `tolerance`.
    pub fn assert_matches(&self, baseline: &Answer, tolerance: f64) {
        assert_eq!(self.elements.len(), baseline.elements.len());
        let difference = self.elements.iter().zip(&baseline.elements).position(|(a, b)| a != b);
        assert_eq!(difference, None, "jacc and the baseline differ at this element");
        let (ours, theirs) = (self.sum, baseline.sum);
        let is_close = (ours - theirs).abs() <= tolerance * theirs.abs();
        assert!(is_close, "jacc's sum is {ours:e}, and the baseline's {theirs:e}");
    }
}

impl Spread {
    pub fn of(samples: impl Iterator<Item = f64>) -> Self {
        let mut samples: Vec<_> = samples.collect();
        samples.sort_by(f64::total_cmp);
        let [low, median, high] = [1, 2, 3].map(|quartile| samples[samples.len() * quartile / 4]);
        Spread { low, median, high }
    }
}

/// Both contenders run the same number of steps, and their answers are compared after the first
/// few and after the last.
pub fn race(
    jacc: &mut dyn Contender,
    baseline: &mut dyn Contender,
    tolerance: f64,
    pace: Pace,
) -> Outcome {
    jacc.time(2);
    baseline.time(2);
    jacc.answer().assert_matches(&baseline.answer(), tolerance);

    let (started, mut steps, mut long_batches) = (Instant::now(), 1, 0);
    // Two long batches in a row, so that one hiccup does not leave them all short.
    while long_batches < 2 || started.elapsed() < pace.warm_up {
        if pace.is_enough(steps, jacc.time(steps).max(baseline.time(steps))) {
            long_batches += 1;
        } else {
            (steps, long_batches) = (2 * steps, 0);
        }
    }
    let seconds =
        |contender: &mut dyn Contender| contender.time(steps).as_secs_f64() / f64::from(steps);
    let pairs: Vec<_> = (0..pace.batches).map(|_| (seconds(jacc), seconds(baseline))).collect();
    jacc.answer().assert_matches(&baseline.answer(), tolerance);

    Outcome {
        jacc: Spread::of(pairs.iter().map(|&(jacc, _)| jacc)),
        baseline: Spread::of(pairs.iter().map(|&(_, baseline)| baseline)),
        ratio: Spread::of(pairs.iter().map(|(jacc, baseline)| baseline / jacc)),
        steps,
    }
}
