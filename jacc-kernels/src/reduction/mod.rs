//! Reductions: what each thread accumulates, and how the partial results are combined.

mod array;
mod custom;
mod operator;
mod scalar;
mod term;

use core::mem::offset_of;

pub use array::{Accumulator, Exact, Merge, Word, atomic_refusal, merge_kernel};
pub use custom::Custom;
pub use operator::*;
pub use scalar::{Primitive, Reduction, Running, seed, without_effects};
pub use term::Term;

use crate::Views;

/// On a CPU, neighbouring iterations reduce into different partial results, so none waits for another.
pub const LANES: usize = 128;

/// One thread's share of all the results of a loop.
///
/// A thread that has failed contributes zero bytes, so `combine` must tolerate them.
pub trait Partial: Copy + Send + Sync {
    /// Folds in the share of another thread, whose iterations come later if they are ordered.
    fn combine(&mut self, other: Self);

    /// Whether each thread must run consecutive iterations.
    #[inline(always)]
    fn is_ordered() -> bool {
        false
    }

    /// Whether the total has the same bits however the iterations are grouped.
    #[inline(always)]
    fn is_exact() -> bool {
        true
    }

    /// Why the loop cannot run in parallel with these types, if it cannot.
    #[inline(always)]
    fn refusal() -> Option<&'static str> {
        None
    }

    /// Comes before a thread's first iteration, if its site is [ordered](crate::Site::ORDERED).
    #[inline(always)]
    fn enter(&mut self, _: Views<'_>) {}

    /// Comes after its last.
    #[inline(always)]
    fn leave(&self, _: Views<'_>) {}

    /// Reads a lane. Each field is kept apart from the others, so that a loop over lanes vectorises.
    ///
    /// # Safety
    ///
    /// [`store`](Self::store) must have filled this lane.
    #[inline(always)]
    unsafe fn load(room: *const u8, lane: usize) -> Self {
        // SAFETY: the caller vouches for the lane.
        unsafe { room.cast::<Self>().add(lane).read() }
    }

    /// Fills a lane.
    ///
    /// # Safety
    ///
    /// `room` must suit a `[Self; LANES]`, and `lane` be below [`LANES`].
    #[inline(always)]
    unsafe fn store(self, room: *mut u8, lane: usize) {
        // SAFETY: the caller vouches for the room.
        unsafe { room.cast::<Self>().add(lane).write(self) }
    }
}

impl Partial for () {
    #[inline(always)]
    fn combine(&mut self, (): ()) {}
}

impl<Head: Partial, Tail: Partial> Partial for (Head, Tail) {
    #[inline(always)]
    fn combine(&mut self, (head, tail): Self) {
        self.0.combine(head);
        self.1.combine(tail);
    }

    #[inline(always)]
    fn is_ordered() -> bool {
        Head::is_ordered() || Tail::is_ordered()
    }

    #[inline(always)]
    fn is_exact() -> bool {
        Head::is_exact() && Tail::is_exact()
    }

    #[inline(always)]
    fn refusal() -> Option<&'static str> {
        Head::refusal().or(Tail::refusal())
    }

    #[inline(always)]
    fn enter(&mut self, views: Views<'_>) {
        self.0.enter(views);
        self.1.enter(views);
    }

    #[inline(always)]
    fn leave(&self, views: Views<'_>) {
        self.0.leave(views);
        self.1.leave(views);
    }

    #[inline(always)]
    unsafe fn load(room: *const u8, lane: usize) -> Self {
        // SAFETY: `store` put the fields there.
        unsafe {
            (
                Head::load(room.add(offset_of!(Self, 0) * LANES), lane),
                Tail::load(room.add(offset_of!(Self, 1) * LANES), lane),
            )
        }
    }

    #[inline(always)]
    unsafe fn store(self, room: *mut u8, lane: usize) {
        // SAFETY: the fields' rooms lie within the whole as the fields do, scaled by `LANES`.
        unsafe {
            self.0.store(room.add(offset_of!(Self, 0) * LANES), lane);
            self.1.store(room.add(offset_of!(Self, 1) * LANES), lane);
        }
    }
}
