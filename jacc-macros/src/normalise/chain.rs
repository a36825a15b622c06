//! Chains of iterators whose length, and whose item at any position, can be computed directly.

use syn::spanned::Spanned;
use syn::{Error, Expr, RangeLimits, parse_quote};

use super::item::Item;
use super::slice::Slice;
use super::{Normaliser, build};
use crate::syntax::directive::Manner;
use crate::syntax::intrinsic::Intrinsic;
use crate::syntax::variables::{Holds, Kind};
use crate::syntax::{Place, literal, unparenthesized};

const SUPPORTED: &str = "a parallel loop runs over a range, or over `iter`, `iter_mut`, `windows`, `chunks` or their kin, \
    with any of `zip`, `enumerate`, `rev`, `skip`, `take`, `step_by` and `copied`, and then `map` and `filter`";

pub struct Chain {
    /// `None` if it is endless.
    count: Option<Expr>,
    source: Source,
}

enum Source {
    Range {
        start: Expr,
        end: Expr,
        nth: Intrinsic,
    },
    /// A range without an end.
    From(Expr),
    Elements(Slice),
    /// Windows or chunks, of which the last may be short if they are `ragged`.
    Pieces {
        slice: Slice,
        stride: Expr,
        size: Expr,
        ragged: bool,
    },
    Copied(Box<Chain>),
    Cloned(Box<Chain>),
    Enumerate(Box<Chain>),
    Reverse(Box<Chain>),
    Skip(Box<Chain>, Expr),
    Step(Box<Chain>, Expr),
    Zip(Box<[Chain; 2]>),
}

impl Chain {
    pub fn count(&self) -> Option<Expr> {
        self.count.clone()
    }
}

