//! The part of an array that a device holds for indices that only an inspector can know.

use core::ops::{Index, Range};
use core::slice::SliceIndex;

use crate::indexer::{Coordinates, Elements, Indexed, Strided, Unusable};
use crate::intrinsic::Span;
use crate::{View, Views, marker};

/// `count` elements from `start`, of an array of `len`. Past its end, they go on from its start.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Window {
    /// The first element.
    pub start: usize,
    /// How many there are.
    pub count: usize,
    /// The length of the array.
    pub len: usize,
}

impl Window {
    /// The lengths of the two views that describe it to a kernel. Those of a whole array are `len`.
    pub fn as_lens(self) -> [usize; 2] {
        [self.len - self.start, self.count]
    }

    /// How many of its elements come before the array ends, and how many after.
    #[inline(always)]
    pub fn pieces(self) -> (usize, usize) {
        let straight = self.count.min(self.len.wrapping_sub(self.start));
        (straight, self.count.wrapping_sub(straight))
    }

    /// How many of its elements come before `index`, if that is one of them.
    #[inline(always)]
    pub fn position(self, index: usize) -> Option<usize> {
        let (straight, wrapped) = self.pieces();
        match index.wrapping_sub(self.start) {
            position if position < straight => Some(position),
            _ => (index < wrapped).then(|| straight.wrapping_add(index)),
        }
    }

    /// Whether the element is in bounds, and another device's to write.
    #[inline(always)]
    pub fn disowns(self, element: Option<Span>) -> bool {
        match element {
            Some(Span { start, .. }) => start < self.len && self.position(start).is_none(),
            None => false,
        }
    }

    /// Stands in place of a bounds check.
    #[inline(always)]
    #[track_caller]
    pub(crate) fn check(self, index: usize) {
        let (straight, wrapped) = self.pieces();
        if index.wrapping_sub(self.start) < straight {
            return;
        }
        seldom();
        if index >= self.len {
            marker::out_of_bounds(index, self.len);
        } else if index >= wrapped {
            missed();
        }
    }

    /// The same for a run of elements that is in bounds.
    #[inline(always)]
    pub(crate) fn check_run(self, Span { start, len }: Span) {
        let (straight, wrapped) = self.pieces();
        let fits = |first: usize, room: usize| first <= room && len <= room.wrapping_sub(first);
        if len > 0 && !fits(start.wrapping_sub(self.start), straight) && !fits(start, wrapped) {
            missed();
        }
    }
}

/// Keeps what follows off the fast path, which then has one comparison, as a bounds check does.
#[cold]
#[inline]
fn seldom() {}

#[inline(always)]
fn missed() -> ! {
    panic!("jacc: an index differs from the one that was inspected, which is a bug in jacc")
}

impl Views<'_> {
    /// The window on `view`, which the view `first` and the next describe.
    #[inline(always)]
    pub fn window(self, view: usize, first: usize) -> Window {
        let len_of = |view| self.unmarked(view, false).len;
        let len = len_of(view);
        if !self.has_windows {
            return Window { start: 0, count: len, len };
        }
        Window { start: len.wrapping_sub(len_of(first)), count: len_of(first.wrapping_add(1)), len }
    }
}

impl View<'_> {
    /// The same view, whose indices are checked against `window`.
    #[inline(always)]
    pub fn within(self, window: Window) -> Self {
        let mut view = self;
        view.window = Some(window);
        view
    }
}

// Each `locate_…` says where in memory the indexer's method of that name would go, if anywhere.
// `locate_walk` covers each index in a range that is in bounds, for memory of `len` elements.

impl<T> Elements<T> {
    /// Where `array[index]` is.
    #[inline(always)]
    pub fn locate_element<I: SliceIndex<[T], Output = T>>(self, index: I) -> Option<Span> {
        Some(Span { start: Self::position(index), len: 1 })
    }

    /// Where `array[start..end]` is.
    #[inline(always)]
    pub fn locate_slice(self, span: Span) -> Option<Span> {
        Some(span)
    }

    /// Where `array[k as usize]` is, for any `k` in `range`.
    #[inline(always)]
    pub fn locate_walk(self, range: Range<i128>, len: usize) -> Option<Span> {
        // The cast may wrap.
        let (Ok(start), Ok(end)) = (usize::try_from(range.start), usize::try_from(range.end))
        else {
            return Some(Span { start: 0, len });
        };
        Some(Span { start, len: end.min(len).saturating_sub(start) })
    }
}

impl<T, const RANK: usize> Strided<T, RANK> {
    /// Where `array[[i, j]]` is, unless that is out of bounds.
    #[inline(always)]
    pub fn locate_element(self, index: impl Coordinates<RANK>) -> Option<Span> {
        index.fits(self.counts).then(|| Span { start: self.offset(index, false), len: 1 })
    }

    /// Where `array[k as usize]` is, for any `k` in `range`.
    #[inline(always)]
    pub fn locate_walk(self, range: Range<i128>, len: usize) -> Option<Span> {
        let run = Elements::<T>::NEW.locate_walk(range, self.counts.iter().product());
        let Span { start, len: count } = run.filter(|run| run.len > 0)?;
        if RANK != 1 {
            return Some(Span { start: 0, len });
        }
        let last = start.wrapping_add(count).wrapping_sub(1);
        let (first, last) = (self.offset(start, false), self.offset(last, false));
        Some(Span { start: first.min(last), len: first.abs_diff(last).wrapping_add(1) })
    }
}

impl<T> Indexed<T> {
    /// Nowhere, since it is no array.
    #[inline(always)]
    pub fn locate_element<I>(&self, _: I) -> Option<Span>
    where
        T: Index<I>,
    {
        Some(Span { start: 0, len: 0 })
    }

    /// Nowhere either.
    #[inline(always)]
    pub fn locate_walk(&self, _: Range<i128>, _: usize) -> Option<Span> {
        None
    }
}

impl<T: ?Sized> Unusable<T> {
    /// Nowhere, since the loop never runs.
    #[inline(always)]
    pub fn locate_element<I>(self, _: I) -> Option<Span>
    where
        T: Index<I>,
    {
        None
    }

    /// Nowhere either.
    #[inline(always)]
    pub fn locate_walk(self, _: Range<i128>, _: usize) -> Option<Span> {
        None
    }
}
