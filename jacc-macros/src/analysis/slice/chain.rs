//! Recognises `entries.map(|entry| …).sum()`, which a slice can run as a `for` loop.

use syn::{Expr, ExprClosure, ExprMethodCall, Pat};

use super::tree::is_foreign_macro;
use crate::syntax::intrinsic::{self, Intrinsic};
use crate::syntax::{Name, contains, unparenthesized};

/// The `map` that `end` consumes, if it is that of a standard iterator. `is_known` holds for the
/// variables that are [sources](sources).
pub fn consumed_map(
    end: &ExprMethodCall,
    is_known: impl Fn(&Name) -> bool,
) -> Option<(&ExprMethodCall, &ExprClosure)> {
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
    (is_consumed && is_map && is_plain && is_standard(&map.receiver, &is_known))
        .then_some((map, closure))
}

/// Whether it walks a range or a part of an outer array, through adaptors with no closure.
fn is_standard(iterator: &Expr, is_known: &dyn Fn(&Name) -> bool) -> bool {
    const ADAPTORS: [&str; 9] =
        ["zip", "enumerate", "rev", "skip", "take", "step_by", "copied", "cloned", "clone"];
    match unparenthesized(iterator) {
        Expr::Range(_) => true,
        Expr::MethodCall(call) if call.method == "iter" => {
            is_part(&call.receiver) || Name::of(&call.receiver).is_some_and(|name| is_known(&name))
        }
        Expr::MethodCall(call) => {
            ADAPTORS.iter().any(|name| call.method == name) && is_standard(&call.receiver, is_known)
        }
        other => Name::of(other).is_some_and(|name| is_known(&name)),
    }
}

/// The names that `let pattern = value` binds to a range, or to a part of an outer array.
pub fn sources(pattern: &Pat, value: &Expr) -> Vec<Name> {
    match (pattern, unparenthesized(value)) {
        (Pat::Tuple(patterns), Expr::Tuple(values))
            if patterns.elems.len() == values.elems.len() =>
        {
            patterns.elems.iter().zip(&values.elems).flat_map(|(a, b)| sources(a, b)).collect()
        }
        (Pat::Ident(binding), value) if matches!(value, Expr::Range(_)) || is_part(value) => {
            vec![Name::new(&binding.ident)]
        }
        _ => Vec::new(),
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
