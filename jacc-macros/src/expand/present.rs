//! Widens the slice parameters that a function names in `present`.

use syn::spanned::Spanned;
use syn::{FnArg, Pat, Signature, Type, parse_quote_spanned};

use crate::syntax::Name;
use crate::syntax::directive::{DataClause, Directives, Transfer};

/// Turns `a: &[T]` into `a: &(impl Present<T> + ?Sized)`, and tells the clause so.
pub fn widen(signature: &mut Signature, directives: &mut Directives) {
    let Some((_, clauses)) = &mut directives.data else { return };
    for clause in clauses.iter_mut() {
        if let DataClause::Array(transfer @ Transfer::Present, section) = clause
            && section.array.is_variable()
            && let Some(mutable) =
                signature.inputs.iter_mut().find_map(|input| widen_one(input, &section.array.root))
        {
            *transfer = Transfer::Parameter { mutable };
        }
    }
    // Until its guard is open, a parameter is no slice, so other clauses cannot mention it.
    clauses
        .sort_by_key(|clause| !matches!(clause, DataClause::Array(Transfer::Parameter { .. }, _)));
}

/// If the parameter is the slice `name`, widens it and says whether it is mutable.
fn widen_one(parameter: &mut FnArg, name: &Name) -> Option<bool> {
    let FnArg::Typed(parameter) = parameter else { return None };
    let Pat::Ident(binding) = &mut *parameter.pat else { return None };
    if Name::new(&binding.ident) != *name || binding.by_ref.is_some() || binding.subpat.is_some() {
        return None;
    }
    let Type::Reference(reference) = ungrouped(&mut parameter.ty) else { return None };
    let Type::Slice(slice) = ungrouped(&mut reference.elem) else { return None };
    let (element, mutable) = (&slice.elem, reference.mutability.is_some());
    let span = proc_macro2::Span::call_site().located_at(slice.span());
    let bound = syn::Ident::new(if mutable { "PresentMut" } else { "Present" }, span);
    *reference.elem =
        parse_quote_spanned!(span=> (impl ::jacc::acc::#bound<#element> + ?::core::marker::Sized));
    binding.mutability = None;
    Some(mutable)
}

fn ungrouped(ty: &mut Type) -> &mut Type {
    match ty {
        Type::Group(syn::TypeGroup { elem, .. }) | Type::Paren(syn::TypeParen { elem, .. }) => {
            ungrouped(elem)
        }
        ty => ty,
    }
}
