//! Decides, from how long a loop has taken, how many threads share it and in how many pieces.
//!
//! Times are in nanoseconds. Threads that race only lose some of the timings.

use std::cell::Cell;
use std::ops::RangeInclusive;
use std::sync::atomic::{AtomicU32, AtomicU64, Ordering::Relaxed};
use std::time::Instant;

use super::crew;

/// What it takes to hand work to helpers that are awake, and to hear back. It depends on how far
/// apart their cores are, so it follows the median of short launches.
static ROUND_TRIP: Time = Time::new(1.5e3);
const ROUND_TRIPS: RangeInclusive<f32> = 0.3e3..=4e3;
/// Work is shared if it takes so many of those. Two threads break even at 2.
const WORTH_SHARING: f32 = 2.5;
/// A loop that is shared leaves its arrays in several caches. So the next few are shared if they take this many.
const WORTH_FOLLOWING: f32 = 1.3;
const FOLLOWERS: u32 = 8;
/// About what each further thread adds to that.
const PER_THREAD: f32 = 40.0;
/// Shorter work is over before a sleeping thread could help.
const WORTH_A_WAKE: f32 = 40e3;
/// A piece is no shorter than this, unless it is a thread's only one.
const PIECE: f32 = 8e3;
const MOST_PIECES_PER_THREAD: usize = 64;
/// A timing within this factor of the estimate leaves it alone, so that noise does not move arrays
/// between caches.
const NOISE: f32 = 1.2;
/// A short loop may be slow alone only because other loops leave its arrays in other caches, which
/// no shared timing shows. So its time alone counts, up to this much, and fades so with each timing.
const MOST_REMEMBERED: f32 = 16e3;
const FADING: f32 = 0.97;
/// The clock takes as long as a short loop, so launches go untimed for a while once timings agree.
const UNTIMED: u32 = 31;
/// That is for less long where an iteration may suddenly take any time, and no thread would help.
const UNTIMED_IF_OPEN_ENDED: u32 = 3;

/// That of one loop, with one set of bounds.
pub struct Pace {
    iteration: Time,
    /// That of an iteration when the loop last ran alone, which fades while it is shared.
    alone: Time,
    untimed: AtomicU32,
}

/// How to share out one launch.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Effort {
    pub threads: usize,
    /// A power of two.
    pub pieces_per_thread: usize,
}

/// Adds up the time that threads work on a launch.
#[derive(Default)]
pub struct Stopwatch(AtomicU64);

struct Time(AtomicU32);

impl Pace {
    pub const fn unknown() -> Self {
        Pace {
            iteration: Time::new(f32::INFINITY),
            alone: Time::new(0.0),
            untimed: AtomicU32::new(0),
        }
    }

    /// For the same loop with other bounds, until that has been timed.
    pub fn as_a_guess(&self) -> Self {
        Pace { iteration: Time::new(self.iteration.get()), ..Pace::unknown() }
    }

    /// Runs a launch on at most `most_threads`. If it is given a stopwatch, it must time all its work.
    #[inline]
    pub fn launch(
        &self,
        iterations: i64,
        open_ended: bool,
        most_threads: usize,
        run: impl FnOnce(Effort, Option<&Stopwatch>),
    ) {
        let expected = self.iteration.get() * iterations as f32;
        let round_trip = ROUND_TRIP.get();
        let is_shared = most_threads > 1
            && expected > WORTH_FOLLOWING * round_trip
            && leads_or_follows(expected > WORTH_SHARING * round_trip)
            && (expected > WORTH_A_WAKE || crew::is_at_hand());
        let effort = if is_shared { Effort::shared(expected, most_threads) } else { Effort::ALONE };
        let untimed = self.untimed.load(Relaxed);
        self.untimed.store(untimed.saturating_sub(1), Relaxed);
        let timing = (untimed == 0).then(|| (Stopwatch::default(), Instant::now()));
        run(effort, timing.as_ref().map(|(stopwatch, _)| stopwatch));
        if let Some((Stopwatch(work), start)) = timing {
            let work = work.into_inner() as f32;
            self.learn(work, iterations as f32, is_shared, open_ended);
            if is_shared && effort.pieces_per_thread == 1 {
                learn_round_trip(start.elapsed().as_nanos() as f32 - work / effort.threads as f32);
            }
        }
    }

