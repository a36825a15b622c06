//! Rewrites a statement under `#[acc::atomic]` around one atomic operation.
//!
//! The operation gives the old value, and the statement then runs on a local copy of that. So a
//! capture sees what it would have seen, whichever way it is written.

use proc_macro2::Ident;
use quote::format_ident;
use syn::spanned::Spanned;
use syn::visit_mut::VisitMut;
use syn::{Expr, Stmt, parse_quote};

use super::{Normaliser, build};
use crate::syntax::directive::{Directives, attributes_of_statement, directive_name};
use crate::syntax::intrinsic::Intrinsic;
use crate::syntax::update::Update;
use crate::syntax::{Name, Place, assigned, contains, free_names, root, unparenthesized};

impl Normaliser<'_> {
    /// Normalises the statement if it is atomic.
    pub(super) fn atomic(&mut self, statement: &mut Stmt) -> bool {
        let Some(attributes) = attributes_of_statement(statement) else { return false };
        let mut own: Vec<_> = attributes
            .extract_if(.., |attribute| {
                directive_name(attribute).is_some_and(|name| name == "atomic")
            })
            .collect();
        let Some(name) = Directives::take(&mut own, &mut self.errors).atomic else { return false };
        let outcome = match statement {
            Stmt::Local(syn::Local { pat, init: Some(init), .. }) => {
                let outcome = self.make_atomic(&mut init.expr, &name);
                self.declare(pat);
                outcome
            }
            Stmt::Expr(expr, _) => self.make_atomic(expr, &name),
            _ => Err(no_operation(&name)),
        };
        outcome.unwrap_or_else(|error| self.errors.push(error));
        true
    }

    fn make_atomic(&mut self, expr: &mut Expr, attribute: &Ident) -> syn::Result<()> {
        self.visit_expr_mut(expr);
        if let Expr::Block(block) = expr
            && let [Stmt::Expr(only, _)] = &mut block.block.stmts[..]
            && assigned(only).is_some()
        {
            *expr = build::take(only);
        }
        let span = expr.span();
        if let Some(update) = Update::of(expr, self.clauses)
            && update.folded().is_some()
        {
            if self.is_shared(update.target) {
                *expr = Intrinsic::Atomically.call(span, [build::take(expr)]);
            }
            return Ok(());
        }
        let Some(target) = self.target(expr) else {
            // Nothing shared changes, so it is a read.
            let read = match expr {
                Expr::Assign(assign) => &mut *assign.right,
                expr => expr,
            };
            if !self.is_shared(read) {
                return Err(no_operation(attribute));
            }
            if Place::assigned_by(read).is_none() {
                *read = Intrinsic::Load.call(span, [build::take(read)]);
            }
            return Ok(());
        };
        if let Some(variable) = Place::assigned_by(&target) {
            self.wanted_cells.extend(self.resolved(variable));
            return Ok(());
        }
        self.around_operation(expr, &target)
    }

    /// Whether it is an outer place, or within an element of one.
    fn is_shared(&self, place: &Expr) -> bool {
        root(place).is_some_and(|root| self.resolved(root.into()).is_some())
    }

    /// The shared place that `expr` changes. Of several, it is the one that it also reads.
    fn target(&self, expr: &Expr) -> Option<Expr> {
        let mut targets = Vec::new();
        contains(expr, |expr| {
            targets.extend(assigned(expr).filter(|target| self.is_shared(target)).cloned());
            false
        });
        targets.into_iter().rev().max_by_key(|target| mentions_of(target, expr))
    }

    fn around_operation(&mut self, expr: &mut Expr, target: &Expr) -> syn::Result<()> {
        let changes = |expr: &Expr| contains(expr, |expr| assigned(expr) == Some(target));
        let mut steps: Vec<&Expr> = match &*expr {
            Expr::Block(block) => block
                .block
                .stmts
                .iter()
                .filter_map(
                    |statement| if let Stmt::Expr(step, _) = statement { Some(step) } else { None },
                )
                .collect(),
            only => vec![only],
        };
        steps.retain(|step| changes(step));
        let [step] = steps[..] else {
            return Err(syn::Error::new_spanned(
                target,
                "an atomic block must change this in exactly one statement",
            ));
        };
        // The operation comes first, so it cannot use what the block declares or assigns.
        let outside = free_names([], expr);
        let is_assigned = |name: &Name| {
            contains(expr, |expr| assigned(expr).and_then(Name::of).as_ref() == Some(name))
        };
        if let Some(name) = free_names([], step)
            .into_iter()
            .find(|name| !outside.contains(name) || is_assigned(name))
        {
            let message = format!(
                "an atomic change cannot use `{}`, which the same block sets; use the element itself",
                name.text()
            );
            return Err(syn::Error::new(name.ident.span(), message));
        }
        if mentions_of(target, expr) > 1 && !crate::syntax::is_arithmetic(target) {
            return Err(syn::Error::new_spanned(
                target,
                "this index is computed twice; keep it in a `let` before the atomic statement",
            ));
        }

        let [value, given] = ["old", "operand"].map(build::fresh);
        let single = Update::of(step, self.clauses).and_then(|update| match update.folded()?[..] {
            [(operand, true)] => Some(("Difference".to_owned(), operand)),
            [(operand, false)] => Some((format!("{:?}", update.operator), operand)),
            _ => None,
        });
        let (operator, operand) = match (single, step) {
            (Some((operator, operand)), _) => (Some(operator), Some(operand)),
            (_, Expr::Assign(assign)) if mentions_of(target, &assign.right) == 0 => {
                (Some("Replace".to_owned()), Some(&*assign.right))
            }
            (_, Expr::Binary(compound)) => (None, Some(&*compound.right)),
            _ => (None, None),
        };
        let operand = operand.filter(|operand| mentions_of(target, operand) == 0).cloned();
        let on_copy = |expr: &mut Expr| {
            build::replace(expr, |part| (part == target).then(|| build::name(&value)))
        };
        let (step, mut local_step) = (step.clone(), step.clone());
        build::replace(&mut local_step, |part| match part {
            _ if part == target => Some(build::name(&value)),
            _ => (Some(unparenthesized(part)) == operand.as_ref().map(unparenthesized))
                .then(|| build::name(&given)),
        });
        let operation = match operator.filter(|_| operand.is_some()) {
            Some(operator) => {
                let operator = build::name(&format_ident!("{operator}"));
                Intrinsic::Fetch.call(step.span(), [target.clone(), operator, build::name(&given)])
            }
            None => {
                let mut change: syn::ExprClosure = parse_quote!(|mut #value| ());
                *change.body =
                    build::after(vec![build::statement(local_step.clone())], build::name(&value));
                Intrinsic::FetchWith.call(step.span(), [target.clone(), Expr::Closure(change)])
            }
        };
        build::replace(expr, |part| (*part == step).then(|| local_step.clone()));
        on_copy(expr);
        let mut statements: Vec<_> = operand
            .map(|operand| build::let_(build::binding(&given), operand))
            .into_iter()
            .collect();
        statements.push(build::let_(parse_quote!(mut #value), operation));
        *expr = build::after(statements, build::take(expr));
        Ok(())
    }
}

fn mentions_of(target: &Expr, within: &Expr) -> usize {
    let mut count = 0;
    contains(within, |expr| {
        count += usize::from(expr == target);
        false
    });
    count
}

fn no_operation(attribute: &Ident) -> syn::Error {
    let message = "`#[acc::atomic]` belongs on a statement that reads or changes an element of an array or an outer variable, \
                   such as `count[k] += 1`";
    syn::Error::new(attribute.span(), message)
}
