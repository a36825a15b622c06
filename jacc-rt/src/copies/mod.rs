//! Gives threads copies of the arrays that they cannot share, and merges those afterwards.
//!
//! The copies of one array form another, with a block for each device. Filling and merging them are
//! loops like any other, so the planner moves what they need.

mod merge;
mod set;

use std::ops::RangeInclusive;

pub use merge::{Merger, Pass};
pub use set::CopySet;

use crate::analysis::Nest;
use crate::backend::{Copies, cpu};
use crate::data::Operand;

/// One device's copies stay below this, unless a launch needs more threads.
const BYTES_PER_DEVICE: usize = 256 << 20;
/// Beyond this many copies, atomics are not contended enough to pay for more.
const MOST_ATOMIC_COPIES: usize = 64;
/// How many copies a thread merges in one pass.
const RADIX: usize = 64;
/// This many elements keep two CPU threads' copies out of each other's cache lines.
const GAP: usize = 32;

/// Who runs a loop.
pub enum Workers {
    Cpu,
    /// With the [threads](crate::backend::Devices::threads) of each.
    Devices(usize, RangeInclusive<usize>),
}

/// How a loop's threads use its copied arrays, and how many devices have copies. With none, they
/// use the arrays themselves. `None` if these workers cannot run it.
pub fn choose(
    operands: &[Operand],
    nest: &Nest,
    open_ended: bool,
    workers: Workers,
) -> Option<(Copies, usize)> {
    let copied = || operands.iter().filter_map(|operand| Some((operand, operand.merger?)));
    if copied().next().is_none() {
        return Some((Copies::SHARED, 0));
    }
    let atomic = copied().all(|(_, merger)| merger.atomic);
    let bytes = copied().map(|(operand, _)| operand.bytes()).sum::<usize>().max(1);
    let cells = copied().map(|(operand, merger)| operand.bytes() / merger.cell_size.max(1));
    // Merging a copy would write between the elements of a strided view.
    let solid = copied().all(|(operand, _)| operand.layout.own_words().is_none());
    let iterations: i64 =
        nest.space[..nest.independent_levels].iter().map(|level| level.count()).product();
    // A copy costs about as much as one short iteration for each of its cells.
    let worth = |share: usize| match open_ended && !atomic {
        true => share,
        false => share / cells.clone().sum::<usize>().max(1),
    };
    let at_most = |count: usize| 1 << count.min(BYTES_PER_DEVICE / bytes).max(1).ilog2();
    match workers {
        Workers::Cpu => {
            let tiles = if open_ended { iterations } else { iterations / cpu::TILE_ITERATIONS };
            let wanted = (tiles.min(*cpu::THREADS * 4) as usize).min(worth(iterations as usize));
            let count: usize = if solid && *cpu::THREADS > 1 { at_most(wanted) } else { 1 };
            // Atomics on a CPU cost several plain updates, which only many threads make up for.
            Some(match count {
                1 => (Copies { exclusive: !atomic || *cpu::THREADS < 8, ..Copies::SHARED }, 0),
                _ => (Copies { count, gap: GAP, exclusive: true }, 1),
            })
        }
        Workers::Devices(devices, threads) => {
            let wanted = worth(iterations as usize / devices);
            let count = match atomic {
                true => at_most((wanted / RADIX).min(MOST_ATOMIC_COPIES)),
                false => at_most(wanted.min(*threads.end())).max(*threads.start()),
            };
            match solid {
                _ if atomic && devices == 1 && (count == 1 || !solid) => Some((Copies::SHARED, 0)),
                true => Some((Copies { count, gap: 0, exclusive: !atomic }, devices)),
                false => None,
            }
        }
    }
}
