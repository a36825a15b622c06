//! A reduction of any type, with the operator that the user's own code applies.

use core::marker::PhantomData;
use core::mem::{MaybeUninit, offset_of};
use core::ops::Neg;

use super::{AnyOperator, LANES, Operand, Partial, Sum, is_exact};
use crate::TypeOf;

/// The partial result of one variable. If that turns out to be a primitive, `Op` does the work.
#[derive(Clone, Copy)]
pub struct Custom<Op, T: Copy, F: Copy> {
    value: MaybeUninit<T>,
    /// No identity is known, so a thread starts with nothing.
    filled: bool,
    combine: MaybeUninit<F>,
    operator: PhantomData<Op>,
}

impl<Op: AnyOperator, T: Copy, F: Fn(T, T) -> T + Copy> Custom<Op, T, F> {
    /// What each thread starts from.
    #[inline(always)]
    pub fn seed(variable: &T, combine: F) -> Self {
        const { assert!(size_of::<F>() == 0, "a reduction's operator cannot hold values") };
        Custom {
            value: MaybeUninit::new(Op::seed_any(*variable)),
            filled: Op::applies_to::<T>(),
            combine: MaybeUninit::new(combine),
            operator: PhantomData,
        }
    }

    /// The type of the variable.
    #[inline(always)]
    pub fn cell(&self) -> TypeOf<T> {
        TypeOf::INFERRED
    }

    /// Folds in one operand.
    #[inline(always)]
    pub fn fold(&mut self, operand: impl Operand<T>) {
        let operand = operand.value();
        let value = self.get().map_or(operand, |so_far| self.apply(so_far, operand));
        (self.value, self.filled) = (MaybeUninit::new(value), true);
    }

    /// Takes one operand off the sum.
    #[inline(always)]
    pub fn subtract(&mut self, operand: impl Operand<T>)
    where
        T: Neg<Output = T>,
    {
        self.fold(-operand.value());
    }

    /// Folds the total into the variable, which is how its starting value counts once.
    #[inline(always)]
    pub fn finish(self, variable: &mut T) {
        if let Some(total) = self.get() {
            *variable = self.apply(*variable, total);
        }
    }

    #[inline(always)]
    fn get(&self) -> Option<T> {
        // SAFETY: only the zero bytes of a failed thread may be no `T`, and any primitive allows them.
        (self.filled || Op::applies_to::<T>()).then(|| unsafe { self.value.assume_init() })
    }

    #[inline(always)]
    fn apply(&self, left: T, right: T) -> T {
        if Op::applies_to::<T>() {
            return Op::apply_any(left, right);
        }
        // SAFETY: it has no bytes, and `seed` was given one.
        unsafe { self.combine.assume_init()(left, right) }
    }
}

impl<Op: AnyOperator, T: Copy + Send + Sync, F: Fn(T, T) -> T + Copy + Send + Sync> Partial
    for Custom<Op, T, F>
{
    #[inline(always)]
    fn combine(&mut self, other: Self) {
        if let Some(value) = other.get() {
            self.fold(value);
        }
    }

    #[inline(always)]
    fn is_exact() -> bool {
        is_exact::<Op, T>()
    }

    /// A product of matrices does not commute, and a minimum may have ties.
    #[inline(always)]
    fn is_ordered() -> bool {
        !Op::applies_to::<T>() && typeid::of::<Op>() != typeid::of::<Sum>()
    }

    #[inline(always)]
    unsafe fn load(room: *const u8, lane: usize) -> Self {
        let (values, flags) = (offset_of!(Self, value) * LANES, offset_of!(Self, filled) * LANES);
        // SAFETY: `store` put the fields there.
        unsafe {
            Custom {
                value: room.add(values).cast::<MaybeUninit<T>>().add(lane).read(),
                filled: Op::applies_to::<T>() || room.add(flags).cast::<bool>().add(lane).read(),
                combine: MaybeUninit::uninit(),
                operator: PhantomData,
            }
        }
    }

    #[inline(always)]
    unsafe fn store(self, room: *mut u8, lane: usize) {
        let (values, flags) = (offset_of!(Self, value) * LANES, offset_of!(Self, filled) * LANES);
        // SAFETY: the fields' rooms lie within the whole as the fields do, scaled by `LANES`.
        unsafe {
            room.add(values).cast::<MaybeUninit<T>>().add(lane).write(self.value);
            if !Op::applies_to::<T>() {
                room.add(flags).cast::<bool>().add(lane).write(self.filled);
            }
        }
    }
}
