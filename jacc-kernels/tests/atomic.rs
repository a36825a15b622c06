//! The atomic operations on the host, with threads that contend for one element.

use std::cell::UnsafeCell;
use std::thread;

use jacc_kernels::atomic::{self, AtomicOperator, Difference};
use jacc_kernels::reduction::{Product, Sum};

const THREADS: u32 = 4;
const STEPS: u32 = 50_001;

fn contend<Op: AtomicOperator, T: Copy + Sync>(start: T, operand: T) -> T {
    struct Shared<T>(UnsafeCell<T>);
    // SAFETY: the threads use it only atomically.
    unsafe impl<T> Sync for Shared<T> {}
    let shared = Shared(UnsafeCell::new(start));
    let work = |shared: &Shared<T>| {
        for step in 0..STEPS {
            // SAFETY: the element is live, and all its uses are atomic.
            unsafe { atomic::fetch::<Op, T>(shared.0.get(), operand, step % 2 == 0) };
        }
    };
    thread::scope(|scope| (0..THREADS).for_each(|_| drop(scope.spawn(|| work(&shared)))));
    shared.0.into_inner()
}

#[test]
fn no_update_is_lost() {
    let count = THREADS * STEPS;
    assert_eq!(contend::<Sum, _>(0u8, 1), count as u8);
    assert_eq!(contend::<Sum, _>(0f32, 1.0), count as f32);
    assert_eq!(contend::<Difference, _>(0f64, 1.0), -f64::from(count));
    assert_eq!(contend::<Product, _>(1u64, 3), 3u64.wrapping_pow(count));
}

#[test]
#[should_panic = "no such atomic operation"]
fn other_types_are_refused() {
    // SAFETY: the element is live, and no other thread has it.
    unsafe { atomic::load(&mut [0u8; 4]) };
}
