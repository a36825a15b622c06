//! Writes a loop's accesses as a `jacc_rt::shape::LoopShape` constant.

use std::collections::HashSet;

use proc_macro2::{Literal, TokenStream};
use quote::{format_ident, quote};

use super::private;
use crate::analysis::ir::{Bounds, Condition, Index, Role};
use crate::analysis::{Access, Form, ParallelLoop};
use crate::syntax::directive::{LoopClauses, Manner};
use crate::syntax::position_or_push;

/// The constant, and the leaves that it refers to.
pub struct Shape {
    pub constant: TokenStream,
    /// Each leaf's number in the analysis, and whether it has to be an integer.
    pub leaves: Vec<(usize, bool)>,
}

pub fn describe(analysed: &ParallelLoop, clauses: &LoopClauses) -> Shape {
    let ParallelLoop { facts, views, .. } = analysed;
    let mut writer = Writer { leaves: Vec::new(), essential: Vec::new(), in_essential: true };
    let outermost =
        Bounds { start: Index::Leaf(0), end: Index::Leaf(1), inclusive: analysed.inclusive };
    let bounds = [&outermost].into_iter().chain(analysed.levels.iter().map(|level| &level.bounds));
    let levels: Vec<_> = bounds.map(|bounds| writer.bounds(bounds)).collect();

    let guard = |writer: &mut Writer, guard: &[Condition]| {
        let collapsed = |condition: &&Condition| matches!(condition, Condition::ForEach(depth, _) if *depth < levels.len());
        writer.condition(&Condition::All(
            guard.iter().filter(|condition| !collapsed(condition)).cloned().collect(),
        ))
    };
    let vouched_levels = match (clauses.independent, clauses.manner) {
        (None, Manner::Parallel | Manner::Kernels) => 0,
        _ => clauses.collapse.as_ref().map_or(1, |_| levels.len()),
    };

    // Those to private arrays refer to each other by position.
    let keeps_all = (0..facts.arrays.len()).any(|array| analysed.role(array) == Role::Private);
    let mut described = HashSet::new();
    let distinct = facts.accesses.iter().zip(&analysed.view_of).filter(|(access, _)| {
        let Access { array, effect, index, rows, form, separate_field, speculative, guard, .. } =
            access;
        described.insert((array, effect, index, rows, form, separate_field, speculative, guard))
            || keeps_all
    });
    let access = |(access, &view): (&Access, &usize)| {
        let (Access { array, effect, speculative, separate_field, .. }, checked) =
            (access, access.is_checked());
        let is_divided = facts.is_written(*array) && analysed.role(*array) == Role::Divided;
        writer.in_essential = !checked || (is_divided && vouched_levels == 0 && !separate_field);
        let index: Vec<_> = access.index.iter().map(|index| writer.index(index)).collect();
        let rows: Vec<_> = access
            .rows
            .iter()
            .enumerate()
            .map(|(depth, row)| {
                writer.in_essential = access.proves_row(depth);
                let (checked, index) = (!writer.in_essential, writer.index(row));
                quote!(RowIndex { index: #index, checked: #checked })
            })
            .collect();
        writer.in_essential = !checked;
        let (guard, effect) = (guard(&mut writer, &access.guard), format_ident!("{effect:?}"));
        let bounds_only = access.form == Form::Bounds;
        let written_by = access
            .written_by
            .as_ref()
            .map_or(quote!(None), |writers| quote!(Some(&[#(#writers),*])));
        quote!(Access {
            view: #view, effect: Effect::#effect, checked: #checked, speculative: #speculative,
            index: &[#(#index),*], rows: &[#(#rows),*], bounds_only: #bounds_only,
            separate_field: #separate_field, written_by: #written_by, guard: #guard,
        })
    };
    let accesses: Vec<_> = distinct.map(access).collect();

    writer.in_essential = true;
    let mut required = HashSet::new();
    let unchecked = facts
        .requirements
        .iter()
        .filter(|it| !it.is_checked && required.insert((&it.guard, &it.condition)));
    let requirements: Vec<_> = unchecked
        .map(|requirement| {
            let (guard, condition) =
                (guard(&mut writer, &requirement.guard), writer.condition(&requirement.condition));
            quote!(Requirement { guard: #guard, condition: #condition })
        })
        .collect();

    let imperfect = analysed.levels.iter().any(|level| level.has_prologue);
    let open_ended = analysed.is_open_ended();
    let (short_circuits, tentative) = (facts.short_circuits, clauses.manner == Manner::Kernels);
    let arrays = facts.arrays.iter().enumerate().map(|(array, place)| {
        let (name, role) =
            (place.to_string(), format_ident!("{}", format!("{:?}", analysed.role(array))));
        quote!(ArrayShape { name: #name, role: Role::#role })
    });
    let private = private();
    let constant = quote!({
        use ::core::option::Option::{None, Some};
        use #private::shape::*;
        &LoopShape {
            levels: &[#(#levels),*],
            imperfect: #imperfect,
            open_ended: #open_ended,
            short_circuits: #short_circuits,
            tentative: #tentative,
            vouched_levels: #vouched_levels,
            arrays: &[#(#arrays),*],
            views: &[#(#views),*],
            accesses: &[#(#accesses),*],
            requirements: &[#(#requirements),*],
        }
    });
    Shape {
        constant,
        leaves: writer.leaves.iter().map(|leaf| (*leaf, writer.essential.contains(leaf))).collect(),
    }
}

struct Writer {
    leaves: Vec<usize>,
    essential: Vec<usize>,
    /// Whether the launch cannot do without what is being written.
    in_essential: bool,
}

impl Writer {
    fn index(&mut self, index: &Index) -> TokenStream {
        match index {
            Index::Unknown => quote!(Expr::Unknown),
            Index::Literal(value) => {
                let value = Literal::i128_unsuffixed(*value);
                quote!(Expr::Literal(#value))
            }
            Index::Leaf(leaf) => {
                self.essential.extend(self.in_essential.then_some(leaf));
                let position = position_or_push(&mut self.leaves, *leaf);
                quote!(Expr::Leaf(#position))
            }
            Index::Loose(inner) => {
                let was_essential = std::mem::replace(&mut self.in_essential, false);
                let inner = self.index(inner);
                self.in_essential = was_essential;
                inner
            }
            Index::Variable { depth, .. } => quote!(Expr::Variable(#depth)),
            Index::Binary(operation, left, right) => {
                let (operation, left, right) =
                    (format_ident!("{operation:?}"), self.index(left), self.index(right));
                quote!(Expr::Binary(Operator::#operation, &#left, &#right))
            }
            Index::Cast(inner, ty) => {
                let (inner, signed, ty) =
                    (self.index(inner), ty.starts_with('i'), format_ident!("{ty}"));
                quote!(Expr::Cast(&#inner, IntegerType { signed: #signed, bits: #ty::BITS }))
            }
            Index::Select(condition, then, otherwise) => {
                let (then, otherwise) = (self.index(then), self.index(otherwise));
                let was_essential = std::mem::replace(&mut self.in_essential, false);
                let condition = self.condition(condition);
                self.in_essential = was_essential;
                quote!(Expr::Select(&#condition, &#then, &#otherwise))
            }
        }
    }

    fn condition(&mut self, condition: &Condition) -> TokenStream {
        match condition {
            Condition::Unknown => quote!(Condition::Unknown),
            Condition::Less(left, right) | Condition::Equal(left, right) => {
                let relation = if matches!(condition, Condition::Less(..)) {
                    quote!(Less)
                } else {
                    quote!(Equal)
                };
                let (left, right) = (self.index(left), self.index(right));
                quote!(Condition::#relation(#left, #right))
            }
            Condition::Not(inner) => {
                let inner = self.condition(inner);
                quote!(Condition::Not(&#inner))
            }
            Condition::All(parts) => {
                let parts = parts.iter().map(|part| self.condition(part));
                quote!(Condition::All(&[#(#parts),*]))
            }
            Condition::ForEach(depth, bounds) => {
                let bounds = self.bounds(bounds);
                quote!(Condition::ForEach(#depth, #bounds))
            }
        }
    }

    fn bounds(&mut self, Bounds { start, end, inclusive }: &Bounds) -> TokenStream {
        let (start, end) = (self.index(start), self.index(end));
        quote!(Bounds { start: #start, end: #end, inclusive: #inclusive })
    }
}
