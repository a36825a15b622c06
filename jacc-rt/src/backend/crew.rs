//! Shares pieces of work between the calling thread and rayon's.
//!
//! Each thread that launches loops has a crew, with a section of the pieces for each helper. A helper
//! is a job of rayon's that lingers at its section, so a run of loops needs no wake-ups, and each core
//! keeps to the data that its cache has.
//!
//! The caller runs whatever no helper has claimed, and never another of rayon's jobs. So it may hold
//! a lock that those wait for, and it never waits for a helper to come.

use std::any::Any;
use std::cell::{Cell, UnsafeCell};
use std::collections::BTreeMap;
use std::iter::{from_fn, once};
use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release, SeqCst};
use std::sync::atomic::{AtomicBool, AtomicU32, AtomicU64, fence};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread::{self, Thread};
use std::time::{Duration, Instant};

use crossbeam_utils::CachePadded;

/// How long a thread waits before it sleeps. Waking takes a fair part of that.
const LINGER: Duration = Duration::from_micros(100);
/// After this much of that, it lets any other thread have its core, and a helper looks for other jobs.
const SPIN: Duration = Duration::from_micros(5);
/// A helper goes back to rayon this often, however quickly loops come, so that other jobs get a turn.
const TENURE: Duration = Duration::from_millis(5);

type Work<'a> = dyn Fn(usize) + Sync + 'a;
type Panics = BTreeMap<u32, Box<dyn Any + Send>>;

thread_local! {
    /// Empty while it is at work, so a loop within a piece gets another.
    static CREW: Cell<Option<Arc<Crew>>> = const { Cell::new(None) };
    /// When work last found no helpers, and was too short to call any.
    static LAST_MISSED: Cell<Option<Instant>> = const { Cell::new(None) };
}

struct Crew {
    /// The first is the caller's.
    sections: Box<[CachePadded<Section>]>,
    /// By section, whether a helper is there or on its way.
    is_staffed: Box<[AtomicBool]>,
    caller: Thread,
    is_caller_asleep: AtomicBool,
    /// By piece.
    panics: CachePadded<Mutex<Panics>>,
}

#[derive(Default)]
struct Section {
    /// Valid while any piece is unfinished, and changed only while none is.
    offer: UnsafeCell<Option<Offer>>,
    /// The start of a range of pieces, and in the high half its end.
    unclaimed: AtomicU64,
    unfinished: AtomicU32,
}

// SAFETY: the work is `Sync`, and the counts keep each reader of the offer apart from its writer.
unsafe impl Sync for Section {}
// SAFETY: the same.
unsafe impl Send for Section {}

#[derive(Clone, Copy)]
struct Offer {
    work: *const Work<'static>,
    /// The sections that a helper looks into after its own: none, if each has a single piece.
    sections_to_relieve: usize,
}

/// A section's own thread works from the front, and others from the back.
#[derive(Clone, Copy)]
enum End {
    Front,
    Back,
}

/// Whether work that is too short to wake helpers for should be shared: some are there, or such
/// work comes often enough to keep them.
pub fn is_at_hand() -> bool {
    let has_helpers = |own: &Cell<Option<Arc<Crew>>>| {
        let crew = own.take()?;
        let has_any = crew.is_staffed.iter().any(|it| it.load(Relaxed));
        own.set(Some(crew));
        Some(has_any)
    };
    CREW.try_with(has_helpers) == Ok(Some(true)) || {
        let now = Instant::now();
        LAST_MISSED.replace(Some(now)).is_some_and(|last| now - last < LINGER)
    }
}

/// Runs `work` once for each number below `pieces`, on at most so many `threads`, and then raises
/// the first of its panics, if it had any.
pub fn share(pieces: usize, threads: usize, work: &Work) {
    if pieces.min(threads) <= 1 {
        return (0..pieces).for_each(work);
    }
    let crew = CREW.try_with(Cell::take).ok().flatten().unwrap_or_else(Crew::new);
    crew.lead(pieces, threads.min(pieces).min(crew.sections.len()), work);
    let mut panics = std::mem::take(&mut *crew.panics());
    _ = CREW.try_with(|own| own.set(Some(crew)));
    if let Some((_, first)) = panics.pop_first() {
        resume_unwind(first);
    }
}

impl Crew {
    fn new() -> Arc<Self> {
        let threads = 0..rayon::current_num_threads();
        Arc::new(Crew {
            sections: threads.clone().map(|_| CachePadded::default()).collect(),
            is_staffed: threads.map(|_| AtomicBool::new(false)).collect(),
            caller: thread::current(),
            is_caller_asleep: AtomicBool::new(false),
            panics: CachePadded::default(),
        })
    }

