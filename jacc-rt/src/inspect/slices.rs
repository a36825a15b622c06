//! What the macro hands over of a loop's inspector: its kernels, and the values that they read.

use std::mem::MaybeUninit;

use crate::erased::AnyKernel;

/// The kernels that are derived from a loop.
#[derive(Clone, Copy)]
pub struct Slices<'a> {
    /// The inspector's stages, and then the filter if there is one. One is `None` if the types of
    /// the body's variables have shown that it leaves out too much.
    pub kernels: &'a [Option<&'a dyn AnyKernel>],
    /// The captured values that the stages read.
    pub values: &'a [&'a [MaybeUninit<u8>]],
}

impl<'a> Slices<'a> {
    /// Those of a loop with no inspector.
    pub const NONE: Self = Slices { kernels: &[], values: &[] };

    /// An element of [`kernels`](Self::kernels).
    pub fn kernel(kernel: &'a Option<impl AnyKernel>) -> Option<&'a dyn AnyKernel> {
        kernel.as_ref().map(|kernel| kernel as _)
    }

    /// An element of [`values`](Self::values).
    pub fn value<T: Copy>(value: &'a T) -> &'a [MaybeUninit<u8>] {
        // SAFETY: any bytes, padding too, can be read as `MaybeUninit`.
        unsafe { std::slice::from_raw_parts(std::ptr::from_ref(value).cast(), size_of::<T>()) }
    }

    /// The bytes of all the values, and then of `more`. Padding gives whatever the memory holds.
    pub(crate) fn bytes(&self, more: &[&[MaybeUninit<u8>]]) -> Vec<u8> {
        let values = self.values.iter().chain(more);
        // To the compiler, unknown foreign code fills the bytes, and so initialises them.
        let copy = std::hint::black_box(libc::memcpy as unsafe extern "C" fn(_, _, _) -> _);
        let mut bytes = vec![0u8; values.clone().map(|value| value.len()).sum()];
        let mut rest = &mut bytes[..];
        for value in values.filter(|value| !value.is_empty()) {
            let room = rest.split_off_mut(..value.len()).expect("there is room for all");
            // SAFETY: both have that length.
            unsafe { copy(room.as_mut_ptr().cast(), value.as_ptr().cast(), value.len()) };
        }
        bytes
    }
}