    fn learn(&self, work: f32, iterations: f32, is_shared: bool, open_ended: bool) {
        let (latest, known, alone) = (work / iterations, self.iteration.get(), self.alone.get());
        let estimate = if is_shared {
            let alone = alone.min(MOST_REMEMBERED / iterations);
            self.alone.set(FADING * alone);
            latest.max(alone)
        } else {
            // One long timing may have been interrupted.
            self.alone.set(latest);
            latest.min(alone)
        };
        let is_near = |time: f32, factor: f32| (known / factor..=known * factor).contains(&time);
        if is_near(latest.max(estimate), 2.0) && is_near(estimate, 2.0) {
            let may_surprise = open_ended && !is_shared;
            self.untimed.store(if may_surprise { UNTIMED_IF_OPEN_ENDED } else { UNTIMED }, Relaxed);
        }
        if !is_near(estimate, NOISE) {
            self.iteration.set(estimate);
        }
    }
}

/// Whether a launch `leads`, or comes soon after one of this thread's that did.
fn leads_or_follows(leads: bool) -> bool {
    thread_local!(static LEFT: Cell<u32> = const { Cell::new(0) });
    let left = if leads { Some(FOLLOWERS) } else { LEFT.get().checked_sub(1) };
    left.inspect(|&left| LEFT.set(left)).is_some()
}

fn learn_round_trip(latest: f32) {
    const STEP: f32 = 1.04;
    let known = ROUND_TRIP.get();
    let nearer = if latest > known { known * STEP } else { known / STEP };
    ROUND_TRIP.set(nearer.clamp(*ROUND_TRIPS.start(), *ROUND_TRIPS.end()));
}

impl Effort {
    pub const ALONE: Self = Effort { threads: 1, pieces_per_thread: 1 };

    /// For work that would take one thread the `expected` time.
    fn shared(expected: f32, most_threads: usize) -> Self {
        // Loops with about the same time get the same threads, and so find their arrays cached.
        let best = ((expected / PER_THREAD).sqrt() as usize).clamp(2, most_threads);
        let threads = best.next_power_of_two().min(most_threads);
        let pieces = (expected / (threads as f32 * PIECE)) as usize;
        Effort { threads, pieces_per_thread: 1 << pieces.clamp(1, MOST_PIECES_PER_THREAD).ilog2() }
    }
}

impl Stopwatch {
    /// Does some work, and adds its time to the stopwatch if there is one.
    #[inline]
    pub fn time(stopwatch: Option<&Self>, work: impl FnOnce()) {
        let running = stopwatch.map(|it| (it, Instant::now()));
        work();
        if let Some((Stopwatch(total), start)) = running {
            total.fetch_add(start.elapsed().as_nanos() as u64, Relaxed);
        }
    }
}

impl Time {
    const fn new(time: f32) -> Self {
        Time(AtomicU32::new(time.to_bits()))
    }

    #[inline]
    fn get(&self) -> f32 {
        f32::from_bits(self.0.load(Relaxed))
    }

    fn set(&self, time: f32) {
        self.0.store(time.to_bits(), Relaxed);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn longer_work_gets_more_threads_and_then_more_pieces() {
        let effort = |expected| {
            let Effort { threads, pieces_per_thread } = Effort::shared(expected, 48);
            (threads, pieces_per_thread)
        };
        let efforts = [100.0, 5e3, 1e5, 2e6, f32::INFINITY].map(effort);
        assert_eq!(efforts, [(2, 1), (16, 1), (48, 1), (48, 4), (48, MOST_PIECES_PER_THREAD)]);
    }

    /// The estimate and the untimed launches after a timing.
    fn after(pace: &Pace, time: f32, is_shared: bool) -> (f32, u32) {
        pace.untimed.store(0, Relaxed);
        pace.learn(time, 1.0, is_shared, false);
        (pace.iteration.get(), pace.untimed.load(Relaxed))
    }

    #[test]
    fn a_loop_is_timed_until_timings_agree_and_noise_changes_nothing() {
        let pace = Pace::unknown();
        let states = [9e4, 1e4, 1.1e4].map(|time| after(&pace, time, true));
        assert_eq!(states, [(9e4, 0), (1e4, 0), (1e4, UNTIMED)]);
    }

    #[test]
    fn it_takes_two_long_timings_to_leave_one_thread() {
        let pace = Pace::unknown();
        let estimates = [90.0, 90.0, 5e6, 90.0, 8e3, 8e3].map(|time| after(&pace, time, false).0);
        assert_eq!(estimates[1..], [90.0, 90.0, 90.0, 90.0, 8e3]);
    }

    #[test]
    fn a_loop_that_was_slow_alone_stays_shared_for_a_while() {
        let pace = Pace::unknown();
        (0..2).for_each(|_| _ = after(&pace, 8e3, false));
        let timings = (0..1000).take_while(|_| after(&pace, 1e3, true).0 > 4e3).count();
        assert!((15..40).contains(&timings), "{timings}");
    }
}
