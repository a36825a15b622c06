//! An inner loop's range, in a form that can be walked in any order.

use core::ops::{Range, RangeInclusive};

use crate::{LoopVariable, intrinsic};

/// The `count` integers from `first`.
pub struct Indices<K> {
    pub(super) first: K,
    pub(super) count: u64,
}

/// Those of `a..b`.
#[inline(always)]
pub fn half_open<K: LoopVariable>(Range { start, end }: Range<K>) -> Indices<K> {
    Indices { first: start, count: intrinsic::count(start, end) as u64 }
}

/// Those of `a..=b`.
#[inline(always)]
pub fn closed<K: LoopVariable>(range: RangeInclusive<K>) -> Indices<K> {
    let (first, last) = range.into_inner();
    Indices { first, count: intrinsic::count_inclusive(first, last) as u64 }
}
