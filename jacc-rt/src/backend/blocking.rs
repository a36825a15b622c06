//! Walks a CPU thread's iterations in tiles, if a `tile` clause or the nest's accesses ask for that.

use jacc_kernels::{Extent, RawView, Worker};

use super::Job;
use super::lockstep::MAX_LANES;
use crate::analysis::Reuse;
use crate::erased::Results;
use crate::fusion::{boxes::for_each_tile, host};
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
    // A reduction's bits must be the same whether or not it is fused.
    let is_free = || worker.unordered && job.takes_hints() && job.kernel.result_size() == 0;
    let chosen = job.nest.reuse.filter(|_| job.hints.0.is_empty() && is_free()).map(sides);
    if job.hints.0.is_empty() && chosen.is_none() {
        // SAFETY: the same.
        return unsafe { job.kernel.run(space, views, worker, job.skipped_parts, results) };
    }
    // Tiles of a single loop would run in the order that it has anyway.
    let levels = if space.len() > 1 { job.nest.independent_levels } else { 0 };
    let side = |level: usize| {
        if let Some(sides) = chosen {
            return Some((level + 2).checked_sub(space.len()).map_or(1, |it| sides[it]));
        }
        let side = job.hints.at(Clause::Tile, level).filter(|_| level < levels)?;
        Some(if side == 0 { DEFAULT_SIDE } else { side }.into())
    };
    let (mut is_first, mut other) = (true, Results::UNSET);
    // SAFETY: the caller vouches for the views, and tiles are cut along independent levels.
    for_each_tile(space, side, |tile| unsafe {
        if std::mem::take(&mut is_first) {
            job.kernel.run(tile, views, worker, job.skipped_parts, results);
        } else {
            job.kernel.run(tile, views, worker, job.skipped_parts, &mut other);
            job.kernel.combine(results, &other);
        }
    });
}
