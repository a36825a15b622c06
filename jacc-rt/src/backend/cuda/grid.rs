//! Chooses the blocks and the grid of a launch.

use jacc_kernels::Extent;

use super::tuning::{self, Wishes};
use crate::analysis::Nest;
use crate::hints::{Clause, Hints};
use crate::recycled::List;

/// Any kernel can have this many threads in a block, however many registers it needs.
pub const BLOCK_THREADS: u32 = 256;
pub const WARP: u32 = 32;
const MAX_BLOCK: [u32; 3] = [1024, 1024, 64];
const MAX_GRID: [u32; 3] = [i32::MAX as u32, 65_535, 65_535];

/// Sizes along x, y and z. Threads stride over the iterations that the grid does not cover.
#[derive(Debug, PartialEq, Eq)]
pub struct Grid {
    pub blocks: [u32; 3],
    pub threads: [u32; 3],
}

/// What a launch must not exceed.
#[derive(Clone, Copy)]
pub struct Limits {
    pub blocks: u64,
    /// In a block.
    pub threads: u32,
}

/// The axis that walks the loop at `level` of `depth`.
pub fn axis_of(level: usize, depth: usize) -> usize {
    (depth - 1 - level).min(2)
}

impl Grid {
    pub const ONE_BLOCK: Self = Grid { blocks: [1; 3], threads: [BLOCK_THREADS, 1, 1] };

    /// A grid for the iterations of `nest` in `space`, with `batch` of the innermost loop's to a thread.
    pub fn new(nest: &Nest, space: &[Extent], batch: u32, hints: Hints, limits: Limits) -> Self {
        // How many iterations each axis can run at once, and the least stride that it takes.
        let (mut counts, mut strides) = ([1u64; 3], [i64::MAX; 3]);
        let mut axes = List::default();
        for (level, extent) in space.iter().enumerate().take(nest.independent_levels) {
            let axis = axis_of(level, space.len());
            counts[axis] *= extent.count() as u64;
            strides[axis] = strides[axis].min(nest.stride(level));
            axes.insert(0, axis);
        }
        axes.dedup();
        counts[0] = counts[0].div_ceil(batch.into()).max(counts[0].min(WARP.into()));
        // A warp is filled along x, then y, then z. It should lie along neighbouring elements, so
        // the axes before that one come last.
        let leading =
            axes.iter().enumerate().min_by_key(|&(_, &axis)| (counts[axis] < 8, strides[axis]));
        let leading = leading.map_or(0, |(position, _)| position);
        axes.rotate_left(leading);

        let wishes = Wishes::new(hints, nest, &axes);
        let threads = match wishes.threads {
            Some(wished) => nearest_block(wished, &axes, limits.threads),
            None => default_block(counts, &axes),
        };
        let (mut blocks, mut room) = ([1; 3], limits.blocks);
        let mut gangs = hints.size(Clause::NumGangs, 1).map_or(u64::MAX, u64::from);
        for axis in axes {
            let wanted = counts[axis].div_ceil(threads[axis].into());
            let wanted = wanted.min(gangs).min(wishes.blocks[axis].map_or(u64::MAX, u64::from));
            blocks[axis] = in_even_rounds(wanted, room.min(MAX_GRID[axis].into()));
            room /= u64::from(blocks[axis]);
            gangs /= u64::from(blocks[axis]);
        }
        Grid { blocks, threads }
    }

    /// At most `max_blocks` along x alone, with a thread for each of `count` things if there is room.
    pub fn line(count: u64, max_blocks: u64) -> Self {
        let blocks = count.div_ceil(BLOCK_THREADS.into()).min(max_blocks).min(MAX_GRID[0].into());
        Grid { blocks: [blocks as u32, 1, 1], ..Grid::ONE_BLOCK }
    }

    /// A row of blocks, in which each row of threads is a [team](jacc_kernels::team).
    pub fn of_teams(nest: &Nest, space: &[Extent], hints: Hints, limits: Limits) -> Self {
        let [lanes, teams] = tuning::teams(hints, nest);
        let mut threads = nearest_block([lanes, teams, 1], &[0, 1], limits.threads);
        // A block that is short of a warp gets more teams, and not larger ones.
        if lanes < WARP {
            threads[1] *= threads[0] / lanes.next_power_of_two();
            threads[0] = lanes.next_power_of_two();
        }
        let iterations: u64 = space.iter().map(|extent| extent.count() as u64).product();
        let gangs = hints.size(Clause::Gang, space.len()).or(hints.size(Clause::NumGangs, 1));
        let wanted = iterations.div_ceil(threads[1].into()).min(gangs.map_or(u64::MAX, u64::from));
        Grid {
            blocks: [in_even_rounds(wanted, limits.blocks.min(MAX_GRID[0].into())), 1, 1],
            threads,
        }
    }

