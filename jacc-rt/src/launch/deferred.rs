//! Leaves a loop to the optimiser: it is skipped, or waits, or runs with those that have waited.

use std::sync::Arc;

use super::{Launch, Reader};
use crate::adapt::{Decision, Placement};
use crate::analysis::Nest;
use crate::backend::{Job, cpu};
use crate::backlog::{Backlog, Waiting};
use crate::data::{Operand, Residency};
use crate::device_code::{self, KernelCode};

use crate::late::Sink;
use crate::optimise::Traits;
use crate::recycled::List;
use crate::report::{Note, Rule};
use crate::site::Analysis;

/// A kernel is cheap if an iteration has at most this many instructions, with its share of the
/// entry's, and no loop.
const CHEAP_INSTRUCTIONS: usize = 200;

/// On the CPU, looking for a repeat would take a share of the time of a shorter loop.
const SHORT_ITERATIONS: i64 = 16 * cpu::TILE_ITERATIONS;

/// A launch whose kernel cannot panic and has no effects but on its arrays.
#[derive(Clone, Copy)]
pub(super) struct Prospect<'a> {
    launch: &'a Launch<'a>,
    analysis: &'a Arc<Analysis>,
    nest: &'a Nest,
    decision: Decision,
    code: &'static KernelCode,
    /// Whether it is to wait even if no other loop does.
    may_start: bool,
}

impl<'a> Launch<'a> {
    /// `None` if the optimiser cannot take the launch, or could gain nothing.
    #[inline]
    pub(super) fn prospect(
        &'a self,
        analysis: &'a Arc<Analysis>,
        nest: &'a Nest,
        decision: Decision,
    ) -> Option<Prospect<'a>> {
        let residencies = || self.operands.iter().filter_map(|it| it.residency);
        (residencies().next().is_some() && self.runtime.lets_loops_wait()).then_some(())?;
        let is_below =
            |most| decision.choice.placement == Placement::Cpu && nest.iterations() < most;
        let may_start = self.runtime.setting.eager
            || (!is_below(cpu::TILE_ITERATIONS) && self.site.patience.will_wait());
        let has_company = || residencies().any(Residency::is_enlisted) && Backlog::own_has_any();
        (may_start || !is_below(SHORT_ITERATIONS) || has_company()).then_some(())?;
        let is_plain = self.site.shape.irregular.is_none()
            && !nest.ordered
            && self.operands.iter().all(|it| it.merger.is_none());
        let code = device_code::get(self.kernel.key()).filter(|_| is_plain)?;
        let can_fail =
            Job::new(self.kernel, nest, false).codes().any(|it| it.can_fail(nest.in_bounds));
        (!can_fail).then_some(Prospect { launch: self, analysis, nest, decision, code, may_start })
    }
}

impl<'a> Prospect<'a> {
    /// Gives `false` if the loop is to run at once after all. Leaves the results alone unless they are read.
    ///
    /// # Safety
    ///
    /// As for [`launch`](super::launch).
    #[inline(never)]
    #[track_caller]
    pub unsafe fn leave_to_optimiser(self) -> bool {
        let Launch { site, operands, kernel, .. } = *self.launch;
        if self.may_repeat() && self.analysis.last_run.is_repeated_by(kernel, operands) {
            self.note(Rule::Invariant);
            return true;
        }
        let Some(backlog) = Backlog::with_own(Arc::clone) else { return false };
        let (is_idle, is_empty) = backlog.state();
        let is_related =
            !is_empty && operands.iter().filter_map(|it| it.residency).any(Residency::is_enlisted);
        if (self.reduces() && self.sink().is_none()) || !self.launch.is_resident() {
            // SAFETY: the caller vouches for the shape.
            return is_related && unsafe { self.run_with(&backlog) };
        }
        if is_idle && !self.may_start {
            // SAFETY: as above.
            return is_related && unsafe { self.run_with(&backlog) };
        }
        // SAFETY: as above, and a guard or an `Array` stands between the program and each array.
        let mut it = unsafe { self.waiting(&backlog, &[]) };
        if let Some(sink) = self.sink() {
            // SAFETY: a slot has a residency of its own.
            sink.fill(|array| it.operands.push(Some(unsafe { array.enlist(&backlog, None) })));
            it.summary = site.summary_with_sink(self.analysis, self.nest).clone();
            self.note(Rule::Kept);
        }
        backlog.push(it);
        self.record();
        true
    }

