//! Sees through a struct's `Index` and its getters, to the array in one of its fields.

use quote::ToTokens;
use syn::spanned::Spanned;
use syn::{Expr, ReturnType, Stmt, Type, parse_quote};

use super::inline::{declares_any, replace_self};
use super::{Surroundings, build};
use crate::syntax::helpers::{Helper, INDEX, INDEX_MUT};
use crate::syntax::variables::Kind;
use crate::syntax::{Name, Place, is_arithmetic, might_change, sole_value, unparenthesized};

impl Surroundings<'_> {
    /// Rewrites `matrix[(i, j)]` and `field.data()` within `code`, for the outer places that are
    /// `wanted`. Returns the paths of the getters, which rustc would now call unused.
    pub fn open_accessors(&self, code: &mut Expr, wanted: impl Fn(&Place) -> bool) -> Vec<Expr> {
        let (whole, mut getters) = (code.clone(), Vec::new());
        let is_declared = |name: &Name| declares_any(&whole, std::slice::from_ref(name));
        let outer = |expr: &Expr| {
            Place::of(expr).filter(|place| wanted(place) && !is_declared(&place.root))
        };
        build::replace(code, |expr| {
            if let Expr::Index(element) = expr {
                if let Some(array) = self.getter(&element.expr, outer, &mut getters) {
                    *element.expr = array.expr.as_ref().clone();
                } else if let Some(place) = outer(&element.expr) {
                    let is_written = might_change(&whole, &place.root);
                    *expr = self.indexed(element, &place, is_written, is_declared)?;
                }
            } else if let Some(mut array) = self.getter(expr, outer, &mut getters) {
                let span = expr.span();
                *array.expr = build::index(span, build::take(&mut array.expr), parse_quote!(..));
                *expr = build::reference(span, array.mutability.is_some(), *array.expr);
            }
            None
        });
        getters
    }

    /// `&receiver.field`, if `call` is of a method that only gives that as a slice.
    fn getter(
        &self,
        call: &Expr,
        outer: impl Fn(&Expr) -> Option<Place>,
        getters: &mut Vec<Expr>,
    ) -> Option<syn::ExprReference> {
        let Expr::MethodCall(method) = call else { return None };
        let helper = self.helper(call, Some(&outer(&method.receiver)?))?;
        let (ReturnType::Type(_, output), Some(owner)) = (&helper.signature.output, &helper.owner)
        else {
            return None;
        };
        let gives_slice =
            matches!(&**output, Type::Reference(slice) if matches!(*slice.elem, Type::Slice(_)));
        let Expr::Reference(mut array) = sole_value(&helper.block)?.clone() else { return None };
        if !gives_slice || !method.args.is_empty() || owner.has_arguments() {
            return None;
        }
        self.own_field(&mut array.expr, &method.receiver)?;
        let (ty, name) = (&owner.ty, &method.method);
        getters.push(parse_quote!(<#ty>::#name));
        Some(array)
    }

    /// Turns `self.field` into `receiver.field`, if that is declared as an array.
    fn own_field(&self, field: &mut Expr, receiver: &Expr) -> Option<()> {
        Place::of(field).filter(|place| place.root.text() == "self" && !place.fields.is_empty())?;
        replace_self(field, receiver, &[])?;
        matches!(self.kind_of(&Place::of(field)?), Kind::Array { .. } | Kind::Unknown).then_some(())
    }

    /// `receiver.field[…]`, if the type's `Index` comes down to that, and its `IndexMut` agrees.
    fn indexed(
        &self,
        element: &syn::ExprIndex,
        place: &Place,
        is_written: bool,
        is_declared: impl Fn(&Name) -> bool + Copy,
    ) -> Option<Expr> {
        let Kind::Named(owner, _) = self.kind_of(place) else { return None };
        let find = |name| self.helpers.find(Some(&owner), &syn::Ident::new(name, owner.span()));
        let read = find(INDEX)?;
        let spelling = |helper: &Helper| {
            let (parameter, block) = (helper.signature.inputs.last(), &helper.block);
            format!("{} {}", parameter.to_token_stream(), block.to_token_stream())
                .split_whitespace()
                .collect::<String>()
                .replace("&mut", "&")
        };
        if is_written && spelling(&*find(INDEX_MUT)?) != spelling(&read) {
            return None;
        }
        let (Stmt::Expr(Expr::Reference(result), None), before) = read.block.stmts.split_last()?
        else {
            return None;
        };
        let Expr::Index(mut inner) = *result.expr.clone() else { return None };
        self.own_field(&mut inner.expr, &element.expr)?;

        let mut call: syn::ExprMethodCall = parse_quote!(receiver.index());
        *call.receiver = *element.expr.clone();
        call.args.push(*element.index.clone());
        let call = Expr::MethodCall(call);
        let inline = |value: &mut Expr| {
            let stmts = [before, &[Stmt::Expr(build::take(value), None)]].concat();
            let mut helper = Helper::clone(&read);
            (helper.block.stmts, helper.signature.output) = (stmts, ReturnType::Default);
            *value = self.inline(&helper, &call, is_declared)?;
            Some(())
        };
        match &mut *inner.index {
            // A row. Its index is evaluated once for each end.
            Expr::Range(syn::ExprRange { start: Some(start), end: Some(end), .. }) => {
                is_arithmetic(unparenthesized(&element.index)).then_some(())?;
                inline(start).and(inline(end))?
            }
            Expr::Range(_) => return None,
            index => inline(index)?,
        }
        Some(build::index(element.bracket_token.span.join(), *inner.expr, *inner.index))
    }
}
