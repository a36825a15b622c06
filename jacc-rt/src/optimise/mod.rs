//! The optimiser: a pure function from the loops that are waiting to a schedule for them.
//!
//! [`dead`] drops loops, [`group`] reorders and groups the rest, with [`pointwise`] and [`stencil`]
//! to lay them over a grid, and [`storage`] decides what each group need not store. Which loops
//! wait, and carrying a schedule out, belong to [`backlog`](crate::backlog).

mod allowance;
mod circles;
mod dead;
mod group;
mod liveness;
mod pointwise;
mod program;
mod schedule;
mod stencil;
mod storage;
mod tables;
#[cfg(test)]
mod tests;
mod verify;
mod views;

pub use allowance::Allowance;
pub use group::is_promising;
pub use program::{Array, Fate, Loop, Program, Setting, Traits};
pub use schedule::{Exchange, Fusion, Schedule, Single, Step};

/// Not to allocate an array of this many bytes is worth any effort.
pub const LARGE_BYTES: f64 = 1e6;

/// Why two loops do not become one kernel. The report shows it.
type Refusal = &'static str;

/// The schedule that takes no time to make.
pub fn as_written(program: &Program) -> Schedule {
    let step = |number| Step::Single(Single { number, exchange: None });
    Schedule { steps: (0..program.due).map(step).collect(), ..Schedule::default() }
}

pub fn optimise(program: &Program) -> Schedule {
    let mut schedule = Schedule::default();
    let live = dead::sift(program, &mut schedule);
    debug_assert_eq!(verify::order(program, &live, &schedule), Ok(()));
    let groups = group::form(program, &live, &mut schedule.notes);
    let regrouped = || groups.iter().flat_map(|group| group.loops.clone()).collect::<Vec<_>>();
    debug_assert_eq!(verify::order(program, &regrouped(), &schedule), Ok(()));
    storage::settle(program, groups, &mut schedule);
    debug_assert_eq!(verify::values(program, &schedule), Ok(()), "{schedule}");
    schedule
}