    /// Takes note of a launch that has run at once.
    pub fn has_run(self) {
        if self.may_repeat() && !self.launch.runtime.has_devices() {
            self.launch.operands.iter().filter_map(|it| it.residency).for_each(Residency::watch);
        }
        self.record();
    }

    fn record(self) {
        if self.may_repeat() {
            self.analysis.last_run.record(self.launch.kernel, self.launch.operands);
        }
    }

    #[track_caller]
    unsafe fn run_with(self, backlog: &Arc<Backlog>) -> bool {
        let (operands, passing) = (self.launch.operands, self.launch.passing());
        // SAFETY: the caller vouches for the shape, and the operands borrow for longer than `passing` lives.
        let last = unsafe { self.waiting(backlog, &passing) };
        let held = last.operands.iter().zip(operands).filter(|(_, it)| it.residency.is_none());
        let ids: List<_> = held.filter_map(|(held, _)| Some(held.as_ref()?.tag.id)).collect();
        if let Some(total) = backlog.run_with(last, |tag| ids.contains(&tag.id)) {
            *self.launch.results.borrow_mut() = total;
        }
        for residency in &passing {
            residency.reclaim(false);
        }
        self.record();
        true
    }

    /// `passing` has a residency for each array, unless none needs one.
    #[track_caller]
    unsafe fn waiting(self, backlog: &Arc<Backlog>, passing: &[Residency]) -> Waiting {
        let Prospect {
            launch: &Launch { site, operands, kernel, hints, .. },
            analysis,
            nest,
            decision,
            code,
            ..
        } = self;
        if kernel.result_size() > 0 && !self.reduces() {
            self.note(Rule::Unread);
        }
        let enlist = |(number, it): (usize, &Operand)| {
            // SAFETY: the caller vouches for the arrays.
            it.layout.is_array.then(|| unsafe { it.enlist(backlog, passing.get(number)) })
        };
        let instructions = code.instructions / kernel.batch() as usize;
        Waiting {
            site,
            analysis: analysis.clone(),
            summary: site.summary(analysis, nest).clone(),
            // SAFETY: the device pass, which has made its code, refuses a body that follows one.
            kernel: unsafe { kernel.boxed() },
            instructions,
            hints: hints.0.into(),
            operands: operands.iter().enumerate().map(enlist).collect(),
            traits: Traits {
                placement: decision.choice.placement,
                reduces: self.reduces(),
                is_spare: false,
                is_tuned: !hints.0.is_empty(),
                is_cheap: code.portable && instructions <= CHEAP_INSTRUCTIONS && code.loops <= 2,
            },
            decision,
        }
    }

    /// Whether it has results that are read.
    fn reduces(self) -> bool {
        self.launch.kernel.result_size() > 0 && !matches!(self.launch.reader, Reader::Nobody)
    }

    /// Set if its result can stay where it is made.
    fn sink(self) -> Option<Sink<'a>> {
        let Reader::Loops(sink) = self.launch.reader else { return None };
        let is_whole = self.decision.choice.placement == Placement::Devices(1);
        (is_whole && sink.bytes() == self.launch.kernel.result_size()).then_some(sink)
    }

    /// Whether running it twice in a row is the same as running it once.
    fn may_repeat(self) -> bool {
        self.launch.kernel.result_size() == 0
            && self.launch.is_resident()
            && self.launch.site.shape.is_idempotent()
    }

    fn note(self, rule: Rule) {
        self.launch.runtime.counters.note(self.launch.site.location, Note::Fired(rule));
    }
}