    /// The caller's part. It does not unwind, and all pieces are finished when it returns.
    fn lead(self: &Arc<Self>, pieces: usize, threads: usize, work: &Work) {
        let pieces = u64::from(u32::try_from(pieces).expect("no work has 2³² pieces"));
        let offer = Offer {
            // SAFETY: only the lifetime changes. It is called for claimed pieces alone, and this waits for those.
            work: unsafe { std::mem::transmute::<*const Work, *const Work<'static>>(work) },
            sections_to_relieve: if pieces > threads as u64 { threads } else { 0 },
        };
        let sections = &self.sections[..threads];
        let border = |section: usize| (section as u64 * pieces / threads as u64) as u32;
        for (number, section) in sections.iter().enumerate().rev() {
            // SAFETY: only this thread opens sections, and it has waited for the last work's pieces.
            unsafe { section.open(offer, border(number)..border(number + 1)) };
        }
        // Either this sees that a helper has left, or that sees the pieces as it leaves.
        fence(SeqCst);
        if self.is_staffed[1..threads].iter().any(|it| !it.load(Relaxed)) {
            self.call_helpers(1..threads);
        }
        self.work_on(&sections[0], End::Front);
        for section in &sections[1..] {
            self.work_on(section, End::Back);
        }
        let mut rest = sections.iter().peekable();
        let mut is_finished = || {
            while rest.next_if(|it| it.unfinished.load(SeqCst) == 0).is_some() {}
            rest.peek().is_none()
        };
        if !is_finished() && !linger(Instant::now(), LINGER, &mut is_finished) {
            self.is_caller_asleep.store(true, SeqCst);
            while !is_finished() {
                thread::park();
            }
            self.is_caller_asleep.store(false, Relaxed);
        }
    }

    /// Calls one for each of the `sections` that has none. That takes long, so each calls some of the rest.
    fn call_helpers(self: &Arc<Self>, mut sections: Range<usize>) {
        while !sections.is_empty() {
            let middle = sections.start.midpoint(sections.end);
            let later = middle + 1..std::mem::replace(&mut sections.end, middle);
            if self.is_staffed[middle].swap(true, SeqCst) {
                self.call_helpers(later);
                continue;
            }
            let crew = self.clone();
            rayon::spawn(move || {
                crew.call_helpers(later);
                crew.stay_at(middle);
            });
        }
    }

    /// A helper's part. Nothing tells it that rayon has other jobs, so it leaves now and then to look.
    fn stay_at(&self, own: usize) {
        // If the caller is one of rayon's threads, it may have come to this job itself.
        let tenure =
            if thread::current().id() == self.caller.id() { Duration::ZERO } else { TENURE };
        let (arrival, has_work) = (Instant::now(), || self.sections[own].has_unclaimed());
        let (mut idle_since, mut patience) = (arrival, SPIN);
        loop {
            while idle_since - arrival < tenure && linger(idle_since, patience, has_work) {
                self.help(own);
                (idle_since, patience) = (Instant::now(), SPIN);
            }
            self.is_staffed[own].store(false, Relaxed);
            fence(SeqCst);
            self.help(own);
            let is_over = patience == LINGER || idle_since - arrival >= tenure;
            if is_over || runs_another_job() || self.is_staffed[own].swap(true, SeqCst) {
                return;
            }
            patience = LINGER.min(2 * patience);
        }
    }

    /// Works on a section and then on the others, unless that has new pieces by then.
    fn help(&self, own: usize) {
        let Some(count) = self.work_on(&self.sections[own], End::Front) else { return };
        let others = (own + 1..count).chain(0..own.min(count));
        for other in others.take_while(|_| !self.sections[own].has_unclaimed()) {
            self.work_on(&self.sections[other], End::Back);
        }
    }

    /// Runs pieces until none is unclaimed. If it ran any, gives [`Offer::sections_to_relieve`].
    fn work_on(&self, section: &Section, end: End) -> Option<usize> {
        let first = section.claim(end)?;
        // SAFETY: a piece is unfinished until the count below changes.
        let offer = unsafe { *section.offer.get() }.expect("the section has been opened");
        let mut finished = 0;
        for piece in once(first).chain(from_fn(|| section.claim(end))) {
            // SAFETY: the caller is waiting for this piece.
            let work = || unsafe { (*offer.work)(piece as usize) };
            if let Err(panic) = catch_unwind(AssertUnwindSafe(work)) {
                self.panics().insert(piece, panic);
            }
            finished += 1;
        }
        let is_last = section.unfinished.fetch_sub(finished, SeqCst) == finished;
        if is_last && self.is_caller_asleep.load(SeqCst) {
            self.caller.unpark();
        }
        Some(offer.sections_to_relieve)
    }

    fn panics(&self) -> MutexGuard<'_, Panics> {
        self.panics.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Section {
    /// # Safety
    ///
    /// All its earlier pieces must be finished, and no other thread may open it meanwhile.
    unsafe fn open(&self, offer: Offer, pieces: Range<u32>) {
        // SAFETY: only a thread with an unfinished piece reads it.
        unsafe { *self.offer.get() = Some(offer) };
        self.unfinished.store(pieces.end - pieces.start, Relaxed);
        self.unclaimed.store(packed(pieces), Release);
    }

    fn has_unclaimed(&self) -> bool {
        !unpacked(self.unclaimed.load(Relaxed)).is_empty()
    }

    /// The piece is of whichever work is on offer by then.
    fn claim(&self, end: End) -> Option<u32> {
        let mut claimed = None;
        let without_one = |unclaimed| {
            let mut pieces = unpacked(unclaimed);
            claimed = match end {
                End::Front => pieces.next(),
                End::Back => pieces.next_back(),
            };
            claimed.map(|_| packed(pieces))
        };
        self.unclaimed.try_update(Acquire, Relaxed, without_one).ok().and(claimed)
    }
}

fn packed(pieces: Range<u32>) -> u64 {
    u64::from(pieces.start) | u64::from(pieces.end) << 32
}

fn unpacked(pieces: u64) -> Range<u32> {
    pieces as u32..(pieces >> 32) as u32
}

/// Runs one of rayon's jobs, if there is any. A helper within that does not, or the stack might grow for ever.
fn runs_another_job() -> bool {
    thread_local!(static IS_WITHIN: Cell<bool> = const { Cell::new(false) });
    !IS_WITHIN.replace(true) && {
        let has_run = rayon::yield_now() == Some(rayon::Yield::Executed);
        IS_WITHIN.set(false);
        has_run
    }
}

/// Stays awake until `has_come`, or else gives `false` once its `patience` is over.
fn linger(since: Instant, patience: Duration, mut has_come: impl FnMut() -> bool) -> bool {
    const POLLS_PER_CLOCK: usize = 32;
    loop {
        for _ in 0..POLLS_PER_CLOCK {
            if has_come() {
                return true;
            }
            std::hint::spin_loop();
        }
        match since.elapsed() {
            waited if waited > patience => return has_come(),
            waited if waited > SPIN => thread::yield_now(),
            _ => {}
        }
    }
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::AtomicUsize;
    use std::sync::{Barrier, mpsc};

    use rayon::prelude::*;

    use super::*;

    fn pool(threads: usize) -> rayon::ThreadPool {
        rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap()
    }

    /// Shares work of many sizes, with pauses that let helpers leave.
    fn runs_each_piece_once(rounds: usize) {
        for round in 0..rounds {
            let runs = Vec::from_iter((0..fastrand::usize(..40)).map(|_| AtomicUsize::new(0)));
            share(runs.len(), fastrand::usize(1..12), &|piece| {
                _ = runs[piece].fetch_add(1, Relaxed)
            });
            assert!(runs.iter().all(|it| it.load(Relaxed) == 1));
            if round % 512 == 0 {
                thread::sleep(LINGER.mul_f64(2.0 * fastrand::f64()));
            }
        }
    }

    #[test]
    fn each_piece_runs_once_whoever_shares_it() {
        thread::scope(|scope| {
            (0..3).for_each(|_| _ = scope.spawn(|| runs_each_piece_once(20_000)))
        });
        for threads in [1, 2, 7] {
            pool(threads).install(|| {
                runs_each_piece_once(20_000);
                (0..100).into_par_iter().for_each(|_| runs_each_piece_once(50));
                share(9, 9, &|_| runs_each_piece_once(50));
            });
        }
    }

    #[test]
    fn every_thread_comes_to_work_that_lasts() {
        pool(5).install(|| {
            for _ in 0..300 {
                let all = Barrier::new(5);
                share(5, 5, &|_| _ = all.wait());
                thread::sleep(LINGER.mul_f64(fastrand::f64()));
            }
        });
    }

    #[test]
    fn the_first_panic_is_raised_once_all_pieces_have_run() {
        pool(3).install(|| {
            let runs = AtomicUsize::new(0);
            let work = |piece: usize| {
                runs.fetch_add(1, Relaxed);
                if piece % 5 == 4 {
                    resume_unwind(Box::new(piece));
                }
            };
            let panic = catch_unwind(|| share(30, 3, &work)).unwrap_err();
            assert_eq!((panic.downcast_ref(), runs.into_inner()), (Some(&4usize), 30));
            runs_each_piece_once(10);
        });
    }

    #[test]
    fn other_jobs_get_a_turn_while_work_keeps_coming() {
        pool(2).install(|| {
            let (both, (sender, receiver)) = (Barrier::new(2), mpsc::channel());
            share(2, 2, &|_| _ = both.wait());
            rayon::spawn(move || sender.send(()).unwrap());
            while receiver.try_recv().is_err() {
                share(2, 2, &|_| {});
            }
        });
    }
}
