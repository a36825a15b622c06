//! Where the threads that share a launch leave the results of its pieces.

use std::cell::UnsafeCell;
use std::mem::MaybeUninit;

use crate::erased::Results;

/// No two holes share one, or their threads would fight over it.
#[repr(align(64))]
struct CacheLine(#[expect(dead_code, reason = "it is used as bytes")] [u8; 64]);

type Room = UnsafeCell<MaybeUninit<CacheLine>>;

/// Only a long launch has more, so it can afford to allocate.
const LINES_ON_STACK: usize = 256;

#[derive(Clone, Copy)]
pub struct Pigeonholes<'a> {
    room: &'a [Room],
    result_size: usize,
}

// SAFETY: results are `Send`, and each hole has one user at a time.
unsafe impl Sync for Pigeonholes<'_> {}

impl Pigeonholes<'_> {
    /// Lends `count` of them to `work`.
    pub fn with(count: usize, result_size: usize, work: impl FnOnce(Pigeonholes)) {
        let lines = count * lines_for(result_size);
        let on_stack = [const { Room::new(MaybeUninit::uninit()) }; LINES_ON_STACK];
        let on_heap: Vec<_>;
        let room = match on_stack.get(..lines) {
            Some(room) => room,
            None => {
                on_heap = (0..lines).map(|_| Room::new(MaybeUninit::uninit())).collect();
                &on_heap
            }
        };
        work(Pigeonholes { room, result_size });
    }

    /// # Safety
    ///
    /// No other thread may use that hole meanwhile.
    pub unsafe fn put(&self, number: usize, results: &Results) {
        // SAFETY: the hole has room, and the caller vouches for the rest.
        unsafe { results.write_to(self.address(number), self.result_size) }
    }

    /// # Safety
    ///
    /// As for [`put`](Self::put).
    pub unsafe fn get(&self, number: usize, results: &mut Results) {
        // SAFETY: the hole has that size, and the caller vouches for the rest.
        unsafe { results.read_from(self.address(number), self.result_size) }
    }

    fn address(&self, number: usize) -> *mut u8 {
        let lines = lines_for(self.result_size);
        UnsafeCell::raw_get(self.room[number * lines..][..lines].as_ptr()).cast()
    }
}

fn lines_for(bytes: usize) -> usize {
    bytes.div_ceil(size_of::<CacheLine>())
}
