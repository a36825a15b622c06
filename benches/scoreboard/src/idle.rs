//! A pool's threads spin for a while after their work, and would slow the next contender's.

use std::time::{Duration, Instant};

/// In case a pool has been told to spin for ever.
const PATIENCE: Duration = Duration::from_millis(100);

/// Returns once no other thread of this process is running, as far as `/proc` tells.
pub fn wait_for_other_threads() {
    let started = Instant::now();
    while running_threads() > 1 && started.elapsed() < PATIENCE {
        std::thread::sleep(Duration::from_micros(200));
    }
}

fn running_threads() -> usize {
    let threads = std::fs::read_dir("/proc/self/task").into_iter().flatten().flatten();
    let states = threads.flat_map(|thread| std::fs::read_to_string(thread.path().join("stat")));
    states.filter(|state| state.contains(") R ")).count()
}
