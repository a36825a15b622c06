//! An operand that is folded into a variable or an element.
//!
//! If its type is wrong, rustc says so of the plain copy of the loop, and must not again of the kernel.

use core::marker::PhantomData;
use core::ops::Deref;

use super::Operand;
use crate::TypeOf;

/// An `O` that is to be folded into a `T`.
pub struct Term<T, O>(pub TypeOf<T>, pub O);

impl<T, O: Operand<T>> Term<T, O> {
    /// The operand as a `T`.
    #[inline(always)]
    pub fn value(self) -> T {
        self.1.value()
    }
}

/// Where method resolution goes on to, if the operand is no `T`.
pub struct Mismatch<T>(PhantomData<T>);

impl<T, O> Deref for Term<T, O> {
    type Target = Mismatch<T>;

    fn deref(&self) -> &Mismatch<T> {
        &Mismatch(PhantomData)
    }
}

impl<T> Mismatch<T> {
    /// Fails the build of a program that has no type error, thanks to an operator of its own.
    pub fn value(&self) -> T {
        const { panic!("the operand of a reduction must have the variable's type; convert it first") }
    }
}
