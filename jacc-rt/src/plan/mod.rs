//! Planning: a pure function from a loop and the state of its arrays to commands.
//!
//! [`choose`] splits the iterations, [`pieces`] cuts the shares into tasks, [`supply`] finds each
//! task its buffers and values, and [`order`] puts it all on queues.

mod choose;
mod coherence;
mod command;
mod even;
mod exchange;
mod order;
mod parts;
mod pieces;
mod requests;
mod split;
mod supply;
#[cfg(test)]
mod tests;
mod transfer;
mod windows;
mod zone;

use std::sync::Arc;

pub use coherence::{Coherence, Window};
pub use command::{Buffer, Command, Lane, Launch, Place, Queue};
pub use exchange::{Trade, plan_exchange};
use jacc_kernels::Extent;
use order::Pending;
pub use requests::{likely_shares, plan_download, plan_upload};
pub use split::{Share, Split};
use supply::{Preparation, Supply, Use};

use crate::analysis::{Footprint, Instance, Nest};
use crate::machine::Machine;
use crate::recycled::List;
use crate::sets::{IndexSet, Span};

/// The most tasks that one device may have in a launch.
pub const MAX_TASKS: usize = 16;

/// What one launch does.
#[derive(Debug)]
pub struct Plan {
    pub commands: Vec<Command>,
    /// By device, the kernel of each of its tasks.
    pub kernels: Vec<Vec<usize>>,
    /// The state of each array afterwards.
    pub after: Vec<Arc<Coherence>>,
    /// By array, the elements that were not fetched because the kernels overwrite them. If a kernel
    /// fails, the devices may hold anything there.
    pub unfetched: Vec<IndexSet>,
    /// By array, how many bytes that were current on the host it overwrites.
    pub displaced: Vec<u64>,
    /// Whether it moves an array out of the blocks that an earlier loop chose.
    pub breaks_blocks: bool,
}

/// A box of iterations that one kernel runs on one device. Tasks may run in any order.
#[derive(Clone, Debug)]
pub struct Task {
    pub device: usize,
    pub space: Vec<Extent>,
    pub footprint: Footprint,
    /// 0 for the job's kernel, and 1 for its [second](crate::backend::Job::second).
    pub kernel: usize,
    /// See [`Instance::skipped_parts`].
    pub skipped_parts: u32,
}

/// How a launch's arrays stand for those of its loop, and how it may be planned.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Binding {
    /// By array of the loop, its number in the plan. Two names may share one array.
    pub aliases: List<Option<usize>>,
    /// By array of the loop, how many words each device has for its copies, if it is copied.
    pub blocks: List<Option<i64>>,
    /// Whether this is the first pass of a scan.
    pub summing: bool,
    pub freedom: Freedom,
}

/// What the planner may do with a loop.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Freedom {
    /// How many devices, from the first, are to share it.
    pub devices: usize,
    /// Whether the split decides the bits of a result, and so may not depend on where the data is.
    pub fixed: bool,
    /// Whether the kernels can use [packed](crate::sets::Packing) buffers.
    pub packs: bool,
    /// Whether it may cut two loops. That stops paying once some loop [cannot](Plan::breaks_blocks).
    pub blocks: bool,
}

/// A launch that is to be planned.
#[derive(Clone, Copy)]
pub struct Subject<'a> {
    pub instance: &'a Instance,
    pub nest: &'a Nest,
    pub binding: &'a Binding,
    pub machine: &'a Machine,
}

impl Binding {
    /// From a set for each array of the loop, one for each array of the plan.
    pub fn merged(&self, sets: &[IndexSet]) -> Vec<IndexSet> {
        let arrays = self.aliases.iter().flatten().max().map_or(0, |last| last + 1);
        let mut merged = vec![IndexSet::default(); arrays];
        for (set, alias) in sets.iter().zip(&self.aliases) {
            alias.inspect(|&array| merged[array] = merged[array].union(set));
        }
        merged
    }
}

