//! Arrays that have traded their memory on the host, in place of copying one to another.

use std::mem::MaybeUninit;

use super::rim::Rim;
use super::{Held, Waiting};
use crate::backend::crew;
use crate::engine::{ArrayId, HostArray};
use crate::sets::IndexSet;

/// A thread exchanges this many bytes at a time.
const PIECE_BYTES: usize = 256 << 10;

/// Each array is [restored](Self::restore) before anything but a waiting loop uses it, or its memory.
#[derive(Default)]
pub struct Homes {
    lodgers: Vec<Lodger>,
    /// They stay open from step to step, and have no array in common.
    rims: Vec<Rim>,
}

/// An array whose values are in another's memory.
struct Lodger {
    id: ArrayId,
    own: HostArray,
    lodging: *mut u8,
}

// SAFETY: elements are `Send`.
unsafe impl Send for Homes {}

impl Homes {
    pub fn is_empty(&self) -> bool {
        self.lodgers.is_empty() && self.rims.is_empty()
    }

    pub fn is_away(&self, id: ArrayId) -> bool {
        self.lodgers.iter().any(|it| it.id == id) || self.rims.iter().any(|it| it.has(id))
    }

    /// Where an array's values are.
    pub fn address(&self, array: &Held) -> *mut u8 {
        address(&self.lodgers, array)
    }

    /// Puts an array's values back in its own memory.
    pub fn restore(&mut self, id: ArrayId) {
        self.close(|rim| rim.has(id));
        let Some(own) = self.lodgers.iter().position(|it| it.id == id) else { return };
        let Lodger { own: home, lodging, .. } = self.lodgers.swap_remove(own);
        let other = self.lodgers.iter_mut().find(|it| it.lodging == home.address);
        other.expect("another is there").lodging = lodging;
        self.lodgers.retain(|it| it.lodging != it.own.address);
        let bytes = home.words * home.word_size;
        let ends = [home.address, lodging].map(<*mut u8>::expose_provenance);
        let pieces = bytes.div_ceil(PIECE_BYTES);
        crew::share(pieces, pieces, &|piece| {
            let start = piece * PIECE_BYTES;
            let [a, b] = ends
                .map(|end| std::ptr::with_exposed_provenance_mut::<MaybeUninit<u8>>(end + start));
            // SAFETY: both arrays have this size, and nothing uses either until it is restored.
            unsafe { std::ptr::swap_nonoverlapping(a, b, PIECE_BYTES.min(bytes - start)) }
        });
    }

    /// Readies the arrays of a loop that is about to run.
    pub fn make_way(&mut self, it: &Waiting) {
        self.close(|rim| rim.is_in_way_of(it));
    }

    /// Lets the arrays [trade](Self::trade) their `words`. Outside those, only the first may be read.
    ///
    /// # Safety
    ///
    /// They must have the same size, and a waiting loop must write each.
    pub unsafe fn open(&mut self, arrays: &[&Held], words: &IndexSet) {
        if !self.rims.iter().any(|rim| rim.serves(arrays, words)) {
            self.close(|rim| arrays.iter().any(|it| rim.has(it.tag.id)));
            // SAFETY: the caller vouches for the sizes, and each is restored before any other use.
            let rim = unsafe { Rim::open(arrays, words, |it| self.address(it)) };
            self.rims.push(rim);
        }
    }

    /// Has two arrays that are [open](Self::open) together trade their memory.
    pub fn trade(&mut self, pair: [&Held; 2]) {
        let [from, to] = pair.map(|it| self.address(it));
        self.lodgers.retain(|it| pair.iter().all(|held| held.tag.id != it.id));
        let lodger = |(it, lodging): (&Held, _)| Lodger { id: it.tag.id, own: it.host, lodging };
        let lodgers = pair.into_iter().zip([to, from]).map(lodger);
        self.lodgers.extend(lodgers.filter(|it| it.lodging != it.own.address));
    }

    fn close(&mut self, is_due: impl Fn(&Rim) -> bool) {
        for rim in self.rims.extract_if(.., |rim| is_due(rim)) {
            rim.close(|array| address(&self.lodgers, array));
        }
    }
}

fn address(lodgers: &[Lodger], array: &Held) -> *mut u8 {
    lodgers.iter().find(|it| it.id == array.tag.id).map_or(array.host.address, |it| it.lodging)
}
