//! Runs a nest in place, on rayon's threads.
//!
//! The iterations are halved into a tree of tiles whose shape depends only on the loop, its bounds
//! and the number of threads. So a reduction has the same bits whichever threads run the tiles, or
//! if one runs them all.

use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::LazyLock;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::time::Instant;

use jacc_kernels::{Extent, RawView, Worker};

use super::{Job, KernelPanic, Outcome, blocking};
use crate::analysis::shape::MAX_DEPTH;
use crate::erased::Results;

/// A tile of this many short iterations dwarfs the cost of starting it.
pub const TILE_ITERATIONS: i64 = 16 * 1024;
const MAX_TILES: i64 = 256;
/// Few iterations may still be long ones, if the body has loops or calls.
const LEAST_TILES_PER_THREAD: i64 = 8;
/// Work shorter than this is over before other threads can help.
const NANOSECONDS_WORTH_SHARING: f32 = 40_000.0;

/// Read once, so that a reduction's bits do not depend on the pool that it is started from.
pub static THREADS: LazyLock<i64> = LazyLock::new(|| rayon::current_num_threads() as i64);

/// How long an iteration of one loop took when last timed, in nanoseconds.
pub struct Pace(AtomicU32);

impl Pace {
    pub const fn unknown() -> Self {
        Pace(AtomicU32::new(f32::INFINITY.to_bits()))
    }
}

/// Runs the whole nest, on several threads if it is likely to take long enough.
///
/// # Safety
///
/// `views` must be as [`jacc_kernels::Views::new`] requires.
pub unsafe fn run(job: &Job, views: &[RawView], pace: &Pace) -> Outcome {
    let space = &job.nest.space;
    let expected = f32::from_bits(pace.0.load(Relaxed)) * iterations(space) as f32;
    let tiling = Tiling { job, views, share: expected > NANOSECONDS_WORTH_SHARING };
    // SAFETY: the caller vouches for the views.
    unsafe { tiling.run(space, Some(pace)) }
}

/// Runs part of the nest on this thread.
///
/// # Safety
///
/// As for [`run`].
pub unsafe fn run_here(job: &Job, views: &[RawView], space: &[Extent]) -> Outcome {
    // SAFETY: the caller vouches for the views.
    unsafe { Tiling { job, views, share: false }.run(space, None) }
}

struct Tiling<'a> {
    job: &'a Job<'a>,
    views: &'a [RawView],
    /// Whether other threads help.
    share: bool,
}

impl Tiling<'_> {
    unsafe fn run(&self, space: &[Extent], pace: Option<&Pace>) -> Outcome {
        let by_size = |least| (iterations(space) / TILE_ITERATIONS).clamp(least, MAX_TILES);
        let for_all_threads = (*THREADS * LEAST_TILES_PER_THREAD).min(MAX_TILES);
        // Only without results is the number of tiles free to follow the timing.
        let copies = self.job.copies;
        let tiles = match self.job.kernel.result_size() {
            _ if copies.exclusive || copies.count > 1 => copies.count as i64,
            0 if self.share => by_size(for_all_threads),
            0 => 1,
            _ => by_size(if self.job.open_ended { for_all_threads } else { 1 }),
        };
        let mut results = Results::UNSET;
        // SAFETY: the caller vouches for the views.
        let halve = || unsafe { self.halve(space, 0..tiles, pace, &mut results) };
        catch_unwind(AssertUnwindSafe(halve)).map_err(KernelPanic::Caught)?;
        Ok(results)
    }

    /// Times the first tile into `pace`. Tiles are numbered from the last, as a GPU's threads are.
    unsafe fn halve(
        &self,
        space: &[Extent],
        tiles: Range<i64>,
        pace: Option<&Pace>,
        results: &mut Results,
    ) {
        let level = (0..self.job.nest.independent_levels).find(|&level| space[level].count() > 1);
        let Some(level) = level.filter(|_| tiles.end - tiles.start > 1) else {
            let Job { copies, summing, .. } = *self.job;
            let copy = tiles.start as usize % copies.count;
            let contended = self.share && copies.count == 1 && !copies.exclusive;
            let unordered = self.job.nest.independent_levels == space.len();
            let worker = Worker { copy, gap: copies.gap, contended, summing, unordered };
            let start = pace.map(|pace| (pace, Instant::now()));
            // SAFETY: the caller vouches for the views, and tiles are cut along independent levels.
            unsafe { blocking::run(self.job, space, self.views, worker, results) };
            if let Some((pace, start)) = start {
                let each = start.elapsed().as_nanos() as f32 / iterations(space) as f32;
                pace.0.store(each.to_bits(), Relaxed);
            }
            return;
        };
        let Extent { start, end } = space[level];
        let middle = start + (end - start) / 2;
        let half = |extent, tiles, pace, results: &mut Results| {
            let mut part = [Extent::default(); MAX_DEPTH];
            let part = &mut part[..space.len()];
            part.copy_from_slice(space);
            part[level] = extent;
            // SAFETY: as for this call.
            unsafe { self.halve(part, tiles, pace, results) }
        };
        let mut other = Results::UNSET;
        let cut = tiles.end - (tiles.end - tiles.start) / 2;
        let mut low = || half(Extent { start, end: middle }, cut..tiles.end, pace, results);
        let mut high = || half(Extent { start: middle, end }, tiles.start..cut, None, &mut other);
        if self.share {
            rayon::join(low, high);
        } else {
            low();
            high();
        }
        // SAFETY: both halves have just left their results.
        unsafe { self.job.kernel.combine(results, &other) }
    }
}

fn iterations(space: &[Extent]) -> i64 {
    space.iter().map(|extent| extent.count()).product()
}
