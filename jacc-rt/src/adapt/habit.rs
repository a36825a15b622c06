//! Spares a short loop on the CPU the time that it takes to choose its place.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// For how many launches it holds. It is a mask too.
const LAUNCHES: u64 = 0x3F;

/// A tag for the variant of a loop that has gone to the CPU, and in its low bits a countdown.
#[derive(Default)]
pub struct Habit(AtomicU64);

impl Habit {
    pub fn renew(&self, variant: u64) {
        self.0.store(tag(variant) | LAUNCHES, Relaxed);
    }

    /// Whether the launch may go to the CPU unasked. Threads that race only lose some of the count.
    pub fn holds(&self, variant: u64) -> bool {
        let habit = self.0.load(Relaxed);
        let holds = habit & !LAUNCHES == tag(variant) && habit & LAUNCHES > 0;
        if holds {
            self.0.store(habit - 1, Relaxed);
        }
        holds
    }
}

fn tag(variant: u64) -> u64 {
    variant << LAUNCHES.count_ones()
}
