//! Which parts of an array are current where.

use super::zone::Zone;
use crate::sets::{Frame, IndexSet, Span, overlap};

/// The state of one array. Each element is current on the host or in at least one window.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Coherence {
    pub len: i64,
    /// The size of a word, in bytes.
    pub word_size: usize,
    /// The elements that are the array's own. Those between them may be in use elsewhere.
    pub own: IndexSet,
    /// The elements that are current on the host.
    pub host: IndexSet,
    /// A device's windows overlap only where one of them is packed.
    pub windows: Vec<Window>,
    /// How loops have shared it out. They are disjoint.
    pub zones: Vec<Zone>,
    /// Whether the host may still be writing elements that no loop uses, so that no copy may take them along.
    pub is_borrowed: bool,
}

/// A buffer, and the elements that are current in it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Window {
    pub device: usize,
    pub frame: Frame,
    pub current: IndexSet,
}

/// The host for `None`, or else a window by its position.
pub type Holder = Option<usize>;

impl Coherence {
    /// An array that no device has room for.
    pub fn on_host(own: IndexSet, word_size: usize) -> Self {
        let (len, host) = (own.hull().end, own.clone());
        Coherence {
            len,
            word_size,
            own,
            host,
            windows: Vec::new(),
            zones: Vec::new(),
            is_borrowed: false,
        }
    }

    /// Takes over the buffers and the zones of the array's earlier state, but none of its values.
    pub fn inherit(&mut self, earlier: &Self) {
        let emptied = |window: &Window| Window { current: IndexSet::default(), ..window.clone() };
        self.windows = earlier.windows.iter().map(emptied).collect();
        self.zones = earlier.zones.clone();
    }

    /// Whether the host has all of the array.
    pub fn host_is_current(&self) -> bool {
        self.host.count() == self.own.count()
    }

    /// Whether it is of an array like `other`, all of which is on the host and nowhere else.
    pub fn is_blank_like(&self, other: &Self) -> bool {
        (self.word_size, &self.own) == (other.word_size, &other.own)
            && !self.is_borrowed
            && self.host_is_current()
            && self.is_current_only_in(None)
    }

    /// Whether no other holder has any element.
    pub fn is_current_only_in(&self, only: Holder) -> bool {
        self.holders().all(|holder| holder == only || self.current(holder).is_empty())
    }

    /// The window on `device` whose buffer is the whole array, if all of that is current there.
    pub fn whole_window(&self, device: usize) -> Option<usize> {
        let is_it =
            |it: &Window| it.frame == (0..self.len).into() && it.current.count() == self.len;
        self.windows_on(device).find(|(_, it)| is_it(it)).map(|(position, _)| position)
    }

    fn holders(&self) -> impl Iterator<Item = Holder> + use<> {
        (0..self.windows.len()).map(Some).chain([None])
    }

    pub fn bytes(&self, elements: &IndexSet) -> u64 {
        elements.count() as u64 * self.word_size as u64
    }

    pub fn windows_on(&self, device: usize) -> impl Iterator<Item = (usize, &Window)> {
        self.windows.iter().enumerate().filter(move |(_, window)| window.device == device)
    }

    /// The packed window on `device` with room for the `touched` elements, or the flat one with room
    /// for their `span`. Of several, it is the one that has most of them.
    pub fn window_for(
        &self,
        device: usize,
        touched: &IndexSet,
        span: &Span,
        packed: bool,
    ) -> Option<usize> {
        let has_room = |frame: &Frame| match frame.packing {
            None => !packed && overlap(&frame.span, span) == *span,
            Some(_) => {
                packed && !touched.is_empty() && frame.share_of(touched).count() == touched.count()
            }
        };
        let windows = self.windows_on(device).filter(|(_, window)| has_room(&window.frame));
        windows
            .max_by_key(|(_, window)| window.current.intersection(touched).count())
            .map(|(position, _)| position)
    }

    /// Those of `elements` that are current in no window on `device`.
    pub fn missing_on(&self, device: usize, elements: &IndexSet) -> IndexSet {
        let windows = self.windows_on(device);
        windows.fold(elements.clone(), |missing, (_, window)| missing.difference(&window.current))
    }

    pub fn current(&self, holder: Holder) -> &IndexSet {
        holder.map_or(&self.host, |window| &self.windows[window].current)
    }

    pub fn current_mut(&mut self, holder: Holder) -> &mut IndexSet {
        holder.map_or(&mut self.host, |window| &mut self.windows[window].current)
    }

    /// Records that `elements` are now current only in `writer`.
    pub fn record_write(&mut self, writer: Holder, elements: &IndexSet) {
        if elements.is_empty() {
            return;
        }
        for holder in self.holders() {
            let current = self.current_mut(holder);
            *current = if holder == writer {
                current.union(elements)
            } else {
                current.difference(elements)
            };
        }
    }
}
