//! The operators of reductions, on primitive types.

use core::marker::PhantomData;
use core::ops::{Add, Mul, Neg};

use crate::primitive::as_primitive;

/// An associative, commutative operation on the primitive type `T`.
#[diagnostic::on_unimplemented(
    message = "a parallel loop cannot tell that it may reorder this operation on a `{T}`",
    label = "this is not a primitive number or a `bool`",
    note = "if the operation is associative, say so with a clause such as `reduction(+: total)`"
)]
pub trait Operator<T>: Copy + Send + Sync {
    /// A value that any number of threads can start from, if the variable starts as `start`.
    fn seed(start: T) -> T;
    /// The operation. Integers wrap, since a partial result may overflow when the total does not.
    fn apply(left: T, right: T) -> T;

    /// If not, the loop must not be launched.
    #[inline(always)]
    fn applies() -> bool {
        true
    }
}

/// A sum that can take away too.
pub trait Negation<T> {
    /// `-value`, wrapping.
    fn negated(value: T) -> T;
}

/// An [`Operator`], for a type parameter that may or may not be a primitive.
pub trait AnyOperator: Copy + Send + Sync {
    /// Whether folding a value in twice is the same as once.
    const IDEMPOTENT: bool;
    /// Whether `T` is a primitive that has it. If not, the other functions mean nothing.
    fn applies_to<T>() -> bool;
    /// [`Operator::seed`].
    fn seed_any<T>(start: T) -> T;
    /// [`Operator::apply`].
    fn apply_any<T>(left: T, right: T) -> T;
}

/// The operator `Op` in generic code, where no bound says that the type is a primitive.
#[derive(Clone, Copy)]
pub struct Generic<Op>(PhantomData<Op>);

impl<Op: AnyOperator, T: Copy> Operator<T> for Generic<Op> {
    #[inline(always)]
    fn seed(start: T) -> T {
        Op::seed_any(start)
    }

    #[inline(always)]
    fn apply(left: T, right: T) -> T {
        Op::apply_any(left, right)
    }

    #[inline(always)]
    fn applies() -> bool {
        Op::applies_to::<T>()
    }
}

impl<T: Copy> Negation<T> for Generic<Sum> {
    #[inline(always)]
    fn negated(value: T) -> T {
        as_primitive!(T as P => cast(<Sum as Negation<P>>::negated(cast(value))), value; f32 f64 u8 u16 u32 u64 u128 usize i8 i16 i32 i64 i128 isize)
    }
}

/// A function that the user names in a `reduction` clause.
#[derive(Clone, Copy)]
pub struct Given;

impl AnyOperator for Given {
    const IDEMPOTENT: bool = false;

    #[inline(always)]
    fn applies_to<T>() -> bool {
        false
    }

    #[inline(always)]
    fn seed_any<T>(start: T) -> T {
        start
    }

    #[inline(always)]
    fn apply_any<T>(left: T, _: T) -> T {
        left
    }
}

/// Whether `Op` gives the same bits for any grouping of `T`s. Rust leaves open which zero `min` and
/// `max` take.
#[inline(always)]
pub fn is_exact<Op, T>() -> bool {
    let picks = [
        typeid::of::<Min>(),
        typeid::of::<Max>(),
        typeid::of::<Generic<Min>>(),
        typeid::of::<Generic<Max>>(),
    ];
    let is_given = typeid::of::<Op>() == typeid::of::<Given>();
    (Xor::applies_to::<T>() && !is_given)
        || (Min::applies_to::<T>() && picks.contains(&typeid::of::<Op>()))
}

/// Gives a value the other name of its type.
#[inline(always)]
fn cast<From, To>(value: From) -> To {
    // SAFETY: each caller has found the two types to be the same.
    unsafe { core::mem::transmute_copy(&value) }
}

/// What `variable += operand` accepts: a `T` or a `&T`.
#[diagnostic::on_unimplemented(
    message = "a parallel loop cannot fold a `{Self}` into a `{T}`",
    note = "convert each item to a `{T}` first"
)]
pub trait Operand<T> {
    /// The `T`.
    fn value(self) -> T;
}

#[diagnostic::do_not_recommend]
impl<T> Operand<T> for T {
    #[inline(always)]
    fn value(self) -> T {
        self
    }
}

/// An operand that the user's code requires to be a `T`, which is how rustc learns its type.
pub struct Exactly<T>(pub T);

#[diagnostic::do_not_recommend]
impl<T> Operand<T> for Exactly<T> {
    #[inline(always)]
    fn value(self) -> T {
        self.0
    }
}

