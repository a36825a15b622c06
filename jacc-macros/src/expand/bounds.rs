//! Writes the code with which rustc checks the user's types. `jacc_rt::gate` says how it works.

use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, quote_spanned};

use super::private_at;

/// The `TypeOf` a place.
pub fn type_of(place: &impl ToTokens, span: Span) -> TokenStream {
    let private = private_at(span);
    quote_spanned!(span=> #private::TypeOf::of(&#place))
}

/// An expression that is an error at `span` unless `ty`, a `TypeOf`, has the trait `bound`.
pub fn demand(bound: &str, ty: &impl ToTokens, span: Span) -> TokenStream {
    let (private, bound) = (private_at(span), Ident::new(bound, span));
    // rustc points at the argument, so that must be all at `span`.
    quote_spanned!(span=> #private::bounds::#bound::__jacc_demand(::core::convert::identity(#ty)))
}

/// The same, as a gate. If that is an error, nothing that its `pass` gives causes another.
pub fn gate(bound: &str, ty: &impl ToTokens, span: Span) -> TokenStream {
    let (private, demand) = (private_at(span), demand(bound, ty, span));
    let bound = Ident::new(bound, span);
    quote_spanned!(span=> #private::gate::Gate(#demand).#bound())
}

/// `value`, which is evaluated once and must have the trait `bound`.
pub fn checked(bound: &str, value: &impl ToTokens, span: Span) -> TokenStream {
    let name = super::hidden("__checked");
    let gate = gate(bound, &type_of(&name, span), span);
    quote::quote!(match #value { #name => #gate.pass(#name) })
}
