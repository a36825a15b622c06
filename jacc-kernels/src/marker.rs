//! Functions that the device pass finds by name and replaces.
//!
//! They are the only functions here that must not be inlined: the pass has to see the calls.

use crate::atomic;

/// Says that `origin` belongs to an array in device memory.
#[inline(never)]
pub extern "C" fn view(origin: *mut u8) -> *mut u8 {
    origin
}

/// Says that `origin` belongs to an array in device memory that the kernel does not write.
#[inline(never)]
pub extern "C" fn read_only_view(origin: *mut u8) -> *mut u8 {
    // Unlike `view`'s body, so that the two are never merged into one symbol.
    core::hint::black_box(origin)
}

/// Says that `copy` points to the capture of this name, so that an error can name it.
#[inline(never)]
pub extern "C" fn capture(copy: *const u8, _name: *const u8, _name_len: usize) -> *const u8 {
    copy
}

/// A GPU's own atomic addition, which takes subnormal numbers for zero. Returns the old value.
///
/// # Safety
///
/// As for [`atomic::fetch`].
#[inline(never)]
pub unsafe extern "C" fn atomic_add_f32(element: *mut f32, operand: f32) -> f32 {
    // SAFETY: the caller vouches for the element.
    unsafe { atomic::fetch_with(element, |old| old + operand) }
}

/// A GPU's own atomic addition. Returns the old value.
///
/// # Safety
///
/// As for [`atomic::fetch`].
#[inline(never)]
pub unsafe extern "C" fn atomic_add_f64(element: *mut f64, operand: f64) -> f64 {
    // SAFETY: the caller vouches for the element.
    unsafe { atomic::fetch_with(element, |old| old + operand) }
}

/// Fails an access to an array. The runtime need not wait for this failure once it has proved that
/// every access of a launch is in bounds.
#[cold]
#[inline(never)]
#[track_caller]
pub fn out_of_bounds(index: usize, len: usize) -> ! {
    panic!("index out of bounds: the len is {len} but the index is {index}")
}

/// Hands the device pass the size of what a team's lanes exchange, and the function that combines two.
#[inline(never)]
pub extern "C" fn share(_size: usize, _combine: *const ()) {}

/// Hands the device pass the facts of one kernel. Each argument folds to a constant.
#[inline(never)]
pub extern "C" fn kernel(
    _key: u64,
    _site: *const u8,
    _site_len: usize,
    _parameter_size: usize,
    _parameter_align: usize,
    _partial_size: usize,
    _thread: *const (),
    _combine: *const (),
    _fast_math: bool,
    _for_teams: bool,
    _tentative: bool,
    _point: *const (),
    _seed_offset: usize,
    _lockstep_depth: usize,
) {
}
