//! Writes the host code: it describes each loop and region, and leaves the work to `jacc-rt`.

mod access;
mod bounds;
mod editor;
mod function;
mod guard;
mod inner;
mod inspector;
mod kernel;
mod operands;
mod parallel;
mod present;
mod read_only;
mod resizing;
mod shape;
mod slice;
mod tuning;
mod usage;

use proc_macro2::{Ident, Span, TokenStream, TokenTree};
use quote::{ToTokens, quote};
use syn::parse::Parser;
use syn::visit_mut::{self, VisitMut};
use syn::{Attribute, Block, Item, Signature, parse_quote};

use crate::syntax::directive::{Directives, directive_name};
use crate::syntax::helpers::{Helpers, mentions};
use crate::syntax::{Errors, hidden};

/// The clause of an attribute that has been carried out, and only stays so that its import is used.
const EXPANDED: &str = "__expanded";

/// Expands an item whose first attribute was `#[acc::name(clauses)]`.
pub fn item(name: &str, clauses: TokenStream, item: TokenStream) -> TokenStream {
    if clauses.to_string() == EXPANDED {
        return item;
    }
    if editor::wants_plain(quote!(#clauses #item)) {
        return without_directives(item);
    }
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
            // An `impl` around it may have type parameters, which only its own attribute shows.
            let mut functions = Functions { is_nested: false, ..Functions::new(&mut errors) };
            let is_self = |ident: &Ident| ident == "self" || ident == "Self";
            functions.helpers.is_generic = mentions(function.to_token_stream(), &is_self);
            functions.visit_item_fn_mut(function);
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
            let helpers = Helpers::among(std::slice::from_ref(&item));
            Functions { helpers, is_nested: true, errors: &mut errors }.visit_item_mut(&mut item);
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
struct Functions<'a> {
    helpers: Helpers,
    /// Whether they stand within the item whose attribute rustc has resolved.
    is_nested: bool,
    errors: &'a mut Errors,
}

impl<'a> Functions<'a> {
    fn new(errors: &'a mut Errors) -> Self {
        Functions { helpers: Helpers::default(), is_nested: true, errors }
    }

    fn expand(
        &mut self,
        attributes: &mut Vec<Attribute>,
        signature: &mut Signature,
        block: &mut Block,
    ) {
        let mut errors = Errors::default();
        let first = attributes.iter().find(|attribute| directive_name(attribute).is_some());
        let (path, done) = (first.map(|first| first.path().clone()), hidden(EXPANDED));
        let mut directives = Directives::take(attributes, &mut errors);
        attributes
            .extend(path.filter(|_| self.is_nested).map(|path| parse_quote!(#[#path(#done)])));
        if let Err(error) = errors.into_result() {
            return self.errors.push(error);
        }
        let (as_written, helpers) =
            (signature.clone(), self.helpers.within_function(signature, block));
        present::widen(signature, &mut directives);
        function::expand(directives, &as_written, block, helpers, self.errors);
    }

    fn with(&mut self, helpers: Helpers) -> Functions<'_> {
        Functions { helpers, is_nested: true, errors: self.errors }
    }
}

impl VisitMut for Functions<'_> {
    /// The attributes that needed `use jacc::acc` may all be gone.
    fn visit_item_use_mut(&mut self, import: &mut syn::ItemUse) {
        if import.tree == parse_quote!(jacc::acc) {
            import.attrs.push(parse_quote!(#[allow(unused_imports)]));
        }
    }

    fn visit_item_mod_mut(&mut self, module: &mut syn::ItemMod) {
        let helpers =
            module.content.as_ref().map(|(_, items)| Helpers::among(items)).unwrap_or_default();
        visit_mut::visit_item_mod_mut(&mut self.with(helpers), module);
    }

    fn visit_item_impl_mut(&mut self, block: &mut syn::ItemImpl) {
        visit_mut::visit_item_impl_mut(&mut self.with(self.helpers.within_impl(block)), block);
    }

    fn visit_item_trait_mut(&mut self, definition: &mut syn::ItemTrait) {
        let mut helpers = self.helpers.with_generics(&definition.generics);
        helpers.is_generic = true;
        visit_mut::visit_item_trait_mut(&mut self.with(helpers), definition);
    }

    fn visit_item_fn_mut(&mut self, function: &mut syn::ItemFn) {
        self.expand(&mut function.attrs, &mut function.sig, &mut function.block);
    }

    fn visit_impl_item_fn_mut(&mut self, function: &mut syn::ImplItemFn) {
        self.expand(&mut function.attrs, &mut function.sig, &mut function.block);
    }

    fn visit_trait_item_fn_mut(&mut self, function: &mut syn::TraitItemFn) {
        match &mut function.default {
            Some(block) => self.expand(&mut function.attrs, &mut function.sig, block),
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

/// The path to what generated code uses.
fn private() -> syn::Path {
    parse_quote!(::jacc::__private)
}

/// The same, so that a type error in the call is reported at `span`.
fn private_at(span: Span) -> TokenStream {
    quote::quote_spanned!(span=> ::jacc::__private)
}
