//! One implementation of a workload, with its data in place.

use std::time::{Duration, Instant};

use crate::answer::Answer;
use crate::buffer::Buffer;
use crate::race::wait_for_jacc;

pub trait Contender {
    /// Runs so many steps. A device may still be busy with them afterwards.
    fn launch(&mut self, steps: usize);

    /// Returns once the steps so far are done.
    fn wait(&mut self) {}

    fn answer(&mut self) -> Answer;

    fn time(&mut self, steps: usize) -> Duration {
        let started = Instant::now();
        self.launch(steps);
        self.wait();
        started.elapsed()
    }
}

/// jacc on some `state`. `advance` runs the steps, and returns the last one's scalar.
pub fn jacc<S: 'static>(
    state: S,
    advance: fn(&mut S, usize) -> f64,
    results: fn(&S) -> Vec<Buffer>,
) -> Box<dyn Contender> {
    Box::new(Jacc { state, advance, results, scalar: 0.0 })
}

/// Calls `step` so many times, for a workload that has no scalar.
pub fn repeat(steps: usize, mut step: impl FnMut()) -> f64 {
    last_of(steps, || {
        step();
        0.0
    })
}

/// Calls `step` so many times, and returns its last result.
pub fn last_of(steps: usize, mut step: impl FnMut() -> f64) -> f64 {
    (0..steps).fold(0.0, |_, _| std::hint::black_box(step()))
}

struct Jacc<S> {
    state: S,
    advance: fn(&mut S, usize) -> f64,
    results: fn(&S) -> Vec<Buffer>,
    scalar: f64,
}

impl<S> Contender for Jacc<S> {
    fn launch(&mut self, steps: usize) {
        self.scalar = (self.advance)(&mut self.state, steps);
    }

    fn wait(&mut self) {
        wait_for_jacc();
    }

    fn answer(&mut self) -> Answer {
        Answer { arrays: (self.results)(&self.state), scalar: self.scalar }
    }
}
