//! The names that a body declares, and which of those it uses are outside it.

use syn::{Expr, Item, Pat};

use super::Walker;
use crate::analysis::symbolic::Local;
use crate::syntax::{Name, Place};

impl Walker<'_> {
    pub(super) fn scoped(&mut self, walk: impl FnOnce(&mut Self)) {
        let outside = self.scope.locals.len();
        walk(self);
        self.scope.locals.truncate(outside);
    }

    pub(super) fn bind(&mut self, pattern: &Pat, local: Local) {
        self.refuse_macro(pattern);
        self.scope.bind(pattern, local);
    }

    pub(super) fn refuse_macro(&mut self, pattern: &Pat) {
        match pattern {
            Pat::Type(typed) => self.refuse_macro(&typed.pat),
            Pat::Macro(call) => self
                .errors
                .at(call, "a parallel loop cannot see what a macro in a pattern declares"),
            _ => {}
        }
    }

    pub(super) fn hide(&mut self, ident: &syn::Ident) {
        self.scope.locals.push((Name::new(ident), Local::OPAQUE));
    }

    /// Hides whatever an item's names would otherwise mean.
    pub(super) fn declare(&mut self, item: &Item) {
        match item {
            Item::Const(syn::ItemConst { ident, .. })
            | Item::Static(syn::ItemStatic { ident, .. })
            | Item::Fn(syn::ItemFn { sig: syn::Signature { ident, .. }, .. }) => self.hide(ident),
            _ => self.errors.at(item, "only functions and constants can be declared inside a parallel loop; move this above it"),
        }
    }

    /// The place that `expr` is, if it is outside the loop and not a private variable.
    pub(super) fn outer_place(&self, expr: &Expr) -> Option<Place> {
        self.assigned_place(expr).filter(|place| !place.dereferenced)
    }

    /// The same, where it may be behind a `*`.
    pub(super) fn assigned_place(&self, expr: &Expr) -> Option<Place> {
        self.scope
            .outer(Place::assigned_by(expr)?)
            .filter(|place| !self.scalars.privates.contains(&place.root))
    }

    pub(super) fn private(&self, expr: &Expr) -> Option<usize> {
        let name = Name::of(expr).filter(|name| self.scope.is_outer(name))?;
        self.scalars.privates.iter().position(|private| *private == name)
    }
}
