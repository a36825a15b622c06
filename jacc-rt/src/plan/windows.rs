//! Decides which parts of an array a device has room for.

use super::coherence::{Coherence, Window};
use super::command::{Buffer, Command, Place};
use super::transfer::copies;
use crate::machine::Machine;
use crate::packing;
use crate::sets::{Frame, IndexSet, Packing, Span, hull, overlap, span_len};

/// A shorter stride is taken for that of a struct's fields, and not of a grid's rows.
const LEAST_SLAB: i64 = 16;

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

/// Spans that overlap, and so must lie in one window.
pub struct Group {
    pub span: Span,
    pub parts: Vec<Span>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum MayPack {
    /// The kernel cannot use a packed window.
    Never,
    /// Other devices work on the gaps between the elements.
    Yes,
    /// Only where the device has a packed window already.
    LikeItsNeighbours,
}

impl Windows<'_> {
    /// Makes one window hold the `touched` elements, which `group` spans. Returns whether it is packed.
    pub fn provide(&mut self, touched: &IndexSet, group: &Group, may_pack: MayPack) -> bool {
        let flat = self.flat_spans();
        let held = |packed| {
            let window = self.state.window_for(self.device, touched, &group.span, packed)?;
            Some(self.state.windows[window].current.intersection(touched).count())
        };
        match (held(false), (may_pack != MayPack::Never).then(|| held(true)).flatten()) {
            (None, None) => {}
            // What needed the packed one will need it again.
            (flat, packed) => return packed >= flat,
        }
        let span = self.with_margins(group, &flat);
        let is_near_packed = |it: &Window| {
            it.frame.packing.is_some() && !overlap(&it.frame.span, &group.span).is_empty()
        };
        let packs = may_pack == MayPack::Yes
            || (may_pack == MayPack::LikeItsNeighbours && self.own().any(is_near_packed));
        let packed = packs.then(|| self.packed_frame(touched, span_len(&span))).flatten();
        let is_packed = packed.is_some();
        self.open(packed.unwrap_or_else(|| {
            let met = flat.iter().filter(|window| !overlap(window, &span).is_empty());
            met.fold(span.clone(), |all, window| hull(&all, window)).into()
        }));
        is_packed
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

    /// The group's span, with room for what later loops are likely to want, since growing holds two
    /// copies at once. `flat` are the windows that there are.
    fn with_margins(&self, Group { span: needed, parts }: &Group, flat: &[Span]) -> Span {
        let len = self.state.len;
        if span_len(needed) >= len - len / 4 {
            return 0..len;
        }
        // The other parts are the halos of the one in the middle.
        let longest = parts.iter().map(span_len).max().unwrap_or(0);
        let long: Vec<_> =
            parts.iter().filter(|part| span_len(part) >= longest - longest / 8).collect();
        let core = long[long.len() / 2];
        let margin = self.margin(span_len(core));
        let span = hull(needed, &(core.start - margin..core.end + margin));
        // Whole granules bound the number of windows, and keep rows as aligned as on the host.
        let share = len / self.machine.devices.len() as i64;
        let granule = 1 << (share / if self.is_scarce(share) { 256 } else { 64 }).max(1).ilog2();
        let end = (span.end + granule - 1) / granule * granule;
        // A margin is no reason to move a window.
        let below = flat.iter().map(|it| it.end).filter(|&end| end <= needed.start).max();
        let above = flat.iter().map(|it| it.start).filter(|&start| start >= needed.end).min();
        overlap(&(span.start / granule * granule..end), &(below.unwrap_or(0)..above.unwrap_or(len)))
    }

    /// What to leave free on each side of `len` words: one or two rows or planes, or else a guess at one.
    fn margin(&self, len: i64) -> i64 {
        let is_scarce = self.is_scarce(len);
        let most = len / if is_scarce { 16 } else { 8 };
        let is_flat = self.slabs.iter().all(|&slab| slab < LEAST_SLAB);
        let slab = self.slabs.iter().copied().filter(|&slab| slab <= most).max().unwrap_or(0);
        let slabs = if 2 * slab <= most / 2 { 2 * slab } else { slab };
        slabs.max(len / if is_flat && !is_scarce { 12 } else { 32 })
    }

    /// Whether a few dozen arrays with `len` words on this device would fill it.
    fn is_scarce(&self, len: i64) -> bool {
        len as usize * self.state.word_size > self.machine.devices[self.device].memory / 64
    }

    /// A frame for `touched`, and for the packed windows that have some of it, if that is much
    /// smaller than a flat one of `flat_len` words.
    fn packed_frame(&self, touched: &IndexSet, flat_len: i64) -> Option<Frame> {
        let Frame { span, packing } = Frame::packed_around(touched)?;
        let Packing { period, width } = packing?;
        let rows = (span_len(&span) / period / 16).min(2) * period;
        let columns = self.margin(width).min((period - width) / 4);
        // Whole rows in each plane let a block of them move in one copy.
        let row = self
            .slabs
            .iter()
            .copied()
            .filter(|&row| 0 < row && row < width && period % row == 0)
            .max();
        let wide = ((width + 2 * columns) as u64).next_multiple_of(row.unwrap_or(1) as u64) as i64;
        let start = span.start - columns - rows.min(span.start.max(0) / period * period);
        let below = rows.min((self.state.len - span.end).max(0) / period * period);
        let end = span.end - width - columns + wide + below;
        let packing = (wide < period).then_some(Packing { period, width: wide });
        let mut members = Frame { span: start..end, packing }.members();
        for Window { frame, .. } in self.own() {
            let is_alike = frame.packing.is_some_and(|packing| packing.period == period);
            if is_alike && !frame.share_of(touched).is_empty() {
                members = members.union(&frame.members());
            }
        }
        let frame = Frame::with_period(&members, period)?;
        (frame.len() < flat_len - flat_len / 4 && packing::suits(&frame, self.state.word_size))
            .then_some(frame)
    }
}

/// Groups the spans that overlap, or are less than `gap` apart.
pub fn grouped(mut spans: Vec<Span>, gap: i64) -> Vec<Group> {
    spans.sort_by_key(|span| span.start);
    let mut groups: Vec<Group> = Vec::new();
    for span in spans {
        match groups.last_mut() {
            Some(group) if span.start < group.span.end + gap => {
                group.span = hull(&group.span, &span);
                group.parts.push(span);
            }
            _ => groups.push(Group { span: span.clone(), parts: vec![span] }),
        }
    }
    groups
}
