//! Chooses the split: one that leaves the data where it is, or else an [even](super::even) one.

use std::sync::Arc;

use jacc_kernels::Extent;

use super::split::{Cut, Split};
use super::zone::{self, MINOR};
use super::{Coherence, Subject};
use crate::analysis::Patch;
use crate::sets::IndexSet;

/// A split is balanced while no device takes this much longer than the average, and two more rows.
const IMBALANCE: f64 = 1.05;
/// Where a loop's patches belong.
struct Homes {
    /// For each that lies in a zone, the split that keeps it there, and how many bytes are written.
    splits: Vec<(Split, f64)>,
    /// Whether the loop is small beside those that made the zones, so that balance does not matter.
    is_minor: bool,
}

impl Homes {
    fn bytes_strayed(&self, split: &Split) -> u64 {
        // A face that is written away from its home will be fetched back, step after step.
        let weight = if self.is_minor { MINOR as f64 } else { 1.0 };
        let strayed = self.splits.iter().map(|(home, written)| written * split.distance(home));
        (weight * strayed.sum::<f64>()).round() as u64
    }
}

impl Subject<'_> {
    /// The split for a launch that finds its arrays in the states `before`.
    pub fn choose_split(&self, before: &[Arc<Coherence>]) -> Split {
        if self.machine.devices.len() == 1 {
            return Split::whole(&self.nest.space, 0);
        }
        let patches = self.patches(before);
        if self.binding.freedom.fixed || self.has_threads_in_order() {
            return self.by_position(&patches).unwrap_or_else(|| self.slabs());
        }
        let homes = self.homes(&patches);
        let mut candidates = Vec::new();
        for (split, _) in &homes.splits {
            if !candidates.contains(&split) && self.is_fit(split, homes.is_minor) {
                candidates.push(split);
            }
        }
        match candidates[..] {
            [] => self.fresh(),
            [only] => only.clone(),
            _ => {
                let cost =
                    |split: &&Split| self.bytes_missing(split, before) + homes.bytes_strayed(split);
                candidates.into_iter().min_by_key(cost).expect("there are several").clone()
            }
        }
    }

    /// The bytes that a split moves now, and those that it is likely to make later loops move.
    pub(super) fn cost(&self, split: &Split, before: &[Arc<Coherence>]) -> u64 {
        self.bytes_missing(split, before) + self.homes(&self.patches(before)).bytes_strayed(split)
    }

    fn patches<'s>(&self, before: &'s [Arc<Coherence>]) -> Vec<(Patch, &'s Coherence)> {
        let with_state =
            |patch: Patch| self.binding.aliases[patch.array].map(|array| (patch, &*before[array]));
        self.instance.patches(self.nest).into_iter().filter_map(with_state).collect()
    }

    fn homes(&self, patches: &[(Patch, &Coherence)]) -> Homes {
        let bytes = |words: i64, state: &Coherence| words as f64 * state.word_size as f64;
        let (mut splits, mut largest, mut largest_zone) = (Vec::new(), 0f64, 0f64);
        for (patch, state) in patches {
            largest = largest.max(bytes(patch.size, state));
            let Some(zone) = zone::find(&state.zones, patch) else { continue };
            let written = if patch.written { bytes(patch.size, state) } else { 0.0 };
            splits.push((zone.split(patch, self.nest), written));
            largest_zone = largest_zone.max(bytes(zone.size, state));
        }
        Homes {
            splits,
            is_minor: largest * MINOR as f64 <= largest_zone && !self.is_heavy(largest),
        }
    }

    /// Whether the work, and not the `bytes` of its largest patch, decides how long the loop takes.
    fn is_heavy(&self, bytes: f64) -> bool {
        let work = self.instance.work(self.nest, &self.nest.space);
        work > 8.0 * bytes * self.instance.shape.accesses.len() as f64
    }

    pub(super) fn is_fit(&self, split: &Split, is_minor: bool) -> bool {
        let (shares, devices) = (split.shares(), self.binding.freedom.devices);
        if !self.nest.divisible {
            return shares.len() == 1;
        }
        if is_minor || (split.cuts.len() > 1 && !self.binding.freedom.blocks) {
            return is_minor;
        }
        let profile = |cut: &Cut| (cut.level, self.instance.profile(self.nest, cut.level));
        let mut profiles: Vec<_> = split.cuts.iter().map(profile).collect();
        profiles.dedup_by_key(|(level, _)| *level);
        shares.iter().all(|share| {
            let fractions = profiles.iter().map(|(level, profile)| {
                let (Extent { start, end }, first) =
                    (share.space[*level], split.space[*level].start);
                profile.fraction_in(end - first) - profile.fraction_in(start - first)
            });
            let fair =
                self.machine.devices[share.device].bandwidth / self.machine.bandwidth(devices);
            share.device < devices
                && fractions.product::<f64>() <= fair * IMBALANCE + 2.0 * split.grain()
        })
    }

    /// By share, what it needs of each of the plan's arrays.
    pub(super) fn needs(&self, split: &Split) -> impl Iterator<Item = (usize, Vec<IndexSet>)> {
        split.shares().into_iter().map(|share| {
            let footprint = self.footprint(share.device, &share.space);
            (share.device, self.binding.merged(&footprint.needs))
        })
    }

    fn bytes_missing(&self, split: &Split, before: &[Arc<Coherence>]) -> u64 {
        let of_share = |(device, needs): (usize, Vec<IndexSet>)| -> u64 {
            let arrays = needs.iter().zip(before);
            arrays.map(|(needs, state)| state.bytes(&state.missing_on(device, needs))).sum()
        };
        self.needs(split).map(of_share).sum()
    }
}
