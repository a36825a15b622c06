//! The types that a parallel loop can index. They are known by exact type, never through `Deref`,
//! since a wrapper may have an `Index` of its own.

use std::ops::Range;
use std::slice::SliceIndex;

use jacc_kernels::indexer::{Coordinates, Elements, Strided};

use super::{Operand, Residency};
use crate::analysis::Axis;

pub(super) mod sealed {
    pub trait Sealed {}
}

/// A slice, `Vec`, boxed slice, fixed array, `acc::Array` or `ndarray` array, or a reference to one.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not an array that jacc can put on a device",
    label = "this must be a slice, a `Vec`, a fixed array or an `acc::Array`",
    note = "take a slice of it before the loop, or collect its items into a `Vec`; for an `ndarray` array, turn on jacc's `ndarray` feature",
    note = "a scalar needs no data clause"
)]
pub trait Container: sealed::Sealed {
    jacc_kernels::demandable!();

    /// What it holds.
    type Item;
    /// What stands in for it in a loop body.
    type Indexer: Indexer;
    /// Whether its memory belongs to someone else.
    const BORROWED: bool = false;

    /// Its memory on the host, which may be stale.
    #[doc(hidden)]
    fn __jacc_memory(&self) -> *const [Self::Item];

    /// Its stand-in.
    #[doc(hidden)]
    fn __jacc_indexer(&self) -> Self::Indexer;

    /// What keeps it on the devices between loops.
    #[doc(hidden)]
    fn __jacc_residency(&self) -> Option<&Residency> {
        None
    }
}

/// A container that can be written.
#[diagnostic::on_unimplemented(
    message = "the loop writes this array, which it cannot through a `{Self}`",
    label = "this is a `&` reference",
    note = "make it a `&mut` reference"
)]
pub trait ContainerMut: Container {
    jacc_kernels::demandable!();

    /// Its memory on the host, which may be stale.
    #[doc(hidden)]
    fn __jacc_memory_mut(&mut self) -> *mut [Self::Item];

    /// The array, for a loop to write.
    #[doc(hidden)]
    #[inline]
    fn __jacc_write(&mut self) -> (Operand<'_>, Self::Indexer) {
        let memory = self.__jacc_memory_mut();
        Operand::of(self, memory, true)
    }
}

/// The array, for a loop to read.
#[inline]
pub fn read<C: Container + ?Sized>(array: &C) -> (Operand<'_>, C::Indexer) {
    Operand::of(array, array.__jacc_memory().cast_mut(), false)
}

/// What the runtime asks of a container's [stand-in](jacc_kernels::indexer).
pub trait Indexer: Copy {
    /// See [`Layout::axes`](crate::analysis::Layout::axes).
    fn axes(&self) -> Vec<Axis>;

    /// How many elements there are, in memory with `room` for so many.
    fn count(&self, room: usize) -> usize;
}

impl<T> Indexer for Elements<T> {
    fn axes(&self) -> Vec<Axis> {
        Vec::new()
    }

    fn count(&self, room: usize) -> usize {
        room
    }
}

impl<T, const RANK: usize> Indexer for Strided<T, RANK> {
    fn axes(&self) -> Vec<Axis> {
        let axes = self.counts.iter().zip(self.strides);
        axes.map(|(&count, stride)| Axis { count: count as i128, stride: stride as i128 }).collect()
    }

    fn count(&self, _: usize) -> usize {
        self.counts.iter().product()
    }
}

/// What `array[index]` means on the host, for an array of `T` with this [`Indexer`].
pub trait HostIndex<T, I> {
    /// An element, or a run of them.
    type Output: ?Sized;

    /// # Safety
    ///
    /// `memory` must be the array's, and be borrowed for `'a`.
    unsafe fn get<'a>(self, memory: *const [T], index: I) -> &'a Self::Output
    where
        T: 'a;

    /// # Safety
    ///
    /// The same, mutably.
    unsafe fn get_mut<'a>(self, memory: *mut [T], index: I) -> &'a mut Self::Output
    where
        T: 'a;
}

impl<T, I: SliceIndex<[T]>> HostIndex<T, I> for Elements<T> {
    type Output = I::Output;

    #[inline]
    #[track_caller]
    unsafe fn get<'a>(self, memory: *const [T], index: I) -> &'a I::Output
    where
        T: 'a,
    {
        // SAFETY: the caller vouches for the memory.
        unsafe { &(&*memory)[index] }
    }

    #[inline]
    #[track_caller]
    unsafe fn get_mut<'a>(self, memory: *mut [T], index: I) -> &'a mut I::Output
    where
        T: 'a,
    {
        // SAFETY: the caller vouches for the memory.
        unsafe { &mut (&mut *memory)[index] }
    }
}

impl<T, I: Coordinates<RANK>, const RANK: usize> HostIndex<T, I> for Strided<T, RANK> {
    type Output = T;

