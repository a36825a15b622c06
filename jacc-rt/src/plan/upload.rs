//! Plans the copies to the devices that a program asks for, with no loop to say who needs what.

use super::split::home;
use super::transfer::Transfers;
use super::windows::Windows;
use super::{Coherence, Command, fenced};
use crate::sets::{IndexSet, Span, span_len};

/// Guesses which device will want each element of `part` that only the host has: one with room for
/// it already, or else the one that an even split of `part` gives it to.
pub fn likely_shares(state: &Coherence, part: &Span) -> Vec<IndexSet> {
    let devices = state.replicas.len();
    let on_host = state.host.clipped(part);
    let mut left = state.replicas.iter().fold(on_host, |left, it| left.difference(&it.current));
    let room = |device: usize| {
        let windows = state.replicas[device].windows.iter().cloned();
        windows.fold(IndexSet::default(), |room, window| room.union(&window.into()))
    };
    let room_at_home = |device| room(device).clipped(&home(state.len, device, devices));
    let even_share = |device| {
        let share = home(span_len(part), device, devices);
        IndexSet::from(part.start + share.start..part.start + share.end)
    };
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
pub fn plan_upload(before: &Coherence, shares: &[IndexSet]) -> (Vec<Command>, Coherence) {
    let (mut commands, mut copies) = (Vec::new(), Vec::new());
    let (len, devices) = (before.len, before.replicas.len());
    let mut sources = before.clone();
    for (device, (replica, share)) in sources.replicas.iter_mut().zip(shares).enumerate() {
        Windows { replica, array: 0, len, device, devices, slab: 0 }
            .cover(share.spans().map(|(span, _)| span), &mut commands);
    }
    let mut after = sources.clone();
    let mut transfers =
        Transfers { array: 0, sources: &sources, may_fill_gaps: true, commands: &mut copies };
    for (device, share) in shares.iter().enumerate() {
        after.replicas[device].current = transfers.fetch(Some(device), share);
    }
    commands.extend(fenced(copies));
    (commands, after)
}