    pub fn block_count(&self) -> usize {
        self.blocks.iter().map(|&count| count as usize).product()
    }
}

/// The blocks for as few rounds as the room allows, all of them about equally full.
fn in_even_rounds(wanted: u64, room: u64) -> u32 {
    wanted.div_ceil(wanted.div_ceil(room)) as u32
}

/// A block for `counts` iterations along each of the `axes`.
fn default_block(counts: [u64; 3], axes: &[usize]) -> [u32; 3] {
    let mut threads = [1; 3];
    let mut room = BLOCK_THREADS;
    for &axis in axes {
        let mut along = counts[axis].min(room.min(MAX_BLOCK[axis]).into()).next_power_of_two();
        // Narrower blocks leave fewer threads idle at the end of each row.
        while axes.len() > 1
            && along > WARP.into()
            && counts[axis].next_multiple_of(along) > counts[axis] * 17 / 16
        {
            along /= 2;
        }
        threads[axis] = along as u32;
        room /= threads[axis];
    }
    // Shuffles need whole warps.
    threads[axes[0]] *= (WARP * room / BLOCK_THREADS).max(1);
    threads
}

/// The block of whole warps and at most `limit` threads that is nearest to the wish.
fn nearest_block(wished: [u32; 3], axes: &[usize], limit: u32) -> [u32; 3] {
    let (mut threads, mut volume) = ([1; 3], 1);
    for &axis in axes {
        // The volume is always a power of two or whole warps.
        let step = (WARP / volume).max(1);
        let most = (limit / volume).min(MAX_BLOCK[axis]) / step * step;
        let along = wished[axis].clamp(1, most);
        threads[axis] =
            if along < step { along.next_power_of_two() } else { along.next_multiple_of(step) };
        volume *= threads[axis];
    }
    threads[axes[0]] *= (WARP / volume).max(1);
    threads
}

#[cfg(test)]
mod tests {
    use super::*;

    fn limits(blocks: u64) -> Limits {
        Limits { blocks, threads: BLOCK_THREADS }
    }

    fn grid(levels: &[(i64, i64)], independent_levels: usize, max_blocks: u64) -> Grid {
        let nest = Nest::of_counts_and_strides(levels, independent_levels);
        Grid::new(&nest, &nest.space, 1, Hints::default(), limits(max_blocks))
    }

    #[test]
    fn warps_lie_along_neighbouring_elements() {
        assert_eq!(
            grid(&[(1000, 1)], 1, u64::MAX),
            Grid { blocks: [4, 1, 1], threads: [256, 1, 1] }
        );
        assert_eq!(grid(&[(512, 512), (512, 1)], 2, u64::MAX).threads, [256, 1, 1]);
        assert_eq!(grid(&[(512, 1), (512, 512)], 2, u64::MAX).threads, [1, 256, 1]);
        assert_eq!(grid(&[(512, 3), (3, 1)], 2, u64::MAX).threads, [1, 256, 1]);
    }

    #[test]
    fn a_batch_shares_out_the_innermost_loop_but_keeps_a_warp_on_it() {
        let batched = |levels: &[(i64, i64)]| {
            let nest = Nest::of_counts_and_strides(levels, levels.len());
            Grid::new(&nest, &nest.space, 4, Hints::default(), limits(u64::MAX))
        };
        assert_eq!(
            batched(&[(254, 512), (510, 1)]),
            Grid { blocks: [1, 127, 1], threads: [128, 2, 1] }
        );
        assert_eq!(batched(&[(800, 40), (40, 1)]).threads, [32, 8, 1]);
    }

    #[test]
    fn any_nest_gets_whole_warps_within_the_limits() {
        let mut rng = fastrand::Rng::with_seed(5);
        for _ in 0..20_000 {
            let depth = rng.usize(1..5);
            let levels: Vec<_> = (0..depth)
                .map(|_| (1 + (rng.i64(0..1 << 15) >> rng.u32(0..16)), rng.i64(0..4)))
                .collect();
            let independent = rng.usize(depth.saturating_sub(2).max(1)..=depth);
            let Grid { blocks, threads } = grid(&levels, independent, 4000);
            let block: u32 = threads.iter().product();
            assert!(
                block.is_multiple_of(WARP)
                    && block <= BLOCK_THREADS
                    && blocks.iter().product::<u32>() <= 4000
            );
            for axis in 0..3 {
                assert!(
                    threads[axis] <= MAX_BLOCK[axis]
                        && (1..=MAX_GRID[axis]).contains(&blocks[axis])
                );
                let in_order = axis < depth - independent || axis >= depth;
                assert!(!in_order || threads[axis] * blocks[axis] == 1, "{levels:?} {independent}");
            }
        }
    }
}
