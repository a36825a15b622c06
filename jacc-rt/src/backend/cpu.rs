//! Runs a nest in place, on rayon's threads.
//!
//! A reduction's iterations are halved into a tree of tiles whose shape depends only on the loop, its
//! bounds and the number of threads. Threads share whole branches of that, so it has the same bits
//! whichever threads run the tiles, or if one runs them all.

use std::mem::replace;
use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::LazyLock;

use jacc_kernels::{Extent, RawView, Worker};

pub use super::pace::Pace;
use super::pace::{Effort, Stopwatch};
use super::pigeonholes::Pigeonholes;
use super::{Job, KernelPanic, Outcome, blocking, crew, lockstep, streaming};
use crate::erased::Results;
use crate::fusion::boxes::Block;

/// A tile of this many short iterations dwarfs the cost of starting it.
pub const TILE_ITERATIONS: i64 = 16 * 1024;
/// A tile of a reduction is shorter, so that what fused loops pass to it stays in the cache.
const REDUCED_ITERATIONS: i64 = 8 * 1024;
/// It is shorter still if the threads would have too few, and it keeps this many accesses.
const REDUCED_ACCESSES: i64 = 16 * 1024;
/// Few iterations may still be long ones, if the body has loops, calls or many accesses.
const LEAST_TILES_PER_THREAD: i64 = 8;
/// Threads that are not a power of two have about even shares of a tree with so many branches for each.
const EVEN_BRANCHES_PER_THREAD: usize = 4;

/// Read once, so that a reduction's bits do not depend on the pool that it is started from.
pub static THREADS: LazyLock<i64> = LazyLock::new(|| rayon::current_num_threads() as i64);

/// Runs the whole nest, on several threads if it is likely to take long enough.
///
/// # Safety
///
/// `views` must be as [`jacc_kernels::Views::new`] requires.
#[inline]
pub unsafe fn run(job: &Job, views: &[RawView], pace: &Pace, results: &mut Results) -> Outcome {
    let (space, threads) = (&job.nest.space[..], *THREADS as usize);
    catching(|| {
        pace.launch(job.nest.iterations(), job.open_ended, threads, |effort, stopwatch| {
            // SAFETY: the caller vouches for the views.
            unsafe { Tiling::new(job, views, effort).run(space, stopwatch, results) }
        })
    })
}

/// Runs part of the nest on this thread.
///
/// # Safety
///
/// As for [`run`].
pub unsafe fn run_here(
    job: &Job,
    views: &[RawView],
    space: &[Extent],
    results: &mut Results,
) -> Outcome {
    let tiling = Tiling::new(job, views, Effort::ALONE);
    // SAFETY: the caller vouches for the views.
    catching(|| unsafe { tiling.run(space, None, results) })
}

#[inline]
fn catching(run: impl FnOnce()) -> Outcome {
    catch_unwind(AssertUnwindSafe(run)).map_err(KernelPanic::caught)
}

struct Tiling<'a> {
    job: &'a Job<'a>,
    views: &'a [RawView],
    effort: Effort,
    /// 0 if there are none, or nothing reads them.
    result_size: usize,
}

/// A box of iterations, and the numbers of its tiles. They count from the last, as a GPU's threads do.
#[derive(Clone)]
struct Part {
    space: Block,
    tiles: Range<i64>,
    /// The numbers of the pieces that threads share it in.
    pieces: Range<usize>,
}

/// What a part is narrowed to: the values of one level, and the numbers that go with them.
struct Half {
    level: usize,
    values: Extent,
    tiles: Range<i64>,
    pieces: Range<usize>,
}

impl Part {
    /// Gives what undoes that.
    fn narrow(&mut self, Half { level, values, tiles, pieces }: Half) -> Half {
        Half {
            level,
            values: replace(&mut self.space[level], values),
            tiles: replace(&mut self.tiles, tiles),
            pieces: replace(&mut self.pieces, pieces),
        }
    }
}

impl<'a> Tiling<'a> {
    #[inline]
    fn new(job: &'a Job, views: &'a [RawView], effort: Effort) -> Self {
        let result_size = if job.unread { 0 } else { job.kernel.result_size() };
        Tiling { job, views, effort, result_size }
    }

    #[inline(always)]
    unsafe fn run(&self, space: &[Extent], stopwatch: Option<&Stopwatch>, results: &mut Results) {
        let (tiles, pieces) = self.counts(space);
        let all = || Part { space: Block::from(space), tiles: 0..tiles, pieces: 0..pieces };
        // SAFETY: the caller vouches for the views.
        unsafe {
            match (tiles, pieces) {
                (1, _) => Stopwatch::time(stopwatch, || self.run_tile(space, 0, results)),
                (_, 1) => Stopwatch::time(stopwatch, || self.run_alone(&mut all(), results)),
                _ => self.run_shared(&mut all(), stopwatch, results),
            }
        }
    }

