//! Branches, inner loops and jumps.

use quote::ToTokens;
use syn::visit::Visit;
use syn::{Expr, ExprForLoop, Pat};

use super::Walker;
use crate::analysis::facts::{Edit, InnerLoop};
use crate::analysis::flow::FrameKind;
use crate::analysis::ir::{Condition, Index};
use crate::analysis::symbolic::Local;
use crate::syntax::directive::Manner;

/// This is `jacc_rt::shape::MAX_DEPTH`.
const MAX_DEPTH: usize = 12;

impl Walker<'_> {
    pub(super) fn assuming(&mut self, condition: Condition, walk: impl FnOnce(&mut Self)) {
        if condition == Condition::ALWAYS {
            return walk(self);
        }
        self.flow.assume(condition);
        walk(self);
        self.flow.retract();
    }

    /// Walks a frame. Returns whether something may leave it early.
    pub(super) fn framed(
        &mut self,
        kind: FrameKind,
        label: Option<&syn::Label>,
        walk: impl FnOnce(&mut Self),
    ) -> bool {
        let (first_access, first_requirement) =
            (self.facts.accesses.len(), self.facts.requirements.len());
        self.flow.enter(kind, label);
        self.scoped(walk);
        let frame = self.flow.leave();
        if frame.broken || frame.doubtful {
            self.facts.accesses[first_access..]
                .iter_mut()
                .for_each(|access| access.guard.push(Condition::Unknown));
            self.facts.requirements[first_requirement..]
                .iter_mut()
                .for_each(|requirement| requirement.is_checked = true);
        }
        frame.broken
    }

    /// Walks a frame that runs an unknown number of times.
    pub(super) fn sometimes(
        &mut self,
        kind: FrameKind,
        label: Option<&syn::Label>,
        walk: impl FnOnce(&mut Self),
    ) {
        self.assuming(Condition::Unknown, |walker| {
            walker.framed(kind, label, walk);
        });
    }

    /// Walks one of several alternatives, and keeps in `always` what all of them assign.
    pub(super) fn alternative(
        &mut self,
        reached: Condition,
        always: &mut [bool],
        walk: impl FnOnce(&mut Self),
    ) {
        let before = self.assigned.clone();
        self.assuming(reached, walk);
        let after = std::mem::replace(&mut self.assigned, before);
        always.iter_mut().zip(after).for_each(|(always, assigned)| *always &= assigned);
    }

    pub(super) fn branch(&mut self, branch: &syn::ExprIf) {
        let truth = self.scope.truth(&branch.cond);
        let mut always = vec![true; self.assigned.len()];
        self.scoped(|walker| {
            walker.visit_expr(&branch.cond);
            walker.alternative(truth.clone(), &mut always, |walker| {
                walker.visit_block(&branch.then_branch)
            });
        });
        let otherwise = branch.else_branch.as_ref().map(|(_, otherwise)| otherwise);
        self.alternative(truth.negated(), &mut always, |walker| {
            otherwise.into_iter().for_each(|expr| walker.visit_expr(expr))
        });
        self.assigned = always;
    }

    /// The two passes of a scan. The launch leaves the writes out of the first.
    pub(super) fn passes(&mut self, branch: &syn::ExprIf) {
        self.facts.edits.insert(&*branch.cond, Edit::Summing);
        let assigned = self.assigned.clone();
        self.visit_block(&branch.then_branch);
        (self.assigned, self.summing) = (assigned, false);
        branch.else_branch.iter().for_each(|(_, rest)| self.visit_expr(rest));
    }

    /// Walks a value that the patterns take apart.
    pub(super) fn scrutinee<'p>(
        &mut self,
        value: &Expr,
        patterns: impl IntoIterator<Item = &'p Pat>,
    ) {
        match patterns.into_iter().any(crate::syntax::lends_mutably)
            && matches!(value, Expr::Index(_) | Expr::Field(_))
        {
            true => self.place(value, super::Effect::Update),
            false => self.visit_expr(value),
        }
    }

    pub(super) fn choice(&mut self, choice: &syn::ExprMatch) {
        self.scrutinee(&choice.expr, choice.arms.iter().map(|arm| &arm.pat));
        let mut always = vec![true; self.assigned.len()];
        for arm in &choice.arms {
            self.alternative(Condition::Unknown, &mut always, |walker| {
                walker.scoped(|walker| {
                    walker.bind(&arm.pat, Local::OPAQUE);
                    if let Pat::Guard(guarded) = &arm.pat {
                        walker.visit_expr(&guarded.guard);
                    }
                    walker.visit_expr(&arm.body);
                });
            });
        }
        self.assigned = always;
    }

    pub(super) fn inner_loop(&mut self, expr: &Expr, inner: &ExprForLoop) {
        self.visit_expr(&inner.expr);
        self.facts.open_ends += 1;
        let depth = self.counted_loops.len();
        if depth == MAX_DEPTH {
            let message = format!(
                "a parallel loop and the loops in it may be nested {MAX_DEPTH} deep; move this into a function"
            );
            return self.errors.at(inner.for_token, message);
        }
        let walk_body = |walker: &mut Self, value| {
            walker.bind(&inner.pat, Local { value, ..Local::OPAQUE });
            walker.visit_block(&inner.body);
        };
        let Some(bounds) = self.scope.bounds(&inner.expr) else {
            let item = self.scope.item(&inner.expr);
            return self.sometimes(FrameKind::Loop, inner.label.as_ref(), |walker| {
                walk_body(walker, item)
            });
        };
        let variable =
            Index::Variable { depth, typed: bounds.start.is_typed() || bounds.end.is_typed() };
        let mut broken = false;
        self.inner_loops.push(expr);
        self.counted_loops.push(self.flow.depth());
        self.assuming(Condition::ForEach(depth, bounds.clone()), |walker| {
            walker.facts.inner_guards.push(walker.flow.guard());
            broken = walker.framed(FrameKind::Loop, inner.label.as_ref(), |walker| {
                walk_body(walker, variable)
            });
        });
        self.counted_loops.pop();
        self.inner_loops.pop();
        self.facts.loops.insert(expr, InnerLoop { bounds: (!broken).then_some(bounds) });
    }

    pub(super) fn jump(&mut self, expr: &Expr, label: Option<&syn::Lifetime>) {
        let breaks = matches!(expr, Expr::Break(_));
        match self.flow.jump(label, breaks) {
            None | Some(0) if self.clauses.manner == Manner::Serial => {
                self.errors.at(expr, "a serial block runs to its end on the device; set a flag in it, and test that afterwards")
            }
            None => self.refuse_exit(expr),
            Some(0) if breaks => self.refuse_exit(expr),
            Some(frame) => {
                self.refuse_if_lazy(expr);
                if let Some(depth) =
                    self.counted_loops.iter().position(|&own| own == frame).filter(|_| !breaks)
                {
                    self.facts.edits.insert(expr, Edit::Continue(depth));
                }
            }
        }
        // Nothing after a jump is reached, so nothing there can be used unassigned.
        self.assigned.fill(true);
    }

    pub(super) fn refuse_exit(&mut self, exit: impl ToTokens) {
        let message = "a parallel loop cannot be left early, since later iterations may have run already; \
                       reduce into a flag or an index, and test that after the loop";
        self.errors.at(exit, message);
    }
}
