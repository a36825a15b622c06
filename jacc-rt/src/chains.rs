//! What the host needs for loops over chains of iterators.

use std::iter::Skip;
use std::mem::MaybeUninit;
use std::ops::Range;

/// The runs of `0..count` over which `lens` is the same, each with that value.
///
/// That gives a loop over `chunks` launches whose chunks are all of one length. Only the first or the last item of a chain of iterators can be a short chunk.
pub fn segments<const N: usize>(
    count: usize,
    lens: impl Fn(usize) -> [usize; N],
) -> impl Iterator<Item = (Range<usize>, [usize; N])> {
    let mut start = 0;
    std::iter::from_fn(move || {
        let (first, own) = (start, (start < count).then(|| lens(start))?);
        let mut ends = [1, count - 1].into_iter();
        start = ends.find(|&end| first < end && end < count && lens(end) != own).unwrap_or(count);
        Some((first..start, own))
    })
}

/// Room for all `count` items of a `collect()`, of which `items` may have the first few.
pub fn room<T>(items: &mut Vec<T>, count: usize) -> &mut [MaybeUninit<T>] {
    items.reserve_exact(count - items.len());
    // SAFETY: there is room for so many, and a launch only puts values there.
    unsafe { std::slice::from_raw_parts_mut(items.as_mut_ptr().cast(), count) }
}

/// What a parallel `collect()` may give. An `Option` or a `Result` would stop at the first failure.
#[diagnostic::on_unimplemented(
    message = "a parallel loop cannot collect into `{Self}`",
    label = "collect into a `Vec`, a boxed slice or an `acc::Array`, and convert that"
)]
pub trait Collection: Sized {
    #[doc(hidden)]
    fn __jacc_checked(self) -> Self {
        self
    }
}

#[diagnostic::do_not_recommend]
impl<T> Collection for Vec<T> {}
#[diagnostic::do_not_recommend]
impl<T> Collection for Box<[T]> {}
#[diagnostic::do_not_recommend]
impl<T> Collection for crate::Array<T> {}
#[cfg(feature = "ndarray")]
#[diagnostic::do_not_recommend]
impl<T> Collection for ndarray::Array1<T> {}

/// What is left for the plain loop, once launches have `done` so many items.
pub fn skip<I: IntoIterator>(done: usize, items: I) -> Skip<I::IntoIter> {
    items.into_iter().skip(done)
}
