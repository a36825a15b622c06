//! The calls that `normalise` has written.

use syn::Expr;
use syn::visit::Visit;

use super::Walker;
use crate::analysis::facts::{Edit, Form, Requirement};
use crate::analysis::ir::{Condition, Effect, Index};
use crate::syntax::intrinsic::Intrinsic;

impl Walker<'_> {
    pub(super) fn intrinsic(&mut self, call: &Expr, intrinsic: Intrinsic, arguments: &[&Expr]) {
        match intrinsic {
            Intrinsic::Uncalled => {
                self.assuming(Condition::never(), |walker| walker.visit_expr(arguments[0]))
            }
            Intrinsic::InBounds => {
                if let Some(number) = self.access(arguments[0], Effect::Read) {
                    self.facts.accesses[number].form = Form::Bounds;
                }
            }
            Intrinsic::Atomically => {
                if !self.update(arguments[0], true) {
                    self.atomic_access(arguments[0], Effect::Update);
                }
            }
            Intrinsic::Fetch | Intrinsic::FetchWith | Intrinsic::Load => {
                // The second argument of `fetch` names the operator.
                arguments[1..].last().into_iter().for_each(|last| self.visit_expr(last));
                let effect =
                    if intrinsic == Intrinsic::Load { Effect::Read } else { Effect::Update };
                if let Some(number) = self.atomic_access(arguments[0], effect) {
                    self.facts.edits.insert(call, Edit::Atomic(number));
                }
            }
            _ => {
                arguments.iter().for_each(|argument| self.visit_expr(argument));
                if intrinsic.checks() {
                    self.require(call, intrinsic, arguments);
                }
            }
        }
    }

    fn require(&mut self, call: &Expr, intrinsic: Intrinsic, arguments: &[&Expr]) {
        let values: Vec<_> =
            arguments.iter().map(|argument| self.scope.value(argument).cast("usize")).collect();
        let less = |a: &Index, b: &Index| Condition::Less(a.clone(), b.clone());
        let condition = match (intrinsic, &values[..]) {
            (Intrinsic::Below, [index, len]) => less(index, len),
            (Intrinsic::SliceLen, [start, end, len]) => {
                Condition::All(vec![less(end, start).negated(), less(len, end).negated()])
            }
            (Intrinsic::Reversible, [count]) => less(count, &Index::Literal(u64::MAX.into())),
            _ => less(&Index::Literal(0), &values[0]),
        };
        let guard = self.flow.guard();
        let is_exact = |value: &Index| matches!(value, Index::Cast(value, _) if value.is_exact());
        let is_checked = !(values.iter().all(is_exact) && guard.iter().all(Condition::is_exact));
        self.facts.edits.insert(call, Edit::Requirement(self.facts.requirements.len()));
        self.facts.requirements.push(Requirement { guard, condition, is_checked });
    }
}
