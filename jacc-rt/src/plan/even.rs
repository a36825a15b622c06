//! The splits that follow from a loop's sizes and the devices alone.

use super::split::{Cut, Split};
use super::{Coherence, Subject};
use crate::analysis::Patch;
use crate::machine::Rates;
use crate::sets::{IndexSet, span_len};

/// Blocks and columns need strided copies and packed buffers, so they must share at most this
/// much of what slabs do.
const WORTH_STRIDING: f64 = 0.6;

impl Subject<'_> {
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
    pub(super) fn fresh(&self) -> Split {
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
    pub(super) fn slabs(&self) -> Split {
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
    pub(super) fn by_position(&self, patches: &[(Patch, &Coherence)]) -> Option<Split> {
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
