//! Read-only copies of the outer values that a loop body uses.

use crate::View;

/// A value that every iteration can be given a copy of.
pub trait Shareable: Copy + Sync {}

#[diagnostic::do_not_recommend]
impl<T: Copy + Sync> Shareable for T {}

/// A copy of a value.
#[derive(Clone, Copy)]
pub struct Captured<T>(pub T);

impl<T: Copy> Captured<T> {
    /// The value.
    #[inline(always)]
    pub fn get(&self) -> T {
        self.0
    }

    /// The value, where the macro could not rule out a slice.
    #[inline(always)]
    pub fn whole(&self, _: View<'_>) -> T {
        self.0
    }
}

/// A copy of what a reference points to, since a device cannot follow the reference itself.
#[derive(Clone, Copy)]
pub struct Pointee<T>(pub T);

impl<T> Pointee<T> {
    /// A reference that stands in for the original one.
    #[inline(always)]
    pub fn get(&self) -> &T {
        &self.0
    }

    /// The same, where the macro could not rule out a slice.
    #[inline(always)]
    pub fn whole(&self, _: View<'_>) -> &T {
        &self.0
    }
}

/// Stands in for an array on which the body calls `len` or `is_empty`.
#[derive(Clone, Copy)]
pub struct Length(pub usize);

impl Length {
    /// The array's length.
    #[inline(always)]
    pub fn len(self) -> usize {
        self.0
    }

    /// Whether the array is empty.
    #[inline(always)]
    pub fn is_empty(self) -> bool {
        self.0 == 0
    }
}
