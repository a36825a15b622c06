//! What an iterator yields or a `let` takes, and how a pattern is bound to that.

use proc_macro2::Span;
use syn::spanned::Spanned;
use syn::visit_mut::VisitMut;
use syn::{Expr, Pat, Type};

use super::slice::Slice;
use super::{Meaning, Normaliser, build};
use crate::syntax::intrinsic::{self, Intrinsic};
use crate::syntax::variables::Kind;
use crate::syntax::{Name, Place, bindings, unparenthesized};

/// Its expressions use only pins and hidden names, so they mean the same anywhere in the body.
#[derive(Clone)]
pub enum Item {
    Value(Expr),
    /// A reference to an element.
    Element {
        place: Expr,
        mutable: bool,
    },
    /// An outer reference, or a new one to an outer place, which is `borrowed` mutably or not.
    Outer {
        place: Place,
        borrowed: Option<bool>,
        /// Set if it is declared as a slice, mutable or not.
        as_slice: Option<bool>,
    },
    Slice(Slice),
    Pair(Box<[Item; 2]>),
}

/// A name or a place, moved to stand at `span` so that errors about it point there.
pub fn located(place: &Expr, span: Span) -> Expr {
    located_between(place, span, span)
}

pub fn located_between(place: &Expr, first: Span, last: Span) -> Expr {
    let mut place = place.clone();
    match &mut place {
        Expr::Index(element) => {
            *element.expr = located(&element.expr, first);
            element.bracket_token = syn::token::Bracket(last);
        }
        Expr::Field(field) => *field.base = located(&field.base, first),
        Expr::Path(path) => {
            let ident = &mut path.path.segments[0].ident;
            let is_pin = ident.to_string().starts_with(super::Pins::PREFIX);
            ident.set_span(if is_pin { first } else { ident.span().located_at(first) });
        }
        _ => {}
    }
    place
}

