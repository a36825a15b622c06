//! Keeps a type that a loop cannot take from causing more than one error.
//!
//! The macro writes `Gate(Bound::__jacc_demand(ty)).Bound().pass(value)`. If the type lacks the bound,
//! the demand is the error, and the gate gives a type that rustc cannot infer. Having reported an
//! error already, rustc then says nothing about whatever `value` goes into.
#![expect(non_snake_case, reason = "each gate is named as its trait")]

use std::ops::Deref;

use jacc_kernels::reduction::Primitive;
use jacc_kernels::{LoopVariable, TypeOf, UsableAsResult, UsableAsValue};

use crate::data::{Container, ContainerMut, SectionRange};
use crate::interop::{DeviceMemory, DeviceMemoryMut};

/// A type that must have a bound.
pub struct Gate<T: ?Sized>(pub TypeOf<T>);

/// The gate of a type that has it.
#[derive(Clone, Copy)]
pub struct Open;

impl Open {
    /// Gives `value` back.
    #[inline(always)]
    pub fn pass<T>(self, value: T) -> T {
        value
    }
}

/// Where method resolution goes on to, if the type lacks it.
pub struct Shut;

impl<T: ?Sized> Deref for Gate<T> {
    type Target = Shut;

    fn deref(&self) -> &Shut {
        &Shut
    }
}

macro_rules! gates {
    ($($bound:ident)*) => {$(
        impl<T: $bound + ?Sized> Gate<T> {
            #[doc = concat!("The type is [`", stringify!($bound), "`].")]
            #[inline(always)]
            pub fn $bound(self) -> Open {
                Open
            }
        }

        impl Shut {
            #[doc = concat!("The type is not [`", stringify!($bound), "`].")]
            pub fn $bound<Unknown>(&self) -> Unknown {
                unreachable!("a program with such a type does not compile")
            }
        }
    )*};
}
gates!(
    Container ContainerMut DeviceMemory DeviceMemoryMut LoopVariable Primitive
    SectionRange UsableAsResult UsableAsValue
);
