//! Parts of arrays, and the methods of slices that come down to indexing.

use proc_macro2::Span;
use syn::spanned::Spanned;
use syn::visit_mut::VisitMut;
use syn::{Expr, ExprMethodCall, RangeLimits, Stmt, parse_quote};

use super::item::{Item, located};
use super::{Normaliser, build};
use crate::syntax::directive::Manner;
use crate::syntax::intrinsic::Intrinsic;
use crate::syntax::variables::Kind;
use crate::syntax::{Name, Place, measured, unparenthesized};

/// A run of an array's elements that is known to be in bounds.
#[derive(Clone)]
pub struct Slice {
    /// A pinned array, or a row of one.
    pub array: Expr,
    pub start: Expr,
    pub len: Expr,
    pub mutable: bool,
}

impl Slice {
    /// The element at an `offset` that is known to be below the length.
    pub fn element(&self, span: Span, offset: Expr) -> Expr {
        build::index(span, located(&self.array, span), self.index(span, offset))
    }

    fn index(&self, span: Span, offset: Expr) -> Expr {
        Intrinsic::Within.call(span, [self.start.clone(), offset, self.len.clone()])
    }

    /// The slice as a place, which runs `setup` first.
    pub fn place(&self, span: Span, setup: Vec<Stmt>) -> Expr {
        let (start, len) = (self.start.clone(), self.len.clone());
        let index = match self.array {
            Expr::Index(_) => parse_quote!(#start..#start + #len),
            _ => Intrinsic::Span.call(span, [start, len]),
        };
        build::index(span, located(&self.array, span), build::after(setup, index))
    }
}

fn is_range(index: &Expr) -> bool {
    matches!(unparenthesized(index), Expr::Range(_))
}

impl Normaliser<'_> {
    /// Whether [`slice`](Self::slice) takes `expr`.
    pub(super) fn is_slice(&self, expr: &Expr) -> bool {
        let may_be_array = |place: Place| match self.around.kind_of(&place) {
            Kind::Named(name, _) if !self.on_host => {
                name == "Box"
                    || name.to_string().contains("Array")
                    || self.is_known_array(&place)
                    || self.around.variables.get(&place.root).is_some_and(|root| root.may_change())
            }
            _ => true,
        };
        self.is_part(expr)
            || self.outer_place(expr).is_some_and(may_be_array)
            || self.row_len(expr).is_some()
    }

    /// Whether it is a slice that may be less than a whole array.
    pub(super) fn is_part(&self, expr: &Expr) -> bool {
        match unparenthesized(expr) {
            Expr::Index(part) => is_range(&part.index) && self.is_slice(&part.expr),
            Expr::Reference(reference) => self.is_part(&reference.expr),
            Expr::Unary(syn::ExprUnary { op: syn::UnOp::Deref(_), expr, .. }) => self.is_part(expr),
            expr => matches!(self.alias(expr), Some(Item::Slice(_))),
        }
    }

    /// The length of the fixed array that `expr` is an alias of, if a declaration shows it.
    fn row_len(&self, expr: &Expr) -> Option<Expr> {
        let Item::Element { place, .. } = self.alias(expr)? else { return None };
        self.declared_len(place)
    }

    /// The same for `array[i]`, `array[i][j]` and so on.
    fn declared_len(&self, row: &Expr) -> Option<Expr> {
        let (mut array, mut depth) = (row, 0usize);
        while let Expr::Index(element) = array {
            if is_range(&element.index) {
                return None;
            }
            (array, depth) = (&element.expr, depth + 1);
        }
        let Kind::Array { rows, .. } = self.around.kind_of(&self.outer_place(array)?) else {
            return None;
        };
        rows.get(depth.checked_sub(1)?)
            .filter(|len| !self.around.helpers.is_ambiguous(len))
            .cloned()
    }

    /// Evaluates a slice. On the host, any other expression is kept in a variable of its own.
    pub(super) fn slice(&mut self, expr: &mut Expr) -> Slice {
        self.slice_for(expr, false)
    }

