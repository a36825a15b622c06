//! Planning: a pure function from a loop and the state of its arrays to commands.
//!
//! Commands name buffers and ranges, never addresses, and `sim` and `cuda` run the same ones. Each
//! device has a queue that runs in order; only [`Command::Wait`] orders one queue after another.

mod coherence;
mod split;
#[cfg(test)]
mod tests;
mod transfer;
mod upload;
mod windows;

use std::collections::BTreeSet;
use std::sync::Arc;

pub use coherence::Coherence;
use jacc_kernels::Extent;
use transfer::Transfers;
pub use upload::{likely_shares, plan_upload};
use windows::Windows;

use crate::analysis::{Footprint, Instance, Nest};
use crate::sets::{IndexSet, Span, Strided};

/// A device's room for one window of one of the plan's arrays.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Buffer {
    pub array: usize,
    pub device: usize,
    pub window: Span,
}

/// One end of a copy.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Place {
    Host { array: usize },
    Device(Buffer),
}

#[derive(Debug, PartialEq, Eq)]
pub enum Command {
    Allocate(Buffer),
    Free(Buffer),
    Copy {
        from: Place,
        to: Place,
        part: Strided,
    },
    /// Marks the point that a device's queue has reached.
    Signal {
        device: usize,
    },
    /// Holds a device's queue until that of `on` has reached its latest signal.
    Wait {
        device: usize,
        on: usize,
    },
    /// Runs the iterations in `space`. A view that they never use has no buffer.
    Launch {
        device: usize,
        space: Vec<Extent>,
        views: Vec<Option<Buffer>>,
    },
}

impl Command {
    /// The device on whose queue the command runs.
    pub fn queue(&self) -> usize {
        match self {
            Command::Allocate(buffer)
            | Command::Free(buffer)
            | Command::Copy { to: Place::Device(buffer), .. }
            | Command::Copy { from: Place::Device(buffer), .. } => buffer.device,
            Command::Copy { .. } => unreachable!("a copy has a device at one end"),
            Command::Signal { device }
            | Command::Wait { device, .. }
            | Command::Launch { device, .. } => *device,
        }
    }
}

/// What one launch does.
#[derive(Debug)]
pub struct Plan {
    pub commands: Vec<Command>,
    /// The state of each array afterwards.
    pub after: Vec<Arc<Coherence>>,
    /// By array, the elements that were not fetched because the kernels overwrite them. If a kernel
    /// fails, the devices may hold anything there.
    pub unfetched: Vec<IndexSet>,
}

/// How a launch's arrays stand for those of its loop.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Binding {
    /// By array of the loop, its number in the plan. Two names may share one array.
    pub aliases: Vec<Option<usize>>,
    /// By array of the loop, how many words each device has for its copies, if it is copied.
    pub blocks: Vec<Option<i64>>,
    /// Whether this is the first pass of a scan.
    pub summing: bool,
}

impl Binding {
    fn footprint(
        &self,
        instance: &Instance,
        nest: &Nest,
        device: usize,
        space: &[Extent],
    ) -> Footprint {
        let mut footprint = instance.footprint(nest, space, self.summing);
        for (view, &array) in instance.shape.views.iter().enumerate() {
            let Some(words) = self.blocks[array] else { continue };
            let block = device as i64 * words..(device as i64 + 1) * words;
            footprint.needs[array] = block.clone().into();
            footprint.writes[array] = block.clone().into();
            footprint.reach[view] = Some(block);
        }
        footprint
    }
}

