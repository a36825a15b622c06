//! Recognises `entries.map(|entry| …).sum()` and `nodes.map(|node| …)`, which a slice can run as
//! `for` loops. The types must then bear that out.

use syn::{Expr, ExprClosure, ExprMethodCall, Pat};

use super::tree::is_foreign_macro;
use crate::syntax::{Name, assigned, contains, unparenthesized};

/// Each takes all of an iterator's items.
const CONSUMERS: [&str; 8] = ["sum", "product", "fold", "reduce", "min", "max", "min_by", "max_by"];

/// The `map` that `end` consumes, if it looks like an iterator's. `is_known` holds for the
/// variables that are [sources](sources).
pub fn consumed_map(
    end: &ExprMethodCall,
    is_known: impl Fn(&Name) -> bool,
) -> Option<(&ExprMethodCall, &ExprClosure)> {
    let Expr::MethodCall(map) = &*end.receiver else { return None };
    let is_consumed = CONSUMERS.iter().any(|name| end.method == name);
    let closure =
        closure_of(map).filter(|_| is_consumed && is_iterator(&map.receiver, &is_known))?;
    Some((map, closure))
}

/// The closure of `list.map(…)`, if that looks like the `map` of an array or an `Option`.
pub fn eager_map(map: &ExprMethodCall, is_known: impl Fn(&Name) -> bool) -> Option<&ExprClosure> {
    fn is_list(expr: &Expr) -> bool {
        match unparenthesized(expr) {
            Expr::Reference(reference) => is_list(&reference.expr),
            other => {
                matches!(other, Expr::Array(_) | Expr::Index(_) | Expr::Field(_) | Expr::Path(_))
            }
        }
    }
    // A scatter there is better refused at compile time than when the type turns out to be another.
    let changes = |it: &Expr| {
        assigned(it).is_some() || matches!(it, Expr::Reference(it) if it.mutability.is_some())
    };
    let fits = is_list(&map.receiver) && !is_iterator(&map.receiver, &is_known);
    closure_of(map).filter(|closure| fits && !contains(&closure.body, changes))
}

/// That of a `map`, if it can be the body of a loop.
fn closure_of(map: &ExprMethodCall) -> Option<&ExprClosure> {
    let Some(Expr::Closure(closure)) = map.args.first() else { return None };
    let may_return =
        |it: &Expr| matches!(it, Expr::Return(_) | Expr::Try(_)) || is_foreign_macro(it);
    let is_map = map.method == "map" && map.args.len() == 1 && map.turbofish.is_none();
    let is_plain = closure.capture.is_none()
        && closure.asyncness.is_none()
        && closure.inputs.len() == 1
        && closure.output == syn::ReturnType::Default;
    (is_map && is_plain && !contains(&closure.body, may_return)).then_some(closure)
}

/// Whether it is a range or an `iter()`, through adaptors with no closure.
fn is_iterator(iterator: &Expr, is_known: &dyn Fn(&Name) -> bool) -> bool {
    const ADAPTORS: [&str; 9] =
        ["zip", "enumerate", "rev", "skip", "take", "step_by", "copied", "cloned", "clone"];
    match unparenthesized(iterator) {
        Expr::Range(_) => true,
        Expr::MethodCall(call) if call.method == "iter" => true,
        Expr::MethodCall(call) => {
            ADAPTORS.iter().any(|name| call.method == name) && is_iterator(&call.receiver, is_known)
        }
        other => Name::of(other).is_some_and(|name| is_known(&name)),
    }
}

/// The names that `let pattern = value` binds to an iterator.
pub fn sources(pattern: &Pat, value: &Expr) -> Vec<Name> {
    match (pattern, unparenthesized(value)) {
        (Pat::Tuple(patterns), Expr::Tuple(values))
            if patterns.elems.len() == values.elems.len() =>
        {
            patterns.elems.iter().zip(&values.elems).flat_map(|(a, b)| sources(a, b)).collect()
        }
        (Pat::Ident(binding), value) if is_iterator(value, &|_| false) => {
            vec![Name::new(&binding.ident)]
        }
        _ => Vec::new(),
    }
}
