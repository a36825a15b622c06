//! Memory for what lasts about as long as a launch. A thread keeps the blocks that it frees, so a
//! repeated launch allocates nothing, however many arrays or fused loops it has.

use std::alloc::{AllocError, Allocator, Global, Layout};
use std::cell::Cell;
use std::ops::{Deref, DerefMut};
use std::ptr::NonNull;

/// The size of the smallest block, and the alignment of all. Each class is twice the one before.
const SMALLEST: usize = 64;
const CLASSES: usize = 13;
/// A thread keeps no more than this.
const MOST_BYTES: usize = 2 << 20;

/// A `Vec` in such memory.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct List<T>(Vec<T, Recycler>);

#[derive(Clone, Copy)]
pub struct Recycler;

/// A free block starts with the next of its class.
type Link = Option<NonNull<u8>>;

struct Bins {
    /// By class.
    first: [Cell<Link>; CLASSES],
    bytes: Cell<usize>,
}

thread_local! {
    static BINS: Bins = const { Bins { first: [const { Cell::new(None) }; CLASSES], bytes: Cell::new(0) } };
}

/// `None` if such memory is not kept.
#[inline]
fn class_of(layout: Layout) -> Option<usize> {
    let class = (layout.size().checked_sub(1)? / SMALLEST).bit_width() as usize;
    (class < CLASSES && layout.align() <= SMALLEST).then_some(class)
}

#[inline]
fn block(class: usize) -> Layout {
    Layout::from_size_align(SMALLEST << class, SMALLEST).expect("a block is small")
}

// SAFETY: each block is the global allocator's, with the layout of its class, which suits every
// layout in that. It is either in one thread's bins or with one owner.
unsafe impl Allocator for Recycler {
    fn allocate(&self, layout: Layout) -> Result<NonNull<[u8]>, AllocError> {
        let Some(class) = class_of(layout) else { return Global.allocate(layout) };
        let start = match BINS.try_with(|bins| bins.take(class)) {
            Ok(Some(kept)) => kept,
            _ => Global.allocate(block(class))?.cast(),
        };
        Ok(NonNull::slice_from_raw_parts(start, layout.size()))
    }

    unsafe fn deallocate(&self, start: NonNull<u8>, layout: Layout) {
        // SAFETY: `allocate` has given it, for a layout of the same class.
        unsafe {
            match class_of(layout) {
                Some(class) if BINS.try_with(|bins| bins.keep(class, start)) == Ok(true) => {}
                class => Global.deallocate(start, class.map_or(layout, block)),
            }
        }
    }
}

impl Bins {
    fn take(&self, class: usize) -> Link {
        let start = self.first[class].get()?;
        // SAFETY: `keep` has written the link.
        self.first[class].set(unsafe { start.cast::<Link>().read() });
        self.bytes.update(|bytes| bytes - (SMALLEST << class));
        Some(start)
    }

    /// Declines, with `false`, if they are full.
    ///
    /// # Safety
    ///
    /// It must be a block of that class that nothing uses.
    unsafe fn keep(&self, class: usize, start: NonNull<u8>) -> bool {
        let bytes = self.bytes.get() + (SMALLEST << class);
        if bytes <= MOST_BYTES {
            // SAFETY: a block has room for a link.
            unsafe { start.cast::<Link>().write(self.first[class].replace(Some(start))) };
            self.bytes.set(bytes);
        }
        bytes <= MOST_BYTES
    }
}

impl Drop for Bins {
    fn drop(&mut self) {
        for class in 0..CLASSES {
            while let Some(start) = self.take(class) {
                // SAFETY: that is its layout.
                unsafe { Global.deallocate(start, block(class)) }
            }
        }
    }
}

impl<T> Default for List<T> {
    fn default() -> Self {
        List(Vec::new_in(Recycler))
    }
}

impl<T> Deref for List<T> {
    type Target = Vec<T, Recycler>;

    fn deref(&self) -> &Self::Target {
        &self.0
    }
}

impl<T> DerefMut for List<T> {
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.0
    }
}

impl<T> FromIterator<T> for List<T> {
    fn from_iter<I: IntoIterator<Item = T>>(items: I) -> Self {
        let mut list = List::default();
        list.extend(items);
        list
    }
}

impl<T: Clone> From<&[T]> for List<T> {
    fn from(items: &[T]) -> Self {
        let mut list = List::default();
        list.extend_from_slice(items);
        list
    }
}

impl<T> IntoIterator for List<T> {
    type Item = T;
    type IntoIter = <Vec<T, Recycler> as IntoIterator>::IntoIter;

    fn into_iter(self) -> Self::IntoIter {
        self.0.into_iter()
    }
}

impl<'a, T> IntoIterator for &'a List<T> {
    type Item = &'a T;
    type IntoIter = std::slice::Iter<'a, T>;

    fn into_iter(self) -> Self::IntoIter {
        self.0.iter()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_block_is_used_again_for_any_size_in_its_class() {
        let address = |len| List::from(&vec![0u8; len][..]).as_ptr();
        assert_eq!(address(129), address(256));
        assert_ne!(address(256), address(257));
    }

    #[test]
    fn lists_of_any_size_keep_their_items_on_any_thread() {
        let lens = || (0..400).map(|_| fastrand::usize(..1 << 17) >> fastrand::u32(0..18));
        let fill =
            move || Vec::from_iter(lens().map(|len| List::from_iter((0..len).filter(|_| true))));
        let check = |lists: Vec<List<usize>>| {
            assert!(lists.into_iter().all(|it| it.iter().copied().eq(0..it.len())));
            assert!(BINS.with(|bins| bins.bytes.get()) <= MOST_BYTES);
        };
        check(std::thread::spawn(fill).join().unwrap());
        check(fill());
    }

    #[test]
    fn a_value_has_any_alignment_that_it_asks_for() {
        #[repr(align(512))]
        struct Wide(#[expect(dead_code, reason = "it only takes room")] u8);
        assert!((0..9).all(|_| (&raw const *Box::new_in(Wide(0), Recycler)).is_aligned()));
    }
}
