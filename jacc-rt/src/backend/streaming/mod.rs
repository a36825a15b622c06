//! Writes arrays that are far larger than the caches without reading them first.
//!
//! A plain store fetches its cache line. So where a loop replaces whole runs of an array that it
//! never reads, its kernel may fill a small buffer in their place, which non-temporal stores send on.

mod strips;

use std::collections::BTreeSet;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Instant;

use jacc_kernels::Extent;
use smallvec::SmallVec;
pub use strips::run;

use super::{Job, cpu};
use crate::analysis::shape::Effect;
use crate::analysis::{Summary, Use};
use crate::engine::HostArray;
use crate::fusion::boxes::corner;

use crate::sets::Step;
use crate::site::{Analysis, LoopSite};

/// The bytes of a cache line.
const LINE: usize = 64;
/// The ends of a row are partial lines, which are read all the same.
const LEAST_ROW_BYTES: usize = 2048;
/// A loop's arrays are to be this many times the caches, so that no later loop would find them there.
const LEAST_CACHES: usize = 2;
const MOST_OUTPUTS: usize = 4;
/// Each way is timed so often.
const TRIES: u64 = 3;

/// An array of which each row of iterations replaces a run, and that the loop has no other use for.
pub struct Output<'a> {
    written: &'a Use,
    /// By view, its array.
    views: &'static [usize],
    word_size: usize,
}

/// Finds out whether streaming pays, which it does not for a loop that arithmetic holds up.
/// Threads that race only lose some of the timings.
pub struct Trial {
    launches: AtomicU64,
    /// In nanoseconds, without streaming and with it.
    quickest: [AtomicU64; 2],
}

/// Has `run` run a loop's job on the CPU, with the outputs to stream. `memory` is by array. An `eager`
/// optimiser streams all that it can.
#[inline(always)]
pub fn where_it_pays<T>(
    job: &Job,
    site: &LoopSite,
    analysis: &Analysis,
    memory: &dyn Fn(usize) -> Option<HostArray>,
    eager: bool,
    run: &mut impl FnMut(&Job) -> T,
) -> T {
    let may_stream = cfg!(target_arch = "x86_64")
&& (job.nest.iterations() > cpu::TILE_ITERATIONS || eager)
&& !job.open_ended
&& job.hints.0.is_empty() && job.nest.reuse == [None; 2]
&& !job.nest.ordered
// A reduction's bits depend on how it is cut.
&& (job.unread || job.kernel.result_size() == 0);
    if may_stream { by_size(job, (site, analysis), memory, eager, run) } else { run(job) }
}

#[inline(never)]
fn by_size<T>(
    job: &Job,
    (site, analysis): (&LoopSite, &Analysis),
    memory: &dyn Fn(usize) -> Option<HostArray>,
    eager: bool,
    run: &mut dyn FnMut(&Job) -> T,
) -> T {
    let arrays = || (0..site.shape.arrays.len()).filter_map(|it| Some((it, memory(it)?)));
    if !eager && !is_beyond_caches(arrays().map(|(_, it)| it.words * it.word_size).sum()) {
        return run(job);
    }
    let summary = site.summary(analysis, job.nest);
    let row = job.nest.space[job.nest.space.len() - 1].count() as usize;
    let output = |(array, memory): (usize, HostArray)| {
        let written = only_fill(summary, array)?;
        let it = Output { written, views: summary.views, word_size: memory.word_size };
        (it.width() <= LINE && (it.width() * row >= LEAST_ROW_BYTES || eager)).then_some(it)
    };
    let outputs: SmallVec<_, MOST_OUTPUTS> =
        arrays().filter_map(output).take(MOST_OUTPUTS).collect();
    let touched = |(array, memory): (usize, HostArray)| {
        let effects = &summary.effects[array];
        effects.reads.count().max(effects.writes.count()) as usize * memory.word_size
    };
    let mut run = |streams| run(&Job { streamed: if streams { &outputs } else { &[] }, ..*job });
    match !eager && !outputs.is_empty() && is_beyond_caches(arrays().map(touched).sum()) {
        true => analysis.streaming.choose(run),
        false => run(eager),
    }
}

/// The array's one use, if by that each iteration is sure to replace the words that follow those of
/// the one before it in its row.
fn only_fill(summary: &Summary, array: usize) -> Option<&Use> {
    let mut uses = summary.uses.iter().filter(|it| it.array == array);
    let it = uses.next().filter(|_| summary.is_regular && uses.next().is_none())?;
    let is_sure = it.effect == Effect::Overwrite && it.is_sure && it.domain == summary.space;
    let is_solid = matches!(it.inner[..], [] | [Step { stride: 1, count: 1.. }]);
    (is_sure && is_solid && it.strides.last() == Some(&it.reach())).then_some(it)
}

fn is_beyond_caches(bytes: usize) -> bool {
    /// Asking the system takes longer than a loop over less would.
    const LEAST_BYTES: usize = 8 << 20;
    static CACHE_BYTES: LazyLock<Option<usize>> = LazyLock::new(cache_bytes);
    bytes >= LEAST_BYTES && CACHE_BYTES.is_some_and(|cache| bytes >= LEAST_CACHES * cache)
}

/// Those of all the last-level caches that the threads may be using, if the system says.
fn cache_bytes() -> Option<usize> {
    let read = |cpu: usize, file: &str| {
        let path = |index| format!("/sys/devices/system/cpu/cpu{cpu}/cache/index{index}/{file}");
        [3, 2].into_iter().find_map(|index| std::fs::read_to_string(path(index)).ok())
    };
    let kibibytes: usize = read(0, "size")?.trim().strip_suffix('K')?.parse().ok()?;
    let caches: BTreeSet<_> = (0..).map_while(|cpu| read(cpu, "shared_cpu_list")).collect();
    Some((kibibytes << 10) * caches.len().clamp(1, *cpu::THREADS as usize))
}

impl Output<'_> {
    /// The bytes that an iteration writes.
    fn width(&self) -> usize {
        self.written.reach() as usize * self.word_size
    }

    fn views(&self) -> impl Iterator<Item = usize> {
        (0..self.views.len()).filter(|&view| self.views[view] == self.written.array)
    }

    /// Where a row's run starts, in bytes from its array's origin.
    fn offset(&self, row: &[Extent]) -> usize {
        self.written.first_at(corner(row)) as usize * self.word_size
    }
}

impl Default for Trial {
    fn default() -> Self {
        Trial { launches: AtomicU64::new(0), quickest: [u64::MAX; 2].map(AtomicU64::new) }
    }
}

impl Trial {
    /// Runs a launch, telling it whether to stream.
    fn choose<T>(&self, run: impl FnOnce(bool) -> T) -> T {
        let [plain, streamed] = self.quickest.each_ref().map(|it| it.load(Relaxed));
        // The first launch may meet fresh pages, which the system has just put in the cache.
        let streams = match self.launches.fetch_add(1, Relaxed) {
            launch if launch < 2 * TRIES => launch % 2 == 1,
            _ => streamed < plain,
        };
        let start = Instant::now();
        let outcome = run(streams);
        self.quickest[usize::from(streams)].fetch_min(start.elapsed().as_nanos() as u64, Relaxed);
        outcome
    }
}