    /// How many iterations a tile should have a multiple of, so that few long ones still fill vectors.
    fn lanes(&self) -> i64 {
        let Job { kernel, nest, open_ended, .. } = self.job;
        let is_free = *open_ended && nest.space.len() == 1 && kernel.result_size() == 0;
        if is_free { lockstep::lanes(kernel.key()) } else { 1 }
    }

    /// How many tiles there are, and how many pieces.
    #[inline]
    fn counts(&self, space: &[Extent]) -> (i64, usize) {
        let (Job { copies, .. }, Effort { threads, pieces_per_thread }) = (*self.job, self.effort);
        let tiles = if copies.exclusive || copies.count > 1 {
            copies.count as i64
        } else if self.result_size > 0 {
            self.reduced_tiles(Extent::volume(space))
        } else if threads == 1 {
            1
        } else {
            // Only here is the number of tiles free to follow the timing.
            let independent = Extent::volume(&space[..self.job.nest.independent_levels]);
            let whole_vectors = (independent / self.lanes()).max(threads as i64);
            let tiles = independent.min(whole_vectors).min((threads * pieces_per_thread) as i64);
            return (tiles, tiles as usize);
        };
        let least = if threads.is_power_of_two() { 1 } else { EVEN_BRANCHES_PER_THREAD };
        let branches = threads * pieces_per_thread.max(least);
        (tiles, branches.min(tiles as usize).next_power_of_two())
    }

    /// That is the same whether or not the reduction is fused.
    #[inline]
    fn reduced_tiles(&self, iterations: i64) -> i64 {
        let Job { nest, fused, open_ended, .. } = self.job;
        let accesses = fused.and_then(|it| it.reducing).unwrap_or(nest).accesses as i64;
        let worth = if *open_ended {
            i64::MAX
        } else {
            iterations.saturating_mul(accesses) / REDUCED_ACCESSES
        };
        (iterations / REDUCED_ITERATIONS).max(worth.clamp(1, *THREADS * LEAST_TILES_PER_THREAD))
    }

    #[inline(never)]
    unsafe fn run_shared(
        &self,
        all: &mut Part,
        stopwatch: Option<&Stopwatch>,
        results: &mut Results,
    ) {
        Pigeonholes::with(all.pieces.len(), self.result_size, |own| {
            // Each pointer that a helper follows is a trip to this core's cache, so it gets copies.
            let (job, views, effort, result_size, whole) =
                (*self.job, self.views, self.effort, self.result_size, all.clone());
            crew::share(all.pieces.len(), effort.threads, &move |number| {
                let tiling = Tiling { job: &job, views, effort, result_size };
                let Some(mut piece) = tiling.piece(&whole, number) else { return };
                let mut results = Results::UNSET;
                // SAFETY: the caller vouches for the views.
                Stopwatch::time(stopwatch, || unsafe {
                    tiling.run_alone(&mut piece, &mut results)
                });
                // SAFETY: no other piece has this number.
                unsafe { own.put(number, &results) };
            });
            if self.result_size > 0 {
                let is_piece = |part: &Part| part.pieces.len() == 1;
                // SAFETY: each piece has left its results, under the first of its numbers.
                unsafe {
                    self.fold(all, results, &is_piece, &|part, it| own.get(part.pieces.start, it))
                }
            }
        });
    }

    unsafe fn run_alone(&self, part: &mut Part, results: &mut Results) {
        // SAFETY: the caller vouches for the views, and a tile leaves the kernel's results.
        unsafe {
            let run = |tile: &Part, results: &mut _| {
                self.run_tile(&tile.space, tile.tiles.start, results)
            };
            self.fold(part, results, &|_| false, &run)
        }
    }

    #[inline]
    unsafe fn run_tile(&self, space: &[Extent], number: i64, results: &mut Results) {
        let Job { copies, summing, nest, .. } = *self.job;
        let worker = Worker {
            copy: number as usize & (copies.count - 1),
            gap: copies.gap,
            contended: self.effort.threads > 1 && copies.count == 1 && !copies.exclusive,
            summing,
            unordered: nest.independent_levels == space.len(),
            in_bounds: nest.in_bounds,
        };
        // SAFETY: the caller vouches for the views, and tiles are cut along independent levels.
        unsafe {
            match self.job.streamed {
                [] => blocking::run(self.job, space, self.views, worker, results),
                _ => streaming::run(self.job, space, self.views, worker),
            }
        }
    }

