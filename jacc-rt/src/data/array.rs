//! The owned array that stays on the devices.

use std::fmt;
use std::ops::{Deref, DerefMut, Index, IndexMut};
use std::slice::SliceIndex;

use jacc_kernels::indexer::Elements;

use super::container::{self, sealed::Sealed};
use super::{Container, ContainerMut, Residency};

/// An array that stays on the devices between parallel loops, with no data region around them.
///
/// The host always sees current values. `array[k]` moves one element, and [`len`](Self::len) none;
/// any other use as a slice brings the whole array back.
pub struct Array<T> {
    // Dropped first, so that the engine never outlives the memory.
    residency: Residency,
    elements: Vec<T>,
}

impl<T> Array<T> {
    /// The number of elements.
    pub fn len(&self) -> usize {
        self.elements.len()
    }

    /// Whether there are no elements.
    pub fn is_empty(&self) -> bool {
        self.elements.is_empty()
    }

    /// Brings the elements back to the host, and frees the devices' copies.
    #[track_caller]
    pub fn into_vec(self) -> Vec<T> {
        self.residency.reclaim(true);
        self.elements
    }
}

impl<T> From<Vec<T>> for Array<T> {
    fn from(elements: Vec<T>) -> Self {
        Array { residency: Residency::default(), elements }
    }
}

impl<T> FromIterator<T> for Array<T> {
    fn from_iter<I: IntoIterator<Item = T>>(elements: I) -> Self {
        Vec::from_iter(elements).into()
    }
}

impl<T> Default for Array<T> {
    fn default() -> Self {
        Vec::new().into()
    }
}

impl<T: Clone> Clone for Array<T> {
    fn clone(&self) -> Self {
        self.to_vec().into()
    }
}

impl<T: fmt::Debug> fmt::Debug for Array<T> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        (**self).fmt(f)
    }
}

impl<T: PartialEq> PartialEq for Array<T> {
    fn eq(&self, other: &Self) -> bool {
        **self == **other
    }
}

impl<T> Deref for Array<T> {
    type Target = [T];

    #[inline]
    #[track_caller]
    fn deref(&self) -> &[T] {
        self.residency.reclaim(false);
        &self.elements
    }
}

impl<T> DerefMut for Array<T> {
    #[inline]
    #[track_caller]
    fn deref_mut(&mut self) -> &mut [T] {
        self.residency.reclaim(true);
        &mut self.elements
    }
}

impl<T, I: SliceIndex<[T]> + Clone> Index<I> for Array<T> {
    type Output = I::Output;

    #[inline]
    #[track_caller]
    fn index(&self, index: I) -> &I::Output {
        container::index(self, index)
    }
}

impl<T, I: SliceIndex<[T]> + Clone> IndexMut<I> for Array<T> {
    #[inline]
    #[track_caller]
    fn index_mut(&mut self, index: I) -> &mut I::Output {
        container::index_mut(self, index)
    }
}

impl<'a, T> IntoIterator for &'a Array<T> {
    type Item = &'a T;
    type IntoIter = std::slice::Iter<'a, T>;

    fn into_iter(self) -> Self::IntoIter {
        self.iter()
    }
}

impl<'a, T> IntoIterator for &'a mut Array<T> {
    type Item = &'a mut T;
    type IntoIter = std::slice::IterMut<'a, T>;

    fn into_iter(self) -> Self::IntoIter {
        self.iter_mut()
    }
}

impl<T> Sealed for Array<T> {}

impl<T> Container for Array<T> {
    type Item = T;
    type Indexer = Elements<T>;

    fn __jacc_indexer(&self) -> Elements<T> {
        Elements::NEW
    }

    fn __jacc_memory(&self) -> *const [T] {
        std::ptr::slice_from_raw_parts(self.elements.as_ptr(), self.len())
    }

    fn __jacc_residency(&self) -> Option<&Residency> {
        Some(&self.residency)
    }
}

#[diagnostic::do_not_recommend]
impl<T> ContainerMut for Array<T> {
    fn __jacc_memory_mut(&mut self) -> *mut [T] {
        std::ptr::slice_from_raw_parts_mut(self.elements.as_mut_ptr(), self.len())
    }
}
