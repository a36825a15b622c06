//! Uses of outer variables: accesses, captures, updates, and mentions in macros.

use syn::visit::Visit;
use syn::{Expr, Macro};

use super::Walker;
use crate::analysis::facts::{Assignment, Edit, Node, ReductionKind};
use crate::analysis::ir::{Condition, Effect};
use crate::analysis::scalars;
use crate::analysis::symbolic::Capture;
use crate::syntax::directive::Operator;
use crate::syntax::macros::{self, Known};
use crate::syntax::methods::is_numeric;
use crate::syntax::update::Update;
use crate::syntax::variables::{Holds, Kind};
use crate::syntax::{Name, is_number, measured, position_or_push};

impl Walker<'_> {
    /// Walks an expression that is read, changed or replaced.
    pub(super) fn place(&mut self, expr: &Expr, effect: Effect) {
        if let Some(private) = self.private(expr) {
            if !std::mem::replace(&mut self.assigned[private], true) {
                self.errors.at(expr, scalars::carried(self.scalars.privates[private].text()));
            }
            self.facts.edits.insert(expr, Edit::PrivateUse(private));
            return;
        }
        let scanned = self.assigned_place(expr).and_then(|place| {
            let mut reductions = self.scalars.reductions.iter();
            reductions
                .position(|known| known.place == place && matches!(known.kind, ReductionKind::Scan))
        });
        if let Some(number) = scanned {
            self.facts.edits.insert(expr, Edit::Reduced(number));
            return;
        }
        if effect != Effect::Read {
            if let Some(place) = self.assigned_place(expr) {
                let uses_old_value = effect == Effect::Update;
                let assignment = Assignment {
                    place,
                    operator: None,
                    uses_old_value,
                    combiner: None,
                    ends_a_chain: false,
                };
                return self.facts.assignments.push(assignment);
            }
        } else if let Some(place) = self.outer_place(expr) {
            return self.capture(expr, Capture { place, length: false });
        }
        if self.access(expr, effect).is_some() {
            return;
        }
        let of_whole = if effect == Effect::Read { effect } else { Effect::Update };
        match expr {
            Expr::Path(_) | Expr::Verbatim(_) => {}
            Expr::Paren(inner) => self.place(&inner.expr, effect),
            Expr::Field(field) => self.place(&field.base, of_whole),
            Expr::Index(element) => {
                self.visit_expr(&element.index);
                self.place(&element.expr, of_whole);
            }
            Expr::Tuple(syn::ExprTuple { elems, .. })
            | Expr::Array(syn::ExprArray { elems, .. })
                if effect == Effect::Overwrite =>
            {
                elems.iter().for_each(|part| self.place(part, effect));
            }
            Expr::Unary(unary) => self.visit_expr(&unary.expr),
            _ => self.visit_expr(expr),
        }
    }

    /// Notes the outer variables among the operands of `expr` that could be whole slices.
    pub(super) fn note_slices(&mut self, expr: &Expr) {
        match expr {
            Expr::Reference(syn::ExprReference { mutability: None, expr, .. })
            | Expr::ForLoop(syn::ExprForLoop { expr, .. }) => self.note_slice(expr),
            Expr::Match(syn::ExprMatch { expr, .. }) | Expr::Let(syn::ExprLet { expr, .. }) => {
                self.note_slice(expr)
            }
            Expr::Call(call) if macros::opened(call).and_then(macros::known).is_none() => {
                for argument in &call.args {
                    self.note_slice(argument);
                    let variable = Name::of(argument).filter(|name| self.scope.is_outer(name));
                    let holds =
                        variable.and_then(|name| Some(self.around.variables.get(&name)?.holds));
                    self.facts.may_have_effects |= holds == Some(Holds::MutableReference);
                }
            }
            Expr::MethodCall(call) if !is_numeric(&call.method) && measured(expr).is_none() => {
                call.args
                    .iter()
                    .chain([&*call.receiver])
                    .for_each(|operand| self.note_slice(operand));
            }
            Expr::Struct(value) => {
                value.fields.iter().for_each(|field| self.note_slice(&field.expr))
            }
            _ => {}
        }
    }

    pub(super) fn note_slice(&mut self, expr: &Expr) {
        let Some(place) = self.outer_place(expr) else { return };
        let is_reduced =
            self.scalars.reductions.iter().any(|reduction| reduction.place.overlaps(&place));
        if !is_reduced
            && !matches!(self.around.kind_of(&place), Kind::Named(name, _) if is_number(&name))
        {
            let number =
                position_or_push(&mut self.facts.captures, Capture { place, length: false });
            self.facts.maybe_slices.insert(number);
        }
    }

    pub(super) fn capture(&mut self, expr: &Expr, capture: Capture) {
        let number = position_or_push(&mut self.facts.captures, capture);
        self.facts.edits.insert(expr, Edit::Capture(number));
    }

    /// Captures a variable that a macro mentions where it cannot be rewritten.
    pub(super) fn capture_by_name(&mut self, ident: &syn::Ident) {
        let name = Name::new(ident);
        if self.scope.is_outer(&name) {
            position_or_push(
                &mut self.facts.captures,
                Capture { place: name.into(), length: false },
            );
            self.note_slice(&syn::parse_quote!(#ident));
        }
    }

    /// Walks `expr` if it is a step of a reduction of an outer place, or of an element.
    pub(super) fn update(&mut self, expr: &Expr, is_atomic: bool) -> bool {
        let Some(update) = Update::of(expr, self.clauses) else { return false };
        let Some(place) = self.assigned_place(update.target) else {
            return self.update_element(expr, &update, is_atomic);
        };
        self.refuse_if_lazy(expr);
        let known = self.scalars.reductions.iter().position(|known| known.place == place);
        let is_folded = |number: &usize| {
            matches!(update.operator, Operator::Sum | Operator::Product)
                || matches!(
                    self.scalars.reductions[*number].kind,
                    ReductionKind::Listed(_) | ReductionKind::Chain(_)
                )
        };
        if let Some(number) = known.filter(is_folded) {
            let operands = self.folded(&update);
            self.facts.edits.insert(expr, Edit::Fold(number, operands));
            return true;
        }
        for operand in &update.operands {
            let first_access = self.facts.accesses.len();
            let reached = if operand.lazy { Condition::Unknown } else { Condition::ALWAYS };
            self.assuming(reached, |walker| walker.operand(operand.expr, operand.lazy));
            if operand.lazy && matches!(update.operator, Operator::And | Operator::Or) {
                self.facts.short_circuits = true;
                let accesses = &mut self.facts.accesses[first_access..];
                accesses.iter_mut().for_each(|access| access.speculative = true);
            }
        }
        match known {
            None => self.facts.assignments.push(Assignment {
                place,
                operator: Some(update.operator),
                uses_old_value: !update.operands.is_empty(),
                combiner: (update.folded().is_some() && update.appends())
                    .then(|| update.combiner()),
                ends_a_chain: update.ends_a_chain(),
            }),
            Some(number) => {
                let mentions = update.reads.into_iter().chain([update.target]);
                self.facts
                    .edits
                    .extend(mentions.map(|mention| (mention as Node, Edit::Reduced(number))));
            }
        }
        true
    }

    /// Walks the values that an update folds in.
    pub(super) fn folded(&mut self, update: &Update) -> Vec<(Node, bool)> {
        // The plain loop evaluates a candidate again if it wins.
        let is_repeated = matches!(update.operator, Operator::Least | Operator::Greatest);
        let operands = update.folded().expect("it can be folded");
        let exact = operands.iter().filter(|_| update.takes_exact_operands());
        self.facts.exact_operands.extend(exact.map(|(operand, _)| *operand as Node));
        operands.iter().for_each(|(operand, _)| self.operand(operand, is_repeated));
        operands.into_iter().map(|(operand, subtracted)| (operand as Node, subtracted)).collect()
    }

    fn operand(&mut self, operand: &Expr, lazy: bool) {
        let was_lazy = self.lazy;
        self.lazy |= lazy;
        self.facts.lazy_operands.extend(lazy.then_some(operand as Node));
        self.visit_expr(operand);
        self.lazy = was_lazy;
    }

    pub(super) fn refuse_if_lazy(&mut self, effect: &Expr) {
        if self.lazy {
            self.errors.at(effect, "whether this happens depends on earlier iterations; move it into a statement of its own");
        }
    }

    pub(super) fn note_foreign_macro(&mut self) {
        self.flow.doubt();
        self.facts.has_foreign_macro = true;
    }

    pub(super) fn macro_call(&mut self, mac: &Macro, call: &syn::ExprCall) {
        let known = macros::known(mac);
        let evaluated = match known {
            Some(Known::Formats(count)) => count,
            Some(Known::Matches) => 1,
            Some(Known::Panics) | None => 0,
        };
        let name = mac.path.segments.last().map(|last| last.ident.to_string()).unwrap_or_default();
        self.facts.may_have_effects |=
            matches!(known, Some(Known::Formats(_))) && !name.contains("assert") && name != "cfg";
        let assigned = self.assigned.clone();
        self.scoped(|walker| {
            if known.is_none() {
                walker.note_foreign_macro();
                walker.facts.open_ends += 1;
                // The macro may declare any of these anew, around its other arguments.
                for mention in
                    macros::mentions(&mac.tokens).iter().filter(|mention| !mention.projected)
                {
                    walker.capture_by_name(&mention.ident);
                    walker.hide(&mention.ident);
                }
            }
            for (position, argument) in call.args.iter().enumerate() {
                macros::interpolated(argument)
                    .iter()
                    .for_each(|ident| walker.capture_by_name(ident));
                let reached =
                    if position < evaluated { Condition::ALWAYS } else { Condition::Unknown };
                walker.assuming(reached, |walker| walker.visit_expr(argument));
            }
        });
        self.assigned = assigned;
        if known == Some(Known::Panics) {
            self.assigned.fill(true);
        }
    }
}
