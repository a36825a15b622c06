//! Plans a kernel that runs several stencils in one pass, with the values between them in registers.
//!
//! A warp takes a strip of the last axis, and its threads shuffle values across. With two or three
//! axes it *marches* along the first in *rounds*, each member some rows behind those that it reads.
//! With three, a block's warps lie side by side along the second, and meet in shared memory.

mod cells;
mod dataflow;
mod guards;
mod kernel;
mod registers;
mod round;
mod tile;

use dataflow::Dataflow;
pub use tile::suits;
use tile::{Tile, Tiling};

use super::Refusal;
use super::ensemble::Ensemble;
use super::pattern::Task;
use super::tuning::stencil::{MOST_STEPS, MOST_WORDS, ROUND_ROWS};
use super::variant::{Lanes, Variant};
use crate::recycled::List;

/// What any GPU gives a block.
const SHARED_BYTES: i64 = 48 << 10;

pub struct Stencil {
    flow: Dataflow,
    tile: Tile,
}

impl Stencil {
    /// Takes the most lanes for which there are registers. With those it first gives up longer
    /// rounds, and then loading constant arrays ahead.
    pub(super) fn new(ensemble: &Ensemble) -> Result<Self, Refusal> {
        let (recipe, uses) = (&ensemble.recipe, cells::locate(ensemble)?);
        let rank = recipe.space.len();
        let [streaming, plain] =
            [true, false].map(|streams| Dataflow::new(ensemble, &uses, streams));
        let steps: usize =
            plain.stages.iter().map(|it| ensemble.bodies[it.member].steps.len()).sum();
        let attempt = |flow: &Dataflow, lanes: i64, rows: i64| {
            let tile = Tile::new(recipe, lanes, rows)?;
            let fits = flow.words(&tile) <= MOST_WORDS[rank - 1]
                && flow.shared_bytes(&tile) <= SHARED_BYTES
                && steps * (lanes * rows) as usize <= MOST_STEPS;
            fits.then_some(tile)
        };
        for lanes in (0..=Tile::most_lanes(recipe).ilog2()).rev().map(|power| 1 << power) {
            let mut rounds = (1..=ROUND_ROWS[rank - 1]).rev();
            if let Some(tile) = rounds.find_map(|rows| attempt(&streaming, lanes, rows)) {
                return Ok(Stencil { flow: streaming, tile });
            }
            if let Some(tile) = attempt(&plain, lanes, 1) {
                return Ok(Stencil { flow: plain, tile });
            }
        }
        Err("the stencils do not fit in a GPU's registers")
    }

    /// The best for the task's buffers.
    pub fn variant(&self, task: &Task) -> Variant {
        let loads = self.flow.streams.iter().map(|it| (it.view, it.address));
        let stores = self.flow.stores.iter().map(|it| (it.view, it.address));
        let accesses: List<_> = loads.chain(stores).collect();
        Variant::best_aligned(self.tile.lanes, &task.origins, &accesses)
    }

    /// One that suits any task.
    pub fn general_variant(&self) -> Variant {
        Variant::unaligned(Lanes::Adjacent { count: self.tile.lanes, phase: 0 })
    }

    /// Cuts a task up for a GPU that holds so many `threads` at once.
    pub fn tiling(&self, task: &Task, variant: &Variant, threads: i64) -> Tiling {
        self.tile.cover(task, variant.lanes, self.flow.warm_up(&self.tile), threads)
    }
}