    #[inline]
    #[track_caller]
    unsafe fn get<'a>(self, memory: *const [T], index: I) -> &'a T
    where
        T: 'a,
    {
        // SAFETY: the caller vouches for the memory, and the offset is checked.
        unsafe { &*memory.cast::<T>().add(self.offset(index, true)) }
    }

    #[inline]
    #[track_caller]
    unsafe fn get_mut<'a>(self, memory: *mut [T], index: I) -> &'a mut T
    where
        T: 'a,
    {
        // SAFETY: the caller vouches for the memory, and the offset is checked.
        unsafe { &mut *memory.cast::<T>().add(self.offset(index, true)) }
    }
}

/// The type of `array[index]`.
pub(super) type Selected<C, I> =
    <<C as Container>::Indexer as HostIndex<<C as Container>::Item, I>>::Output;

/// `&array[index]`, moving only those elements if that pays.
#[inline]
#[track_caller]
pub(super) fn index<C: Container<Indexer: HostIndex<C::Item, I>> + ?Sized, I: Clone>(
    array: &C,
    index: I,
) -> &Selected<C, I> {
    reclaim_part(array, &index, false);
    // SAFETY: `array` is borrowed, and the engine leaves alone the elements that were reclaimed.
    unsafe { array.__jacc_indexer().get(array.__jacc_memory(), index) }
}

/// `&mut array[index]`, moving only those elements if that pays.
#[inline]
#[track_caller]
pub(super) fn index_mut<C: ContainerMut<Indexer: HostIndex<C::Item, I>> + ?Sized, I: Clone>(
    array: &mut C,
    index: I,
) -> &mut Selected<C, I> {
    let memory = array.__jacc_memory_mut();
    reclaim_part(array, &index, true);
    // SAFETY: `array` is borrowed mutably, and the engine leaves alone the elements that were reclaimed.
    unsafe { array.__jacc_indexer().get_mut(memory, index) }
}

#[inline]
#[track_caller]
fn reclaim_part<C: Container<Indexer: HostIndex<C::Item, I>> + ?Sized, I: Clone>(
    array: &C,
    index: &I,
    writes: bool,
) {
    if let Some(residency) =
        array.__jacc_residency().filter(|residency| residency.stands_in_way(writes))
    {
        residency.visit(part(array, index.clone()), writes);
    }
}

/// The [words](crate::engine::HostArray) that `index` selects.
///
/// # Panics
///
/// If it is out of bounds.
#[track_caller]
pub(super) fn part<C: Container<Indexer: HostIndex<C::Item, I>> + ?Sized, I>(
    array: &C,
    index: I,
) -> Range<usize> {
    let (memory, word_size) = (array.__jacc_memory(), align_of::<C::Item>());
    // SAFETY: `array` is borrowed, and no element is read.
    let selected = unsafe { array.__jacc_indexer().get(memory, index) };
    let start = (std::ptr::from_ref(selected).addr() - memory.addr()) / word_size;
    start..start + size_of_val(selected) / word_size
}

macro_rules! slices {
    ($([$($generics:tt)*] $type:ty),*) => {$(
        impl<$($generics)*> sealed::Sealed for $type {}

        impl<$($generics)*> Container for $type {
            type Item = T;
            type Indexer = Elements<T>;

            fn __jacc_indexer(&self) -> Elements<T> {
                Elements::NEW
            }

            fn __jacc_memory(&self) -> *const [T] {
                &self[..]
            }
        }

        #[diagnostic::do_not_recommend]
        impl<$($generics)*> ContainerMut for $type {
            fn __jacc_memory_mut(&mut self) -> *mut [T] {
                &mut self[..]
            }
        }
    )*};
}
slices!([T] [T], [T] Vec<T>, [T] Box<[T]>, [T, const N: usize] [T; N], [T, const N: usize] Box<[T; N]>);

macro_rules! references {
    ($($type:ty),*) => {$(
        impl<C: sealed::Sealed + ?Sized> sealed::Sealed for $type {}

        #[diagnostic::do_not_recommend]
        impl<C: Container + ?Sized> Container for $type {
            type Item = C::Item;
            type Indexer = C::Indexer;
            const BORROWED: bool = true;

            fn __jacc_indexer(&self) -> C::Indexer {
                (**self).__jacc_indexer()
            }

            fn __jacc_memory(&self) -> *const [C::Item] {
                (**self).__jacc_memory()
            }

            fn __jacc_residency(&self) -> Option<&Residency> {
                (**self).__jacc_residency()
            }
        }
    )*};
}
references!(&C, &mut C, std::rc::Rc<C>, std::sync::Arc<C>);

#[diagnostic::do_not_recommend]
impl<C: ContainerMut + ?Sized> ContainerMut for &mut C {
    fn __jacc_memory_mut(&mut self) -> *mut [C::Item] {
        (**self).__jacc_memory_mut()
    }
}
