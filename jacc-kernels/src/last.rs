//! An outer variable that each iteration assigns before it uses it.

use core::mem::MaybeUninit;
use core::ops::{Index, IndexMut};

use crate::reduction::Partial;
use crate::{Element, Point};

/// The type of an outer variable that a parallel loop assigns, or reduces into.
pub trait Assignable: Copy + Send + Sync {}

#[diagnostic::do_not_recommend]
impl<T: Copy + Send + Sync> Assignable for T {}

/// The value that the latest iteration gave a variable.
///
/// The body reads it as `last[assigned]`, where `assigned` is a `()` that is initialised beside
/// each call of [`assign`](Self::assign). So rustc itself rejects a use before an assignment.
#[derive(Clone, Copy)]
pub struct Last<T: Copy, const DEPTH: usize> {
    /// Coordinates are never `i64::MIN`, which stands for "no iteration yet".
    iteration: [i64; DEPTH],
    value: MaybeUninit<T>,
}

impl<T: Element, const DEPTH: usize> Last<T, DEPTH> {
    /// The variable before any iteration has run.
    ///
    /// # Safety
    ///
    /// Each indexing must come after a call of [`assign`](Self::assign).
    #[inline(always)]
    pub unsafe fn unassigned() -> Self {
        Last { iteration: [i64::MIN; DEPTH], value: MaybeUninit::uninit() }
    }

    /// Assigns the variable in the iteration `point`.
    #[inline(always)]
    pub fn assign(&mut self, point: Point<DEPTH>, value: T) {
        *self = Last { iteration: point.0, value: MaybeUninit::new(value) };
    }

    /// The final value, if any iteration assigned one.
    #[inline(always)]
    pub fn finish(self) -> Option<T> {
        // SAFETY: only `assign` sets `iteration`, and it sets `value` too.
        (self.iteration[0] != i64::MIN).then(|| unsafe { self.value.assume_init() })
    }
}

impl<T: Copy, const DEPTH: usize> Index<()> for Last<T, DEPTH> {
    type Output = T;

    #[inline(always)]
    fn index(&self, (): ()) -> &T {
        // SAFETY: `unassigned`'s caller vouches that `assign` has run.
        unsafe { self.value.assume_init_ref() }
    }
}

impl<T: Copy, const DEPTH: usize> IndexMut<()> for Last<T, DEPTH> {
    #[inline(always)]
    fn index_mut(&mut self, (): ()) -> &mut T {
        // SAFETY: `unassigned`'s caller vouches that `assign` has run.
        unsafe { self.value.assume_init_mut() }
    }
}

impl<T: Element, const DEPTH: usize> Partial for Last<T, DEPTH> {
    #[inline(always)]
    fn combine(&mut self, other: Self) {
        if other.iteration > self.iteration {
            *self = other;
        }
    }
}
