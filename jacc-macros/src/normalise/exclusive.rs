//! What an iteration has to itself: a private array, or anything in a serial block.

use syn::spanned::Spanned;
use syn::{Expr, parse_quote};

use super::item::located;
use super::{Normaliser, build};
use crate::syntax::variables::Holds;
use crate::syntax::{Name, Place, assigned, contains, measured, methods};

impl Normaliser<'_> {
    /// Where an iteration has an array to itself, it may use all of it as a slice.
    pub(super) fn slice_whole_array(&mut self, expr: &mut Expr) {
        let is_own = |normaliser: &Self, array: &Expr| {
            normaliser.outer_place(array).filter(|place| {
                let clauses = normaliser.clauses;
                let is_listed =
                    clauses.privates.contains(place) || clauses.firstprivates.contains(place);
                let is_replaced =
                    |expr: &Expr| assigned(expr).and_then(Place::of).as_ref() == Some(place);
                (is_listed || normaliser.is_serial())
                    && normaliser.is_known_array(place)
                    && !contains(normaliser.original, is_replaced)
            })
        };
        let all =
            |array: &mut Expr| build::index(array.span(), build::take(array), parse_quote!(..));
        let stays = measured(expr).is_some()
            || matches!(expr, Expr::MethodCall(call) if !methods::is_of_slices(&call.method));
        match expr {
            Expr::Reference(syn::ExprReference { expr: array, .. })
            | Expr::MethodCall(syn::ExprMethodCall { receiver: array, .. })
                if !stays && is_own(self, array).is_some() =>
            {
                **array = all(array);
            }
            Expr::Call(call) => {
                for argument in &mut call.args {
                    let variable = is_own(self, argument).and_then(|place| {
                        self.around.variables.get(&place.root).filter(|_| place.is_variable())
                    });
                    if variable.is_some_and(|variable| variable.holds == Holds::MutableReference) {
                        *argument = build::reference(argument.span(), true, all(argument));
                    }
                }
            }
            _ => {}
        }
    }

    /// In a serial block, each outer variable that changes becomes an array of one element.
    pub(super) fn note_assignment(&mut self, expr: &Expr) {
        if !self.is_serial() {
            return;
        }
        let changed = match expr {
            Expr::Reference(reference) if reference.mutability.is_some() => Some(&*reference.expr),
            Expr::MethodCall(call) if !methods::only_reads(&call.method) => {
                let is_value = |place: Place| {
                    self.is_mutable(&place.root)
                        && !self.is_known_array(&place)
                        && !methods::is_of_slices(&call.method)
                };
                let changes = methods::suggests_a_change(&call.method)
                    || self.around.helpers.borrows_mutably(&call.method);
                Some(&*call.receiver)
                    .filter(|value| changes && self.outer_place(value).is_some_and(is_value))
            }
            _ => assigned(expr),
        };
        let place = changed.and_then(Place::assigned_by).and_then(|place| self.resolved(place));
        self.wanted_cells.extend(place);
    }

    pub(super) fn is_cell(&self, place: &Place) -> bool {
        self.cells.iter().any(|(cell, _)| cell.overlaps(place))
    }

    /// `cell[0]`, if `expr` is a variable that has become a cell.
    pub(super) fn cell(&mut self, expr: &Expr) -> Option<Expr> {
        let place = self.resolved(Place::assigned_by(expr)?)?;
        let (_, name) = self.cells.iter().find(|(cell, _)| *cell == place)?;
        let cell = self.pins.pin(&Name::new(name).into());
        Some(build::index(expr.span(), located(&cell, expr.span()), build::number(0)))
    }
}
