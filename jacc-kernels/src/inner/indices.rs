//! An inner loop's range, in a form that can be walked in any order.

use core::ops::{Range, RangeInclusive};

/// A primitive integer type.
#[diagnostic::on_unimplemented(
    message = "a parallel loop cannot count with `{Self}`",
    label = "this must be a range of primitive integers"
)]
pub trait Counter: Copy + Ord {
    /// How far off `later` is, or `u64::MAX` for further than any loop could get.
    fn steps_to(self, later: Self) -> u64;
    /// A later value, wrapping.
    fn plus(self, steps: u64) -> Self;
}

macro_rules! counters {
    ($($type:ty)*) => {$(
        #[diagnostic::do_not_recommend]
        impl Counter for $type {
            #[inline(always)]
            fn steps_to(self, later: Self) -> u64 {
                (later.abs_diff(self) as u128).min(u64::MAX.into()) as u64
            }

            #[inline(always)]
            fn plus(self, steps: u64) -> Self {
                self.wrapping_add(steps as Self)
            }
        }
    )*};
}
counters!(u8 u16 u32 u64 u128 usize i8 i16 i32 i64 i128 isize);

/// The `count` integers from `first`.
pub struct Indices<K> {
    pub(super) first: K,
    pub(super) count: u64,
}

/// Those of `a..b`.
#[inline(always)]
pub fn half_open<K: Counter>(Range { start, end }: Range<K>) -> Indices<K> {
    Indices { first: start, count: start.steps_to(end.max(start)) }
}

/// Those of `a..=b`.
#[inline(always)]
pub fn closed<K: Counter>(range: RangeInclusive<K>) -> Indices<K> {
    let (first, last) = range.into_inner();
    Indices { first, count: if first <= last { first.steps_to(last).saturating_add(1) } else { 0 } }
}