impl Subject<'_> {
    /// Plans the launch on arrays whose states are `before`.
    pub fn plan(&self, before: &[Arc<Coherence>]) -> Plan {
        let split = self.choose_split(before);
        if let Some(plan) = self.plan_by_parts(&split, before) {
            return plan;
        }
        let mut plan = self.plan_tasks(&self.tasks(&split, before), before);
        self.record_zones(&split, &mut plan);
        plan
    }

    /// The same, with the tasks that `model`, a loop over the same space, has when it finds its
    /// arrays in those `states`.
    pub fn plan_like(
        &self,
        model: &Subject,
        states: &[Arc<Coherence>],
        before: &[Arc<Coherence>],
    ) -> Plan {
        let split = model.choose_split(states);
        let tasks =
            model.tasks(&split, states).into_iter().map(|it| self.task(it.device, it.space));
        let mut plan = self.plan_tasks(&tasks.collect::<Vec<_>>(), before);
        self.record_zones(&split, &mut plan);
        plan
    }

    /// Notes in the plan's arrays how `split` has shared them out.
    pub fn record_zones(&self, split: &split::Split, plan: &mut Plan) {
        if self.machine.devices.len() == 1 {
            return;
        }
        for patch in self.instance.patches(self.nest) {
            let Some(array) = self.binding.aliases[patch.array] else { continue };
            let mut zones = plan.after[array].zones.clone();
            plan.breaks_blocks |= zone::breaks_blocks(&zones, &patch, self.nest, split);
            zone::record(&mut zones, &patch, self.nest, split);
            if zones != plan.after[array].zones {
                Arc::make_mut(&mut plan.after[array]).zones = zones;
            }
        }
    }

    /// Plans the copies and launches of `tasks`, of which a device has at most [`MAX_TASKS`]. No
    /// device may touch what another writes.
    pub fn plan_tasks(&self, tasks: &[Task], before: &[Arc<Coherence>]) -> Plan {
        let mut uses: Vec<Vec<Use>> = before.iter().map(|_| Vec::new()).collect();
        for Task { footprint, .. } in tasks {
            let sets = self
                .binding
                .merged(&footprint.needs)
                .into_iter()
                .zip(self.binding.merged(&footprint.writes));
            for ((uses, state), (needs, writes)) in uses.iter_mut().zip(before).zip(sets) {
                uses.push(Use {
                    needs: needs.intersection(&state.own),
                    writes: writes.intersection(&state.own),
                });
            }
        }
        let mut preparation = Preparation::default();
        let supply = |(array, state): (usize, &Arc<Coherence>)| {
            self.supply(array, state, tasks, &uses[array], &mut preparation)
        };
        let supplies: Vec<_> = before.iter().enumerate().map(supply).collect();

        let mut kernels = vec![Vec::new(); self.machine.devices.len()];
        let pending = |(number, task): (usize, &Task)| {
            let &Task { device, kernel, skipped_parts, .. } = task;
            let buffer = |(reach, &array): (&Option<Span>, &usize)| {
                let array = self.binding.aliases[array]?;
                Some(supplies[array].buffer(array, device, reach.as_ref()?))
            };
            let views =
                task.footprint.reach.iter().zip(self.instance.shape.views).map(buffer).collect();
            let (slot, space, bytes) =
                (kernels[device].len(), task.space.clone(), self.bytes(task, before));
            assert!(slot < MAX_TASKS, "a device has room for the results of each task");
            kernels[device].push(kernel);
            Pending {
                launch: Launch { device, slot, kernel, skipped_parts, space, views, bytes },
                is_late: supplies
                    .iter()
                    .zip(&uses)
                    .any(|(it, uses)| it.holds_up(device, &uses[number])),
            }
        };
        let launches = tasks.iter().enumerate().map(pending).collect();
        let mut commands = preparation.allocations;
        commands.extend(order::sequence(preparation.copies, launches));
        commands.extend(preparation.frees);
        let lost = |(it, before): (&Supply, &Arc<Coherence>)| {
            before.bytes(&before.host) - before.bytes(&it.after.host)
        };
        let displaced = supplies.iter().zip(before).map(lost).collect();
        let (after, unfetched) = (supplies.into_iter().zip(before))
            .map(|(it, before)| {
                (if it.after == **before { before.clone() } else { it.after.into() }, it.unfetched)
            })
            .unzip();
        Plan { commands, kernels, after, unfetched, displaced, breaks_blocks: false }
    }

    fn task(&self, device: usize, space: Vec<Extent>) -> Task {
        let (footprint, skipped_parts) =
            (self.footprint(device, &space), self.instance.skipped_parts);
        Task { device, space, footprint, kernel: 0, skipped_parts }
    }

    /// What the iterations in `space` touch on `device`.
    pub fn footprint(&self, device: usize, space: &[Extent]) -> Footprint {
        let mut footprint = self.instance.footprint(self.nest, space, self.binding.summing);
        self.add_copies(device, &mut footprint);
        footprint
    }

    /// Puts the device's block of copies in place of each array that has copies.
    pub fn add_copies(&self, device: usize, footprint: &mut Footprint) {
        for (view, &array) in self.instance.shape.views.iter().enumerate() {
            let Some(words) = self.binding.blocks[array] else { continue };
            let block = device as i64 * words..(device as i64 + 1) * words;
            footprint.needs[array] = block.clone().into();
            footprint.writes[array] = block.clone().into();
            footprint.reach[view] = Some(block);
        }
    }

    /// What a task reads and writes of its device's memory.
    fn bytes(&self, task: &Task, states: &[Arc<Coherence>]) -> u64 {
        let of = |sets| {
            self.binding.merged(sets).into_iter().zip(states).map(|(set, it)| it.bytes(&set))
        };
        of(&task.footprint.needs).chain(of(&task.footprint.writes)).sum()
    }

    /// Whether it matters which thread runs which iterations. Each device then gets one task.
    fn has_threads_in_order(&self) -> bool {
        self.nest.ordered || self.binding.blocks.iter().any(Option::is_some)
    }
}
