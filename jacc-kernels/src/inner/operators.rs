//! The operators of [`reduction`](crate::reduction), for types that may not be primitives.

use core::mem::transmute_copy;
use core::ptr::{from_mut, read};

use crate::primitive::as_primitive;
use crate::reduction::{
    And, AnyOperator, Greatest, Least, Max, Min, Negation, Operator, Or, Product, Sum, Xor,
};

/// An operator for a variable, or a list of operators for a list of variables.
pub trait Operators<V> {
    /// What each share starts from, if all the variables are primitives.
    fn seeds(start: &V) -> Option<V>;
    /// Folds in a share. It does nothing to other types.
    fn combine(values: &mut V, other: &V);
}

impl Operators<()> for () {
    #[inline(always)]
    fn seeds((): &()) -> Option<()> {
        Some(())
    }

    #[inline(always)]
    fn combine((): &mut (), (): &()) {}
}

impl<Op: Operators<T>, Ops: Operators<V>, T, V> Operators<(T, V)> for (Op, Ops) {
    #[inline(always)]
    fn seeds((head, tail): &(T, V)) -> Option<(T, V)> {
        Some((Op::seeds(head)?, Ops::seeds(tail)?))
    }

    #[inline(always)]
    fn combine(values: &mut (T, V), other: &(T, V)) {
        Op::combine(&mut values.0, &other.0);
        Ops::combine(&mut values.1, &other.1);
    }
}

macro_rules! operators {
    ($($operator:ident)*) => {$(
        impl<T> Operators<T> for $operator {
            #[inline(always)]
            fn seeds(start: &T) -> Option<T> {
                // SAFETY: a primitive can be copied.
                Self::applies_to::<T>().then(|| Self::seed_any(unsafe { read(start) }))
            }

            #[inline(always)]
            fn combine(value: &mut T, other: &T) {
                if Self::applies_to::<T>() {
                    // SAFETY: a primitive can be copied.
                    *value = unsafe { Self::apply_any(read(value), read(other)) };
                }
            }
        }
    )*};
}
operators!(Sum Product Min Max Least Greatest And Or Xor);

macro_rules! wrapping_steps {
    ($($name:ident: $neutral:literal, |$variable:ident, $operand:ident| $apply:expr;)*) => {$(
        /// Comes before the user's update, and returns the operand for it. A partial result may
        /// overflow where the total does not, so an integer is updated here, wrapping, and the
        /// user's code gets an operand that changes nothing.
        #[inline(always)]
        pub fn $name<T, X>(variable: &mut T, operand: X) -> X {
            as_primitive!(T as P => {
                const NEUTRAL: &P = &$neutral;
                // SAFETY: `T` is `P`, and each branch has tested what `X` is.
                unsafe {
                    let ($operand, neutral): (P, X) = if typeid::of::<X>() == typeid::of::<P>() {
                        (transmute_copy(&operand), transmute_copy(NEUTRAL))
                    } else if typeid::of::<X>() == typeid::of::<&P>() {
                        (*transmute_copy::<X, &P>(&operand), transmute_copy(&NEUTRAL))
                    } else {
                        return operand;
                    };
                    let $variable = &mut *from_mut(variable).cast::<P>();
                    *$variable = $apply;
                    neutral
                }
            }, operand; u8 u16 u32 u64 u128 usize i8 i16 i32 i64 i128 isize)
        }
    )*};
}
wrapping_steps! {
    add: 0, |sum, term| Sum::apply(*sum, term);
    subtract: 0, |sum, term| Sum::apply(*sum, Sum::negated(term));
    multiply: 1, |product, factor| Product::apply(*product, factor);
}
