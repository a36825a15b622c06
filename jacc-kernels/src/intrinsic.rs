//! What the macro puts in place of iterators and slices. Its analysis knows what each one means.
//!
//! With `CHECKED`, they panic as the code that they replace would. Without, the launch has proved
//! that it would not.

use core::iter::{Product, Sum};
use core::mem::MaybeUninit;
use core::ops::{Add, Mul};

use crate::reduction::Operand;
use crate::{LoopVariable, TypeOf};

/// As long as any slice, so that std itself can check an argument and word the panic.
const NOTHINGS: &[()] = &[(); usize::MAX];

/// `len` elements from `start`, which [`slice_len`] has found to be in bounds.
#[derive(Clone, Copy)]
pub struct Span {
    pub(crate) start: usize,
    pub(crate) len: usize,
}

/// See [`Span`].
#[inline(always)]
pub fn span(start: usize, len: usize) -> Span {
    Span { start, len }
}

/// An index into a slice of `len` elements.
#[inline(always)]
#[track_caller]
pub fn below<const CHECKED: bool>(index: usize, len: usize) -> usize {
    if CHECKED {
        // Not `marker::out_of_bounds`: the runtime would not wait for that failure.
        NOTHINGS[..len][index]
    }
    index
}

/// The index of the element at `offset` in a slice, where that is known to be below `_len`.
#[inline(always)]
pub fn within(start: usize, offset: usize, _len: usize) -> usize {
    start.wrapping_add(offset)
}

/// The length of `slice[start..end]`, where the slice has `len` elements.
#[inline(always)]
#[track_caller]
pub fn slice_len<const CHECKED: bool>(start: usize, end: usize, len: usize) -> usize {
    if CHECKED {
        assert!(start <= len, "range start index {start} out of range for slice of length {len}");
        assert!(end <= len, "range end index {end} out of range for slice of length {len}");
        assert!(start <= end, "slice index starts at {start} but ends at {end}");
    }
    end.wrapping_sub(start)
}

macro_rules! sizes {
    ($($name:ident: $receiver:expr => $method:ident;)*) => {$(
        #[doc = concat!("The argument of `", stringify!($method), "`.")]
        #[inline(always)]
        #[track_caller]
        pub fn $name<const CHECKED: bool>(size: usize) -> usize {
            if CHECKED {
                let _ = $receiver.$method(size);
            }
            size
        }
    )*};
}
sizes! {
    step: NOTHINGS.iter() => step_by;
    chunk_size: NOTHINGS => chunks;
    window_size: NOTHINGS => windows;
}

/// The count of a range that is to be reversed, which must not have saturated.
#[inline(always)]
#[track_caller]
pub fn reversible<const CHECKED: bool>(count: usize) {
    assert!(!CHECKED || count < usize::MAX, "a parallel loop cannot reverse a range this long");
}

/// How many groups of `size`, which is not 0, hold `count` items.
#[inline(always)]
pub fn groups(count: usize, size: usize) -> usize {
    count.div_ceil(size.max(1))
}

/// How many values `start..end` has.
#[inline(always)]
pub fn count<T: LoopVariable>(start: T, end: T) -> usize {
    if start < end { start.distance(end) } else { 0 }
}

/// How many values `start..=end` has.
#[inline(always)]
pub fn count_inclusive<T: LoopVariable>(start: T, end: T) -> usize {
    if start <= end { start.distance(end).saturating_add(1) } else { 0 }
}

/// A value of a range. `_end` only says the type, where `start` is a literal.
#[inline(always)]
pub fn nth<T: LoopVariable>(start: T, _end: T, position: usize) -> T {
    start.advanced(position)
}

pub use nth as nth_inclusive;

/// Gives an argument or the result of a closure that has been inlined the type that it had.
#[inline(always)]
pub fn typed<T>(_: TypeOf<T>, value: T) -> T {
    value
}

