//! The part of an array that a clause names, as in `create(a[lo..hi])`.

use std::fmt::Debug;
use std::ops::RangeBounds;

use super::{Present, container};
use crate::sets::Span;

/// What stands in a section's brackets.
#[diagnostic::on_unimplemented(
    message = "`{Self}` does not select a part of an array",
    label = "this must be a range of `usize`, such as `..n` or `k..=k`"
)]
pub trait SectionRange {
    jacc_kernels::demandable!();
}

#[diagnostic::do_not_recommend]
impl<R: RangeBounds<usize> + Debug> SectionRange for R {}

/// Positions in an array, as the engine counts them. They may run past its end.
pub struct Section(pub(super) Span);

impl Section {
    /// All of an array, however it grows.
    pub const ALL: Self = Section(0..i64::MAX);

    /// The section `array[range]`, which the program spells as `text`.
    ///
    /// # Panics
    ///
    /// If it is out of bounds.
    #[track_caller]
    pub fn of<T>(
        array: &(impl Present<T> + ?Sized),
        range: impl RangeBounds<usize> + Debug,
        text: &str,
    ) -> Self {
        let (memory, _) = array.__jacc_parts();
        let bounds = (range.start_bound().cloned(), range.end_bound().cloned());
        // SAFETY: the array is borrowed, and no element is read.
        let fits = unsafe { (&*memory).get(bounds) }.is_some();
        let len = memory.len();
        assert!(
            fits,
            "jacc: `{text}` in this clause is out of bounds: the range is {range:?}, and the length is {len}"
        );
        // SAFETY: the same.
        let part = container::part(unsafe { &*memory }, bounds);
        Section(part.start as i64..part.end as i64)
    }
}
