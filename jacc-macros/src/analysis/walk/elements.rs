//! Accesses to the elements of outer arrays.

use quote::ToTokens;
use syn::visit::Visit;
use syn::{Expr, ExprMethodCall, Member, Stmt};

use super::Walker;
use crate::analysis::facts::{Access, Edit, Form};
use crate::analysis::ir::{Effect, Role};
use crate::syntax::intrinsic::{self, Intrinsic};
use crate::syntax::methods::{only_reads, suggests_a_change};
use crate::syntax::update::Update;
use crate::syntax::{Place, coordinates, position_or_push, unparenthesized};

/// `array[index][row]….field…`
struct Path<'a> {
    array: Place,
    index: &'a Expr,
    rows: Vec<&'a Expr>,
    fields: Vec<Member>,
}

/// Whether an index selects a slice. `normalise` may have put it at the end of a block.
fn is_slice(index: &Expr) -> bool {
    match unparenthesized(index) {
        Expr::Block(block) => {
            matches!(block.block.stmts.last(), Some(Stmt::Expr(last, None)) if is_slice(last))
        }
        index => {
            matches!(index, Expr::Range(_))
                || matches!(intrinsic::of(index), Some((Intrinsic::Span, _)))
        }
    }
}

impl Walker<'_> {
    fn path<'e>(&self, mut expr: &'e Expr) -> Option<Path<'e>> {
        let (mut fields, mut indices) = (Vec::new(), Vec::new());
        while let Expr::Field(field) = expr {
            fields.insert(0, field.member.clone());
            expr = &field.base;
        }
        while let Expr::Index(element) = expr {
            indices.insert(0, &*element.index);
            expr = &element.expr;
        }
        let (&index, rows) = indices.split_first()?;
        let goes_past_a_slice = rows.iter().any(|row| is_slice(row))
            || (is_slice(index) && !(rows.is_empty() && fields.is_empty()));
        let array = self.outer_place(expr).filter(|_| !goes_past_a_slice)?;
        Some(Path { array, index, rows: rows.to_vec(), fields })
    }

    /// Walks `expr` if it is an element or a slice of an outer array, and gives the access's number.
    pub(super) fn access(&mut self, expr: &Expr, mut effect: Effect) -> Option<usize> {
        let Path { array, index, rows, fields } = self.path(expr)?;
        [index].iter().chain(&rows).for_each(|index| self.visit_expr(index));
        if effect != Effect::Read {
            self.refuse_if_lazy(expr);
            if self.summing {
                self.errors.at(expr, "a scan must write this after its first use of the running value; give it a statement of its own");
            }
        }
        if effect == Effect::Overwrite && !fields.is_empty() {
            effect = Effect::Update;
        }
        let array = position_or_push(&mut self.facts.arrays, array);
        let access = Access {
            index: coordinates(index).into_iter().map(|index| self.scope.value(index)).collect(),
            rows: rows.into_iter().map(|row| self.scope.value(row)).collect(),
            fields,
            form: if is_slice(index) { Form::Slice } else { Form::Element },
            guard: self.flow.guard(),
            loops: self.inner_loops.clone(),
            ..Access::whole(array, effect, expr.to_token_stream())
        };
        let number = self.facts.accesses.len();
        self.facts.edits.insert(expr, Edit::Access(number));
        self.facts.accesses.push(access);
        Some(number)
    }

    /// Walks an update of an element, unless that is an ordinary read and write.
    pub(super) fn update_element(&mut self, expr: &Expr, update: &Update, is_atomic: bool) -> bool {
        let target = unparenthesized(update.target);
        let Some(path) = self.path(target).filter(|_| update.folded().is_some()) else {
            return false;
        };
        let role = self.scalars.role(&path.array);
        if self.scalars.roles.is_some() && !matches!(role, Role::Accumulated | Role::Atomic) {
            return false;
        }
        let operands = self.folded(update);
        let number = self.access(target, Effect::Update).expect("it is a path");
        let access = &mut self.facts.accesses[number];
        (access.fold, access.is_atomic) = (Some(update.operator), is_atomic);
        self.facts.edits.insert(expr, Edit::FoldElement(number, target, operands));
        true
    }

    /// Walks the place of an atomic operation.
    pub(super) fn atomic_access(&mut self, place: &Expr, effect: Effect) -> Option<usize> {
        let Some(number) = self.access(place, effect) else {
            self.errors.at(
                place,
                "this cannot be used atomically; it must be an element, or a field of one",
            );
            return None;
        };
        self.facts.accesses[number].is_atomic = true;
        Some(number)
    }

    /// Nothing shows whether a method takes `&mut self`, so this guesses. rustc rejects a guess that
    /// it does not, and a guess that it does only costs a transfer.
    pub(super) fn method_call(&mut self, call: &ExprMethodCall, is_discarded: bool) {
        let receiver = unparenthesized(&call.receiver);
        let root = crate::syntax::root(receiver).and_then(|root| self.scope.outer(root.into()));
        let variable = root.and_then(|root| self.around.variables.get(&root.root));
        let is_slice = matches!(receiver, Expr::Index(part) if is_slice(&part.index));
        let may_change =
            !only_reads(&call.method) && variable.is_some_and(|variable| variable.may_change());
        let changes = may_change
            && (is_discarded
                || suggests_a_change(&call.method)
                || (!is_slice && self.around.helpers.borrows_mutably(&call.method)));
        if Place::of(receiver).is_some() || !changes {
            self.facts.may_have_effects |= may_change;
            let first = self.facts.accesses.len();
            self.visit_expr(receiver);
            let own = self.facts.accesses[first..]
                .last_mut()
                .filter(|access| access.form == Form::Element);
            own.filter(|_| may_change && !self.lazy)
                .into_iter()
                .for_each(|access| access.form = Form::Receiver);
        } else {
            self.place(receiver, Effect::Update);
        }
        call.args.iter().for_each(|argument| self.visit_expr(argument));
    }
}