/// Holds if a reference to `Self` becomes a `&T` by no `Deref` of the user's. `Via` guides inference.
#[diagnostic::on_unimplemented(
    message = "a parallel loop cannot take this `{Self}` for a `{T}`",
    label = "dereference it yourself, as in `&*value`"
)]
pub trait RefersTo<T: ?Sized, Via> {
    /// Checks the type that was declared for a reference, whose uses have all become the place itself.
    #[doc(hidden)]
    #[inline(always)]
    fn declared(_place: TypeOf<Self>) {}
}

#[diagnostic::do_not_recommend]
impl<T: ?Sized> RefersTo<T, ()> for T {}
#[diagnostic::do_not_recommend]
impl<T: ?Sized, Via, U: RefersTo<T, Via> + ?Sized> RefersTo<T, (Via,)> for &U {}
#[diagnostic::do_not_recommend]
impl<T: ?Sized, Via, U: RefersTo<T, Via> + ?Sized> RefersTo<T, (Via,)> for &mut U {}

/// The type at an address.
#[inline(always)]
pub fn type_at<T>(_: *const T) -> TypeOf<T> {
    TypeOf::INFERRED
}

/// An item of `cloned()`.
#[inline(always)]
pub fn cloned<T: Clone>(item: &T) -> T {
    item.clone()
}

/// Stands for a closure whose calls have all been inlined.
#[inline(always)]
pub fn uncalled<F>(_closure: F) -> TypeOf<F> {
    TypeOf::INFERRED
}

/// The type of a closure.
#[inline(always)]
pub fn type_of<F>(_closure: &F) -> TypeOf<F> {
    TypeOf::INFERRED
}

macro_rules! signatures {
    ($($name:ident($($parameter:ident)*))*) => {$(
        /// The type of a closure's result, and then those of its parameters.
        #[inline(always)]
        pub fn $name<R, $($parameter),*>(
            _: TypeOf<impl FnOnce($($parameter),*) -> R>,
        ) -> (TypeOf<R>, $(TypeOf<$parameter>),*) {
            (TypeOf::INFERRED, $(TypeOf::<$parameter>::INFERRED),*)
        }
    )*};
}
signatures! {
    signature1(A) signature2(A B) signature3(A B C) signature4(A B C D) signature5(A B C D E)
    signature6(A B C D E F)
}

/// Calls a closure that cannot be inlined, and gives it the types of its parameters.
#[inline(always)]
pub fn apply<T, R>(item: T, function: impl FnOnce(T) -> R) -> R {
    function(item)
}

macro_rules! totals {
    ($($name:ident: $operator:ident, $message:literal;)*) => {$(
        /// What `sum()` or `product()` may give. An `Option` or a `Result` would stop at the first failure.
        #[diagnostic::on_unimplemented(
            message = $message,
            label = "this must have the operator, as numbers do; an `Option` or a `Result` would end the loop early"
        )]
        pub trait $name: Sized {
            #[doc(hidden)]
            #[inline(always)]
            fn __jacc_checked(self) -> Self {
                self
            }
        }

        #[diagnostic::do_not_recommend]
        impl<T: $operator> $name for T {}
    )*};
}
totals! {
    Addable: Add, "a parallel loop cannot add into `{Self}`";
    Multipliable: Mul, "a parallel loop cannot multiply into `{Self}`";
}

/// The sum of nothing.
#[inline(always)]
pub fn empty_sum<S: Sum>() -> S {
    core::iter::empty::<S>().sum()
}

/// One step of `sum()`.
#[inline(always)]
pub fn sum<S: Sum>(total: S, item: impl Operand<S>) -> S {
    [total, item.value()].into_iter().sum()
}

/// The product of nothing.
#[inline(always)]
pub fn empty_product<P: Product>() -> P {
    core::iter::empty::<P>().product()
}

/// One step of `product()`.
#[inline(always)]
pub fn product<P: Product>(total: P, item: impl Operand<P>) -> P {
    [total, item.value()].into_iter().product()
}

/// An item of `collect()`, for the room that awaits it.
#[inline(always)]
pub fn collected<T>(item: T) -> MaybeUninit<T> {
    MaybeUninit::new(item)
}
