//! Turns a loop's tuning clauses into wishes for its grid.

use super::grid::{BLOCK_THREADS, WARP, axis_of};
use crate::analysis::Nest;
use crate::hints::{Clause, Hints};

/// What the clauses ask of a launch whose threads each run whole iterations.
#[derive(Default)]
pub struct Wishes {
    /// The threads of a block along each axis, unless they are left to the runtime.
    pub threads: Option<[u32; 3]>,
    /// The most blocks along each axis.
    pub blocks: [Option<u32>; 3],
}

/// A block's rows, where only its width is given.
const WORKERS: u32 = BLOCK_THREADS / WARP;

impl Wishes {
    /// `axes` are those that can have several threads, the one that warps lie along first.
    pub fn new(hints: Hints, nest: &Nest, axes: &[usize]) -> Self {
        let depth = nest.space.len();
        let levels = || (0..nest.independent_levels).rev();
        let marked = |clause| {
            levels().find(|&level| hints.at(clause, level).is_some()).map(|at| axis_of(at, depth))
        };
        let size = |own, whole| hints.size(own, depth).or(hints.size(whole, depth));
        let (length, workers) =
            (size(Clause::Vector, Clause::VectorLength), size(Clause::Worker, Clause::NumWorkers));
        let (gang, worker, vector) =
            (marked(Clause::Gang), marked(Clause::Worker), marked(Clause::Vector));

        // Unmarked, vectors and workers take the best axes that no other clause has.
        let free = |taken: [Option<usize>; 2]| {
            axes.iter().copied().find(|&axis| !taken.contains(&Some(axis)))
        };
        let vector_axis = vector.or(free([gang, worker])).or(worker).unwrap_or(axes[0]);
        let worker_axis = worker.or(free([gang, Some(vector_axis)])).unwrap_or(vector_axis);
        let has_workers = worker.is_some() || workers.is_some();
        let mut threads = None;
        if marked(Clause::Tile).is_some() {
            let threads = threads.insert([1; 3]);
            for level in levels() {
                let axis = axis_of(level, depth);
                threads[axis] = match hints.at(Clause::Tile, level) {
                    Some(0) if axis == 0 => WARP,
                    Some(0) => WORKERS,
                    side => side.unwrap_or(threads[axis]),
                };
            }
        } else if has_workers || length.is_some() || (axes.len() > 1 && gang.or(vector).is_some()) {
            let threads = threads.insert([1; 3]);
            let length = length.unwrap_or(if has_workers { WARP } else { BLOCK_THREADS });
            let filling = if has_workers { (BLOCK_THREADS / length).max(1) } else { 1 };
            threads[vector_axis] = length;
            threads[worker_axis] = threads[worker_axis].saturating_mul(workers.unwrap_or(filling));
        }

        // If some loop is shared among the blocks, one that asks only for threads is not.
        let mut blocks = [None; 3];
        for axis in [worker, vector].into_iter().flatten().filter(|_| gang.is_some()) {
            blocks[axis] = Some(1);
        }
        for level in levels() {
            if let Some(gangs) = hints.at(Clause::Gang, level) {
                blocks[axis_of(level, depth)] = (gangs > 0).then_some(gangs);
            }
        }
        Wishes { threads, blocks }
    }
}

/// How many threads the clauses ask for in a team, and how many teams in a block.
pub fn teams(hints: Hints, nest: &Nest) -> [u32; 2] {
    let depth = nest.space.len();
    let inner = |clause| hints.at(clause, depth);
    let length = hints.size(Clause::Vector, depth + 1);
    let length = length.or(hints.size(Clause::VectorLength, depth + 1)).unwrap_or(WARP);
    let workers = hints.size(Clause::Worker, depth + 1);
    let workers = workers.or(hints.size(Clause::NumWorkers, depth + 1));
    let workers = workers.unwrap_or((BLOCK_THREADS / length).max(1));
    if inner(Clause::Worker).or(inner(Clause::NumWorkers)).is_some() {
        [length.saturating_mul(workers), 1]
    } else {
        [length, if length > WARP { 1 } else { workers }]
    }
}

#[cfg(test)]
mod tests {
    use super::super::grid::{Grid, Limits};
    use super::*;
    use crate::hints::Clause::*;
    use crate::hints::Hint;

    const LIMITS: Limits = Limits { blocks: 1 << 20, threads: 1024 };
    const ROW: &[(i64, i64)] = &[(10_000, 1)];
    const PLANE: &[(i64, i64)] = &[(100, 512), (512, 1)];

    fn hints(clauses: &[(Clause, usize, u32)]) -> Vec<Hint> {
        clauses.iter().map(|&(clause, level, size)| Hint { clause, level, size }).collect()
    }

    /// The blocks and the threads.
    fn grid(levels: &[(i64, i64)], clauses: &[(Clause, usize, u32)]) -> [[u32; 3]; 2] {
        let nest = Nest::of_counts_and_strides(levels, levels.len());
        let grid = Grid::new(&nest, &nest.space, 1, Hints(&hints(clauses)), LIMITS);
        [grid.blocks, grid.threads]
    }

