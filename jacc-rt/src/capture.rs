//! Finds what stands in for each outer value that a loop uses, by its type.
//!
//! The macro cannot see types, so it writes `(&&&&Probe(&value)).capture()`, and method resolution
//! picks the choice with the most `&`s that applies. The last choice always does, so that a value
//! that cannot go to a device gives one error, from the bound that [`StandIn`] shows it to lack.

use std::iter;

use jacc_kernels::indexer::{Elements, Indexed, Row, Strided, Unusable};
use jacc_kernels::inspector::List;
use jacc_kernels::reduction::{AnyOperator, Custom, Generic, Operator, Reduction, seed};
use jacc_kernels::{Captured, Element, Length, Pointee, Shareable, TypeOf};

use crate::analysis::shape::Leaf;
use crate::data::{Container, ContainerMut, Indexer, Operand};
use crate::leaf::Integer;

/// A value whose type is in question.
pub struct Probe<'a, T: ?Sized>(pub &'a T);

/// Defines one trait for each choice, and `choices::*` for generated code to import them all.
macro_rules! choices {
    ($($method:ident {
        $($trait:ident {
            $([$($generics:tt)*] $receiver:ty => $output:ty: |$value:pat_param| $body:expr;)+
        })+
    })*) => {
        $($(
            #[doc = concat!("One choice for `", stringify!($method), "`.")]
            pub trait $trait {
                /// What it gives.
                type Output;
                /// Gives it.
                fn $method(&self) -> Self::Output;
            }

            $(impl<'a, $($generics)*> $trait for $receiver {
                type Output = $output;

                #[inline]
                fn $method(&self) -> $output {
                    let $value = self.0;
                    $body
                }
            })+
        )+)*

        /// The traits, without their names.
        pub mod choices {
            pub use super::{$($($trait as _,)+)* ReduceCustom as _, ReducePrimitive as _};
            pub use super::{NoWrite as _, NoWriteBehindReference as _, Reborrow as _, WriteArray as _};
            pub use crate::ContainerMut as _;
        }
    };
}