impl Normaliser<'_> {
    /// Whether [`chain`](Self::chain) takes `expr`, and if not, why.
    pub(super) fn check_chain(&self, expr: &Expr) -> syn::Result<()> {
        let is_slice = |expr| self.on_host || self.is_slice(expr);
        let fits = match unparenthesized(expr) {
            Expr::Range(range) => range.start.as_deref().is_some_and(|start| {
                !matches!(start, Expr::Lit(syn::ExprLit { lit: syn::Lit::Char(_), .. }))
            }),
            Expr::Reference(reference) => is_slice(&reference.expr),
            Expr::Call(call) if is_zip(call) => {
                return call.args.iter().try_for_each(|side| self.check_chain(side));
            }
            Expr::MethodCall(call) => match (&*call.method.to_string(), call.args.len()) {
                ("iter", 0) if self.is_table(&call.receiver) => true,
                ("iter" | "iter_mut", 0) => is_slice(&call.receiver),
                ("windows" | "chunks" | "chunks_mut" | "chunks_exact" | "chunks_exact_mut", 1) => {
                    is_slice(&call.receiver)
                }
                ("clone", 0) => self.is_range_variable(&call.receiver),
                ("into_iter" | "rev" | "enumerate" | "copied" | "cloned", 0)
                | ("skip" | "take" | "step_by", 1) => {
                    return self.check_chain(&call.receiver);
                }
                ("zip", 1) => {
                    return self
                        .check_chain(&call.receiver)
                        .and_then(|()| self.check_chain(&call.args[0]));
                }
                (stage @ ("map" | "filter"), 1) => {
                    let message = format!(
                        "in a parallel loop, `{stage}` must come after the other adapters; move it to the end, or into the body"
                    );
                    return Err(Error::new(call.method.span(), message));
                }
                (method, _) => {
                    return Err(Error::new(
                        call.method.span(),
                        format!("cannot split `{method}` among threads: {SUPPORTED}"),
                    ));
                }
            },
            expr if self.is_range_variable(expr) || self.by_itself(expr).is_some() => true,
            expr if Place::of(expr).is_some() => {
                let message = "cannot tell what this yields; add `.iter()` or `.iter_mut()`, or write the range here";
                return Err(Error::new_spanned(expr, message));
            }
            _ => false,
        };
        if fits { Ok(()) } else { Err(Error::new_spanned(expr, SUPPORTED)) }
    }

    /// Whether it is a constant or a static that a loop in the body runs over.
    pub(super) fn is_table(&self, expr: &Expr) -> bool {
        !self.on_host && self.is_constant(expr)
    }

    fn is_range_variable(&self, expr: &Expr) -> bool {
        self.alias(expr).is_none()
            && self
                .outer_place(expr)
                .is_some_and(|place| matches!(self.around.kind_of(&place), Kind::Range))
    }

    /// How `for … in expr` takes a slice that stands by itself.
    fn by_itself(&self, expr: &Expr) -> Option<Holds> {
        let reference =
            |mutable| if mutable { Holds::MutableReference } else { Holds::SharedReference };
        match self.alias(expr) {
            Some(
                Item::Slice(Slice { mutable, .. })
                | Item::Element { mutable, .. }
                | Item::Outer { borrowed: Some(mutable), .. },
            ) => self.is_slice(expr).then(|| reference(*mutable)),
            Some(_) => None,
            None => {
                let place = self.outer_place(expr).filter(Place::is_variable)?;
                let variable = self.around.variables.get(&place.root)?;
                let is_reference =
                    matches!(variable.holds, Holds::SharedReference | Holds::MutableReference);
                // By value, the loop runs over a copy. Under `kernels`, the items may not be `Copy`.
                let is_copied = variable.holds == Holds::Owned
                    && matches!(variable.kind, Kind::Array { .. })
                    && !self.changes_outer(&place.root)
                    && self.clauses.manner != Manner::Kernels;
                (is_reference || is_copied).then_some(variable.holds)
            }
        }
    }

    /// Evaluates a chain's arguments, and leaves the results in their places.
    pub(super) fn chain(&mut self, expr: &mut Expr) -> Chain {
        let span = expr.span();
        if self.is_range_variable(expr) {
            return self.chain(&mut parse_quote!(#expr.start..#expr.end));
        }
        if let Some(holds) = self.by_itself(expr) {
            let elements = self.elements(expr, holds == Holds::MutableReference);
            return if holds == Holds::Owned { elements.wrapped(Source::Copied) } else { elements };
        }
        let call = match build::inside_parentheses(expr) {
            Expr::Range(range) => {
                let start = self.evaluate(range.start.as_mut().expect("it has been checked"), None);
                let Some(end) = range.end.as_mut().map(|end| self.evaluate(end, None)) else {
                    return Chain { count: None, source: Source::From(start) };
                };
                let (count, nth) = match range.limits {
                    RangeLimits::HalfOpen(_) => (Intrinsic::Count, Intrinsic::Nth),
                    RangeLimits::Closed(_) => (Intrinsic::CountInclusive, Intrinsic::NthInclusive),
                };
                let count = Some(self.keep_usize(count.call(span, [start.clone(), end.clone()])));
                return Chain { count, source: Source::Range { start, end, nth } };
            }
            Expr::Reference(reference) => {
                let array = match &mut *reference.expr {
                    Expr::Unary(reborrowed)
                        if self
                            .outer_place(&reborrowed.expr)
                            .is_some_and(|place| self.is_known_array(&place)) =>
                    {
                        &mut reborrowed.expr
                    }
                    array => array,
                };
                return self.elements(array, reference.mutability.is_some());
            }
            Expr::Call(call) => {
                let first = self.chain(&mut call.args[0]);
                return self.zipped(first, &mut call.args[1]);
            }
            Expr::MethodCall(call) => call,
            _ => unreachable!("it has been checked"),
        };
        let method = call.method.to_string();
        if method.starts_with("iter") {
            return self.elements(&mut call.receiver, method.ends_with("mut"));
        }
        if method.starts_with("chunks") || method == "windows" {
            return self.pieces(call, &method);
        }
        let inner = self.chain(&mut call.receiver);
        let count = inner.count().map(|count| self.keep_usize(count));
        match &*method {
            "rev" if count.is_some() => {
                if matches!(inner.source, Source::Range { .. }) {
                    self.keep(Intrinsic::Reversible.call(span, count), None);
                }
                inner.wrapped(Source::Reverse)
            }
            "enumerate" => inner.wrapped(Source::Enumerate),
            "copied" => inner.wrapped(Source::Copied),
            "cloned" => inner.wrapped(Source::Cloned),
            "skip" => {
                let skipped = self.evaluate_size(&mut call.args[0]);
                let count = count.map(|count| {
                    self.keep_usize(Intrinsic::Count.call(span, [skipped.clone(), count]))
                });
                Chain { count, source: Source::Skip(inner.into(), skipped) }
            }
            "take" => {
                let most = self.evaluate_size(&mut call.args[0]);
                Chain { count: self.least(count, Some(most)), ..inner }
            }
            "step_by" => {
                let step = self.size(&mut call.args[0], Intrinsic::Step);
                let count = count.map(|count| {
                    self.keep_usize(Intrinsic::Groups.call(span, [count, step.clone()]))
                });
                Chain { count, source: Source::Step(inner.into(), step) }
            }
            "zip" => self.zipped(inner, &mut call.args[0]),
            _ => inner,
        }
    }

    fn zipped(&mut self, first: Chain, second: &mut Expr) -> Chain {
        let count = first.count().map(|count| self.keep_usize(count));
        let second = self.chain(second);
        Chain {
            count: self.least(count, second.count()),
            source: Source::Zip([first, second].into()),
        }
    }

    fn elements(&mut self, slice: &mut Expr, mutable: bool) -> Chain {
        let slice = match self.is_table(slice) {
            true => Slice {
                array: slice.clone(),
                start: build::number(0),
                len: parse_quote!(#slice.len()),
                mutable,
            },
            false => Slice { mutable, ..self.slice_for(slice, mutable) },
        };
        Chain { count: Some(slice.len.clone()), source: Source::Elements(slice) }
    }

    fn pieces(&mut self, call: &mut syn::ExprMethodCall, method: &str) -> Chain {
        let mutable = method.ends_with("mut");
        let slice = Slice { mutable, ..self.slice_for(&mut call.receiver, mutable) };
        let (is_windows, ragged) = (method == "windows", matches!(method, "chunks" | "chunks_mut"));
        let size = self.size(
            &mut call.args[0],
            if is_windows { Intrinsic::WindowSize } else { Intrinsic::ChunkSize },
        );
        let len = self.keep_usize(slice.len.clone());
        let count = match (is_windows, ragged) {
            (true, _) => Intrinsic::CountInclusive.call(call.span(), [size.clone(), len]),
            (_, true) => Intrinsic::Groups.call(call.span(), [len, size.clone()]),
            _ => parse_quote!(#len / #size),
        };
        let stride = if is_windows { build::number(1) } else { size.clone() };
        Chain {
            count: Some(self.keep_usize(count)),
            source: Source::Pieces { slice, stride, size, ragged },
        }
    }

    /// Evaluates an argument that must not be 0.
    fn size(&mut self, argument: &mut Expr, check: Intrinsic) -> Expr {
        let (span, size) = (argument.span(), self.evaluate_size(argument));
        if literal(&size).is_none_or(|size| size == 0) {
            self.keep(check.call(span, [size.clone()]), None);
        }
        size
    }

    /// `first` is a variable, if it is there.
    fn least(&mut self, first: Option<Expr>, second: Option<Expr>) -> Option<Expr> {
        let least = match (first, second) {
            (Some(first), Some(second)) => parse_quote!(#first.min(#second)),
            (first, second) => first.or(second)?,
        };
        Some(self.keep_usize(least))
    }

    /// The item at a `position` that is below the count.
    pub(super) fn item_at(&mut self, chain: &Chain, position: Expr) -> Item {
        let span = proc_macro2::Span::mixed_site();
        match &chain.source {
            Source::Range { start, end, nth } => {
                Item::Value(nth.call(span, [start.clone(), end.clone(), position]))
            }
            Source::From(start) => {
                let (name, nth) = (build::fresh("value"), [start.clone(), start.clone(), position]);
                let value = build::let_(build::binding(&name), Intrinsic::Nth.call(span, nth));
                // The range computes its next value first, which may overflow.
                Item::Value(build::after(
                    vec![value, parse_quote!(let _ = #name + 1;)],
                    build::name(&name),
                ))
            }
            Source::Elements(slice) => Item::Element {
                place: slice.element(slice.array.span(), position),
                mutable: slice.mutable,
            },
            Source::Pieces { slice, stride, size, ragged } => {
                let (offset, mut len) = (build::times(position, stride.clone()), size.clone());
                if *ragged {
                    let left = build::minus(slice.len.clone(), offset.clone());
                    len = parse_quote!(#left.min(#size));
                    if self.on_host {
                        let name = build::fresh("len");
                        self.ragged
                            .push((name.clone(), std::mem::replace(&mut len, build::name(&name))));
                    }
                }
                Item::Slice(Slice {
                    start: build::plus(slice.start.clone(), offset),
                    len,
                    ..slice.clone()
                })
            }
            Source::Copied(inner) => match self.item_at(inner, position) {
                Item::Element { place, .. } => Item::Value(place),
                other => other,
            },
            Source::Cloned(inner) => {
                let item = self.item_at(inner, position);
                Item::Value(Intrinsic::Cloned.call(span, [self.value_of(&item, span)]))
            }
            Source::Enumerate(inner) => {
                Item::Pair([Item::Value(position.clone()), self.item_at(inner, position)].into())
            }
            Source::Reverse(inner) => {
                let count = inner.count().expect("it has an end");
                let position =
                    build::minus(build::minus(count.clone(), build::number(1)), position);
                self.item_at(
                    inner,
                    Intrinsic::Within.call(span, [build::number(0), position, count]),
                )
            }
            Source::Skip(inner, skipped) => {
                self.item_at(inner, build::plus(position, skipped.clone()))
            }
            Source::Step(inner, step) => self.item_at(inner, build::times(position, step.clone())),
            Source::Zip(both) => Item::Pair(
                [self.item_at(&both[0], position.clone()), self.item_at(&both[1], position)].into(),
            ),
        }
    }
}

/// Whether it is `iter::zip(a, b)`.
fn is_zip(call: &syn::ExprCall) -> bool {
    let Expr::Path(function) = &*call.func else { return false };
    let names: Vec<_> =
        function.path.segments.iter().map(|segment| segment.ident.to_string()).collect();
    call.args.len() == 2
        && ["iter::zip", "std::iter::zip", "core::iter::zip"].contains(&&*names.join("::"))
}

impl Chain {
    fn wrapped(self, adapter: fn(Box<Chain>) -> Source) -> Chain {
        Chain { count: self.count(), source: adapter(self.into()) }
    }
}
