//! Each thread's loops that have been launched but not yet run, so that they can be optimised together.
//!
//! A loop may wait if nothing could tell: it cannot panic, its results are not read, and each of its
//! arrays has a [`Residency`](crate::data::Residency), which [settles](Backlog::settle) the backlog
//! before the host or another loop uses the array. A backlog's lock is taken before the engine's.

mod drain;
mod enlistment;
mod homes;
mod on_cpu;
mod on_devices;
mod patience;
mod rim;
mod schedules;
mod waiting;

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

pub use enlistment::Enlistment;
use homes::Homes;
pub use patience::Patience;
use schedules::Schedules;
pub use waiting::{Held, Tag, Waiting};

use crate::erased::Results;
use crate::optimise::Fate;
use crate::recycled::List;
use crate::sets::IndexSet;

/// A time loop runs once it has this many loops and a multiple of [`STEPS`] steps, which passes of
/// most lengths divide.
const ENOUGH: usize = 96;
const STEPS: usize = 24;
/// With this many, it runs at the end of any step.
const MANY: usize = 256;
const MOST: usize = 512;

#[derive(Default)]
pub struct Backlog {
    loops: Mutex<Loops>,
    /// Whether its thread has ended.
    is_abandoned: AtomicBool,
}

#[derive(Default)]
struct Loops {
    /// The spare ones come first.
    waiting: List<Waiting>,
    spares: usize,
    /// Where each step starts: the positions of the loops from the same place in the source as the first.
    steps: Vec<usize>,
    has_timed: bool,
    /// Whether waiting has paid lately.
    is_patient: bool,
    homes: Homes,
    schedules: Schedules,
}

/// What is about to be done with an array.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Need {
    Read,
    Change,
    /// Its memory is let go, and so is that of all the arrays with the same [`Tag::scratch`].
    Discard,
}

struct Own(Arc<Backlog>);

thread_local! {
    static OWN: Own = Own(Arc::default());
}

impl Drop for Own {
    fn drop(&mut self) {
        self.0.is_abandoned.store(true, Relaxed);
    }
}

impl Need {
    pub fn of(writes: bool) -> Self {
        if writes { Need::Change } else { Need::Read }
    }
}

impl Backlog {
    /// Uses this thread's, unless the thread is ending.
    pub fn with_own<T>(work: impl FnOnce(&Arc<Backlog>) -> T) -> Option<T> {
        OWN.try_with(|own| work(&own.0)).ok()
    }

    /// Whether this thread's has to do with any array.
    pub fn own_has_any() -> bool {
        Backlog::with_own(|own| !own.lock().is_empty()) == Some(true)
    }

    /// Whether it is [idle](Loops::is_idle), and whether it is [empty](Loops::is_empty).
    pub fn state(&self) -> (bool, bool) {
        let loops = self.lock();
        (loops.is_idle(), loops.is_empty())
    }

    fn lock(&self) -> MutexGuard<'_, Loops> {
        self.loops.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Whether it will never again have a loop or an array.
    pub fn is_over(&self) -> bool {
        self.is_abandoned.load(Relaxed) && self.loops.try_lock().is_ok_and(|it| it.is_empty())
    }

    /// Runs the loops, if any stands in the way of that use of the array.
    #[track_caller]
    pub fn settle(&self, array: &Tag, need: Need) {
        let mut loops = self.lock();
        let is_in_the_way =
            |held: &Held| held.tag.id == array.id && (held.written || need != Need::Read);
        let mut complaint = Ok(None);
        if loops.waiting.iter().flat_map(Waiting::arrays).any(is_in_the_way) {
            let (due, scratch) = (loops.waiting.len(), array.scratch());
            complaint = loops.drain(due, |tag| match need {
                Need::Discard if tag.id == array.id => Some(Fate::Discarded),
                Need::Discard if scratch.is_some() && tag.scratch() == scratch => {
                    Some(Fate::Discarded)
                }
                _ => (tag.id == array.id).then_some(Fate::Wanted),
            });
        }
        loops.homes.restore(array.id);
        drop(loops);
        // A driver error comes again when the array is used.
        if let Err(drain::Failure::Strict(message)) = complaint {
            assert!(std::thread::panicking(), "{message}");
        }
    }

    /// Lets the host use some words of an array ahead of the waiting loops, if none uses those.
    pub fn lets_pass(&self, array: &Tag, words: &IndexSet, need: Need) -> bool {
        let loops = self.lock();
        !loops.homes.is_away(array.id)
            && !loops.waiting.iter().any(|it| it.stands_in_way(array, words, need))
    }

    /// Runs those of this thread's loops that have not run yet.
    #[track_caller]
    pub fn run_own() {
        let run = |own: &Arc<Backlog>| {
            let mut loops = own.lock();
            let due = loops.waiting.len();
            (!loops.is_idle()).then(|| loops.drain(due, |_| None))
        };
        if let Some(outcome) = Backlog::with_own(run).flatten() {
            drain::raise(outcome);
        }
    }

    /// Has a loop wait. Its arrays must know of this backlog.
    #[track_caller]
    pub fn push(&self, it: Waiting) {
        let mut loops = self.lock();
        let mut outcome = loops.due_before(&it).map(|due| loops.drain(due, |_| None));
        loops.append(it);
        if matches!(outcome, Some(Ok(_))) && !loops.is_patient {
            let due = loops.waiting.len();
            outcome = Some(loops.drain(due, |_| None));
        }
        drop(loops);
        outcome.map(drain::raise);
    }

    /// Runs the loops and then `last`, which is all that may use the arrays that are `passing`.
    /// Gives its results, if they are read.
    #[track_caller]
    pub fn run_with(&self, last: Waiting, passing: impl Fn(&Tag) -> bool) -> Option<Results> {
        let mut loops = self.lock();
        loops.append(last);
        let due = loops.waiting.len();
        let outcome = loops.drain(due, |tag| passing(tag).then_some(Fate::Wanted));
        drop(loops);
        drain::raise(outcome)
    }
}

impl Loops {
    /// Whether all its loops have run at least once.
    pub fn is_idle(&self) -> bool {
        self.waiting.len() == self.spares
    }

    /// Whether it has nothing to do with any array.
    pub fn is_empty(&self) -> bool {
        self.waiting.is_empty() && self.homes.is_empty()
    }

    fn starts_a_step(&self, it: &Waiting) -> bool {
        self.waiting.get(self.spares).is_none_or(|first| std::ptr::eq(first.site, it.site))
    }

    fn append(&mut self, it: Waiting) {
        if self.starts_a_step(&it) {
            self.steps.push(self.waiting.len());
        }
        self.has_timed |= it.decision.choice.is_timed;
        self.waiting.push(it);
    }

    /// How many loops should run before `next` joins them. The latest step stays, to show what comes.
    fn due_before(&self, next: &Waiting) -> Option<usize> {
        let (len, whole_steps) = (self.waiting.len(), self.steps.len().saturating_sub(1));
        // Its place should be chosen with that timing in hand.
        let is_its_timing =
            |it: &Waiting| it.decision.choice.is_timed && std::ptr::eq(it.site, next.site);
        if len >= MOST || (self.has_timed && self.waiting[self.spares..].iter().any(is_its_timing))
        {
            return Some(len);
        }
        let due = *self.steps.last().filter(|_| whole_steps > 0 && self.starts_a_step(next))?;
        (due >= MANY || (due >= ENOUGH && whole_steps.is_multiple_of(STEPS))).then_some(due)
    }
}