choices! {
    __jacc_value {
        ValueBehindReference {
            [T: Shareable] &&Probe<'a, &T> => Pointee<T>: |value| Pointee(**value);
            [T: Shareable] &&Probe<'a, &mut T> => Pointee<T>: |value| Pointee(**value);
        }
        Value { [T: Shareable] &Probe<'a, T> => Captured<T>: |value| Captured(*value); }
        NoValue { [T: ?Sized] Probe<'a, T> => Unusable<T>: |_| Unusable::NEW; }
    }
    __jacc_whole {
        WholeBehindReference {
            [T: Shareable] &&&Probe<'a, &T> => Pointee<T>: |value| Pointee(**value);
            [T: Shareable] &&&Probe<'a, &mut T> => Pointee<T>: |value| Pointee(**value);
            [T: Shareable, const N: usize] &&&Probe<'a, [T; N]> => Captured<[T; N]>: |array| Captured(*array);
        }
        WholeSlice {
            [T, C: Container<Indexer = Elements<T>> + ?Sized] &&Probe<'a, C> => Elements<T>: |_| Elements::NEW;
        }
        WholeValue { [T: Shareable] &Probe<'a, T> => Captured<T>: |value| Captured(*value); }
        NoWhole { [T: ?Sized] Probe<'a, T> => Unusable<T>: |_| Unusable::NEW; }
    }
    __jacc_is_slice {
        IsSlice { [T] &Probe<'a, Elements<T>> => bool: |_| true; }
        IsNoSlice { [T] Probe<'a, T> => bool: |_| false; }
    }
    __jacc_length {
        LengthOfArray {
            [C: Container + ?Sized] &&&Probe<'a, C> => Captured<Length>:
                |array| Captured(Length(array.__jacc_indexer().count(array.__jacc_memory().len())));
        }
        LengthBehindReference {
            [T: Shareable] &&Probe<'a, &T> => Pointee<T>: |value| Pointee(**value);
            [T: Shareable] &&Probe<'a, &mut T> => Pointee<T>: |value| Pointee(**value);
        }
        LengthOfValue { [T: Shareable] &Probe<'a, T> => Captured<T>: |value| Captured(*value); }
        NoLength { [T: ?Sized] Probe<'a, T> => Unusable<T>: |_| Unusable::NEW; }
    }
    __jacc_read {
        ReadArray {
            [C: Container + ?Sized] &&&&Probe<'a, C> => (Operand<'a>, C::Indexer): |array| crate::read(array);
        }
        ReadBehindReference {
            [T: Shareable] &&&Probe<'a, &T> => (Operand<'a>, Indexed<T>): |value| (Operand::absent(), Indexed(**value));
            [T: Shareable] &&&Probe<'a, &mut T> => (Operand<'a>, Indexed<T>): |value| (Operand::absent(), Indexed(**value));
        }
        NoReadBehindReference {
            [T: ?Sized] &&Probe<'a, &T> => (Operand<'a>, Unusable<T>): |_| (Operand::absent(), Unusable::NEW);
            [T: ?Sized] &&Probe<'a, &mut T> => (Operand<'a>, Unusable<T>): |_| (Operand::absent(), Unusable::NEW);
        }
        ReadValue {
            [T: Shareable] &Probe<'a, T> => (Operand<'a>, Indexed<T>): |value| (Operand::absent(), Indexed(*value));
        }
        NoRead {
            [T: ?Sized] Probe<'a, T> => (Operand<'a>, Unusable<T>): |_| (Operand::absent(), Unusable::NEW);
        }
    }
    __jacc_row {
        FixedRow { [T, const N: usize] &Probe<'a, TypeOf<[T; N]>> => Row<T, N>: |_| Row(TypeOf::INFERRED); }
        NoRow { [T] Probe<'a, T> => Row<(), 0>: |_| Row(TypeOf::INFERRED); }
    }
    __jacc_has_own_fields {
        FieldsBehindDeref { [T: std::ops::Deref] &Probe<'a, TypeOf<T>> => bool: |_| false; }
        OwnFields { [T] Probe<'a, T> => bool: |_| true; }
    }
    __jacc_is_plain {
        PlainRange { [T: Shareable] &&Probe<'a, TypeOf<std::ops::Range<T>>> => bool: |_| true; }
        Plain { [T: Shareable] &Probe<'a, TypeOf<T>> => bool: |_| true; }
        NotPlain { [T] Probe<'a, T> => bool: |_| false; }
    }
    __jacc_is_standard {
        StandardIterator {
            [T] &Probe<'a, TypeOf<std::ops::Range<T>>> => bool: |_| true;
            [T] &Probe<'a, TypeOf<std::ops::RangeInclusive<T>>> => bool: |_| true;
            [T] &Probe<'a, TypeOf<std::slice::Iter<'_, T>>> => bool: |_| true;
            [A, B] &Probe<'a, TypeOf<iter::Zip<A, B>>> => bool: |_| true;
            [I] &Probe<'a, TypeOf<iter::Enumerate<I>>> => bool: |_| true;
            [I] &Probe<'a, TypeOf<iter::Rev<I>>> => bool: |_| true;
            [I] &Probe<'a, TypeOf<iter::Skip<I>>> => bool: |_| true;
            [I] &Probe<'a, TypeOf<iter::Take<I>>> => bool: |_| true;
            [I] &Probe<'a, TypeOf<iter::StepBy<I>>> => bool: |_| true;
            [I] &Probe<'a, TypeOf<iter::Copied<I>>> => bool: |_| true;
            [I] &Probe<'a, TypeOf<iter::Cloned<I>>> => bool: |_| true;
        }
        NotStandard { [T] Probe<'a, T> => bool: |_| false; }
    }
    __jacc_is_list {
        IsList { [L: List] &Probe<'a, TypeOf<L>> => bool: |_| true; }
        NoList { [T] Probe<'a, T> => bool: |_| false; }
    }
    __jacc_items {
        ListItems { [L: List, T] &Probe<'a, (&L, TypeOf<T>)> => L::Items: |(list, _)| list.items(); }
        NoItems { [L: ?Sized, T] Probe<'a, (&L, TypeOf<T>)> => iter::Empty<T>: |_| iter::empty(); }
    }
    __jacc_leaf {
        IntegerLeaf { [T: Integer] &Probe<'a, T> => Leaf: |value| value.to_leaf(); }
        NoLeaf { [T] Probe<'a, T> => Leaf: |_| None; }
    }
    __jacc_length_leaf {
        LengthLeaf { [] &Probe<'a, Length> => Leaf: |length| length.len().to_leaf(); }
        NoLengthLeaf { [T] Probe<'a, T> => Leaf: |_| None; }
    }
    __jacc_refusal {
        NoRefusal { [T: Usable] &Probe<'a, T> => Option<&'static str>: |_| None; }
        Refusal { [T] Probe<'a, T> => Option<&'static str>: |_| Some("it uses what cannot go to a device"); }
    }
}

/// The first choice for the variable of a reduction.
pub trait ReducePrimitive<Op, T> {
    /// What each thread starts from.
    fn __jacc_seed(&self, _combine: impl Fn(T, T) -> T) -> Reduction<Op, T> {
        self.__jacc_generic_seed()
    }

    /// The same, in generic code with no clause.
    fn __jacc_generic_seed(&self) -> Reduction<Op, T>;
}

impl<Op: Operator<T>, T: Copy> ReducePrimitive<Op, T> for &Probe<'_, (TypeOf<Op>, &T)> {
    #[inline]
    fn __jacc_generic_seed(&self) -> Reduction<Op, T> {
        seed(self.0.1)
    }
}

/// The last choice for it.
pub trait ReduceCustom<Op, T> {
    /// What each thread starts from.
    fn __jacc_seed<F: Fn(T, T) -> T + Copy>(&self, combine: F) -> Custom<Op, T, F>
    where
        T: Shareable;

    /// The same, in generic code with no clause.
    fn __jacc_generic_seed(&self) -> Reduction<Generic<Op>, T>
    where
        T: Shareable;
}

impl<Op: AnyOperator, T> ReduceCustom<Op, T> for Probe<'_, (TypeOf<Op>, &T)> {
    #[inline]
    fn __jacc_seed<F: Fn(T, T) -> T + Copy>(&self, combine: F) -> Custom<Op, T, F>
    where
        T: Shareable,
    {
        Custom::seed(self.0.1, combine)
    }

    #[inline]
    fn __jacc_generic_seed(&self) -> Reduction<Generic<Op>, T>
    where
        T: Shareable,
    {
        seed(self.0.1)
    }
}

/// What a loop that may be left in order writes by index. Autoref picks among its three choices.
pub struct Written<'a, T: ?Sized>(pub &'a mut T);

/// The first choice for it.
pub trait WriteArray<'a, C: ContainerMut + ?Sized> {
    /// The array and its stand-in.
    fn __jacc_try_write(self) -> (Operand<'a>, C::Indexer);
}

impl<'a, C: ContainerMut + ?Sized> WriteArray<'a, C> for Written<'a, C> {
    #[inline]
    fn __jacc_try_write(self) -> (Operand<'a>, C::Indexer) {
        self.0.__jacc_write()
    }
}

/// The second.
pub trait NoWriteBehindReference<T: ?Sized> {
    /// What makes the launch decline.
    fn __jacc_try_write(&self) -> (Operand<'static>, Unusable<T>) {
        (Operand::absent(), Unusable::NEW)
    }
}

impl<T: ?Sized> NoWriteBehindReference<T> for Written<'_, &mut T> {}

/// The last.
pub trait NoWrite<T: ?Sized> {
    /// What makes the launch decline.
    fn __jacc_try_write(&mut self) -> (Operand<'static>, Unusable<T>) {
        (Operand::absent(), Unusable::NEW)
    }
}

impl<T: ?Sized> NoWrite<T> for Written<'_, T> {}

/// Borrows a place mutably, or reborrows it if it is a mutable reference, and never derefs further.
pub trait Reborrow {
    /// Gives it back.
    #[inline(always)]
    fn __jacc_reborrow(&mut self) -> &mut Self {
        self
    }
}

impl<T: ?Sized> Reborrow for T {}

/// What stands in for something that can go to a device.
pub trait Usable {}

impl<T: Element> Usable for Elements<T> {}
impl<T: Element, const RANK: usize> Usable for Strided<T, RANK> {}
impl<T> Usable for Indexed<T> {}
impl<T> Usable for Captured<T> {}
impl<T> Usable for Pointee<T> {}

/// The user's types that decide whether a stand-in is [`Usable`], so that errors can name them.
pub trait StandIn {
    /// What it stands for, if no choice took that.
    type Refused: ?Sized;
    /// The elements, if it has any.
    type Item;

    /// See [`Self::Refused`].
    #[inline(always)]
    fn refused(&self) -> TypeOf<Self::Refused> {
        TypeOf::INFERRED
    }

    /// See [`Self::Item`].
    #[inline(always)]
    fn items(&self) -> TypeOf<Self::Item> {
        TypeOf::INFERRED
    }
}

/// A type that has every bound that may be demanded of those.
pub type Nothing = [(); 0];

macro_rules! stand_ins {
    ($([$($generics:tt)*] $type:ty => $refused:ty, $item:ty;)*) => {$(
        impl<$($generics)*> StandIn for $type {
            type Refused = $refused;
            type Item = $item;
        }
    )*};
}
stand_ins! {
    [T] Elements<T> => Nothing, T;
    [T, const RANK: usize] Strided<T, RANK> => Nothing, T;
    [T] Indexed<T> => Nothing, Nothing;
    [T] Captured<T> => Nothing, Nothing;
    [T] Pointee<T> => Nothing, Nothing;
    [T: ?Sized] Unusable<T> => T, Nothing;
}
