//! The types that a parallel loop can index. They are known by exact type, never through `Deref`,
//! since a wrapper may have an `Index` of its own.

use std::marker::PhantomData;
use std::ops::Range;
use std::slice::SliceIndex;

use jacc_kernels::{Element, TypeOf};

use super::Residency;
use crate::backend::BUFFER_ALIGN;
use crate::engine::HostArray;

pub(super) mod sealed {
    pub trait Sealed {}
}

/// A slice, `Vec`, boxed slice, fixed array or `acc::Array`, or a reference to one.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not an array that jacc can put on a device",
    label = "this must be a slice, a `Vec`, a fixed array or an `acc::Array`",
    note = "take a slice of it before the loop, and use that"
)]
pub trait Container: sealed::Sealed {
    /// What it holds.
    type Item;
    /// Whether its memory belongs to someone else.
    const BORROWED: bool = false;

    /// Its memory on the host, which may be stale.
    fn __jacc_memory(&self) -> *const [Self::Item];

    /// What keeps it on the devices between loops.
    fn __jacc_residency(&self) -> Option<&Residency> {
        None
    }
}

/// A container that can be written.
pub trait ContainerMut: Container {
    /// Its memory on the host, which may be stale.
    fn __jacc_memory_mut(&mut self) -> *mut [Self::Item];

    /// The array, for a loop to write. It is a method so that `&mut [T]` is reborrowed as usual.
    fn __jacc_write(&mut self) -> (Operand<'_>, TypeOf<Self::Item>)
    where
        Self::Item: Element,
    {
        let memory = self.__jacc_memory_mut();
        operand(memory, Self::__jacc_residency(self), true)
    }
}

/// An array that a loop uses, borrowed for the launch.
pub struct Operand<'a> {
    pub(crate) host: HostArray,
    pub(crate) residency: Option<&'a Residency>,
    pub(crate) written: bool,
}

/// The array, for a loop to read.
pub fn read<C: Container<Item: Element> + ?Sized>(array: &C) -> (Operand<'_>, TypeOf<C::Item>) {
    operand(array.__jacc_memory().cast_mut(), array.__jacc_residency(), false)
}

/// Checks that a place is itself a container.
pub fn exactly<C: Container + ?Sized>(_: &C) {}

fn operand<T>(
    memory: *mut [T],
    residency: Option<&Residency>,
    written: bool,
) -> (Operand<'_>, TypeOf<T>) {
    const { assert!(align_of::<T>() <= BUFFER_ALIGN, "an element may be aligned to at most 256 bytes") };
    let host =
        HostArray { address: memory.cast(), len: memory.len(), element_size: size_of::<T>() };
    (Operand { host, residency, written }, TypeOf(PhantomData))
}

/// `&array[index]`, moving only those elements if that pays.
#[inline]
#[track_caller]
pub(super) fn index<C: Container + ?Sized, I: SliceIndex<[C::Item]> + Clone>(
    array: &C,
    index: I,
) -> &I::Output {
    let memory = array.__jacc_memory();
    if let Some(residency) = array.__jacc_residency() {
        residency.reclaim_part(|| part(memory, index.clone()), false);
    }
    // SAFETY: `array` is borrowed, and the engine leaves alone the elements that were reclaimed.
    unsafe { &(&*memory)[index] }
}

/// `&mut array[index]`, moving only those elements if that pays.
#[inline]
#[track_caller]
pub(super) fn index_mut<C: ContainerMut + ?Sized, I: SliceIndex<[C::Item]> + Clone>(
    array: &mut C,
    index: I,
) -> &mut I::Output {
    let memory = array.__jacc_memory_mut();
    if let Some(residency) = array.__jacc_residency() {
        residency.reclaim_part(|| part(memory, index.clone()), true);
    }
    // SAFETY: `array` is borrowed mutably, and the engine leaves alone the elements that were reclaimed.
    unsafe { &mut (&mut *memory)[index] }
}

/// The positions that `index` selects: none, if it is out of bounds or the elements have no bytes.
pub(super) fn part<T, I: SliceIndex<[T]>>(memory: *const [T], index: I) -> Range<usize> {
    // SAFETY: the caller borrows the array, and no element is read.
    let selected = unsafe { (&*memory).get(index) }.filter(|_| size_of::<T>() > 0);
    selected.map_or(0..0, |selected| {
        let start = (std::ptr::from_ref(selected).addr() - memory.addr()) / size_of::<T>();
        start..start + size_of_val(selected) / size_of::<T>()
    })
}

macro_rules! slices {
    ($([$($generics:tt)*] $type:ty),*) => {$(
        impl<$($generics)*> sealed::Sealed for $type {}

        impl<$($generics)*> Container for $type {
            type Item = T;

            fn __jacc_memory(&self) -> *const [T] {
                &self[..]
            }
        }

        impl<$($generics)*> ContainerMut for $type {
            fn __jacc_memory_mut(&mut self) -> *mut [T] {
                &mut self[..]
            }
        }
    )*};
}
slices!([T] [T], [T] Vec<T>, [T] Box<[T]>, [T, const N: usize] [T; N]);

macro_rules! references {
    ($($type:ty),*) => {$(
        impl<C: Container + ?Sized> sealed::Sealed for $type {}

        #[diagnostic::do_not_recommend]
        impl<C: Container + ?Sized> Container for $type {
            type Item = C::Item;
            const BORROWED: bool = true;

            fn __jacc_memory(&self) -> *const [C::Item] {
                (**self).__jacc_memory()
            }

            fn __jacc_residency(&self) -> Option<&Residency> {
                (**self).__jacc_residency()
            }
        }
    )*};
}
references!(&C, &mut C);

impl<C: ContainerMut + ?Sized> ContainerMut for &mut C {
    fn __jacc_memory_mut(&mut self) -> *mut [C::Item] {
        (**self).__jacc_memory_mut()
    }
}
