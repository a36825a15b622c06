//! Cuts a device's share into tasks, so that its interior can run while its halos arrive.

use std::sync::Arc;

use jacc_kernels::Extent;

use super::split::Split;
use super::{Coherence, MAX_TASKS, Subject, Task};
use crate::machine::Rates;
use crate::sets::IndexSet;

/// With edges and halos, the host spends about this many launches' time on each device. A share that
/// takes less than all of that would only wait for it.
const LAUNCHES_PER_DEVICE: f64 = 6.0;
/// How many rows an edge may have.
const THICKNESSES: [i64; 5] = [1, 2, 4, 8, 16];

/// One end of a loop that is cut.
#[derive(Clone, Copy, PartialEq)]
struct Side {
    level: usize,
    is_end: bool,
}

impl Subject<'_> {
    /// The tasks that carry out a split, by ascending device.
    pub fn tasks(&self, split: &Split, before: &[Arc<Coherence>]) -> Vec<Task> {
        let wholes: Vec<_> =
            split.shares().into_iter().map(|share| self.task(share.device, share.space)).collect();
        if wholes.len() == 1 || self.has_threads_in_order() {
            return wholes;
        }
        let mut levels: Vec<_> = split.cuts.iter().map(|cut| cut.level).collect();
        levels.dedup();
        let mut tasks = Vec::new();
        for whole in &wholes {
            let mut spaces = match self.halos(whole, &wholes, before) {
                Some(halos) => self.interior_and_edges(whole, &levels, &halos),
                None => vec![whole.space.clone()],
            };
            let seams = |space: &Vec<Extent>| self.between_seams(space, levels[0]);
            let apart: Vec<_> = spaces.iter().flat_map(seams).collect();
            if apart.len() <= MAX_TASKS {
                spaces = apart;
            }
            match spaces.len() {
                1 => tasks.push(whole.clone()),
                _ => tasks.extend(spaces.into_iter().map(|space| self.task(whole.device, space))),
            }
        }
        tasks
    }

    /// By array of the plan, what the task waits for other devices to send, if that is worth hiding.
    fn halos(&self, task: &Task, all: &[Task], before: &[Arc<Coherence>]) -> Option<Vec<IndexSet>> {
        let seconds = self.bytes(task, before) as f64 / self.machine.devices[task.device].bandwidth;
        if seconds < LAUNCHES_PER_DEVICE * all.len() as f64 * Rates::NOMINAL.launch {
            return None;
        }
        let mut halos = self.binding.merged(&task.footprint.needs);
        if self.binding.freedom.fixed {
            // The pieces decide the result's bits, so they may not depend on where the data is.
            let mut own = halos.clone();
            for other in all.iter().filter(|other| other.device != task.device) {
                let others = self.binding.merged(&other.footprint.needs);
                own.iter_mut().zip(others).for_each(|(own, others)| *own = own.difference(&others));
            }
            for (halo, own) in halos.iter_mut().zip(own) {
                // A table that all devices read whole is no halo.
                *halo = if own.is_empty() { own } else { halo.difference(&own) };
            }
        } else {
            for (halo, state) in halos.iter_mut().zip(before) {
                *halo = state.missing_on(task.device, halo).difference(&state.host);
            }
        }
        halos.iter().any(|halo| !halo.is_empty()).then_some(halos)
    }

    /// The task's iterations, as the most that need no halo and then the rest.
    fn interior_and_edges(
        &self,
        task: &Task,
        levels: &[usize],
        halos: &[IndexSet],
    ) -> Vec<Vec<Extent>> {
        let peeled = |sides: &[Side], thickness: i64| {
            let mut pieces = vec![task.space.clone()];
            for &Side { level, is_end } in sides {
                let mut edge = pieces[0].clone();
                let (interior, own) = (&mut pieces[0][level], &mut edge[level]);
                match is_end {
                    false => {
                        (own.end, interior.start) = (own.start + thickness, own.start + thickness)
                    }
                    true => (own.start, interior.end) = (own.end - thickness, own.end - thickness),
                }
                pieces.push(edge);
            }
            pieces
        };
        let suffices = |sides: &[Side], thickness| {
            let footprint = self.footprint(task.device, &peeled(sides, thickness)[0]);
            let needs = self.binding.merged(&footprint.needs);
            needs.iter().zip(halos).all(|(needs, halo)| needs.intersection(halo).is_empty())
        };
        let both = |&level: &usize| [false, true].map(|is_end| Side { level, is_end });
        let mut sides: Vec<_> = levels.iter().flat_map(both).collect();
        let fits = |thickness: &i64| {
            levels.iter().all(|&level| 4 * thickness <= task.space[level].count())
        };
        let mut thicknesses = THICKNESSES.into_iter().take_while(fits);
        let Some(thickness) = thicknesses.find(|&thickness| suffices(&sides, thickness)) else {
            return vec![task.space.clone()];
        };
        for side in sides.clone() {
            let others: Vec<_> = sides.iter().copied().filter(|&other| other != side).collect();
            if suffices(&others, thickness) {
                sides = others;
            }
        }
        peeled(&sides, thickness)
    }

    /// The iterations in pieces that each keep to one part of each array, so that the parts can be
    /// buffers of their own.
    fn between_seams(&self, space: &[Extent], level: usize) -> Vec<Vec<Extent>> {
        let seams = self.instance.seams(self.nest, space, level);
        let starts = [space[level].start].into_iter().chain(seams.iter().copied());
        let piece = |(start, end)| {
            let mut piece = space.to_vec();
            piece[level] = Extent { start, end };
            piece
        };
        starts.zip(seams.iter().copied().chain([space[level].end])).map(piece).collect()
    }
}
