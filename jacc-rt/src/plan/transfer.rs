//! Moves to a place the elements that it needs and lacks.

use super::coherence::{Coherence, Holder};
use super::command::{Buffer, Command, Lane, Place};
use crate::sets::{IndexSet, Span, fewest_boxes, span_len};

/// One long copy beats a strided one, so a copy may take gaps along if this much of it is wanted.
const LEAST_WANTED_PERCENT: i128 = 92;

/// Copies of one array. They never read what another copy of the same plan delivers.
pub struct Transfers<'a> {
    pub array: usize,
    /// The state before any of them.
    pub sources: &'a Coherence,
    /// Whether a copy may rewrite elements that are already current at its destination.
    pub may_fill_gaps: bool,
    pub commands: &'a mut Vec<Command>,
}

/// Elements that one holder sends to another.
pub struct Delivery {
    pub from: Holder,
    pub to: Holder,
    pub elements: IndexSet,
}

impl Transfers<'_> {
    /// Makes `wanted` current in `to`, which has room for it.
    pub fn fetch(&mut self, to: Holder, wanted: &IndexSet) -> Vec<Delivery> {
        let sources = self.sources;
        let mut missing = wanted.difference(sources.current(to));
        if missing.is_empty() {
            return Vec::new();
        }
        // Devices come first, since the host does not wait for them. Each starts with itself and
        // goes round, so that not all ask the same one at once.
        let mut windows: Vec<_> = (0..sources.windows.len()).collect();
        let device = to.map_or(0, |window| sources.windows[window].device);
        windows.sort_by_key(|&window| sources.windows[window].device.wrapping_sub(device));
        let mut deliveries = Vec::new();
        for from in windows.into_iter().map(Some).chain([None]) {
            let mut elements = missing.intersection(sources.current(from));
            if elements.is_empty() {
                continue;
            }
            if self.may_fill_gaps {
                // Two copies must not write one element, since they may be on different queues.
                let spare = deliveries
                    .iter()
                    .fold(sources.current(from).clone(), |spare, earlier: &Delivery| {
                        spare.difference(&earlier.elements)
                    });
                let spare = to
                    .map_or(spare.clone(), |window| sources.windows[window].frame.share_of(&spare));
                elements = with_gaps_filled(elements, &spare);
            }
            let (source, target) = (self.place(from), self.place(to));
            self.commands.extend(copies(&source, &target, &elements));
            missing = missing.difference(&elements);
            deliveries.push(Delivery { from, to, elements });
        }
        assert!(missing.is_empty(), "every element is current somewhere");
        deliveries
    }

    fn place(&self, holder: Holder) -> Place {
        let array = self.array;
        holder.map_or(Place::Host { array }, |window| {
            let window = &self.sources.windows[window];
            Place::Device(Buffer { array, device: window.device, frame: window.frame.clone() })
        })
    }
}

impl Coherence {
    pub(super) fn record_deliveries(&mut self, deliveries: &[Delivery]) {
        for Delivery { to, elements, .. } in deliveries {
            *self.current_mut(*to) = self.current(*to).union(elements);
        }
    }
}

pub fn copies(from: &Place, to: &Place, elements: &IndexSet) -> impl Iterator<Item = Command> {
    let copy = |part| Command::Copy { from: from.clone(), to: to.clone(), part, lane: Lane::Main };
    fewest_boxes(elements).into_iter().map(copy)
}

/// Replaces each nearly solid stretch of `elements` by a solid one, where `source` has all of that.
fn with_gaps_filled(elements: IndexSet, source: &IndexSet) -> IndexSet {
    let worthwhile = |span: &Span, wanted: i64| {
        i128::from(wanted) * 100 >= i128::from(span_len(span)) * LEAST_WANTED_PERCENT
            && source.contains_all(span)
    };
    let mut stretches: Vec<(Span, i64)> = Vec::new();
    for (span, wanted) in elements.spans() {
        match stretches.last_mut() {
            Some((last, so_far)) if worthwhile(&(last.start..span.end), *so_far + wanted) => {
                last.end = span.end;
                *so_far += wanted;
            }
            _ => stretches.push((span, wanted)),
        }
    }
    let solid = stretches.into_iter().filter(|(span, wanted)| worthwhile(span, *wanted));
    solid.fold(elements, |elements, (span, _)| elements.union(&span.into()))
}
