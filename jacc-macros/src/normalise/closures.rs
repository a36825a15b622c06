//! Inlines the calls of a closure, if it would still see what it captured.

use std::rc::Rc;

use proc_macro2::Span;
use syn::spanned::Spanned;
use syn::visit_mut::VisitMut;
use syn::{Expr, ExprClosure, Pat, ReturnType, Stmt, parse_quote};

use super::inline::{declares_any, with_arguments, without_returns};
use super::{Meaning, Normaliser, build};
use crate::syntax::intrinsic::{self, Intrinsic};
use crate::syntax::variables::Kind;
use crate::syntax::{Name, block_of, contains, free_names, might_change, unparenthesized};

/// There is a `jacc_kernels::intrinsic::signature…` for each number of parameters up to this.
const MAX_PARAMETERS: usize = 6;

impl Normaliser<'_> {
    pub(super) fn inlined_closure(&mut self, call: &Expr) -> Option<Expr> {
        let Expr::Call(call) = call else { return None };
        let name = Name::of(&call.func)?;
        let (closure, signature) = match self.meaning(&name) {
            Some(Meaning::Closure(closure, signature)) => (closure.clone(), signature.clone()),
            Some(_) => return None,
            None => {
                let closure = self.outer_closure(&name)?;
                let ty = intrinsic::call(
                    "type_of",
                    None,
                    call.span(),
                    [{
                        let func = &call.func;
                        parse_quote!(&#func)
                    }],
                );
                let signature = self.hoist(signature_of(&closure, ty));
                (closure, signature)
            }
        };
        let typed = |number: usize, value: Expr| {
            let field = syn::Index::from(number);
            // A reference's lifetime is part of its type, and is another in the kernel.
            let tail = std::iter::successors(Some(&value), |value| match unparenthesized(value) {
                Expr::Block(block) => block.block.stmts.last().and_then(|last| {
                    if let Stmt::Expr(tail, None) = last { Some(tail) } else { None }
                }),
                _ => None,
            });
            match tail.last().is_some_and(|tail| {
                matches!(unparenthesized(tail), Expr::Reference(_)) || self.alias(tail).is_some()
            }) {
                true => value,
                false => Intrinsic::Typed
                    .call(Span::mixed_site(), [parse_quote!(#signature.#field), value]),
            }
        };
        let mut body = without_returns(&closure.body, &closure.output)
            .filter(|_| call.args.len() == closure.inputs.len())?;
        if closure.output == ReturnType::Default {
            body = typed(0, body);
        }
        let parameters = closure.inputs.iter().zip(&call.args).zip(1..).map(
            |((parameter, argument), number)| match parameter {
                Pat::Type(_) => (parameter.clone(), argument.clone()),
                _ => (parameter.clone(), typed(number, argument.clone())),
            },
        );
        Some(build::parenthesized(
            call.span(),
            with_arguments(parameters.collect::<Vec<_>>(), body),
        ))
    }

    /// The closure that an outer variable holds, if what it captured is still there to be read.
    fn outer_closure(&self, name: &Name) -> Option<Rc<ExprClosure>> {
        let variables = self.around.variables;
        let position = variables.resolve(name)?;
        let Kind::Closure(closure) = &variables.0[position].kind else { return None };
        let is_unchanged = |free: &Name| {
            self.meaning(free).is_none()
                && variables.resolve(free).is_none_or(|own| {
                    own < position && !(closure.capture.is_some() && variables.0[own].mutable)
                })
        };
        (!variables.0[position].mutable
            && !self.around.helpers.is_ambiguous(closure)
            && is_inlinable(closure)
            && free_names(&closure.inputs, &closure.body).iter().all(is_unchanged))
        .then(|| closure.clone())
    }

    /// Notes a `let` of a closure, if each use in the statements `rest` is a call that can be inlined.
    pub(super) fn declare_closure(
        &mut self,
        pattern: &Pat,
        value: &mut Expr,
        rest: &[Stmt],
    ) -> bool {
        let (
            Pat::Ident(syn::PatIdent { mutability: None, by_ref: None, ident, .. }),
            Expr::Closure(closure),
        ) = (pattern, &*value)
        else {
            return false;
        };
        let (name, free) = (Name::new(ident), free_names(&closure.inputs, &closure.body));
        let rest = block_of(rest.to_vec());
        let (mut calls, mut uses) = (0, 0);
        contains(&rest, |expr| {
            let is_it = |expr: &Expr| Name::of(expr).as_ref() == Some(&name);
            uses += usize::from(matches!(expr, Expr::Path(_)) && is_it(expr));
            calls += usize::from(
                matches!(expr, Expr::Call(call) if is_it(&call.func) && call.args.len() == closure.inputs.len()),
            );
            false
        });
        // A copy that `move` made may go stale, and a later `let` may hide what it captured.
        let is_changed = free.iter().any(|name| self.is_mutable(name) && might_change(&rest, name));
        let is_safe = (closure.capture.is_none() || !is_changed)
            && !free.contains(&name)
            && !self.around.helpers.is_ambiguous(closure)
            && !declares_any(&rest, &free);
        if calls != uses
            || !is_safe
            || !is_inlinable(closure)
            || self.in_macros.contains(&name)
            || self.inlining > 0
        {
            return false;
        }
        let (closure, signature) = (Rc::new(closure.clone()), build::fresh("signature"));
        self.visit_expr_mut(value);
        let ty = Intrinsic::Uncalled.call(ident.span(), [build::take(value)]);
        self.pending.push(build::let_(build::binding(&signature), signature_of(&closure, ty)));
        self.names.push((name, Meaning::Closure(closure, signature)));
        true
    }
}

fn is_inlinable(closure: &ExprClosure) -> bool {
    (1..=MAX_PARAMETERS).contains(&closure.inputs.len())
        && closure.asyncness.is_none()
        && without_returns(&closure.body, &closure.output).is_some()
}

fn signature_of(closure: &ExprClosure, ty: Expr) -> Expr {
    intrinsic::call(&format!("signature{}", closure.inputs.len()), None, Span::mixed_site(), [ty])
}
