//! What an inspector does in place of an access, and what it finds.
//!
//! An inspector is a kernel that runs only the index computations of a loop.

use crate::intrinsic::Span;
use crate::reduction::Partial;
use crate::window::Window;
use crate::{Done, Views, atomic};

/// The elements `start..end`. It is empty if `start` is the greater.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Hull {
    /// The first.
    pub start: usize,
    /// One past the last.
    pub end: usize,
}

impl Hull {
    const EMPTY: Self = Hull { start: usize::MAX, end: 0 };

    #[inline(always)]
    fn include(&mut self, other: Hull) {
        *self = Hull { start: self.start.min(other.start), end: self.end.max(other.end) };
    }
}

/// What some iterations have been found to do.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Findings<const VIEWS: usize> {
    /// How many elements they reach, with repeats.
    pub work: u64,
    /// Whether the loop is about to panic, or holds state that the inspector cannot follow.
    pub gave_up: bool,
    /// Whether one of them uses an element that another writes.
    pub conflict: bool,
    /// For each view, the elements before its window's start, and those from there on.
    pub hulls: [[Hull; 2]; VIEWS],
}

impl<const VIEWS: usize> Findings<VIEWS> {
    /// Those of no iterations.
    pub const NONE: Self =
        Findings { work: 0, gave_up: false, conflict: false, hulls: [[Hull::EMPTY; 2]; VIEWS] };

    /// Ends an iteration, and makes the findings worthless.
    #[inline(always)]
    pub fn give_up(&mut self) -> Done {
        self.gave_up = true;
        Done
    }

    /// Takes note of an access. Gives its elements back, unless they are out of bounds.
    #[inline(always)]
    pub fn note<const VIEW: usize>(&mut self, window: Window, run: Option<Span>) -> Option<Span> {
        let Span { start, len } = run?;
        if len == 0 {
            return run;
        }
        let end = start.checked_add(len).filter(|&end| end <= window.len)?;
        let [below, above] = &mut self.hulls[VIEW];
        if start < window.start {
            below.include(Hull { start, end: end.min(window.start) });
        }
        if end > window.start {
            above.include(Hull { start: start.max(window.start), end });
        }
        self.work = self.work.wrapping_add(len as u64);
        run
    }

    /// Claims for the `iteration` those elements of `run` that lie in `window`. The first pass, in
    /// which the views are [summing](Views::summing), only clears their claims.
    ///
    /// # Safety
    ///
    /// The view `claims` must have a `u64` for each element of `window`, used by nothing else.
    #[inline(always)]
    pub unsafe fn claim(
        &mut self,
        (views, claims): (Views<'_>, usize),
        window: Window,
        run: Span,
        iteration: i64,
        writes: bool,
    ) {
        const FREE: u64 = 0;
        const MANY_READERS: u64 = 2;
        // Loop variables stay within 2^60 of zero. The lowest bit says that it writes.
        let reader = (iteration.wrapping_add(1 << 61) as u64) << 1;
        let writer = reader | 1;
        let after = |claim| match claim {
            _ if writes || claim == writer => writer,
            _ if claim == FREE || claim == reader => reader,
            _ => MANY_READERS,
        };
        let mut index = run.start;
        while index != run.start.wrapping_add(run.len) {
            if let Some(position) = window.position(index) {
                let cell = views.shared(claims, false).first::<u64>().wrapping_add(position);
                // SAFETY: the caller vouches for the cell, and all its uses are atomic.
                unsafe {
                    if views.summing() {
                        core::sync::atomic::AtomicU64::from_ptr(cell)
                            .store(FREE, core::sync::atomic::Ordering::Relaxed);
                    } else {
                        let before = atomic::fetch_with(cell, after);
                        let is_anothers = before != FREE && before | 1 != writer;
                        self.conflict |= is_anothers && (writes || before & 1 == 1);
                    }
                }
            }
            index = index.wrapping_add(1);
        }
    }
}

impl<const VIEWS: usize> Partial for Findings<VIEWS> {
    #[inline(always)]
    fn combine(&mut self, other: Self) {
        self.work = self.work.wrapping_add(other.work);
        self.gave_up |= other.gave_up;
        self.conflict |= other.conflict;
        for view in 0..VIEWS {
            self.hulls[view][0].include(other.hulls[view][0]);
            self.hulls[view][1].include(other.hulls[view][1]);
        }
    }
}

/// A type whose `map` calls its closure at once, with each of these items.
pub trait List {
    /// Yields them.
    type Items: Iterator;

    /// Copies of the items.
    fn items(&self) -> Self::Items;
}

impl<T: Copy, const N: usize> List for [T; N] {
    type Items = core::array::IntoIter<T, N>;

    #[inline(always)]
    fn items(&self) -> Self::Items {
        (*self).into_iter()
    }
}

impl<T: Copy> List for Option<T> {
    type Items = core::option::IntoIter<T>;

    #[inline(always)]
    fn items(&self) -> Self::Items {
        (*self).into_iter()
    }
}

impl<L: List> List for &L {
    type Items = L::Items;

    #[inline(always)]
    fn items(&self) -> Self::Items {
        (**self).items()
    }
}