    fn team_grid(clauses: &[(Clause, usize, u32)]) -> [u32; 3] {
        let nest = Nest::of_counts_and_strides(ROW, 1);
        let grid = Grid::of_teams(&nest, &nest.space, Hints(&hints(clauses)), LIMITS);
        [grid.blocks[0], grid.threads[0], grid.threads[1]]
    }

    #[test]
    fn numbers_size_the_block_and_the_grid() {
        assert_eq!(grid(ROW, &[(VectorLength, 0, 96)]), [[105, 1, 1], [96, 1, 1]]);
        assert_eq!(grid(ROW, &[(Vector, 0, 128), (NumWorkers, 0, 4)])[1], [512, 1, 1]);
        assert_eq!(grid(ROW, &[(NumGangs, 0, 7)]), [[7, 1, 1], [256, 1, 1]]);
        assert_eq!(grid(PLANE, &[(VectorLength, 0, 64), (NumWorkers, 0, 2)])[1], [64, 2, 1]);
        assert_eq!(grid(PLANE, &[(Tile, 1, 16), (Tile, 0, 4)]), [[32, 25, 1], [16, 4, 1]]);
        assert_eq!(grid(PLANE, &[(Tile, 1, 0), (Tile, 0, 0)])[1], [32, 8, 1]);
    }

    #[test]
    fn levels_say_which_loop_gets_the_blocks_and_which_the_threads() {
        assert_eq!(grid(PLANE, &[(Gang, 0, 0), (Vector, 1, 64)]), [[1, 100, 1], [64, 1, 1]]);
        assert_eq!(grid(PLANE, &[(Vector, 0, 64), (Gang, 1, 9)]), [[9, 1, 1], [1, 64, 1]]);
        assert_eq!(
            grid(PLANE, &[(Gang, 0, 0), (Worker, 0, 0), (Vector, 1, 0)]),
            [[1, 13, 1], [32, 8, 1]]
        );
    }

    #[test]
    fn a_team_is_part_of_a_warp_or_a_whole_block() {
        assert_eq!(team_grid(&[(Vector, 1, 0)]), [1250, 32, 8]);
        assert_eq!(team_grid(&[(Vector, 1, 7), (NumGangs, 0, 3)]), [3, 8, 36]);
        assert_eq!(team_grid(&[(Vector, 1, 0), (NumWorkers, 0, 2)]), [5000, 32, 2]);
        assert_eq!(team_grid(&[(Vector, 1, 0), (VectorLength, 0, 80)]), [10_000, 96, 1]);
        assert_eq!(team_grid(&[(Worker, 1, 0)]), [10_000, 256, 1]);
    }

    #[test]
    fn any_numbers_give_a_grid_that_can_be_launched() {
        let mut rng = fastrand::Rng::with_seed(9);
        let all = [Gang, Worker, Vector, NumGangs, NumWorkers, VectorLength, Tile];
        for _ in 0..50_000 {
            let depth = rng.usize(1..5);
            let levels: Vec<_> = (0..depth)
                .map(|_| (1 + (rng.i64(0..1 << 14) >> rng.u32(0..15)), rng.i64(0..4)))
                .collect();
            let independent = rng.usize(depth.saturating_sub(2).max(1)..=depth);
            let nest = Nest::of_counts_and_strides(&levels, independent);
            let clauses: Vec<_> = (0..rng.usize(0..6))
                .map(|_| {
                    let size =
                        if rng.bool() { rng.u32(0..40) } else { rng.u32(..) >> rng.u32(0..32) };
                    (all[rng.usize(..all.len())], rng.usize(..=depth), size)
                })
                .collect();
            let limits = Limits { blocks: rng.u64(1..4000), threads: WARP * rng.u32(8..=32) };
            let is_valid = |Grid { blocks, threads }: &Grid| {
                let block: u32 = threads.iter().product();
                (block > 0
                    && block.is_multiple_of(WARP)
                    && block <= limits.threads
                    && threads[2] <= 64)
                    && (1..=limits.blocks).contains(&blocks.iter().product::<u32>().into())
            };
            let hints = hints(&clauses);
            let grid = Grid::new(&nest, &nest.space, 1, Hints(&hints), limits);
            let mut in_order = (0..3).filter(|&axis| axis < depth - independent || axis >= depth);
            assert!(is_valid(&grid), "{levels:?} {clauses:?} {grid:?}");
            assert!(in_order.all(|axis| grid.threads[axis] * grid.blocks[axis] == 1));

            let grid = Grid::of_teams(&nest, &nest.space, Hints(&hints), limits);
            let [lanes, teams, _] = grid.threads;
            assert!(is_valid(&grid), "{levels:?} {clauses:?} {grid:?}");
            assert!(if lanes > WARP { teams == 1 } else { lanes.is_power_of_two() });
        }
    }
}
