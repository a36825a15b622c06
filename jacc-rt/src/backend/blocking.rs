//! Walks a CPU thread's iterations in tiles, if a `tile` clause or the nest's accesses ask for that.

use jacc_kernels::{Extent, RawView, Worker, swap_last_two};

use super::Job;
use super::lockstep::MAX_LANES;
use crate::analysis::Reuse;
use crate::erased::Results;
use crate::fusion::boxes::{Block, for_each_tile};
use crate::fusion::host;
use crate::hints::Clause;

/// The side of a tile that is left to the runtime.
const DEFAULT_SIDE: u32 = 32;

/// The sides for the two innermost levels.
fn sides(reuse: Reuse) -> [i64; 2] {
    match reuse {
        // The lines of this many columns fit in one set of the first cache, where they may all fall.
        Reuse::Lines => [256, 8],
        Reuse::Panels => [256, MAX_LANES as i64],
    }
}

/// Runs the iterations in `space` on this thread.
///
/// # Safety
///
/// `views` must be as [`jacc_kernels::Views::new`] requires.
#[inline(always)]
pub unsafe fn run(
    job: &Job,
    space: &[Extent],
    views: &[RawView],
    worker: Worker,
    results: &mut Results,
) {
    if let Some(fused) = job.fused {
        // SAFETY: the caller vouches for the views.
        return unsafe { host::run(fused, space, views, worker, results) };
    }
    let run = |tile: &[Extent], results: &mut Results| {
        // SAFETY: the caller vouches for the views, and tiles are cut along independent levels.
        unsafe { job.kernel.run(tile, views, worker, job.skipped_parts, results) }
    };
    if !job.hints.0.is_empty() {
        return as_asked(job, space, results, &run);
    }
    // A reduction's bits must be the same whether or not it is fused.
    let is_free = || worker.unordered && job.takes_hints() && job.kernel.result_size() == 0;
    if job.nest.reuse != [None; 2] && is_free() {
        return for_reuse(job, space, &mut |tile| run(tile, results));
    }
    run(space, results)
}

#[inline(never)]
fn for_reuse(job: &Job, space: &[Extent], run: &mut dyn FnMut(&[Extent])) {
    let is_crosswise = job.kernel.is_crosswise();
    let Some(sides) = job.nest.reuse[usize::from(is_crosswise)].map(sides) else {
        return run(space);
    };
    let turned = |block: &[Extent]| {
        let mut block = Block::from(block);
        if is_crosswise {
            swap_last_two(&mut block);
        }
        block
    };
    let side = |level: usize| Some((level + 2).checked_sub(space.len()).map_or(1, |it| sides[it]));
    for_each_tile(&turned(space), side, |tile| run(&turned(tile)));
}

/// `run` must leave the kernel's results.
#[inline(never)]
fn as_asked(
    job: &Job,
    space: &[Extent],
    results: &mut Results,
    run: &dyn Fn(&[Extent], &mut Results),
) {
    // Tiles of a single loop would run in the order that it has anyway.
    let levels = if space.len() > 1 { job.nest.independent_levels } else { 0 };
    let side = |level| {
        let side = job.hints.at(Clause::Tile, level).filter(|_| level < levels)?;
        Some(if side == 0 { DEFAULT_SIDE } else { side }.into())
    };
    let (mut is_first, mut other) = (true, Results::UNSET);
    for_each_tile(space, side, |tile| {
        if std::mem::take(&mut is_first) {
            return run(tile, results);
        }
        run(tile, &mut other);
        // SAFETY: each has had the results of a tile.
        unsafe { job.kernel.combine(results, &other) }
    });
}
