//! Writes the host code: it describes each loop and region, and leaves the work to `jacc-rt`.

mod function;
mod guard;
mod inner;
mod kernel;
mod parallel;
mod present;
mod shape;
mod tuning;
mod usage;
mod variables;

use proc_macro2::{Ident, Span, TokenStream, TokenTree};
use quote::{ToTokens, quote};
use syn::parse::Parser;
use syn::visit_mut::{self, VisitMut};
use syn::{Attribute, Block, Item, Signature, parse_quote};

use crate::syntax::Errors;
use crate::syntax::directive::{Directives, directive_name};

/// Expands an item whose first attribute was `#[acc::name(clauses)]`.
pub fn item(name: &str, clauses: TokenStream, item: TokenStream) -> TokenStream {
    expand(name, clauses, item.clone()).unwrap_or_else(|error| {
        // The plain code keeps the editor working, and spares its callers errors of their own.
        let (error, plain) = (error.into_compile_error(), without_directives(item));
        quote!(#error #plain)
    })
}

fn expand(name: &str, clauses: TokenStream, item: TokenStream) -> syn::Result<TokenStream> {
    let name = Ident::new(name, Span::call_site());
    let own = Attribute::parse_outer.parse2(quote!(#[acc::#name(#clauses)]))?;
    let mut item: Item = syn::parse2(item)?;
    let mut errors = Errors::default();
    match &mut item {
        Item::Fn(function) => {
            function.attrs.splice(..0, own);
            let mut directives = Directives::take(&mut function.attrs, &mut errors);
            errors.into_result()?;
            errors = Errors::default();
            let as_written = function.sig.clone();
            present::widen(&mut function.sig, &mut directives);
            function::expand(directives, &as_written, &mut function.block, &mut errors);
        }
        // A trait's declaration of a method, which must be as wide as the implementations.
        Item::Verbatim(tokens) if name == "data" => {
            let mut method: syn::TraitItemFn = syn::parse2(tokens.clone())?;
            method.attrs.splice(..0, own);
            present::widen(&mut method.sig, &mut Directives::take(&mut method.attrs, &mut errors));
            *tokens = method.into_token_stream();
        }
        Item::Impl(_) | Item::Mod(_) | Item::Trait(_) if name == "offload" => {
            Directives::take(&mut { own }, &mut errors);
            Functions(&mut errors).visit_item_mut(&mut item);
        }
        _ if name == "offload" => errors
            .at(name, "`#[acc::offload]` belongs on a function, an `impl`, a trait or a `mod`"),
        _ => errors.at(
            &name,
            format!("`#[acc::{name}]` belongs on a function, or on a statement inside one"),
        ),
    }
    errors.into_result().map(|()| item.into_token_stream())
}

/// Expands the directives inside each function of an item.
struct Functions<'a>(&'a mut Errors);

impl Functions<'_> {
    fn expand(&mut self, attributes: &[Attribute], signature: &Signature, block: &mut Block) {
        // A function with an attribute of its own is expanded by that.
        if attributes.iter().all(|attribute| directive_name(attribute).is_none()) {
            function::expand(Directives::default(), signature, block, self.0);
        }
    }
}

impl VisitMut for Functions<'_> {
    /// The attributes that needed `use jacc::acc` may all be gone.
    fn visit_item_use_mut(&mut self, import: &mut syn::ItemUse) {
        if import.tree == parse_quote!(jacc::acc) {
            import.attrs.push(parse_quote!(#[allow(unused_imports)]));
        }
    }

    fn visit_item_fn_mut(&mut self, function: &mut syn::ItemFn) {
        self.expand(&function.attrs, &function.sig, &mut function.block);
    }

    fn visit_impl_item_fn_mut(&mut self, function: &mut syn::ImplItemFn) {
        self.expand(&function.attrs, &function.sig, &mut function.block);
    }

    fn visit_trait_item_fn_mut(&mut self, function: &mut syn::TraitItemFn) {
        match &mut function.default {
            Some(block) => self.expand(&function.attrs, &function.sig, block),
            None => visit_mut::visit_trait_item_fn_mut(self, function),
        }
    }
}

fn without_directives(tokens: TokenStream) -> TokenStream {
    let mut kept: Vec<TokenTree> = Vec::new();
    for token in tokens {
        let TokenTree::Group(group) = &token else {
            kept.push(token);
            continue;
        };
        let pound = kept.last();
        let attributes = Attribute::parse_outer.parse2(quote!(#pound #group)).unwrap_or_default();
        if attributes.first().and_then(directive_name).is_some() {
            kept.pop();
        } else {
            let mut stripped =
                proc_macro2::Group::new(group.delimiter(), without_directives(group.stream()));
            stripped.set_span(group.span());
            kept.push(stripped.into());
        }
    }
    kept.into_iter().collect()
}

/// A name that the user's code can neither see nor hide.
fn hidden(name: impl std::fmt::Display) -> Ident {
    Ident::new(&name.to_string(), Span::mixed_site())
}

/// The path to what generated code uses.
fn private() -> syn::Path {
    parse_quote!(::jacc::__private)
}

/// The same, so that a type error in the call is reported at `span`.
fn private_at(span: Span) -> TokenStream {
    quote::quote_spanned!(span=> ::jacc::__private)
}
