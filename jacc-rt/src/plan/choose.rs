//! Chooses the split: one that leaves the data where it is, or else an even one.

use std::sync::Arc;

use jacc_kernels::Extent;

use super::split::{Cut, Split};
use super::zone::{self, MINOR};
use super::{Coherence, Subject};
use crate::analysis::Patch;
use crate::machine::Rates;
use crate::sets::{IndexSet, span_len};

/// A split is balanced while no device takes this much longer than the average, and two more rows.
const IMBALANCE: f64 = 1.05;
/// Blocks and columns need strided copies and packed buffers, so they must share at most this
/// much of what slabs do.
const WORTH_STRIDING: f64 = 0.6;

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

    fn is_fit(&self, split: &Split, is_minor: bool) -> bool {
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
    fn needs(&self, split: &Split) -> impl Iterator<Item = (usize, Vec<IndexSet>)> {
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

    /// How many words are needed by one more device than the first.
    fn words_shared(&self, split: &Split) -> f64 {
        let (mut all, mut shared) = (Vec::new(), 0.0);
        for (_, needs) in self.needs(split) {
            all.resize(needs.len(), IndexSet::default());
            for (all, needs) in all.iter_mut().zip(needs) {
                shared += all.intersection(&needs).count() as f64;
                *all = all.union(&needs);
            }
        }
        shared
    }

    /// The split for arrays that lie in no useful way yet.
    fn fresh(&self) -> Split {
        let (nest, freedom, slabs) = (self.nest, self.binding.freedom, self.slabs());
        let outer = slabs.cuts[0].level;
        let others = (0..nest.independent_levels).filter(|&level| level != outer);
        let inner = others.max_by_key(|&level| (nest.stride(level), nest.space[level].count()));
        let speeds = &self.machine.devices[..freedom.devices];
        let is_uniform = |inner: usize| {
            speeds.iter().all(|device| device.bandwidth == speeds[0].bandwidth)
                && [outer, inner].iter().all(|&level| self.instance.profile(nest, level).is_even())
        };
        let Some(inner) = inner.filter(|&inner| {
            nest.divisible && freedom.packs && freedom.blocks && is_uniform(inner)
        }) else {
            return slabs;
        };
        let blocks = |columns: usize| Split {
            space: nest.space.clone(),
            cuts: vec![self.cut(outer, freedom.devices / columns), self.cut(inner, columns)],
        };
        let in_slabs = self.words_shared(&slabs);
        // A loop with halos in one direction is most often followed by one with them in the other.
        let is_one_sided = || {
            in_slabs < nest.iterations() as f64 / 16.0
                && self.words_shared(&blocks(freedom.devices)) == 0.0
        };
        if in_slabs == 0.0 || is_one_sided() {
            return slabs;
        }
        let grids =
            (2..=freedom.devices).filter(|columns| freedom.devices % columns == 0).map(blocks);
        let grids =
            grids.filter(|grid| self.is_fit(grid, false) && grid.shares().len() == freedom.devices);
        let costs = grids.map(|grid| (self.words_shared(&grid), grid));
        let best = costs.min_by(|a, b| a.0.total_cmp(&b.0));
        best.filter(|(shared, _)| *shared <= WORTH_STRIDING * in_slabs)
            .map_or(slabs, |(_, grid)| grid)
    }

    /// Cuts the loop with the longest strides, unless it has too few iterations to go round.
    fn slabs(&self) -> Split {
        let (nest, devices) = (self.nest, self.binding.freedom.devices);
        if !nest.divisible {
            // The last device's copy of a private array is the one that is kept.
            return Split::whole(&nest.space, devices - 1);
        }
        let busy = |level: usize| {
            let count = nest.space[level].count() as u64;
            count as f64 / count.next_multiple_of(devices as u64) as f64
        };
        let levels = || (0..if nest.ordered { 1 } else { nest.independent_levels }).rev();
        let busiest = levels().map(busy).fold(0.0, f64::max);
        let level = levels()
            .filter(|&level| busy(level) >= 0.8 * busiest)
            .max_by_key(|&level| nest.stride(level));
        let cut = self.cut(level.expect("a nest has an independent level"), devices);
        Split { space: nest.space.clone(), cuts: vec![cut] }
    }

    /// Cuts one loop into as many parts as the first `devices` take equal times over. The last
    /// part is never empty.
    fn cut(&self, level: usize, devices: usize) -> Cut {
        let (nest, machine) = (self.nest, self.machine);
        let (count, profile) = (nest.space[level].count(), self.instance.profile(nest, level));
        let leads = |stride: i64| stride > 0 || (stride < 0 && !nest.ordered);
        let anchor = nest.anchor.as_ref().filter(|anchor| leads(anchor.strides[level]));
        let backwards = anchor.is_some_and(|anchor| anchor.strides[level] < 0);
        let bound = |device: usize| {
            let share = machine.share_before(device, devices);
            if !profile.is_even() {
                let from_the_end = count - profile.count_with(1.0 - share);
                return if backwards { from_the_end } else { profile.count_with(share) };
            }
            if count == devices as i64 {
                return device as i64;
            }
            // Loops over `0..n` and `1..n - 1` should agree on who owns a row, so that neither moves it.
            let (before, after) = anchor.map_or((0, 0), |anchor| {
                let before = anchor.first.div_euclid(nest.stride(level));
                (before, anchor.len / nest.stride(level) - before - count)
            });
            let has_ghosts = (before - after).abs() <= 2
                && before.max(after) <= (count / devices as i64).min(8)
                && before.min(after) >= 0;
            let (before, rows) =
                if has_ghosts { (before, before + count + after) } else { (0, count) };
            // Rounding towards the middle leaves the odd rows at the ends, where the ghost rows are.
            let rounded_up = -machine.count_before(-rows, device, devices);
            (if 2 * device <= devices {
                rounded_up
            } else {
                machine.count_before(rows, device, devices)
            }) - before
        };
        let mut bounds = vec![0];
        for device in 1..devices {
            bounds.push(bound(device).clamp(bounds[device - 1], count - 1));
        }
        bounds.push(count);
        Cut { level, bounds, backwards }
    }

    /// For a short loop over one row, the device that an even split of its arrays gives the row to.
    fn by_position(&self, patches: &[(Patch, &Coherence)]) -> Option<Split> {
        let (machine, devices) = (self.machine, self.binding.freedom.devices);
        if self.has_threads_in_order() || self.instance.shape.open_ended {
            return None;
        }
        let owner = |(patch, state): &(Patch, &Coherence)| {
            let seconds = patch.size as f64 * state.word_size as f64 / machine.devices[0].bandwidth;
            let is_thin = span_len(&patch.span) <= state.len / 2 / devices as i64;
            let middle = patch.span.start + span_len(&patch.span) / 2;
            let owner = (0..devices)
                .rfind(|&device| machine.count_before(state.len, device, devices) <= middle);
            owner.filter(|_| is_thin && seconds < Rates::NOMINAL.launch)
        };
        let device = owner(patches.first()?)?;
        patches
            .iter()
            .all(|patch| owner(patch) == Some(device))
            .then(|| Split::whole(&self.nest.space, device))
    }
}
