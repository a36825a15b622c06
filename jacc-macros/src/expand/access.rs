//! Writes what an access to an array becomes in the kernel.

use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::Expr;
use syn::spanned::Spanned;

use super::kernel::names;
use super::parallel::Code;
use super::{hidden, inspector, private, private_at, read_only};
use crate::analysis::ir::{Effect, Role};
use crate::analysis::{Form, ParallelLoop};
use crate::syntax::intrinsic::{self, Intrinsic};

/// What stands for `expr`: a place, or the address of one if it is shared among iterations.
/// It `is_receiver` of a method that is taken to only read it.
pub fn place(analysed: &ParallelLoop, number: usize, expr: Expr, is_receiver: bool) -> TokenStream {
    let (facts, span) = (&analysed.facts, expr.span());
    let access = &facts.accesses[number];
    let (mut base, mut fields, mut rows) = (expr, Vec::new(), Vec::new());
    while let Expr::Field(syn::ExprField { base: inner, dot_token, member, .. }) = base {
        fields.insert(0, quote!(#dot_token #member));
        base = *inner;
    }
    while let Expr::Index(element) = base {
        rows.insert(0, (element.bracket_token.span.join(), *element.index));
        base = *element.expr;
    }
    let last = access
        .fields
        .last()
        .map(Spanned::span)
        .or(rows.last().map(|(span, _)| *span))
        .unwrap_or(span);
    let (brackets, index) = rows.remove(0);
    let rows = rows.into_iter().enumerate().map(|(depth, (brackets, index))| {
        let (row, value) = (names::row(access.array, depth), hidden("__index"));
        // SAFETY: the launch has proved the index to be in bounds.
        let proven = quote!({ let #value = #index; unsafe { #row.proven(#value) } });
        let index = if access.proves_row(depth) { proven } else { index.into_token_stream() };
        quote_spanned!(brackets=> [#index])
    });

    let (role, is_written) = (analysed.role(access.array), facts.is_written(access.array));
    let kind = match role {
        Role::Divided if !is_written => quote!(constant),
        Role::Divided | Role::Atomic => quote!(shared),
        _ => quote!(copy),
    };
    let (views, view, checked) = (hidden("__views"), analysed.view_of[number], access.is_checked());
    let (indexer, name) = (names::indexer(access.array), facts.arrays[access.array].to_string());
    // With the spans of `array[index]`, errors and panics point where they would anyway.
    let select = Ident::new(if access.form == Form::Slice { "slice" } else { "element" }, span);
    let window = analysed.watching(number).map(inspector::window).into_iter();
    let arguments =
        quote_spanned!(brackets=> (#views.#kind(#view, #checked) #(.within(#window))*, #index));
    let found = quote_spanned!(span=> (#views).named(&#indexer, #name).#select #arguments);

    let mutable = (access.effect != Effect::Read).then(|| quote!(mut));
    let has_separate_fields = facts.accesses_to(access.array).any(|other| other.separate_field);
    let (before, after) =
        if has_separate_fields { (&fields[..], &[][..]) } else { (&[][..], &fields[..]) };
    match role {
        _ if access.form == Form::Bounds => {
            // SAFETY: it only takes an address, and the rows are fixed arrays.
            let address = quote!(unsafe { &raw const (*#found.address()) #(#rows)* });
            let private = private_at(span);
            quote_spanned!(span=> #private::intrinsic::type_at(#address))
        }
        Role::Atomic | Role::Accumulated if access.is_use() => {
            quote!(&raw mut (*#found.address()) #(#rows)* #(#fields)*)
        }
        // Other iterations use other parts of the element, so no reference may cover all of it.
        _ if is_written && !(access.rows.is_empty() && before.is_empty()) => {
            let part = quote!(&#mutable (*#found.address()) #(#rows)* #(#before)*);
            let (keyword, block) = (quote!(unsafe), quote_spanned!(last=> { #part }));
            let place = match is_receiver {
                true => read_only::element(&quote!(#keyword #block), span),
                false => quote_spanned!(span=> (*#keyword #block)),
            };
            quote!(#place #(#after)*)
        }
        _ => {
            let method = if mutable.is_some() {
                quote_spanned!(brackets=> write())
            } else {
                quote_spanned!(brackets=> read())
            };
            // It takes the form that the user's expression has, so that errors in the two read alike.
            let place = if is_receiver {
                read_only::element(&quote!(#found.#method), span)
            } else if span.source_text().is_some_and(|first| first == "*") {
                quote_spanned!(span=> (*#found.#method))
            } else if is_alias(brackets) && access.rows.is_empty() && !fields.is_empty() {
                quote!(#found.#method)
            } else {
                quote_spanned!(brackets=> #found.slot().#method.element)
            };
            quote!(#place #(#rows)* #(#fields)*)
        }
    }
}

/// Whether the user wrote a name at `span`, for which the macro has put the place that it refers to.
pub fn is_alias(span: Span) -> bool {
    span.source_text().is_some_and(|text| text.chars().all(|c| c.is_alphanumeric() || c == '_'))
}

/// Folds the operands into the element at `address`.
pub fn fold(
    code: &Code,
    number: usize,
    address: &Expr,
    operands: impl Iterator<Item = (Expr, bool)>,
) -> TokenStream {
    let (analysed, access) = (code.analysed, &code.analysed.facts.accesses[number]);
    let (private, views, cell) = (private(), hidden("__views"), hidden("__address"));
    let (mut values, mut folds) = (TokenStream::new(), TokenStream::new());
    for (position, (operand, subtracted)) in operands.enumerate() {
        let value = hidden(format!("__operand{position}"));
        let value = Ident::new(&value.to_string(), value.span().located_at(operand.span()));
        values.extend(quote!(let #value = #operand;));
        folds.extend(if analysed.role(access.array) == Role::Accumulated {
            let (accumulator, method) = (
                names::accumulator(access.array),
                if subtracted { quote!(subtract) } else { quote!(fold) },
            );
            let term =
                code.knows_types().then(|| term(&quote!(#private::TypeOf::behind(#cell)), &value));
            quote!(#term #accumulator.#method(#views, #cell, #value);)
        } else {
            let operator = access
                .fold
                .filter(|_| !subtracted)
                .map_or("Difference".to_owned(), |operator| format!("{operator:?}"));
            let fetch = fetch(number, &format_ident!("{operator}"), &cell, &value);
            quote!(#fetch;)
        });
    }
    // SAFETY: the launch gives the thread a copy of its own, or else all use the cell atomically.
    quote!({ #values unsafe { let #cell = #address; #folds } })
}

/// Converts the variable `operand` to `ty`, a `TypeOf`.
pub fn term(ty: &TokenStream, operand: &Ident) -> TokenStream {
    let private = private_at(operand.span());
    quote_spanned!(operand.span()=> let #operand = #private::Term(#ty, #operand).value();)
}

/// What stands for a call of `fetch`, `fetch_with` or `load`, whose place has become an address.
pub fn atomic(number: usize, call: &Expr) -> TokenStream {
    let (private, cell) = (private(), names::cell(number));
    let operation = match intrinsic::of(call)
        .as_ref()
        .map(|(intrinsic, arguments)| (*intrinsic, &arguments[..]))
    {
        Some((Intrinsic::Fetch, [address, operator, operand])) => {
            fetch(number, operator, address, operand)
        }
        Some((Intrinsic::FetchWith, [address, change])) => {
            quote!(#private::atomic::fetch_with(#cell.at(#address), #change))
        }
        Some((_, [address])) => quote!(#private::atomic::load(#cell.at(#address))),
        _ => unreachable!("it is an atomic intrinsic"),
    };
    // SAFETY: the macro has checked that every access to the array is atomic.
    quote!((unsafe { #operation }))
}

fn fetch(
    number: usize,
    operator: &impl ToTokens,
    address: &impl ToTokens,
    operand: &impl ToTokens,
) -> TokenStream {
    let (private, cell, views) =
        (private_at(operand.span()), names::cell(number), hidden("__views"));
    let operator = match &*operator.to_token_stream().to_string() {
        "Difference" | "Replace" => quote!(atomic::#operator),
        _ => quote!(#operator),
    };
    quote!(#private::atomic::fetch::<#private::#operator, _>(#cell.at(#address), #private::Operand::value(#operand), #views.on_device()))
}
