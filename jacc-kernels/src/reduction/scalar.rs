//! Reductions and scans of a primitive.

use core::marker::PhantomData;
use core::ops::{Deref, DerefMut};

use super::{Negation, Operand, Operator, Partial, is_exact};
use crate::{TypeOf, Views};

/// A type that a parallel loop reduces with no clause, and can scan.
#[diagnostic::on_unimplemented(
    message = "a parallel loop cannot tell that it may reorder this operation on a `{Self}`",
    label = "this is not a primitive number or a `bool`",
    note = "if the type is `Copy` and the operation associative, say so with a clause such as `reduction(+: total)`",
    note = "a `scan` takes only primitives"
)]
pub trait Primitive: Copy {
    crate::demandable!();
}

macro_rules! primitives {
    ($($type:ty)*) => {$(
        #[diagnostic::do_not_recommend]
        impl Primitive for $type {}
    )*};
}
primitives!(bool f32 f64 u8 u16 u32 u64 u128 usize i8 i16 i32 i64 i128 isize);

/// The partial result of one reduction variable.
#[derive(Clone, Copy)]
pub struct Reduction<Op, T> {
    /// The result so far.
    pub value: T,
    operator: PhantomData<Op>,
}

/// Evaluates an operand that the plain loop skips in other iterations than a parallel one does, as
/// in `all = all && operand`. The bounds keep it from changing anything that the iteration can see.
#[inline(always)]
pub fn without_effects<T>(operand: impl Fn() -> T + Sync) -> T {
    operand()
}

/// What each thread starts from.
#[inline(always)]
pub fn seed<Op: Operator<T>, T: Copy>(variable: &T) -> Reduction<Op, T> {
    Reduction { value: Op::seed(*variable), operator: PhantomData }
}

impl<Op: Operator<T>, T: Copy> Reduction<Op, T> {
    /// The type of the variable.
    #[inline(always)]
    pub fn cell(&self) -> TypeOf<T> {
        TypeOf::INFERRED
    }

    /// Takes one operand off the sum.
    #[inline(always)]
    pub fn subtract(&mut self, operand: impl Operand<T>)
    where
        Op: Negation<T>,
    {
        self.fold(Op::negated(operand.value()));
    }

    /// Folds in one operand.
    #[inline(always)]
    pub fn fold(&mut self, operand: impl Operand<T>) {
        self.value = Op::apply(self.value, operand.value());
    }

    /// Folds the total into the variable, which is how its starting value counts once.
    #[inline(always)]
    pub fn finish(self, variable: &mut T) {
        *variable = Op::apply(*variable, self.value);
    }
}

impl<Op: Operator<T>, T: Copy + Send + Sync> Partial for Reduction<Op, T> {
    #[inline(always)]
    fn combine(&mut self, other: Self) {
        self.value = Op::apply(self.value, other.value);
    }

    #[inline(always)]
    fn is_exact() -> bool {
        is_exact::<Op, T>()
    }

    #[inline(always)]
    fn refusal() -> Option<&'static str> {
        (!Op::applies()).then_some(
            "it reduces a type that is not a primitive; if the operation is associative, say so with a `reduction` clause",
        )
    }
}

/// The variable of a scan. Each thread takes it from its own copy in `VIEW`, and leaves it there.
#[derive(Clone, Copy)]
pub struct Running<Op, T, const VIEW: usize>(pub Reduction<Op, T>);

impl<Op, T, const VIEW: usize> Deref for Running<Op, T, VIEW> {
    type Target = Reduction<Op, T>;

    #[inline(always)]
    fn deref(&self) -> &Reduction<Op, T> {
        &self.0
    }
}

impl<Op, T, const VIEW: usize> DerefMut for Running<Op, T, VIEW> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut Reduction<Op, T> {
        &mut self.0
    }
}

impl<Op: Operator<T>, T: Copy + Send + Sync, const VIEW: usize> Partial for Running<Op, T, VIEW> {
    #[inline(always)]
    fn combine(&mut self, _: Self) {}

    #[inline(always)]
    fn is_exact() -> bool {
        is_exact::<Op, T>()
    }

    #[inline(always)]
    fn refusal() -> Option<&'static str> {
        (!Op::applies()).then_some("it scans a type that is not a primitive")
    }

    #[inline(always)]
    fn enter(&mut self, views: Views<'_>) {
        // SAFETY: the maker of the views vouches that this thread has a `T` there.
        self.0.value = unsafe { views.copy(VIEW, false).first::<T>().read() };
    }

    #[inline(always)]
    fn leave(&self, views: Views<'_>) {
        // SAFETY: as in `enter`.
        unsafe { views.copy(VIEW, false).first::<T>().write(self.0.value) }
    }
}