/// Plans a launch on the arrays whose states are `before`.
pub fn plan_launch(
    instance: &Instance,
    nest: &Nest,
    binding: &Binding,
    before: &[Arc<Coherence>],
    devices: usize,
) -> Plan {
    let shares: Vec<(usize, Vec<Extent>, Footprint)> = (split::split(nest, devices)
        .into_iter()
        .enumerate())
    .filter_map(|(device, space)| {
        space.map(|space| (device, binding.footprint(instance, nest, device, &space), space))
    })
    .map(|(device, footprint, space)| (device, space, footprint))
    .collect();
    let aliases = &binding.aliases;
    let array_of_view = |view: usize| aliases[instance.shape.views[view]];
    let slab = nest.stride(split::split_level(nest, devices));
    let (mut commands, mut copies) = (Vec::new(), Vec::new());
    let (mut after, mut unfetched) = (Vec::new(), Vec::new());

    for (array, before) in before.iter().enumerate() {
        let of_this_array = |sets: &[IndexSet]| {
            let named = sets.iter().zip(aliases).filter(|(_, alias)| **alias == Some(array));
            named
                .fold(IndexSet::default(), |all, (set, _)| all.union(set))
                .intersection(&before.own)
        };
        let mut layouts = instance.layouts.iter().zip(aliases);
        let layout = layouts.find(|(_, alias)| **alias == Some(array));
        let slab = slab.saturating_mul(layout.map_or(1, |(layout, _)| layout.cell_words()));
        let mut sources = Coherence::clone(before);
        for &(device, _, ref footprint) in &shares {
            let views = footprint
                .reach
                .iter()
                .enumerate()
                .filter(|&(view, _)| array_of_view(view) == Some(array));
            let replica = &mut sources.replicas[device];
            Windows { replica, array, len: before.len, device, devices, slab }
                .cover(views.filter_map(|(_, span)| span.clone()), &mut commands);
        }
        let mut state = sources.clone();
        let mut transfers =
            Transfers { array, sources: &sources, may_fill_gaps: true, commands: &mut copies };
        for &(device, _, ref footprint) in &shares {
            state.replicas[device].current =
                transfers.fetch(Some(device), &of_this_array(&footprint.needs));
        }
        let mut skipped = IndexSet::default();
        for &(device, _, ref footprint) in &shares {
            let written = of_this_array(&footprint.writes);
            skipped = skipped.union(&written.difference(&state.replicas[device].current));
            state.record_write(Some(device), &written);
        }
        after.push(if state == **before { before.clone() } else { Arc::new(state) });
        unfetched.push(skipped);
    }

    commands.extend(fenced(copies));
    for (device, space, footprint) in shares {
        let buffer = |(view, span): (usize, &Option<Span>)| {
            let array = array_of_view(view)?;
            let window =
                windows::containing(&after[array].replicas[device].windows, span.as_ref()?);
            Some(Buffer { array, device, window: window.expect("each view is covered").clone() })
        };
        let views = footprint.reach.iter().enumerate().map(buffer).collect();
        commands.push(Command::Launch { device, space, views });
    }
    Plan { commands, after, unfetched }
}

/// Plans the copies that make `wanted` current on the host, for the array numbered 0.
pub fn plan_download(
    before: &Coherence,
    wanted: Span,
    may_fill_gaps: bool,
) -> (Vec<Command>, Coherence) {
    let mut commands = Vec::new();
    let mut transfers =
        Transfers { array: 0, sources: before, may_fill_gaps, commands: &mut commands };
    let host = transfers.fetch(None, &before.own.clipped(&wanted));
    (commands, Coherence { host, ..before.clone() })
}

/// Orders copies between devices after their source's earlier work, and before its later work.
fn fenced(copies: Vec<Command>) -> impl Iterator<Item = Command> {
    let links = copies.iter().filter_map(|copy| match copy {
        Command::Copy { from: Place::Device(from), to: Place::Device(to), .. } => {
            Some((from.device, to.device))
        }
        _ => None,
    });
    let links: BTreeSet<_> = links.collect();
    let fence = |links: Vec<(usize, usize)>| {
        let signallers: BTreeSet<_> = links.iter().map(|&(on, _)| on).collect();
        let signals = signallers.into_iter().map(|device| Command::Signal { device });
        signals.chain(links.into_iter().map(|(on, device)| Command::Wait { device, on }))
    };
    let sources_ready = fence(links.iter().copied().collect());
    let copies_done = fence(links.iter().map(|&(from, to)| (to, from)).collect());
    sources_ready.chain(copies).chain(copies_done)
}
