//! What `array[index]` means in a loop body, for each kind of array.
//!
//! The macro cannot see types. It calls the same methods on whichever of these stands in.

use core::marker::PhantomData;
use core::ops::Index;
use core::ptr;
use core::slice::SliceIndex;

use crate::intrinsic::Span;
use crate::view::{TypeOf, View};

/// An element or a run of them, which the maker of the [`Views`](crate::Views) vouches for.
pub struct Found<'a, T: ?Sized>(*mut T, PhantomData<&'a ()>);

/// An element as a field, which binds as tightly as `array[index]` does, unlike `*element`.
///
/// So rustc suggests the same fix for both, and reports an error that both have only once.
#[repr(transparent)]
pub struct Slot<T: ?Sized> {
    /// The element.
    pub element: T,
}

impl<'a, T: ?Sized> Found<'a, T> {
    #[inline(always)]
    fn at(address: *mut T) -> Self {
        Found(address, PhantomData)
    }

    /// The same element, as a field.
    #[inline(always)]
    pub fn slot(self) -> Found<'a, Slot<T>> {
        Found::at(self.0 as *mut Slot<T>)
    }

    /// For reading.
    #[inline(always)]
    pub fn read(self) -> &'a T {
        // SAFETY: the maker of the views vouches for it.
        unsafe { &*self.0 }
    }

    /// For writing.
    #[inline(always)]
    pub fn write(self) -> &'a mut T {
        // SAFETY: the maker of the views vouches for it. Within the iteration, the borrow checker
        // has passed the same accesses in the plain copy of the loop.
        unsafe { &mut *self.0 }
    }

    /// For reaching a part of it, while other iterations use other parts.
    #[inline(always)]
    pub fn address(self) -> *mut T {
        self.0
    }
}

macro_rules! always_copy {
    ($([$($generics:tt)*] $type:ty),*) => {$(
        impl<$($generics)*> Clone for $type {
            fn clone(&self) -> Self {
                *self
            }
        }

        impl<$($generics)*> Copy for $type {}
    )*};
}
always_copy!(
    [T] Elements<T>,
    [T, const RANK: usize] Strided<T, RANK>,
    [T: ?Sized] Unusable<T>,
    [T, const N: usize] Row<T, N>
);

/// Stands in for a slice, or anything that is indexed like one.
pub struct Elements<T>(TypeOf<T>);

impl<T> Elements<T> {
    /// It has no state.
    pub const NEW: Self = Elements(TypeOf::INFERRED);

    /// The type of an element.
    #[inline(always)]
    pub fn item(self) -> TypeOf<T> {
        self.0
    }

