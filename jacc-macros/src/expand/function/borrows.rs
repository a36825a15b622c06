//! Keeps code such as `a[a.len() - 1] = 0`, `f(a, a.len())` and `for x in a` compiling in a region.
//!
//! Rust lets an array be read while a mutable borrow of it waits to be used, but not through a
//! guard's `IndexMut` or `DerefMut`. So such reads are moved ahead of the borrow.

use syn::{Expr, parse_quote};

use super::Host;
use crate::expand::guard::Guard;
use crate::expand::hidden;
use crate::expand::usage::Usage;
use crate::syntax::variables::Holds;
use crate::syntax::{Place, assigns, is_arithmetic, macros};

impl Host<'_> {
    /// A pattern or a `for` would move a `&mut` reference out of its guard, so it gets a reborrow.
    pub(super) fn reborrow(&self, matched: &mut Expr) {
        let is_reference = |guard: &Guard| {
            guard.place.is_variable()
                && guard.closable
                && self.variables.0[guard.variable].holds == Holds::MutableReference
        };
        if self.exclusive_guard(matched).is_some_and(is_reference) {
            *matched = parse_quote!(&mut *#matched);
        }
    }

    pub(super) fn read_before_borrowing(&self, expr: &mut Expr) {
        if let Expr::Let(syn::ExprLet { expr, .. }) | Expr::Match(syn::ExprMatch { expr, .. }) =
            expr
        {
            self.reborrow(expr);
        }
        let mut early = Vec::new();
        for guard in self.guards.iter().filter(|guard| guard.exclusive && self.is_visible(guard)) {
            for operand in early_operands(expr, &guard.place) {
                let name = hidden(format!("__operand{}", early.len()));
                early.push((std::mem::replace(operand, parse_quote!(#name)), name));
            }
        }
        if !early.is_empty() {
            let (values, names): (Vec<_>, Vec<_>) = early.into_iter().unzip();
            let mut hoisted: syn::ExprMatch = parse_quote!(match () { (#(#names,)*) => () });
            *hoisted.expr = Expr::Tuple(syn::ExprTuple {
                attrs: Vec::new(),
                paren_token: Default::default(),
                elems: values.into_iter().collect(),
            });
            std::mem::swap(&mut *hoisted.arms[0].body, expr);
            *expr = Expr::Match(hoisted);
        }
    }
}

/// The operands of `expr` to evaluate first, in order.
fn early_operands<'a>(expr: &'a mut Expr, array: &Place) -> Vec<&'a mut Expr> {
    let reads = |operand: &Expr| Usage::in_expr(array, operand).mentioned;
    let (target, value, waits_for_value) = match expr {
        Expr::Assign(assign) => (&mut *assign.left, Some(&mut *assign.right), false),
        Expr::Binary(binary) if assigns(&binary.op) => {
            (&mut *binary.left, Some(&mut *binary.right), true)
        }
        Expr::Reference(syn::ExprReference { mutability: Some(_), expr, .. }) => {
            (&mut **expr, None, false)
        }
        Expr::Call(call) if macros::opened(call).is_some() => return Vec::new(),
        Expr::Call(call) => return early_arguments(call.args.iter_mut(), array),
        Expr::MethodCall(call) => {
            return early_arguments([&mut *call.receiver].into_iter().chain(&mut call.args), array);
        }
        _ => return Vec::new(),
    };
    match index_into(target, array) {
        Some(index) if reads(index) => value.into_iter().chain([index]).collect(),
        Some(_) => value.filter(|value| waits_for_value && reads(value)).into_iter().collect(),
        None => Vec::new(),
    }
}

/// The plain reads of the array that follow an argument that may borrow it mutably.
fn early_arguments<'a>(
    arguments: impl Iterator<Item = &'a mut Expr>,
    array: &Place,
) -> Vec<&'a mut Expr> {
    let (mut early, mut borrowed) = (Vec::new(), false);
    for argument in arguments {
        let subject =
            if let Expr::Reference(borrow) = &*argument { &*borrow.expr } else { &*argument };
        // Nothing may overtake an argument that has effects.
        if !is_arithmetic(subject) {
            break;
        }
        let usage = Usage::in_expr(array, argument);
        if usage.whole || usage.writes {
            borrowed = true;
        } else if borrowed && usage.mentioned && is_arithmetic(argument) {
            early.push(argument);
        }
    }
    early
}

/// The `k` of a place within `array[k]`.
fn index_into<'a>(place: &'a mut Expr, array: &Place) -> Option<&'a mut Expr> {
    match place {
        Expr::Index(element) => match Place::of(&element.expr).as_ref() == Some(array) {
            true => Some(&mut element.index),
            false => index_into(&mut element.expr, array),
        },
        Expr::Field(syn::ExprField { base: inner, .. })
        | Expr::Paren(syn::ExprParen { expr: inner, .. }) => index_into(inner, array),
        _ => None,
    }
}
