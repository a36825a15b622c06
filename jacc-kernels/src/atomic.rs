//! Relaxed atomic operations on an element whose type has no trait bound to say that it allows them.
//!
//! They are written with `core::sync::atomic`, which the device pass narrows to one GPU's scope.
//! A GPU changes an 8- or 16-bit value by compare-and-swap on the 32-bit word around it.

use core::mem::transmute_copy;
use core::sync::atomic::Ordering::Relaxed;
use core::sync::atomic::{
    AtomicI8, AtomicI16, AtomicI32, AtomicI64, AtomicIsize, AtomicU8, AtomicU16, AtomicU32,
    AtomicU64, AtomicUsize,
};

use crate::marker;
use crate::primitive::as_primitive;
use crate::reduction::{And, Greatest, Least, Max, Min, Operator, Or, Product, Sum, Xor};

/// `element -= operand`.
#[derive(Clone, Copy)]
pub struct Difference;

/// `element = operand`.
#[derive(Clone, Copy)]
pub struct Replace;

/// What [`fetch`] can do to an element.
pub trait AtomicOperator {
    /// The same, as a value.
    const OPERATION: Operation;
}

macro_rules! operations {
    ($($name:ident)*) => {
        /// Each [`AtomicOperator`], by its name.
        #[derive(Clone, Copy)]
        pub enum Operation {
            $(#[doc = concat!("[`", stringify!($name), "`].")] $name,)*
        }

        $(impl AtomicOperator for $name {
            const OPERATION: Operation = Operation::$name;
        })*
    };
}
operations!(Sum Difference Product Min Max Least Greatest And Or Xor Replace);

/// Whether `T` is an integer of at most 64 bits, a `bool`, an `f32` or an `f64`.
#[inline(always)]
pub fn is_atomic<T>() -> bool {
    as_primitive!(T as _P => true, false)
}

/// Applies `Op` to the element and `operand`, and returns what the element was. Integers wrap.
///
/// `on_device` only chooses the faster way: either value is right anywhere.
///
/// # Safety
///
/// `pointer` must be valid for reads and writes of an initialised `T`, and aligned to its size.
/// Whatever uses the element at the same time must do so through this module.
///
/// # Panics
///
/// Unless [`is_atomic`] holds, and `T` has the operator.
#[inline(always)]
pub unsafe fn fetch<Op: AtomicOperator, T: Copy>(
    pointer: *mut T,
    operand: T,
    on_device: bool,
) -> T {
    as_primitive!(T as P => {
        // SAFETY: `T` is `P`, and the caller vouches for the element.
        unsafe { transmute_copy(&P::fetch::<Op>(pointer.cast(), transmute_copy(&operand), on_device)) }
    }, unsupported())
}

/// Reads the element.
///
/// # Safety
///
/// As for [`fetch`].
#[inline(always)]
pub unsafe fn load<T: Copy>(pointer: *mut T) -> T {
    as_primitive!(T as P => {
        // SAFETY: `T` is `P`, and the caller vouches for the element.
        unsafe { transmute_copy(&P::load(pointer.cast())) }
    }, unsupported())
}

/// Replaces the element by `f` of it, and returns what it was. `f` may be called several times.
///
/// # Safety
///
/// As for [`fetch`].
#[inline(always)]
pub unsafe fn fetch_with<T: Copy>(pointer: *mut T, f: impl Fn(T) -> T) -> T {
    as_primitive!(T as P => {
        // SAFETY: `T` is `P`, and the caller vouches for the element.
        unsafe {
            let f = |old: P| transmute_copy(&f(transmute_copy(&old)));
            transmute_copy(&P::fetch_with(pointer.cast(), f))
        }
    }, unsupported())
}

#[inline(always)]
fn unsupported() -> ! {
    panic!("this type has no such atomic operation")
}

/// Each method is as unsafe as the function of its name.
trait Primitive: Copy {
    unsafe fn fetch<Op: AtomicOperator>(pointer: *mut Self, operand: Self, on_device: bool)
    -> Self;
    unsafe fn load(pointer: *mut Self) -> Self;
    unsafe fn fetch_with(pointer: *mut Self, f: impl Fn(Self) -> Self) -> Self;
}

macro_rules! integers {
    ($($type:ident: $atomic:ident),*) => {$(
        impl Primitive for $type {
            #[inline(always)]
            unsafe fn fetch<Op: AtomicOperator>(pointer: *mut Self, operand: Self, _: bool) -> Self {
                // SAFETY: the caller vouches for the element.
                let element = unsafe { $atomic::from_ptr(pointer) };
                match Op::OPERATION {
                    Operation::Sum => element.fetch_add(operand, Relaxed),
                    Operation::Difference => element.fetch_add(operand.wrapping_neg(), Relaxed),
                    Operation::Min | Operation::Least => element.fetch_min(operand, Relaxed),
                    Operation::Max | Operation::Greatest => element.fetch_max(operand, Relaxed),
                    Operation::And => element.fetch_and(operand, Relaxed),
                    Operation::Or => element.fetch_or(operand, Relaxed),
                    Operation::Xor => element.fetch_xor(operand, Relaxed),
                    Operation::Replace => element.swap(operand, Relaxed),
                    // SAFETY: as above.
                    Operation::Product => unsafe { Self::fetch_with(pointer, |old| old.wrapping_mul(operand)) },
                }
            }

            #[inline(always)]
            unsafe fn load(pointer: *mut Self) -> Self {
                // SAFETY: the caller vouches for the element.
                unsafe { $atomic::from_ptr(pointer) }.load(Relaxed)
            }

            #[inline(always)]
            unsafe fn fetch_with(pointer: *mut Self, f: impl Fn(Self) -> Self) -> Self {
                // SAFETY: the caller vouches for the element.
                let element = unsafe { $atomic::from_ptr(pointer) };
                let mut old = element.load(Relaxed);
                loop {
                    let new = f(old);
                    // Most candidates for a minimum or a maximum lose, and then need no write.
                    if new == old {
                        return old;
                    }
                    match element.compare_exchange_weak(old, new, Relaxed, Relaxed) {
                        Ok(_) => return old,
                        Err(current) => old = current,
                    }
                }
            }
        }
    )*};
}
integers!(u8: AtomicU8, u16: AtomicU16, u32: AtomicU32, u64: AtomicU64, usize: AtomicUsize);
integers!(i8: AtomicI8, i16: AtomicI16, i32: AtomicI32, i64: AtomicI64, isize: AtomicIsize);

impl Primitive for bool {
    #[inline(always)]
    unsafe fn fetch<Op: AtomicOperator>(
        pointer: *mut Self,
        operand: Self,
        on_device: bool,
    ) -> Self {
        if matches!(Op::OPERATION, Operation::Sum | Operation::Difference | Operation::Product) {
            unsupported()
        }
        // SAFETY: the caller vouches for the element, and the other operations give 0 or 1.
        unsafe { u8::fetch::<Op>(pointer.cast(), operand.into(), on_device) != 0 }
    }

    #[inline(always)]
    unsafe fn load(pointer: *mut Self) -> Self {
        // SAFETY: the caller vouches for the element.
        unsafe { u8::load(pointer.cast()) != 0 }
    }

    #[inline(always)]
    unsafe fn fetch_with(pointer: *mut Self, f: impl Fn(Self) -> Self) -> Self {
        // SAFETY: the caller vouches for the element.
        unsafe { u8::fetch_with(pointer.cast(), |old| f(old != 0).into()) != 0 }
    }
}

/// 2⁻¹⁰⁰. A GPU's atomic `f32` addition takes subnormal numbers for zero. Beside an operand this
/// large, one is less than half a unit in the last place, and no sum is subnormal.
const SAFE_FROM_FLUSHING: f32 = f32::from_bits((127 - 100) << 23);

macro_rules! floats {
    ($($type:ident: $bits:ident, $add:path, if |$operand:pat_param| $is_exact:expr;)*) => {$(
        impl Primitive for $type {
            #[inline(always)]
            unsafe fn fetch<Op: AtomicOperator>(pointer: *mut Self, operand: Self, on_device: bool) -> Self {
                let is_exact = |$operand: Self| $is_exact;
                // SAFETY: the caller vouches for the element.
                unsafe {
                    match Op::OPERATION {
                        Operation::Sum if on_device && is_exact(operand) => $add(pointer, operand),
                        Operation::Sum => Self::fetch_with(pointer, |old| old + operand),
                        Operation::Difference if on_device && is_exact(operand) => $add(pointer, -operand),
                        Operation::Difference => Self::fetch_with(pointer, |old| old - operand),
                        Operation::Product => Self::fetch_with(pointer, |old| old * operand),
                        Operation::Min => Self::fetch_with(pointer, |old| Min::apply(old, operand)),
                        Operation::Max => Self::fetch_with(pointer, |old| Max::apply(old, operand)),
                        Operation::Least => Self::fetch_with(pointer, |old| Least::apply(old, operand)),
                        Operation::Greatest => Self::fetch_with(pointer, |old| Greatest::apply(old, operand)),
                        Operation::Replace => {
                            Self::from_bits($bits::fetch::<Op>(pointer.cast(), operand.to_bits(), on_device))
                        }
                        Operation::And | Operation::Or | Operation::Xor => unsupported(),
                    }
                }
            }

            #[inline(always)]
            unsafe fn load(pointer: *mut Self) -> Self {
                // SAFETY: the caller vouches for the element.
                Self::from_bits(unsafe { $bits::load(pointer.cast()) })
            }

            #[inline(always)]
            unsafe fn fetch_with(pointer: *mut Self, f: impl Fn(Self) -> Self) -> Self {
                let on_bits = |old| f(Self::from_bits(old)).to_bits();
                // SAFETY: the caller vouches for the element.
                Self::from_bits(unsafe { $bits::fetch_with(pointer.cast(), on_bits) })
            }
        }
    )*};
}
floats! {
    f32: u32, marker::atomic_add_f32, if |operand| operand.abs() >= SAFE_FROM_FLUSHING;
    f64: u64, marker::atomic_add_f64, if |_| true;
}