    /// `array[index]`. The bound is that of a slice, so that rustc reports a wrong index once.
    #[inline(always)]
    #[track_caller]
    pub fn element<I: SliceIndex<[T], Output = T>>(self, view: View<'_>, index: I) -> Found<'_, T> {
        let index = Self::position(index);
        view.check(index, view.len);
        Found::at(view.first::<T>().wrapping_add(index))
    }

    #[inline(always)]
    pub(crate) fn position<I: SliceIndex<[T], Output = T>>(index: I) -> usize {
        const { assert!(size_of::<I>() == size_of::<usize>()) };
        // SAFETY: the trait is sealed, and only a `usize` selects one element.
        unsafe { *(&raw const index).cast::<usize>() }
    }

    /// `array[start..end]`.
    #[inline(always)]
    pub fn slice(self, view: View<'_>, Span { start, len }: Span) -> Found<'_, [T]> {
        if let Some(window) = view.window {
            window.check_run(Span { start, len });
        }
        Found::at(ptr::slice_from_raw_parts_mut(view.first::<T>().wrapping_add(start), len))
    }

    /// Itself, where an index might have been made of a captured value.
    #[inline(always)]
    pub fn get(self) -> Self {
        self
    }

    /// The array as a captured value.
    #[inline(always)]
    pub fn whole(self, view: View<'_>) -> &[T] {
        let len = view.len;
        self.slice(view, Span { start: 0, len }).read()
    }
}

/// Stands in for an `ndarray` array.
pub struct Strided<T, const RANK: usize> {
    /// How far element `[0, 0, …]` is from the lowest address.
    pub first: usize,
    /// The length of each axis.
    pub counts: [usize; RANK],
    /// The stride of each axis.
    pub strides: [isize; RANK],
    /// The type of an element.
    pub item: TypeOf<T>,
}

/// What indexes an array of `RANK` axes.
pub trait Coordinates<const RANK: usize> {
    /// How far the element is from element `[0, 0, …]`.
    fn distance<T>(self, array: Strided<T, RANK>, checked: bool) -> usize;

    /// Whether it is in bounds.
    fn fits(&self, counts: [usize; RANK]) -> bool;
}

impl<const RANK: usize> Coordinates<RANK> for [usize; RANK] {
    #[inline(always)]
    #[track_caller]
    fn distance<T>(self, array: Strided<T, RANK>, checked: bool) -> usize {
        let (mut distance, mut axis) = (0usize, 0);
        while axis < RANK {
            assert!(!checked || self[axis] < array.counts[axis], "ndarray: index out of bounds");
            distance = distance.wrapping_add(self[axis].wrapping_mul(array.strides[axis] as usize));
            axis += 1;
        }
        distance
    }

    #[inline(always)]
    fn fits(&self, counts: [usize; RANK]) -> bool {
        (0..RANK).all(|axis| self[axis] < counts[axis])
    }
}

/// A position in the order of `iter()`, which for one axis is the index.
impl<const RANK: usize> Coordinates<RANK> for usize {
    #[inline(always)]
    #[track_caller]
    fn distance<T>(mut self, array: Strided<T, RANK>, checked: bool) -> usize {
        assert!(!checked || self.fits(array.counts), "ndarray: index out of bounds");
        if let Some(stride) = even_stride(array.counts.into_iter().zip(array.strides)) {
            return self.wrapping_mul(stride as usize);
        }
        let mut index = [0; RANK];
        for (coordinate, count) in index.iter_mut().zip(array.counts).rev() {
            (*coordinate, self) = (self % count.max(1), self / count.max(1));
        }
        index.distance(array, false)
    }

    #[inline(always)]
    fn fits(&self, counts: [usize; RANK]) -> bool {
        *self < counts.iter().product()
    }
}

/// The step from each element to the next, if that never varies. Each axis is a count and a stride.
#[inline(always)]
pub fn even_stride(axes: impl DoubleEndedIterator<Item = (usize, isize)>) -> Option<isize> {
    let mut axes = axes.rev();
    let (mut covered, step) = axes.next().unwrap_or((1, 1));
    for (count, stride) in axes {
        if count > 1 && stride != step.wrapping_mul(covered as isize) {
            return None;
        }
        covered = covered.wrapping_mul(count);
    }
    Some(step)
}

macro_rules! tuples {
    ($($rank:literal $type:ty;)*) => {$(
        impl Coordinates<$rank> for $type {
            #[inline(always)]
            #[track_caller]
            fn distance<T>(self, array: Strided<T, $rank>, checked: bool) -> usize {
                <[usize; $rank]>::from(self).distance(array, checked)
            }

            #[inline(always)]
            fn fits(&self, counts: [usize; $rank]) -> bool {
                <[usize; $rank]>::from(*self).fits(counts)
            }
        }
    )*};
}
tuples! {
    2 (usize, usize);
    3 (usize, usize, usize);
    4 (usize, usize, usize, usize);
    5 (usize, usize, usize, usize, usize);
    6 (usize, usize, usize, usize, usize, usize);
}

impl<T, const RANK: usize> Strided<T, RANK> {
    /// The type of an element.
    #[inline(always)]
    pub fn item(self) -> TypeOf<T> {
        self.item
    }

    /// `array[[i, j]]`.
    #[inline(always)]
    #[track_caller]
    pub fn element(self, view: View<'_>, index: impl Coordinates<RANK>) -> Found<'_, T> {
        let offset = self.offset(index, view.checked);
        if let Some(window) = view.window {
            window.check(offset);
        }
        Found::at(view.first::<T>().wrapping_add(offset))
    }

    /// How far an element is from the lowest address.
    #[inline(always)]
    #[track_caller]
    pub fn offset(self, index: impl Coordinates<RANK>, checked: bool) -> usize {
        self.first.wrapping_add(index.distance(self, checked))
    }
}

/// A copy of a value that has an `Index` of its own, such as a small vector or matrix.
#[derive(Clone, Copy)]
pub struct Indexed<T>(pub T);

impl<T> Indexed<T> {
    /// Nothing is known of what it holds.
    #[inline(always)]
    pub fn item(&self) -> TypeOf<()> {
        TypeOf::INFERRED
    }

    /// `value[index]`.
    #[inline(always)]
    #[track_caller]
    pub fn element<I>(&self, _: View<'_>, index: I) -> Found<'_, T::Output>
    where
        T: Index<I>,
    {
        Found::at(ptr::from_ref(&self.0[index]).cast_mut())
    }
}

/// Stands in for what cannot go to a device, in a body that is compiled but never run.
pub struct Unusable<T: ?Sized>(PhantomData<fn() -> *const T>);

impl<T: ?Sized> Unusable<T> {
    /// It has no state.
    pub const NEW: Self = Unusable(PhantomData);

    /// Nothing is known of what it holds.
    #[inline(always)]
    pub fn item(self) -> TypeOf<()> {
        TypeOf::INFERRED
    }

    /// `value[index]`.
    #[inline(always)]
    pub fn element<I>(self, _: View<'_>, _: I) -> Found<'_, T::Output>
    where
        T: Index<I>,
    {
        unreachable!("the launch declines a loop with such a value")
    }

    /// The value.
    #[inline(always)]
    pub fn get(self) -> T
    where
        T: Sized,
    {
        unreachable!("the launch declines a loop with such a value")
    }

    /// The value.
    #[inline(always)]
    pub fn whole(self, _: View<'_>) -> T
    where
        T: Sized,
    {
        self.get()
    }
}

/// The `[T; N]` that a further `[index]` goes into. `N` is 0 for any other type.
pub struct Row<T, const N: usize>(pub TypeOf<T>);

impl<T, const N: usize> Row<T, N> {
    /// `N`.
    #[inline(always)]
    pub fn count(self) -> usize {
        N
    }

    /// The type of an element.
    #[inline(always)]
    pub fn item(self) -> TypeOf<T> {
        self.0
    }

    /// Gives `index` back, and frees it of its bounds check.
    ///
    /// # Safety
    ///
    /// Unless `N` is 0, it must be a `usize` below `N`.
    #[inline(always)]
    pub unsafe fn proven<I: Copy>(self, index: I) -> I {
        if const { N > 0 && size_of::<I>() == size_of::<usize>() } {
            // SAFETY: the caller vouches for the index.
            unsafe {
                core::hint::assert_unchecked(core::mem::transmute_copy::<I, usize>(&index) < N)
            }
        }
        index
    }
}