impl Normaliser<'_> {
    /// Notes the names that a pattern declares.
    pub(super) fn declare(&mut self, pattern: &Pat) {
        self.names.extend(bindings(pattern).into_iter().map(|binding| {
            (Name::new(&binding.ident), Meaning::Local { mutable: binding.mutability.is_some() })
        }));
    }

    /// Binds a pattern, with aliases where it can and `let`s where it must.
    pub(super) fn bind(&mut self, pattern: Pat, item: Item) {
        match (pattern, item) {
            (Pat::Paren(inner), item) => self.bind(*inner.pat, item),
            (Pat::Wild(_), _) => {}
            (Pat::Type(typed), mut item) if keeps_its_type(&typed.ty, &item) => {
                self.declare_type(&typed.ty, &mut item);
                self.bind(*typed.pat, item)
            }
            (Pat::Tuple(tuple), Item::Pair(items))
                if tuple.elems.len() == 2
                    && !tuple.elems.iter().any(|part| matches!(part, Pat::Rest(_))) =>
            {
                tuple.elems.into_iter().zip(*items).for_each(|(part, item)| self.bind(part, item));
            }
            (Pat::Reference(reference), Item::Element { place, .. })
                if bindings(&reference.pat).iter().all(|binding| binding.by_ref.is_none()) =>
            {
                let value = located(&place, reference.span());
                self.bind(*reference.pat, Item::Value(value));
            }
            (Pat::Ident(binding), item)
                if !matches!(item, Item::Value(_))
                    && (&binding.by_ref, &binding.mutability, &binding.subpat)
                        == (&None, &None, &None)
                    && !self.in_macros.contains(&Name::new(&binding.ident)) =>
            {
                self.names.push((Name::new(&binding.ident), Meaning::Alias(item)));
            }
            (pattern, item) => {
                let value = self.value_of(&item, pattern.span());
                self.declare(&pattern);
                self.pending.push(build::let_(pattern, value));
            }
        }
    }

    /// An alias is never coerced, so this has rustc check that it need not be.
    fn declare_type(&mut self, ty: &Type, item: &mut Item) {
        let span = ty.span();
        let check = |referent: &Type, actual| {
            let mut call: syn::ExprCall = syn::parse_quote_spanned!(span=> ::jacc::__private::intrinsic::RefersTo::<#referent, _>::declared());
            call.args.push(actual);
            Expr::Call(call)
        };
        match (ty, item) {
            (Type::Reference(reference), Item::Element { place, .. }) => {
                let actual = match place {
                    Expr::Index(element) if self.is_table(&element.expr) => intrinsic::call(
                        "type_of",
                        None,
                        span,
                        [build::reference(span, false, place.clone())],
                    ),
                    _ => Intrinsic::InBounds.call(span, [place.clone()]),
                };
                self.keep(check(&reference.elem, actual), None);
            }
            (Type::Reference(reference), Item::Outer { place, as_slice, .. }) => {
                if matches!(*reference.elem, Type::Slice(_)) {
                    *as_slice = Some(reference.mutability.is_some());
                }
                if self.may_be_coerced(place, &reference.elem) {
                    let actual =
                        intrinsic::call("type_of", None, span, [syn::parse_quote!(&#place)]);
                    self.hoist(check(&reference.elem, actual));
                }
            }
            (Type::Tuple(types), Item::Pair(items)) => {
                types
                    .elems
                    .iter()
                    .zip(&mut **items)
                    .for_each(|(ty, item)| self.declare_type(ty, item));
            }
            _ => {}
        }
    }

    /// Whether `place` might reach the named type `ty` through a `Deref` of the user's.
    fn may_be_coerced(&self, place: &Place, ty: &Type) -> bool {
        let Kind::Named(declared, _) = Kind::of_type(ty) else { return false };
        let is_plain = matches!(
            self.around.kind_of(place),
            Kind::Named(own, _) if own == declared || ["Box", "Rc", "Arc"].iter().any(|pointer| own == pointer)
        );
        // A region holds an array in a guard of its own.
        !is_plain && !declared.to_string().starts_with("Array")
    }

    /// The item as an ordinary value.
    pub(super) fn value_of(&mut self, item: &Item, span: Span) -> Expr {
        match item {
            Item::Value(value) => value.clone(),
            Item::Element { place, mutable } => {
                build::reference(span, *mutable, located(place, span))
            }
            Item::Outer { place, as_slice: Some(mutable), .. } => {
                let slice = self.whole(place.clone(), *mutable);
                self.value_of(&Item::Slice(slice), span)
            }
            Item::Outer { place, borrowed, .. } => {
                let place = located(&self.pins.pin(place), span);
                borrowed
                    .iter()
                    .fold(place, |place, &mutable| build::reference(span, mutable, place))
            }
            Item::Slice(slice) => {
                build::reference(span, slice.mutable, slice.place(span, Vec::new()))
            }
            Item::Pair(items) => {
                build::tuple(items.iter().map(|item| self.value_of(item, span)).collect::<Vec<_>>())
            }
        }
    }

    /// Evaluates the value of a `let`, if that can be an alias. It `is_reference` by its declared type.
    pub(super) fn item_of(&mut self, value: &mut Expr, is_reference: bool) -> Option<Item> {
        if let Some(item) = self.alias(value) {
            return Some(item.clone());
        }
        let span = value.span();
        let Expr::Reference(reference) = build::inside_parentheses(value) else {
            let place =
                self.outer_place(value).filter(|place| is_reference && !self.is_cell(place))?;
            return Some(Item::Outer { place, borrowed: None, as_slice: None });
        };
        let (referent, mutable) = (&mut *reference.expr, reference.mutability.is_some());
        if let Some(place) = self.outer_place(referent) {
            return (!self.is_cell(&place)).then_some(Item::Outer {
                place,
                borrowed: Some(mutable),
                as_slice: None,
            });
        }
        if self.is_part(referent) && self.alias(referent).is_none() {
            return Some(Item::Slice(Slice { mutable, ..self.slice(referent) }));
        }
        let Expr::Index(element) = referent else { return None };
        if matches!(unparenthesized(&element.index), Expr::Range(_)) {
            return None;
        }
        let place = if let Some(array) = self.outer_place(&element.expr) {
            match &mut *element.index {
                Expr::Array(syn::ExprArray { elems, .. })
                | Expr::Tuple(syn::ExprTuple { elems, .. }) => {
                    elems.iter_mut().for_each(|coordinate| drop(self.evaluate(coordinate, None)));
                }
                index => drop(self.evaluate(index, None)),
            }
            let place = build::index(span, self.pins.pin(&array), *element.index.clone());
            self.keep(Intrinsic::InBounds.call(span, [place.clone()]), None);
            place
        } else if self.is_part(&element.expr)
            && matches!(self.alias(&element.expr), Some(Item::Slice(_)))
        {
            let slice = self.slice(&mut element.expr);
            self.visit_expr_mut(&mut element.index);
            let offset = self.keep_usize(
                Intrinsic::Below.call(span, [build::take(&mut element.index), slice.len.clone()]),
            );
            slice.element(span, offset)
        } else {
            return None;
        };
        Some(Item::Element { place, mutable })
    }
}

/// Whether a declared type leaves an alias as it is, and neither coerces it nor types a literal.
fn keeps_its_type(ty: &Type, item: &Item) -> bool {
    match (ty, item) {
        (Type::Reference(reference), Item::Element { mutable, .. }) => {
            reference.mutability.is_some() == *mutable
                && !matches!(*reference.elem, Type::Slice(_) | Type::TraitObject(_))
        }
        (Type::Reference(reference), Item::Slice(slice)) => {
            reference.mutability.is_some() == slice.mutable
                && matches!(*reference.elem, Type::Slice(_))
        }
        (Type::Reference(reference), Item::Outer { .. }) => {
            !matches!(*reference.elem, Type::TraitObject(_))
        }
        (Type::Tuple(types), Item::Pair(items)) => types
            .elems
            .iter()
            .zip(&**items)
            .all(|(ty, item)| keeps_its_type(ty, item) || matches!(item, Item::Value(_))),
        _ => false,
    }
}
