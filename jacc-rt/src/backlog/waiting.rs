//! A launch that owns all it needs to run later.

use std::any::TypeId;
use std::num::NonZeroU64;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed};

use super::Need;
use crate::adapt::Decision;
use crate::analysis::{Effects, Nest, Summary};
use crate::backend::Job;
use crate::engine::{ArrayId, HostArray, Lent};
use crate::erased::AnyKernel;
use crate::hints::{Hint, Hints};
use crate::optimise::Traits;
use crate::recycled::{List, Recycler};
use crate::sets::IndexSet;
use crate::site::{Analysis, LoopSite};

pub struct Waiting {
    pub site: &'static LoopSite,
    pub analysis: Arc<Analysis>,
    pub summary: Arc<Summary>,
    /// The device pass has shown that it follows no reference among its captures, which may dangle.
    pub kernel: Box<dyn AnyKernel, Recycler>,
    pub instructions: usize,
    pub hints: List<Hint>,
    /// By array of the loop, and then its [sink](Self::sink).
    pub operands: List<Option<Held>>,
    pub traits: Traits,
    pub decision: Decision,
}

// SAFETY: a kernel is `Sync`, and is only used through a shared reference. Elements are `Send`.
unsafe impl Send for Waiting {}

/// An array of a waiting loop.
#[derive(Clone)]
pub struct Held {
    pub tag: Arc<Tag>,
    pub host: HostArray,
    /// In elements.
    pub len: usize,
    pub element: TypeId,
    pub has_gaps: bool,
    pub written: bool,
}

/// What an array's owner shares with its waiting loops.
pub struct Tag {
    pub id: ArrayId,
    scratch: AtomicU64,
    /// How often the host has used elements that no waiting loop does, since a loop that writes the
    /// array was launched. It may still hold references to them.
    visits: AtomicUsize,
}

impl Tag {
    pub fn unique() -> Self {
        static NEXT_ID: AtomicU64 = AtomicU64::new(0);
        Tag {
            id: NEXT_ID.fetch_add(1, Relaxed),
            scratch: AtomicU64::new(0),
            visits: AtomicUsize::new(0),
        }
    }

    /// Set if nothing will read the array after its region. Arrays with the same number end together.
    pub fn scratch(&self) -> Option<NonZeroU64> {
        NonZeroU64::new(self.scratch.load(Relaxed))
    }

    pub fn is_visited(&self) -> bool {
        self.visits.load(Relaxed) > 0
    }

    /// Counts a visit, and says whether there have been few enough to be worth checking.
    pub fn visit(&self) -> bool {
        const MOST_VISITS: usize = 8;
        self.visits.fetch_add(1, Relaxed) < MOST_VISITS
    }

    pub fn end_visits(&self) {
        self.visits.store(0, Relaxed);
    }

    pub fn set_scratch(&self, region: Option<NonZeroU64>) {
        self.scratch.store(region.map_or(0, NonZeroU64::get), Relaxed);
    }
}

impl Held {
    pub fn lent(&self) -> Lent {
        Lent { id: self.tag.id, len: self.len, written: self.written }
    }
}

impl Waiting {
    pub fn arrays(&self) -> impl Iterator<Item = &Held> {
        self.operands.iter().flatten()
    }

    /// Each of its arrays, with what it does to that.
    pub fn effects(&self) -> impl Iterator<Item = (&Held, &Effects)> {
        self.operands
            .iter()
            .zip(&self.summary.effects)
            .filter_map(|(held, it)| Some((held.as_ref()?, it)))
    }

    /// Whether it must run before that use of some words of an array.
    pub fn stands_in_way(&self, array: &Tag, words: &IndexSet, need: Need) -> bool {
        let meets = |set: &IndexSet| !set.intersection(words).is_empty();
        let mut uses = self.effects().filter(|(held, _)| held.tag.id == array.id);
        uses.any(|(_, it)| meets(&it.writes) || (need != Need::Read && meets(&it.reads)))
    }

    /// The array that gets its result, if the host does not.
    pub fn sink(&self) -> Option<&Held> {
        self.operands.get(self.site.shape.arrays.len())?.as_ref()
    }

    pub fn nest(&self) -> &Nest {
        self.analysis.nest().expect("only a parallel loop waits")
    }

    pub fn job(&self) -> Job<'_> {
        let plain = Job::new(&*self.kernel, self.nest(), self.summary.open_ended);
        Job { hints: Hints(&self.hints), unread: !self.traits.reduces, ..plain }
    }
}
