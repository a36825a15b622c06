//! Gives advice where a call turns out to change what the macro took to be only read.
//!
//! The wrappers have `DerefMut` if `Loop` has a trait that nothing has. `Loop` is inferred only after
//! the body, so rustc assumes the trait where it needs it, and then reports it with its message.

use core::marker::PhantomData;
use core::ops::{Deref, DerefMut};
use core::ptr;

use crate::TypeOf;

/// The body of a parallel loop, as errors name it.
pub struct ParallelLoop;

/// Nothing has this: all iterations share an outer value, so no call may change it.
#[diagnostic::on_unimplemented(
    message = "this call changes a `{T}` that all iterations of the parallel loop share",
    label = "this is declared outside the loop",
    note = "declare it inside the loop (seed a generator from the loop variable), or mark the loop `#[acc::seq]`",
    note = "if it is an array, pass only the iteration's own part, as in `&mut a[i]` or `&mut a[i * n..][..n]`"
)]
pub trait MayChange<T: ?Sized> {}

/// Nothing has this: a loop must show which elements it writes.
#[diagnostic::on_unimplemented(
    message = "this method takes `&mut self`, and the parallel loop took it to only read the `{T}`",
    label = "the loop must know that it writes this element",
    note = "borrow the element explicitly, as in `(&mut a[i]).method()`"
)]
pub trait MayChangeElement<T: ?Sized> {}

macro_rules! wrappers {
    ($($(#[$doc:meta])* $name:ident: $permission:ident;)*) => {$(
        $(#[$doc])*
        #[repr(transparent)]
        pub struct $name<T: ?Sized, Loop>(PhantomData<Loop>, T);

        impl<T: ?Sized, Loop> $name<T, Loop> {
            #[doc(hidden)]
            #[inline(always)]
            pub fn __jacc_of(value: &T, _: TypeOf<Loop>) -> &Self {
                // SAFETY: the wrapper is transparent.
                unsafe { &*(ptr::from_ref(value) as *const Self) }
            }
        }

        impl<T: ?Sized, Loop> Deref for $name<T, Loop> {
            type Target = T;

            #[inline(always)]
            fn deref(&self) -> &T {
                &self.1
            }
        }

        impl<T: ?Sized, Loop: $permission<T>> DerefMut for $name<T, Loop> {
            fn deref_mut(&mut self) -> &mut T {
                &mut self.1
            }
        }
    )*};
}
wrappers! {
    /// A value from outside a parallel loop.
    OuterValue: MayChange;
    /// An element that a parallel loop only reads.
    ReadElement: MayChangeElement;
}

/// Gives the stand-in of a mutable reference that type again, though nothing can write through it.
#[inline(always)]
#[allow(clippy::mut_from_ref, reason = "the `&mut` is behind a `&`")]
pub fn as_declared<'a, 'b, T: ?Sized>(reference: &'a &'b T) -> &'a &'b mut T {
    // SAFETY: the two have one layout, and behind a `&`, a `&mut T` allows only what a `&T` does.
    unsafe { &*ptr::from_ref(reference).cast() }
}
