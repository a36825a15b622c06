//! Walks a CPU thread's iterations in the tiles that a `tile` clause asks for.

use jacc_kernels::{Extent, RawView, Worker};

use super::Job;
use crate::analysis::shape::MAX_DEPTH;
use crate::erased::Results;
use crate::hints::Clause;

/// The side of a tile that is left to the runtime.
const DEFAULT_SIDE: u32 = 32;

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
    // Tiles of a single loop would run in the order that it has anyway.
    let levels = if space.len() > 1 { job.nest.independent_levels } else { 0 };
    let side = |level| {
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

/// `side` gives `None` for a level that is not to be cut.
fn for_each_tile(
    space: &[Extent],
    side: impl Fn(usize) -> Option<i64>,
    mut visit: impl FnMut(&[Extent]),
) {
    let piece = |level: usize, start: i64| {
        let end = space[level].end;
        Extent { start, end: side(level).map_or(end, |side| end.min(start + side)) }
    };
    let mut tile = [Extent::default(); MAX_DEPTH];
    let (tile, mut restarted) = (&mut tile[..space.len()], 0);
    loop {
        for level in restarted..space.len() {
            tile[level] = piece(level, space[level].start);
        }
        visit(tile);
        let Some(level) = (0..space.len()).rfind(|&level| tile[level].end < space[level].end)
        else {
            return;
        };
        tile[level] = piece(level, tile[level].end);
        restarted = level + 1;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tiles_cover_the_space_row_by_row() {
        let space = [(1, 4), (0, 9), (-2, 3)].map(|(start, end)| Extent { start, end });
        let mut tiles = Vec::new();
        for_each_tile(
            &space,
            |level| [Some(2), None, Some(4)][level],
            |tile| {
                assert_eq!(tile[1], space[1]);
                tiles.push((tile[0].start..tile[0].end, tile[2].start..tile[2].end));
            },
        );
        assert_eq!(tiles, [(1..3, -2..2), (1..3, 2..3), (3..4, -2..2), (3..4, 2..3)]);
    }
}