    /// Combines the results that `leaf` must leave for each part that `is_leaf` or is a tile.
    unsafe fn fold(
        &self,
        part: &mut Part,
        results: &mut Results,
        is_leaf: &impl Fn(&Part) -> bool,
        leaf: &impl Fn(&Part, &mut Results),
    ) {
        let Some([low, high]) = (!is_leaf(part)).then(|| self.halves(part)).flatten() else {
            return leaf(part, results);
        };
        let mut other = Results::UNSET;
        // SAFETY: the caller vouches for the results.
        unsafe {
            let whole = part.narrow(low);
            self.fold(part, results, is_leaf, leaf);
            part.narrow(high);
            self.fold(part, &mut other, is_leaf, leaf);
            part.narrow(whole);
            if self.result_size > 0 {
                self.job.kernel.combine(results, &other);
            }
        }
    }

    /// `None` if the number falls to a tile that has an earlier one too.
    fn piece(&self, all: &Part, number: usize) -> Option<Part> {
        let mut part = all.clone();
        while part.pieces.len() > 1
            && let Some([low, high]) = self.halves(&part)
        {
            part.narrow(if low.pieces.contains(&number) { low } else { high });
        }
        (part.pieces.start == number).then_some(part)
    }

    /// `None` for a tile. The cut is in the middle unless it has an odd number of pieces.
    #[inline]
    fn halves(&self, Part { space, tiles, pieces }: &Part) -> Option<[Half; 2]> {
        (tiles.end - tiles.start > 1).then_some(())?;
        let level =
            (0..self.job.nest.independent_levels).find(|&level| space[level].count() > 1)?;
        let (Extent { start, end }, count) = (space[level], pieces.len() as i64);
        let short_by = if count > 1 && count % 2 == 1 { (end - start) / (2 * count) } else { 0 };
        let (before, lanes) = ((end - start) / 2 - short_by, self.lanes());
        let middle =
            start + if before >= lanes { (before + lanes / 2) / lanes * lanes } else { before };
        let (tile, piece) =
            (tiles.end - (tiles.end - tiles.start) / 2, pieces.start + pieces.len() / 2);
        let half = |start, end, tiles, pieces| Half {
            level,
            values: Extent { start, end },
            tiles,
            pieces,
        };
        Some([
            half(start, middle, tile..tiles.end, pieces.start..piece),
            half(middle, end, tiles.start..tile, piece..pieces.end),
        ])
    }
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicU8, Ordering::Relaxed};

    use jacc_kernels::reduction::Partial;
    use jacc_kernels::{Done, Kernel, Point, Site, Views};

    use super::*;
    use crate::analysis::Nest;

    struct Anywhere;

    impl Site for Anywhere {
        const LOCATION: &'static str = "a test";
        const BATCH: u32 = 1;
    }

    /// It shows any change in the order or the grouping of its terms.
    #[derive(Clone, Copy, Debug, PartialEq)]
    struct Grouping(u64);

    impl Partial for Grouping {
        fn combine(&mut self, other: Self) {
            self.0 = (self.0.rotate_left(23) ^ other.0).wrapping_mul(0x9E37_79B9_7F4A_7C15);
        }
    }

    #[test]
    fn any_effort_runs_each_iteration_once_and_gives_the_same_bits() {
        let mut rng = fastrand::Rng::with_seed(7);
        for _ in 0..300 {
            let [rows, columns] = [(); 2].map(|()| 1 + (rng.i64(0..400) >> rng.u32(0..9)));
            let nest =
                Nest::of_counts_and_strides(&[(rows, columns), (columns, 1)], rng.usize(1..=2));
            let runs = &Vec::from_iter((0..rows * columns).map(|_| AtomicU8::new(0)));
            let body = move |Point([row, column]), _: Views<'_>, total: &mut Grouping| {
                runs[(row * columns + column) as usize].fetch_add(1, Relaxed);
                total.combine(Grouping((row * columns + column) as u64));
                Done
            };
            let kernel = Kernel::<Anywhere, _, _, 2, 0>::new(Grouping(1), body);
            let job = Job { unread: rng.bool(), ..Job::new(&kernel, &nest, rng.bool()) };
            let shared =
                Effort { threads: rng.usize(2..70), pieces_per_thread: 1 << rng.u32(0..7) };
            let [alone, shared] = [Effort::ALONE, shared].map(|effort| {
                let mut results = Results::UNSET;
                // SAFETY: it has no views, and leaves its results unless they are unread.
                unsafe {
                    Tiling::new(&job, &[], effort).run(&nest.space, None, &mut results);
                    (!job.unread).then(|| results.get::<Grouping>())
                }
            });
            assert_eq!(alone, shared);
            assert!(runs.iter().all(|it| it.load(Relaxed) == 2));
        }
    }
}
