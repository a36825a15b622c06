//! A few values that are worth finding again.

use std::sync::{Mutex, PoisonError};

/// Enough for a loop that serves many arrays of different sizes, and bounded for one that never repeats.
const REMEMBERED: usize = 48;

/// The most recently used comes first.
pub struct Recent<T>(Mutex<Vec<T>>);

impl<T> Recent<T> {
    pub const fn new() -> Self {
        Recent(Mutex::new(Vec::new()))
    }

    #[inline(never)]
    pub fn find_or_insert<R>(
        &self,
        is_it: impl Fn(&T) -> bool,
        make: impl FnOnce() -> T,
        then: impl FnOnce(&mut T) -> R,
    ) -> R {
        let mut values = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let position = values.iter().position(is_it).unwrap_or_else(|| {
            values.truncate(REMEMBERED - 1);
            values.push(make());
            values.len() - 1
        });
        values[..=position].rotate_right(1);
        then(&mut values[0])
    }
}
