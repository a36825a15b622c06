//! What the traits that users meet in errors have in common.

use crate::{Assignable, Element, Shareable};

/// Gives a trait the function with which generated code demands it.
///
/// A bound on a function would do too, but rustc would then show that function to the user.
#[doc(hidden)]
#[macro_export]
macro_rules! demandable {
    () => {
        #[doc(hidden)]
        #[inline(always)]
        fn __jacc_demand(ty: $crate::TypeOf<Self>) -> $crate::TypeOf<Self> {
            ty
        }
    };
}

// rustc would report the supertraits of a demanded trait one by one, and with no advice. So these
// have none, and are demanded in place of those that do.

/// What a loop demands of a type that must be [`Element`].
#[diagnostic::on_unimplemented(
    message = "an array of `{Self}` cannot go to a device",
    label = "the elements must be `Copy`, `Send` and `Sync`",
    note = "give a type parameter those bounds, and derive `Clone` and `Copy` for a struct",
    note = "in place of nested `Vec`s, use a `Vec` of fixed arrays, or one flat `Vec` indexed by `row * width + column`"
)]
pub trait UsableAsElement {
    crate::demandable!();
}

impl<T: Element> UsableAsElement for T {}

/// What a loop demands of a type that must be [`Shareable`].
#[diagnostic::on_unimplemented(
    message = "a parallel loop cannot use a whole `{Self}`",
    label = "each device needs its own copy of this",
    note = "it must be `Copy` and `Sync`; otherwise use its fields, or copy what the loop needs out of it beforehand",
    note = "in place of `dyn`, use a type parameter or an `enum`; in place of a `Cell`, a reduction"
)]
pub trait UsableAsValue {
    crate::demandable!();
}

impl<T: Shareable> UsableAsValue for T {}

/// What a loop demands of a type that must be [`Assignable`].
#[diagnostic::on_unimplemented(
    message = "a parallel loop cannot assign an outer variable of type `{Self}`",
    label = "this must be `Copy`, `Send` and `Sync`, since each thread has its own",
    note = "declare it inside the loop, or write to an array and combine its elements afterwards"
)]
pub trait UsableAsResult {
    crate::demandable!();
}

impl<T: Assignable> UsableAsResult for T {}
