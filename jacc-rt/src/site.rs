//! What the runtime remembers about one loop in the source, so that repeating it is cheap.

use std::cell::Cell;
use std::ops::Deref;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};

use crate::adapt::{Experience, Habit};
use crate::analysis::shape::{Leaf, LoopShape};
use crate::analysis::{Instance, Load, Nest, Summary, Verdict};
use crate::backend::cpu::Pace;
use crate::backend::streaming::Trial;
use crate::backlog::Patience;
use crate::data::Operand;
use crate::inspect::Inspections;
use crate::plan::{Binding, Coherence, Plan};
use crate::recent::Recent;
use crate::repeats::LastRun;

/// A thread keeps the latest analyses of about so many loops.
const AT_HAND: usize = 64;

/// A loop's, and its latest analysis.
type Latest = Option<(&'static LoopSite, Arc<Analysis>)>;

thread_local! {
    /// By [`LoopSite::slot`]. They spare a short loop the lock and the counting of references.
    static LATEST: [Cell<Latest>; AT_HAND] = const { [const { Cell::new(None) }; AT_HAND] };
}

/// The analysis of a running launch, which becomes its thread's latest when it is dropped.
pub(crate) struct Analysed(Latest);

/// One loop in the source.
pub struct LoopSite {
    /// `file:line:column`.
    pub(crate) location: &'static str,
    pub(crate) shape: &'static LoopShape,
    analyses: Recent<Arc<Analysis>>,
    summaries: Recent<Arc<Summary>>,
    pub(crate) patience: Patience,
    pub(crate) experience: Experience,
    warned: AtomicBool,
}

/// The loop with one set of leaves and lengths.
pub(crate) struct Analysis {
    pub instance: Instance,
    pub verdict: Verdict,
    pub load: OnceLock<Load>,
    /// Without a sink, and with one.
    summaries: [OnceLock<Arc<Summary>>; 2],
    pub pace: Pace,
    pub habit: Habit,
    pub streaming: Trial,
    pub last_run: LastRun,
    pub plans: Plans,
    pub inspections: Inspections,
}

/// The plans of one way to run a loop, by the states that it has found its arrays in.
pub(crate) struct Plans(Recent<PlanEntry>);

struct PlanEntry {
    binding: Binding,
    before: Vec<Arc<Coherence>>,
    plan: Arc<Plan>,
}

impl LoopSite {
    /// A loop that has not run yet.
    pub const fn new(location: &'static str, shape: &'static LoopShape) -> Self {
        LoopSite {
            location,
            shape,
            analyses: Recent::new(),
            summaries: Recent::new(),
            patience: Patience::fresh(),
            experience: Experience::none(),
            warned: AtomicBool::new(false),
        }
    }

    #[inline]
    pub(crate) fn analyse(
        &'static self,
        leaves: &[Leaf],
        operands: &[Operand],
        ordered: bool,
    ) -> Analysed {
        let layouts = || operands.iter().map(|operand| &operand.layout);
        let is_it = |known: &Arc<Analysis>| {
            let known = &known.instance;
            known.leaves == leaves && known.ordered == ordered && layouts().eq(&known.layouts)
        };
        let latest = LATEST.try_with(|all| all[self.slot()].take()).ok().flatten();
        let latest = latest.filter(|(site, _)| std::ptr::eq(*site, self));
        if latest.as_ref().is_some_and(|(_, known)| is_it(known)) {
            return Analysed(latest);
        }
        let make = || {
            let (leaves, layouts) = (leaves.to_vec(), layouts().cloned().collect());
            let (shape, resolved) = (self.shape, Vec::new());
            let instance = Instance { shape, leaves, layouts, ordered, skipped_parts: 0, resolved };
            let pace = latest.map_or(Pace::unknown(), |(_, other)| other.pace.as_a_guess());
            Arc::new(Analysis { pace, ..Analysis::of(instance) })
        };
        Analysed(Some((self, self.analyses.find_or_insert(is_it, make, |it| it.clone()))))
    }

    /// Neighbours in memory have different ones.
    fn slot(&self) -> usize {
        std::ptr::from_ref(self).addr() / size_of::<Self>() % AT_HAND
    }

    /// That of one of its analyses. Equal ones are likely to have one address.
    pub(crate) fn summary<'a>(&self, analysis: &'a Analysis, nest: &Nest) -> &'a Arc<Summary> {
        analysis.summaries[0].get_or_init(|| self.shared(analysis.instance.summary(nest)))
    }

    /// The same, for a launch that leaves its result in one more array.
    pub(crate) fn summary_with_sink<'a>(
        &self,
        analysis: &'a Analysis,
        nest: &Nest,
    ) -> &'a Arc<Summary> {
        analysis.summaries[1]
            .get_or_init(|| self.shared(analysis.instance.summary(nest).with_sink()))
    }

    fn shared(&self, summary: Summary) -> Arc<Summary> {
        let own = Arc::new(summary);
        self.summaries.find_or_insert(|known| *known == own, || own.clone(), |it| it.clone())
    }

    /// Whether this is the first time that the loop has something to complain of.
    pub(crate) fn first_warning(&self) -> bool {
        !self.warned.swap(true, Ordering::Relaxed)
    }
}

impl Deref for Analysed {
    type Target = Arc<Analysis>;

    #[inline]
    fn deref(&self) -> &Arc<Analysis> {
        &self.0.as_ref().expect("it has not been dropped").1
    }
}

impl Drop for Analysed {
    #[inline]
    fn drop(&mut self) {
        if let Some((site, _)) = self.0 {
            _ = LATEST.try_with(|all| all[site.slot()].set(self.0.take()));
        }
    }
}

impl Analysis {
    pub fn of(instance: Instance) -> Self {
        let (load, summaries, habit, streaming, last_run, plans, inspections) = Default::default();
        Analysis {
            verdict: instance.verdict(),
            pace: Pace::unknown(),
            instance,
            load,
            summaries,
            habit,
            streaming,
            last_run,
            plans,
            inspections,
        }
    }

    /// Set if the loop is parallel.
    pub fn nest(&self) -> Option<&Nest> {
        if let Verdict::Parallel(nest) = &self.verdict { Some(nest) } else { None }
    }
}

impl Default for Plans {
    fn default() -> Self {
        Plans(Recent::new())
    }
}

impl Plans {
    pub fn get(
        &self,
        binding: &Binding,
        before: &[Arc<Coherence>],
        make: impl FnOnce() -> Plan,
    ) -> Arc<Plan> {
        self.0.find_or_insert(
            |known| known.binding == *binding && known.before == before,
            || {
                let plan = Arc::new(make());
                PlanEntry { binding: binding.clone(), before: before.to_vec(), plan }
            },
            |entry| {
                // Next time round, the states are likely these very ones, and compare by address.
                entry.before.clone_from_slice(before);
                entry.plan.clone()
            },
        )
    }
}
