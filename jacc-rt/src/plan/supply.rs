//! Gives a launch's tasks what they need of one array: room, and current values.

use super::command::{Buffer, Command};
use super::transfer::{Delivery, Transfers};
use super::windows::{self, Windows};
use super::{Coherence, Subject, Task};
use crate::sets::{IndexSet, Span, hull, span_len};

/// What one task does to the array.
pub struct Use {
    pub needs: IndexSet,
    pub writes: IndexSet,
}

/// What a launch makes of one array.
pub struct Supply {
    pub after: Coherence,
    /// See [`Plan::unfetched`](super::Plan::unfetched).
    pub unfetched: IndexSet,
    /// By device, the packed window that it uses.
    packed: Vec<Option<usize>>,
    /// The copies between devices.
    exchanges: Vec<Delivery>,
}

/// The commands that come before a plan's launches.
#[derive(Default)]
pub struct Preparation {
    pub allocations: Vec<Command>,
    pub copies: Vec<Command>,
}

impl Subject<'_> {
    /// `uses` are by task.
    pub(super) fn supply(
        &self,
        array: usize,
        before: &Coherence,
        tasks: &[Task],
        uses: &[Use],
        preparation: &mut Preparation,
    ) -> Supply {
        let mut state = before.clone();
        let devices = self.machine.devices.len();
        let of_device = |device: usize, set: fn(&Use) -> &IndexSet| {
            let own = tasks.iter().zip(uses).filter(|(task, _)| task.device == device);
            own.fold(IndexSet::default(), |all, (_, it)| all.union(set(it)))
        };
        let uses: Vec<_> = (0..devices)
            .map(|device| Use {
                needs: of_device(device, |it| &it.needs),
                writes: of_device(device, |it| &it.writes),
            })
            .collect();

        let slabs = self.slabs_of(array);
        let spans: Vec<_> =
            (0..devices).map(|device| self.spans(array, device, tasks, &slabs)).collect();
        let users = spans.iter().filter(|spans| !spans.is_empty()).count() as i64;
        let all = spans.iter().flatten().cloned().reduce(|a, b| hull(&a, &b)).unwrap_or_default();
        let fair = (self.binding.freedom.packs && users > 0).then(|| span_len(&all) / users);
        let mut frames = Vec::new();
        for (device, (spans, it)) in spans.into_iter().zip(&uses).enumerate() {
            let (machine, commands) = (self.machine, &mut preparation.allocations);
            let touched = it.needs.union(&it.writes);
            let mut windows =
                Windows { state: &mut state, array, device, machine, slabs: &slabs, commands };
            frames.push(windows.provide(&touched, spans, fair.filter(|_| !touched.is_empty())));
        }
        let position = |(device, frame): (usize, Option<_>)| {
            let (position, _) =
                state.windows_on(device).find(|(_, it)| Some(&it.frame) == frame.as_ref())?;
            Some(position)
        };
        let packed: Vec<_> = frames.into_iter().enumerate().map(position).collect();

        let in_use = state.windows.iter().enumerate().filter(|(position, window)| {
            packed[window.device]
                .map_or(window.frame.packing.is_none(), |packed| packed == *position)
        });
        let commands = &mut preparation.copies;
        let mut transfers = Transfers { array, sources: &state, may_fill_gaps: true, commands };
        let (mut deliveries, mut writes) = (Vec::new(), Vec::new());
        for (position, window) in in_use {
            let Use { needs, writes: written } = &uses[window.device];
            deliveries.extend(transfers.fetch(Some(position), &window.frame.share_of(needs)));
            writes.push((Some(position), window.frame.share_of(written)));
        }
        state.record_deliveries(&deliveries);
        let mut unfetched = IndexSet::default();
        for (window, written) in writes {
            unfetched = unfetched.union(&written.difference(state.current(window)));
            state.record_write(window, &written);
        }
        let device = |holder: Option<usize>| holder.map(|window| state.windows[window].device);
        deliveries.retain(|it| it.from.is_some() && device(it.from) != device(it.to));
        Supply { after: state, unfetched, packed, exchanges: deliveries }
    }

    /// How many words of the array a step of each collapsed loop is likely to pass.
    fn slabs_of(&self, array: usize) -> Vec<i64> {
        let mut layouts = self.instance.layouts.iter().zip(&self.binding.aliases);
        let layout = layouts.find(|(_, alias)| **alias == Some(array));
        let cell = layout.map_or(1, |(layout, _)| layout.cell_words());
        (0..self.nest.space.len())
            .map(|level| self.nest.stride(level).saturating_mul(cell))
            .collect()
    }

    /// What each view of the array reaches on a device, as one span where its tasks are neighbours.
    fn spans(&self, array: usize, device: usize, tasks: &[Task], slabs: &[i64]) -> Vec<Span> {
        let gap = slabs.iter().copied().max().unwrap_or(0).clamp(1, i64::MAX / 2);
        let views = self.instance.shape.views.iter().enumerate();
        let views = views.filter(|&(_, &own)| self.binding.aliases[own] == Some(array));
        let spans = |(view, _): (usize, _)| {
            let own = tasks.iter().filter(|task| task.device == device);
            let spans = own.filter_map(|task| task.footprint.reach[view].clone()).collect();
            windows::merged(spans, gap).into_iter().map(|(span, _)| span)
        };
        views.flat_map(spans).collect()
    }
}

impl Supply {
    /// The buffer in which a view finds the elements that it reaches.
    pub fn buffer(&self, array: usize, device: usize, reach: &Span) -> Buffer {
        let flat = || {
            let mut frames = self.after.windows_on(device).map(|(_, window)| &window.frame);
            frames.find(|it| {
                it.packing.is_none() && it.span.start <= reach.start && reach.end <= it.span.end
            })
        };
        let frame =
            self.packed[device].map(|window| &self.after.windows[window].frame).or_else(flat);
        Buffer { array, device, frame: frame.expect("each view is covered").clone() }
    }

    /// See [`Pending::is_late`](super::order::Pending).
    pub fn holds_up(&self, device: usize, Use { needs, writes }: &Use) -> bool {
        self.exchanges.iter().any(|Delivery { from, to, elements }| {
            let is_here = |end: &Option<usize>| {
                end.is_some_and(|end| self.after.windows[end].device == device)
            };
            let meets = |set: &IndexSet| !set.intersection(elements).is_empty();
            (is_here(to) && meets(needs)) || ((is_here(to) || is_here(from)) && meets(writes))
        })
    }
}