#[diagnostic::do_not_recommend]
impl<T: Copy> Operand<T> for &T {
    #[inline(always)]
    fn value(self) -> T {
        *self
    }
}

macro_rules! operators {
    ($($(#[$doc:meta])* $name:ident: $idempotent:literal for $($type:ty)*;)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy)]
        pub struct $name;

        impl AnyOperator for $name {
            const IDEMPOTENT: bool = $idempotent;

            #[inline(always)]
            fn applies_to<T>() -> bool {
                as_primitive!(T as _P => true, false; $($type)*)
            }

            #[inline(always)]
            fn seed_any<T>(start: T) -> T {
                as_primitive!(T as P => cast(<Self as Operator<P>>::seed(cast(start))), start; $($type)*)
            }

            #[inline(always)]
            fn apply_any<T>(left: T, right: T) -> T {
                as_primitive!(T as P => cast(<Self as Operator<P>>::apply(cast(left), cast(right))), left; $($type)*)
            }
        }
    )*};
}

operators! {
    /// `+` and `-`.
    Sum: false for f32 f64 u8 u16 u32 u64 u128 usize i8 i16 i32 i64 i128 isize;
    /// `*`.
    Product: false for f32 f64 u8 u16 u32 u64 u128 usize i8 i16 i32 i64 i128 isize;
    /// The `min` method, which replaces a NaN.
    Min: true for f32 f64 u8 u16 u32 u64 u128 usize i8 i16 i32 i64 i128 isize;
    /// The `max` method, which replaces a NaN.
    Max: true for f32 f64 u8 u16 u32 u64 u128 usize i8 i16 i32 i64 i128 isize;
    /// `if x < m { m = x }`, which keeps a starting NaN.
    Least: true for f32 f64 u8 u16 u32 u64 u128 usize i8 i16 i32 i64 i128 isize;
    /// `if x > m { m = x }`, which keeps a starting NaN.
    Greatest: true for f32 f64 u8 u16 u32 u64 u128 usize i8 i16 i32 i64 i128 isize;
    /// `&` and `&&`.
    And: true for bool u8 u16 u32 u64 u128 usize i8 i16 i32 i64 i128 isize;
    /// `|` and `||`.
    Or: true for bool u8 u16 u32 u64 u128 usize i8 i16 i32 i64 i128 isize;
    /// `^`.
    Xor: false for bool u8 u16 u32 u64 u128 usize i8 i16 i32 i64 i128 isize;
}

macro_rules! operator {
    ($operator:ident for $type:ty: |$start:pat_param| $seed:expr, |$left:ident, $right:ident| $apply:expr) => {
        impl Operator<$type> for $operator {
            #[inline(always)]
            fn seed($start: $type) -> $type {
                $seed
            }

            #[inline(always)]
            fn apply($left: $type, $right: $type) -> $type {
                $apply
            }
        }
    };
}

macro_rules! numbers {
    ($($type:ty)*: $negate:ident, $zero:literal, $add:ident, $one:literal, $multiply:ident) => {$(
        operator!(Sum for $type: |_| $zero, |a, b| a.$add(b));
        operator!(Product for $type: |_| $one, |a, b| a.$multiply(b));
        operator!(Min for $type: |start| start, |a, b| a.min(b));
        operator!(Max for $type: |start| start, |a, b| a.max(b));
        operator!(Least for $type: |start| start, |a, b| if b < a { b } else { a });
        operator!(Greatest for $type: |start| start, |a, b| if b > a { b } else { a });

        impl Negation<$type> for Sum {
            #[inline(always)]
            fn negated(value: $type) -> $type {
                value.$negate()
            }
        }
    )*};
}

macro_rules! bit_sets {
    ($($type:ty)*) => {$(
        operator!(And for $type: |start| start, |a, b| a & b);
        operator!(Or for $type: |start| start, |a, b| a | b);
        operator!(Xor for $type: |_| <$type>::default(), |a, b| a ^ b);
    )*};
}

// Negative zero, because `0.0 + -0.0` would lose the sign.
numbers!(f32 f64: neg, -0.0, add, 1.0, mul);
numbers!(u8 u16 u32 u64 u128 usize i8 i16 i32 i64 i128 isize: wrapping_neg, 0, wrapping_add, 1, wrapping_mul);
bit_sets!(bool u8 u16 u32 u64 u128 usize i8 i16 i32 i64 i128 isize);
