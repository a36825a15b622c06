//! What the rayon versions use to work a row at a time. Slices of one length need no bounds checks.

use std::ops::Range;

use rayon::prelude::*;

/// These rows of a field, with their numbers.
pub fn rows<T: Send>(
    field: &mut [T],
    width: usize,
    numbers: Range<usize>,
) -> impl IndexedParallelIterator<Item = (usize, &mut [T])> {
    numbers
        .clone()
        .into_par_iter()
        .zip(field[numbers.start * width..numbers.end * width].par_chunks_exact_mut(width))
}

#[inline(always)]
pub fn line<T>(field: &[T], start: usize, len: usize) -> &[T] {
    &field[start..][..len]
}
