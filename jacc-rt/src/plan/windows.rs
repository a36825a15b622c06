//! Decides which parts of an array a device has room for.

use super::coherence::{Coherence, Window};
use super::command::{Buffer, Command, Place};
use super::transfer::copies;
use crate::machine::Machine;
use crate::packing;
use crate::sets::{Frame, IndexSet, Packing, Span, hull, overlap, span_len};

/// One device's windows on one array, as a launch finds them.
pub struct Windows<'a> {
    pub state: &'a mut Coherence,
    pub array: usize,
    pub device: usize,
    pub machine: &'a Machine,
    /// The lengths of the array's rows and planes, as far as they are known.
    pub slabs: &'a [i64],
    pub commands: &'a mut Vec<Command>,
}

impl Windows<'_> {
    /// Makes room for the `touched` elements, so that each of `spans` finds its own in one window.
    /// Returns that window if they all do, and it is packed.
    ///
    /// `fair` is the length that the spans would have if the devices had a slab each. It is `None`
    /// for a kernel that cannot use a packed window.
    pub fn provide(
        &mut self,
        touched: &IndexSet,
        spans: Vec<Span>,
        fair: Option<i64>,
    ) -> Option<Frame> {
        let flat = self.flat_spans();
        let has_flat = spans.iter().all(|span| containing(&flat, span).is_some());
        let holds_all = |window: &&Window| {
            window.frame.packing.is_some()
                && window.frame.share_of(touched).count() == touched.count()
        };
        let packed = fair.and_then(|_| self.own().find(holds_all));
        if let Some(packed) = packed {
            let held = |window: &Window| window.current.intersection(touched).count();
            let flat = self.own().filter(|window| window.frame.packing.is_none());
            return (!has_flat || held(packed) > flat.map(held).sum())
                .then(|| packed.frame.clone());
        }
        if has_flat {
            return None;
        }
        let spans = self.with_margins(spans, &flat);
        let length: i64 = spans.iter().map(span_len).sum();
        let is_spread = fair.is_some_and(|fair| length > fair + fair / 2);
        let packed = is_spread.then(|| self.packed_frame(touched)).flatten();
        let packed = packed.filter(|frame| frame.len() < length - length / 4);
        match &packed {
            Some(frame) => self.open(frame.clone()),
            None => {
                let wanted = merged(spans.into_iter().chain(flat.iter().cloned()).collect(), 0);
                let new = wanted.into_iter().filter(|(span, _)| !flat.contains(span));
                new.for_each(|(span, _)| self.open(span.into()));
            }
        }
        packed
    }

    fn own(&self) -> impl Iterator<Item = &Window> {
        self.state.windows_on(self.device).map(|(_, window)| window)
    }

    fn flat_spans(&self) -> Vec<Span> {
        let flat = self.own().filter(|window| window.frame.packing.is_none());
        flat.map(|window| window.frame.span.clone()).collect()
    }

    /// Allocates a window, and moves into it those of its kind that lie within it.
    fn open(&mut self, frame: Frame) {
        let (array, device) = (self.array, self.device);
        let buffer = |frame: &Frame| Buffer { array, device, frame: frame.clone() };
        let period = |frame: &Frame| frame.packing.map(|packing| packing.period);
        let is_absorbed = |window: &mut Window| {
            window.device == device
                && period(&window.frame) == period(&frame)
                && frame.share_of(&window.frame.members()).count() == window.frame.len()
        };
        let mut current = IndexSet::default();
        self.commands.push(Command::Allocate(buffer(&frame)));
        for absorbed in self.state.windows.extract_if(.., is_absorbed) {
            let [from, to] = [&absorbed.frame, &frame].map(|frame| Place::Device(buffer(frame)));
            self.commands.extend(copies(&from, &to, &absorbed.current));
            self.commands.push(Command::Free(buffer(&absorbed.frame)));
            current = current.union(&absorbed.current);
        }
        self.state.windows.push(Window { device, frame, current });
    }

    /// Spans that hold those which no window in `flat` does, with room for what later loops are
    /// likely to want, since growing holds two copies at once.
    fn with_margins(&self, spans: Vec<Span>, flat: &[Span]) -> Vec<Span> {
        // Whole granules bound the number of windows, and keep rows as aligned as on the host.
        let share = self.state.len / self.machine.devices.len() as i64;
        let granule = 1 << (share / if self.is_scarce(share) { 256 } else { 64 }).max(1).ilog2();
        let widened = |(needed, mut parts): (Span, Vec<Span>)| {
            if parts.iter().all(|part| containing(flat, part).is_some()) {
                return None;
            }
            // The others are the halos of the one in the middle.
            let longest = parts.iter().map(span_len).max().unwrap_or(0);
            parts.retain(|part| span_len(part) >= longest - longest / 8);
            let core = &parts[parts.len() / 2];
            let margin = self.margin(span_len(core));
            let span = hull(&needed, &(core.start - margin..core.end + margin));
            let end = (span.end + granule - 1) / granule * granule;
            // A margin is no reason to move a window.
            let below = flat.iter().map(|it| it.end).filter(|&end| end <= needed.start).max();
            let above = flat.iter().map(|it| it.start).filter(|&start| start >= needed.end).min();
            let room = below.unwrap_or(0)..above.unwrap_or(self.state.len);
            Some(overlap(&(span.start / granule * granule..end), &room))
        };
        merged(spans, 0).into_iter().filter_map(widened).collect()
    }

    /// What to leave free on each side of `len` words.
    fn margin(&self, len: i64) -> i64 {
        let (slabs, fraction) = if self.is_scarce(len) { (16, 32) } else { (8, 12) };
        let slab = self.slabs.iter().copied().filter(|&slab| slab <= len / slabs).max();
        slab.unwrap_or(0).max(len / fraction)
    }

    /// Whether a few dozen arrays with `len` words on this device would fill it.
    fn is_scarce(&self, len: i64) -> bool {
        len as usize * self.state.word_size > self.machine.devices[self.device].memory / 64
    }

    /// A frame for `touched`, and for the packed windows that have some of it.
    fn packed_frame(&self, touched: &IndexSet) -> Option<Frame> {
        let Frame { span, packing } = Frame::packed_around(touched)?;
        let Packing { period, width } = packing?;
        let rows = if span_len(&span) / period >= 8 { period } else { 0 };
        let columns = self.margin(width).min((period - width) / 4);
        let start = span.start - columns - if span.start >= rows { rows } else { 0 };
        let end = span.end + columns + if span.end + rows <= self.state.len { rows } else { 0 };
        let packing = Some(Packing { period, width: width + 2 * columns });
        let mut members = Frame { span: start..end, packing }.members();
        for Window { frame, .. } in self.own() {
            let is_alike = frame.packing.is_some_and(|packing| packing.period == period);
            if is_alike && !frame.share_of(touched).is_empty() {
                members = members.union(&frame.members());
            }
        }
        Frame::with_period(&members, period)
            .filter(|frame| packing::suits(frame, self.state.word_size))
    }
}

/// The hulls of the groups of spans that overlap or are at most `gap` apart, each with its group.
pub fn merged(mut spans: Vec<Span>, gap: i64) -> Vec<(Span, Vec<Span>)> {
    spans.sort_by_key(|span| span.start);
    let mut groups: Vec<(Span, Vec<Span>)> = Vec::new();
    for span in spans {
        match groups.last_mut() {
            Some((all, group)) if span.start < all.end + gap => {
                *all = hull(all, &span);
                group.push(span);
            }
            _ => groups.push((span.clone(), vec![span])),
        }
    }
    groups
}

/// The window that holds all of `span`.
fn containing<'a>(windows: &'a [Span], span: &Span) -> Option<&'a Span> {
    windows.iter().find(|window| window.start <= span.start && span.end <= window.end)
}