    pub(super) fn slice_for(&mut self, expr: &mut Expr, writes: bool) -> Slice {
        let span = expr.span();
        if let Some(place) = self.outer_place(expr) {
            return self.whole(place, writes);
        }
        match (self.alias(expr), self.row_len(expr)) {
            (Some(Item::Slice(slice)), _) => return slice.clone(),
            (Some(Item::Element { place, mutable }), Some(len)) => {
                return Slice {
                    array: place.clone(),
                    start: build::number(0),
                    len,
                    mutable: *mutable,
                };
            }
            _ => {}
        }
        let is_part = self.is_part(expr);
        match build::inside_parentheses(expr) {
            Expr::Index(part) if is_part => {
                let whole = self.slice_for(&mut part.expr, writes);
                self.narrow(whole, &mut part.index, span)
            }
            Expr::Reference(syn::ExprReference { expr, .. })
            | Expr::Unary(syn::ExprUnary { expr, .. })
                if is_part =>
            {
                self.slice_for(expr, writes)
            }
            _ => {
                let borrowed = build::reference(
                    Span::mixed_site().located_at(span),
                    writes,
                    build::parenthesized(span, build::take(expr)),
                );
                let kept = self.keep(borrowed, None);
                let name = Name::of(&kept).expect("what is kept has a name");
                *expr = parse_quote!((*#kept));
                self.whole(name.into(), writes)
            }
        }
    }

    pub(super) fn whole(&mut self, place: Place, mutable: bool) -> Slice {
        let array = self.pins.pin(&place);
        let len = match self.on_host {
            true => self.keep_usize(parse_quote!(#place.len())),
            false => parse_quote!(#array.len()),
        };
        if self.clauses.manner == Manner::Kernels && !self.is_known_array(&place) {
            self.errors.at(&place, "this may be no array");
        }
        crate::syntax::position_or_push(&mut self.pins.arrays, place);
        Slice { array, start: build::number(0), len, mutable }
    }

    fn narrow(&mut self, whole: Slice, range: &mut Expr, span: Span) -> Slice {
        let Expr::Range(range) = build::inside_parentheses(range) else {
            unreachable!("it is a part")
        };
        let start =
            range.start.as_mut().map_or(build::number(0), |start| self.evaluate_size(start));
        let end = match (&mut range.end, range.limits) {
            (Some(end), RangeLimits::HalfOpen(_)) => self.evaluate_size(end),
            (Some(last), RangeLimits::Closed(_)) => {
                // No slice reaches the index that would overflow.
                let last = self.evaluate(last, Some(parse_quote!(usize)));
                build::plus(parse_quote!(#last.min(usize::MAX - 1)), build::number(1))
            }
            (None, _) => whole.len.clone(),
        };
        let len = self
            .keep_usize(Intrinsic::SliceLen.call(span, [start.clone(), end, whole.len.clone()]));
        Slice { start: build::plus(whole.start.clone(), start), len, ..whole }
    }

    /// Rewrites `part[index]` or `array[range]`.
    pub(super) fn index_part(&mut self, expr: &mut Expr) -> Option<Expr> {
        let span = expr.span();
        if self.is_part(expr) {
            let (setup, slice) = self.isolated(|normaliser| normaliser.slice(expr));
            return Some(slice.place(span, setup));
        }
        let Expr::Index(element) = expr else { return None };
        if !self.is_part(&element.expr) {
            return None;
        }
        let (setup, slice) = self.isolated(|normaliser| normaliser.slice(&mut element.expr));
        self.visit_expr_mut(&mut element.index);
        let offset =
            Intrinsic::Below.call(span, [build::take(&mut element.index), slice.len.clone()]);
        let index = build::after(setup, slice.index(span, offset));
        Some(build::index(element.bracket_token.span.join(), located(&slice.array, span), index))
    }

    /// Rewrites `len()` or `is_empty()` of what is not an outer place by its own name.
    pub(super) fn measure(&mut self, expr: &mut Expr) -> Option<Expr> {
        let receiver = measured(expr)?;
        let is_first_row = matches!(receiver, Expr::Index(row) if Place::of(&row.expr).is_some());
        let declared = self.declared_len(receiver).filter(|_| is_first_row);
        let is_alias = self.alias(receiver).is_some() && self.is_slice(receiver);
        if declared.is_none() && !is_alias && !self.is_part(receiver) {
            return None;
        }
        let Expr::MethodCall(call) = expr else { return None };
        if let Some(place) = self.outer_place(&call.receiver) {
            *call.receiver = located(&self.pins.pin(&place), call.receiver.span());
            return Some(build::take(expr));
        }
        let (setup, len) = self.isolated(|normaliser| {
            let len = match declared {
                Some(len) => {
                    normaliser.visit_expr_mut(&mut call.receiver);
                    let check =
                        Intrinsic::InBounds.call(call.span(), [build::take(&mut call.receiver)]);
                    normaliser.keep(check, None);
                    len
                }
                None => normaliser.slice(&mut call.receiver).len,
            };
            normaliser.keep_usize(len)
        });
        let value = if call.method == "len" { len } else { parse_quote!(#len == 0) };
        Some(build::parenthesized(call.span(), build::after(setup, value)))
    }

    /// What a method of a slice comes down to, which is still to be normalised.
    pub(super) fn spelt_out(&mut self, call: &mut ExprMethodCall) -> Option<Expr> {
        if !self.is_slice(&call.receiver) {
            return None;
        }
        let (span, method) = (call.method.span(), call.method.to_string());
        let is_simple = Place::of(&call.receiver).is_some();
        let is_array =
            self.outer_place(&call.receiver).is_none_or(|place| self.is_known_array(&place));
        let at = |index: &Expr| build::index(span, *call.receiver.clone(), index.clone());
        let [first, second, third] = ["argument"; 3].map(build::fresh);
        let given =
            |name, position: usize| build::let_(build::binding(name), call.args[position].clone());
        let [a, b, c] = [&first, &second, &third].map(build::name);
        Some(match (&*method, call.args.len()) {
            ("get_unchecked" | "uget" | "get_unchecked_mut" | "uget_mut", 1) => {
                build::reference(span, method.ends_with("mut"), at(&call.args[0]))
            }
            ("get" | "get_mut", 1)
                if is_simple
                    && is_array
                    && self.is_flat(&call.receiver)
                    && !is_range(&call.args[0]) =>
            {
                let (receiver, found) =
                    (&call.receiver, build::reference(span, method != "get", at(&a)));
                let choice = parse_quote! {
                    if #a < #receiver.len() { ::core::option::Option::Some(#found) } else { ::core::option::Option::None }
                };
                build::parenthesized(span, build::after(vec![given(&first, 0)], choice))
            }
            ("swap", 2) if is_simple => crate::syntax::block_of(vec![
                given(&first, 0),
                given(&second, 1),
                build::let_(build::binding(&third), at(&a)),
                build::statement(build::assign(at(&a), at(&b))),
                build::statement(build::assign(at(&b), c)),
            ]),
            ("fill", 1) if is_array || !is_simple => {
                let mut each: ExprMethodCall = syn::parse_quote_spanned!(span=> slice.iter_mut());
                each.receiver = call.receiver.clone();
                let store = build::statement(parse_quote!(*#second = #a));
                let each = build::for_loop(
                    span,
                    build::binding(&second),
                    Expr::MethodCall(each),
                    vec![store],
                );
                crate::syntax::block_of(vec![
                    given(&first, 0),
                    build::statement(Expr::ForLoop(each)),
                ])
            }
            _ => return None,
        })
    }

    /// Whether nothing suggests that the array has several axes.
    fn is_flat(&self, array: &Expr) -> bool {
        self.outer_place(array).is_none_or(|place| !self.has_axes(&place))
    }

    pub(super) fn has_axes(&self, place: &Place) -> bool {
        self.is_indexed(place, |index| crate::syntax::coordinates(index).len() > 1)
    }
}
