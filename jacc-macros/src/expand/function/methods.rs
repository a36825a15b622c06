//! Keeps `self.at(x, y)` compiling inside a region that holds `self.u`.
//!
//! The region borrows the field, so a method cannot borrow all of `self`. Its body can stand instead.

use quote::quote;
use syn::{Expr, parse_quote};

use super::Host;
use crate::normalise::inline::declares_any;
use crate::normalise::{build, stages};
use crate::syntax::directive::DataClause;
use crate::syntax::{Place, block_of, contains};

/// Methods that call each other deeper than this stay calls.
const MAX_DEPTH: usize = 6;

impl Host<'_> {
    pub(super) fn inline_methods(&self, clauses: &[DataClause], region: &mut Expr) {
        let holds_a_field_of = |receiver: &Place| {
            clauses.iter().any(|clause| {
                matches!(clause, DataClause::Array(_, section) if section.array.overlaps(receiver) && section.array.fields.len() > receiver.fields.len())
            })
        };
        for _ in 0..MAX_DEPTH {
            let (before, around) = (region.clone(), self.around());
            build::replace(region, |expr| {
                let Expr::MethodCall(call) = &*expr else { return None };
                let is_declared = |name: &_| declares_any(&before, std::slice::from_ref(name));
                let receiver = Place::of(&call.receiver)
                    .filter(|place| holds_a_field_of(place) && !is_declared(&place.root))?;
                let helper = around.helper(expr, Some(&receiver))?;
                // Its loops would come under the caller's attributes.
                let has_loop =
                    |expr: &Expr| matches!(expr, Expr::ForLoop(_)) || stages::is_terminal(expr);
                let is_marked = self.default_clauses.is_some()
                    && contains(&block_of(helper.block.stmts.clone()), has_loop);
                let body = around
                    .inline(&helper, expr, is_declared)
                    .filter(|_| !is_marked && call.attrs.is_empty())?;
                let owner = helper.owner.as_ref().map(|owner| &owner.ty);
                let (owner, method) = (quote!(#owner), &call.method);
                // Without this, rustc would call the method unused.
                let inlined = build::after(vec![parse_quote!(let _ = <#owner>::#method;)], body);
                Some(build::parenthesized(proc_macro2::Span::mixed_site(), inlined))
            });
            around.open_accessors(region, holds_a_field_of);
            if *region == before {
                break;
            }
        }
    }
}
