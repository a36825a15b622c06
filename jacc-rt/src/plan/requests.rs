//! Plans the copies that a program asks for, with no loop to say who needs what.

use super::order::sequence;
use super::transfer::Transfers;
use super::windows::{MayPack, Windows, grouped};
use super::{Coherence, Command};
use crate::machine::Machine;
use crate::sets::{IndexSet, Span, span_len};

/// Guesses which device will want each element of `part` that only the host has: one with room for
/// it already, or else the one that an even split of `part` gives it to.
pub fn likely_shares(state: &Coherence, part: &Span, machine: &Machine) -> Vec<IndexSet> {
    let devices = machine.devices.len();
    let on_host = state.host.clipped(part);
    let mut left = state.windows.iter().fold(on_host, |left, it| left.difference(&it.current));
    let share_of = |span: &Span, device| {
        let before = |device| span.start + machine.count_before(span_len(span), device, devices);
        before(device)..before(device + 1)
    };
    let room = |device: usize| {
        let flat = state.windows_on(device).filter(|(_, window)| window.frame.packing.is_none());
        flat.fold(IndexSet::default(), |room, (_, window)| room.union(&window.frame.members()))
    };
    let room_at_home = |device| room(device).clipped(&share_of(&(0..state.len), device));
    let even_share = |device| share_of(part, device).into();
    let mut shares = vec![IndexSet::default(); devices];
    for claim in [&room_at_home as &dyn Fn(usize) -> IndexSet, &room, &even_share] {
        for (device, share) in shares.iter_mut().enumerate() {
            *share = share.union(&left.intersection(&claim(device)));
            left = left.difference(share);
        }
    }
    shares
}

/// Plans the commands that make each device's share current on it, for the array numbered 0.
pub fn plan_upload(
    before: &Coherence,
    shares: &[IndexSet],
    machine: &Machine,
) -> (Vec<Command>, Coherence) {
    let (mut commands, mut copies) = (Vec::new(), Vec::new());
    let mut state = before.clone();
    for (device, share) in shares.iter().enumerate() {
        let mut windows = Windows {
            state: &mut state,
            array: 0,
            device,
            machine,
            slabs: &[],
            commands: &mut commands,
        };
        for group in grouped(share.spans().map(|(span, _)| span).collect(), 1) {
            windows.provide(&share.clipped(&group.span), &group, MayPack::Never);
        }
    }
    let mut transfers =
        Transfers { array: 0, sources: &state, may_fill_gaps: true, commands: &mut copies };
    let mut deliveries = Vec::new();
    for (number, window) in state.windows.iter().enumerate() {
        if let Some(share) = shares.get(window.device).filter(|_| window.frame.packing.is_none()) {
            deliveries.extend(transfers.fetch(Some(number), &window.frame.share_of(share)));
        }
    }
    state.record_deliveries(&deliveries);
    commands.extend(sequence(copies, Vec::new()));
    (commands, state)
}

/// Plans the copies that make `wanted` current on the host, for the array numbered 0.
pub fn plan_download(
    before: &Coherence,
    wanted: &IndexSet,
    may_fill_gaps: bool,
) -> (Vec<Command>, Coherence) {
    let mut commands = Vec::new();
    let mut transfers =
        Transfers { array: 0, sources: before, may_fill_gaps, commands: &mut commands };
    let deliveries = transfers.fetch(None, &before.own.intersection(wanted));
    let mut after = before.clone();
    after.record_deliveries(&deliveries);
    (commands, after)
}
