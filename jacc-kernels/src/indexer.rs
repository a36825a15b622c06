//! What `array[index]` means in a loop body, for each kind of array.
//!
//! The macro cannot see types. It calls the same methods on whichever of these stands in.

use core::marker::PhantomData;
use core::ops::Index;
use core::ptr;

use crate::intrinsic::Span;
use crate::view::{TypeOf, View};

/// An element or a run of them, which the maker of the [`Views`](crate::Views) vouches for.
pub struct Found<'a, T: ?Sized>(*mut T, PhantomData<&'a ()>);

impl<'a, T: ?Sized> Found<'a, T> {
    #[inline(always)]
    fn at(address: *mut T) -> Self {
        Found(address, PhantomData)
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

    /// `array[index]`.
    #[inline(always)]
    #[track_caller]
    pub fn element(self, view: View<'_>, index: usize) -> Found<'_, T> {
        view.check(index, view.len);
        Found::at(view.first::<T>().wrapping_add(index))
    }

    /// `array[start..end]`.
    #[inline(always)]
    pub fn slice(self, view: View<'_>, Span { start, len }: Span) -> Found<'_, [T]> {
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
    /// One index for each axis.
    fn into_array(self) -> [usize; RANK];
}

impl<const RANK: usize> Coordinates<RANK> for [usize; RANK] {
    #[inline(always)]
    fn into_array(self) -> Self {
        self
    }
}

macro_rules! coordinates {
    ($($rank:literal $type:ty => |$value:ident| $array:expr;)*) => {$(
        impl Coordinates<$rank> for $type {
            #[inline(always)]
            fn into_array(self) -> [usize; $rank] {
                let $value = self;
                $array
            }
        }
    )*};
}
coordinates! {
    1 usize => |index| [index];
    2 (usize, usize) => |tuple| tuple.into();
    3 (usize, usize, usize) => |tuple| tuple.into();
    4 (usize, usize, usize, usize) => |tuple| tuple.into();
    5 (usize, usize, usize, usize, usize) => |tuple| tuple.into();
    6 (usize, usize, usize, usize, usize, usize) => |tuple| tuple.into();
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
        Found::at(view.first::<T>().wrapping_add(self.offset(index, view.checked)))
    }

    /// How far an element is from the lowest address.
    #[inline(always)]
    #[track_caller]
    pub fn offset(self, index: impl Coordinates<RANK>, checked: bool) -> usize {
        let (index, mut offset, mut axis) = (index.into_array(), self.first, 0);
        while axis < RANK {
            assert!(!checked || index[axis] < self.counts[axis], "ndarray: index out of bounds");
            offset = offset.wrapping_add(index[axis].wrapping_mul(self.strides[axis] as usize));
            axis += 1;
        }
        offset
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
