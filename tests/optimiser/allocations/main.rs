//! Once a time loop on resident arrays has settled down, its launches allocate nothing.
//!
//! The virtual GPU has an allocator of its own, so only jacc's allocations are counted.
#![allow(clippy::needless_range_loop, reason = "index loops are the subject")]

mod programs;

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;

use test_support::Backend::{Devices, Virtual};
use test_support::Run;

/// A stretch has more steps than there can be waiting loops. In some, a kernel or a graph is made.
const STRETCH: usize = 520;
const STRETCHES: usize = 4;

thread_local! {
    static ALLOCATIONS: Cell<usize> = const { Cell::new(0) };
    /// The fewest that any stretch of a time loop has had.
    static FEWEST: Cell<usize> = const { Cell::new(0) };
}

struct Counting;

// SAFETY: it is the system's allocator.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        ALLOCATIONS.set(ALLOCATIONS.get() + 1);
        // SAFETY: the caller makes the same promise.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, address: *mut u8, layout: Layout) {
        // SAFETY: the caller makes the same promise.
        unsafe { System.dealloc(address, layout) }
    }
}

#[global_allocator]
static COUNTING: Counting = Counting;

fn begin(step: usize) {
    if step.is_multiple_of(STRETCH) {
        let count = ALLOCATIONS.take();
        FEWEST.set(if step == 0 { usize::MAX } else { FEWEST.get().min(count) });
    }
}

#[test]
#[ignore = "the tests below run it, each in a process of its own"]
fn settled_programs() {
    let counts = programs::ALL.map(|(name, program)| {
        program(STRETCHES * STRETCH + 1, begin);
        (name, FEWEST.get())
    });
    assert!(counts.iter().all(|&(_, count)| count == 0), "{counts:?}");
}

macro_rules! setups {
    ($($name:ident: $backend:expr, $effort:literal;)*) => {$(
        #[test]
        fn $name() {
            // Rayon allocates when it is asked for a helper.
            let run = Run::tests("settled_programs", $backend).env("RAYON_NUM_THREADS", "1");
            run.env("JACC_OPT", $effort).succeed();
        }
    )*};
}

setups! {
    on_the_cpu: Devices("cpu"), "on";
    on_a_gpu: Virtual(1, "on"), "on";
    on_a_gpu_with_loops_as_written: Virtual(1, "on"), "off";
    on_a_gpu_with_woven_kernels: Virtual(1, "on"), "eager";
    on_three_gpus: Virtual(3, "on"), "on";
    on_three_gpus_with_loops_as_written: Virtual(3, "on"), "off";
    on_three_gpus_with_woven_kernels: Virtual(3, "on"), "eager";
}
