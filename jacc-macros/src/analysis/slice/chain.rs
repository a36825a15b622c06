//! Recognises `entries.map(|entry| …).sum()`, which a slice can run as a `for` loop.

use syn::{Expr, ExprClosure, ExprMethodCall};

use super::tree::is_foreign_macro;
use crate::syntax::intrinsic::{self, Intrinsic};
use crate::syntax::{contains, unparenthesized};

/// The `map` that `end` consumes, if it is that of a standard iterator.
pub fn consumed_map(end: &ExprMethodCall) -> Option<(&ExprMethodCall, &ExprClosure)> {
    let Expr::MethodCall(map) = &*end.receiver else { return None };
    let Some(Expr::Closure(closure)) = map.args.first() else { return None };
    let may_return =
        |it: &Expr| matches!(it, Expr::Return(_) | Expr::Try(_)) || is_foreign_macro(it);
    let is_plain = closure.capture.is_none()
        && closure.asyncness.is_none()
        && closure.inputs.len() == 1
        && closure.output == syn::ReturnType::Default
        && !contains(&closure.body, may_return);
    let is_consumed = ["sum", "product", "fold"].iter().any(|name| end.method == name);
    let is_map = map.method == "map" && map.args.len() == 1 && map.turbofish.is_none();
    (is_consumed && is_map && is_plain && is_standard(&map.receiver)).then_some((map, closure))
}

/// Whether it walks a range or a part of an outer array, through adaptors with no closure.
fn is_standard(iterator: &Expr) -> bool {
    const ADAPTORS: [&str; 8] =
        ["zip", "enumerate", "rev", "skip", "take", "step_by", "copied", "cloned"];
    match unparenthesized(iterator) {
        Expr::Range(_) => true,
        Expr::MethodCall(call) if call.method == "iter" => is_part(&call.receiver),
        Expr::MethodCall(call) => {
            ADAPTORS.iter().any(|name| call.method == name) && is_standard(&call.receiver)
        }
        _ => false,
    }
}

fn is_part(expr: &Expr) -> bool {
    match unparenthesized(expr) {
        Expr::Reference(reference) => is_part(&reference.expr),
        Expr::Index(part) => is_part(&part.index),
        Expr::Block(block) => {
            matches!(block.block.stmts.last(), Some(syn::Stmt::Expr(last, None)) if is_part(last))
        }
        index => matches!(intrinsic::of(index), Some((Intrinsic::Span, _))),
    }
}
