//! Writes the code that launches one parallel loop, or runs its plain copy if the launch declines.

use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{Expr, ExprForLoop};

use super::function::Host;
use super::kernel::{self, names};
use super::tuning::Tuning;
use super::{hidden, private, private_at, shape};
use crate::analysis::{Capture, Leaf, ParallelLoop};
use crate::syntax::{Place, macros, unparenthesized};

/// `nest` must be the very loop that was analysed. `plain` is its copy for the host.
pub fn expand(
    analysed: &ParallelLoop,
    nest: &mut ExprForLoop,
    mut plain: ExprForLoop,
    Tuning { constants, hints }: Tuning,
    host: &Host,
) -> Expr {
    let (private, at_for) = (private(), nest.for_token.span);
    let location =
        format!("{}:{}:{}", at_for.file(), at_for.start().line, at_for.start().column + 1);
    let location = syn::LitStr::new(&location, at_for);
    let [range, leaves, kernel, outcome] =
        ["__range", "__leaves", "__kernel", "__outcome"].map(hidden);

    let attributes = std::mem::take(&mut plain.attrs);
    let mut header = std::mem::replace(&mut *plain.expr, Expr::Verbatim(range.to_token_stream()));
    let mut plain = Expr::ForLoop(plain);
    macros::close(&mut header);
    macros::close(&mut plain);
    let header = unparenthesized(&header);

    let (shape, batch) = (shape::describe(analysed), analysed.batch());
    let captures = analysed
        .facts
        .captures
        .iter()
        .enumerate()
        .map(|(number, capture)| copy_capture(number, capture, host));
    let leaf_values = shape
        .leaves
        .iter()
        .map(|&(leaf, essential)| leaf_value(analysed, leaf, essential, &range, header.span()));
    let operands = (0..analysed.facts.arrays.len()).map(|array| hidden(format!("__array{array}")));
    let borrows = operands
        .clone()
        .enumerate()
        .map(|(array, operand)| borrow(analysed, array, &operand, host));
    let (seeds, finishes) = scalars(analysed);
    let (results, variable_type) = (kernel::results(analysed), names::variable_type());
    // A macro declared in the function could capture a stale copy of these. Borrowed, it cannot.
    let locked = analysed.scalars.places().filter(|_| analysed.facts.has_foreign_macro);
    let [lock, hint_values] = ["__lock", "__hints"].map(hidden);
    let closure = kernel::closure(analysed, nest);
    let (depth, views, constant) =
        (analysed.levels.len() + 1, analysed.views.len(), &shape.constant);
    let launch = quote_spanned!(at_for=> ::jacc::__private::launch(&__JACC_LOOP, &#leaves, &[#(#operands),*], &#kernel, &#hint_values));

    Expr::Verbatim(quote! {
        #(#attributes)*
        {
            let #range = #header;
            #[allow(unused, dropping_copy_types, non_snake_case, clippy::all, clippy::pedantic, clippy::nursery)]
            let #outcome = {
                use #private::{CaptureLength as _, CapturePointee as _, CaptureValue as _, ContainerMut as _, IntegerLeaf as _, LengthLeaf as _};
                #private::device_code!(#location);
                static __JACC_LOOP: #private::LoopSite = #private::LoopSite::new(#location, #constant);
                struct __JaccSite;
                impl #private::Site for __JaccSite {
                    const LOCATION: &'static str = #location;
                    const BATCH: u32 = #batch;
                    #constants
                }
                let #hint_values = #hints;
                let #variable_type = #private::TypeOf::variable(|| #range.clone());
                #(#captures)*
                let #leaves = [#(#leaf_values),*];
                #seeds
                #(#borrows)*
                let #lock = (#(&mut #locked,)*);
                let #kernel = #private::Kernel::<__JaccSite, _, _, #depth, #views>::new(#results, #closure);
                ::core::mem::drop(#lock);
                // SAFETY: the shape and the closure's accesses come from one walk of the body.
                unsafe { #launch }
            };
            match #outcome {
                ::core::option::Option::Some(#results) => { #finishes }
                ::core::option::Option::None => #plain,
            }
        }
    })
}

/// The place as the host must spell it here. Only `whole` brings a region's array back.
fn on_host(place: &Place, whole: bool, host: &Host) -> TokenStream {
    match host.guard_of(place) {
        Some(guard) if !whole => guard.itself(place.span()),
        Some(guard) if guard.exclusive => guard.contents(place.span()),
        _ => place.to_token_stream(),
    }
}

fn probe(value: &TokenStream, method: &str, span: Span) -> TokenStream {
    let (private, method) = (private_at(span), Ident::new(method, span));
    quote_spanned!(span=> (&&#private::Probe(&#value)).#method())
}

fn copy_capture(number: usize, Capture { place, length }: &Capture, host: &Host) -> TokenStream {
    let method = if *length { "__jacc_capture_length" } else { "__jacc_capture" };
    let (name, copy) =
        (names::capture(number), probe(&on_host(place, !length, host), method, place.span()));
    quote!(let #name = #copy;)
}

fn leaf_value(
    analysed: &ParallelLoop,
    leaf: usize,
    essential: bool,
    range: &Ident,
    header: Span,
) -> TokenStream {
    /// Captures are read from their copies, so the launch and the kernel see the same value.
    fn value(
        analysed: &ParallelLoop,
        leaf: &Leaf,
        range: &Ident,
        header: Span,
    ) -> (TokenStream, Span) {
        match leaf {
            Leaf::Start | Leaf::End => {
                let bound = if *leaf == Leaf::Start { quote!(start) } else { quote!(end) };
                (
                    if analysed.inclusive {
                        quote!(*#range.#bound())
                    } else {
                        quote!(#range.#bound)
                    },
                    header,
                )
            }
            Leaf::Captured(capture) => {
                let number = analysed.facts.captures.iter().position(|known| known == capture);
                let number = number.expect("the body captures each leaf");
                let (copy, span) =
                    (names::capture(number), analysed.facts.captures[number].place.span());
                (quote!(#copy.get()), span)
            }
            Leaf::Constant { path, length: false } => (path.to_token_stream(), path.span()),
            Leaf::Constant { path, length: true } => {
                let copy = probe(&path.to_token_stream(), "__jacc_capture_length", path.span());
                (quote!(#copy.get()), path.span())
            }
            Leaf::Cast(inner, ty) => {
                let ((inner, span), len, ty) = (
                    value(analysed, inner, range, header),
                    inner.is_length().then(|| quote!(.len())),
                    format_ident!("{ty}"),
                );
                (quote!((#inner #len as #ty)), span)
            }
        }
    }
    let leaf = &analysed.facts.leaves[leaf];
    let (value, span) = value(analysed, leaf, range, header);
    let private = private_at(span);
    match (essential, leaf.is_length()) {
        (true, false) => quote_spanned!(span=> #private::leaf(&(#value))),
        (true, true) => quote_spanned!(span=> #private::leaf(&#private::Length::len(#value))),
        (false, false) => probe(&value, "__jacc_leaf", span),
        (false, true) => probe(&value, "__jacc_length_leaf", span),
    }
}

fn borrow(analysed: &ParallelLoop, array: usize, operand: &Ident, host: &Host) -> TokenStream {
    let place = &analysed.facts.arrays[array];
    let (span, ty) = (place.span(), names::element_type(array));
    let (private, place) = (private_at(span), on_host(place, false, host));
    let borrowed = match analysed.facts.is_written(array) {
        true => quote_spanned!(span=> { #private::exactly(&#place); #place.__jacc_write() }),
        false => quote_spanned!(span=> #private::read(&#place)),
    };
    quote!(let (#operand, #ty) = #borrowed;)
}

/// The code that sets up the results, and that which hands them to the outer variables.
fn scalars(analysed: &ParallelLoop) -> (TokenStream, TokenStream) {
    let (mut seeds, mut finishes) = (TokenStream::new(), TokenStream::new());
    let mut results = (0..).map(names::result);
    for ((operator, place), result) in analysed.scalars.reductions.iter().zip(&mut results) {
        let (private, operator) =
            (private_at(place.span()), format_ident!("{operator:?}", span = place.span()));
        let seed = quote_spanned!(place.span()=> #private::seed::<#private::#operator, _>(&#place));
        seeds.extend(quote!(let #result = #seed;));
        finishes.extend(quote!(#result.finish(&mut #place);));
    }
    for (name, result) in analysed.scalars.privates.iter().zip(results) {
        let (private, variable, value) = (private(), &name.ident, hidden("__value"));
        let finish = quote!(if let ::core::option::Option::Some(#value) = #result.finish() { #variable = #value; });
        seeds.extend(quote! {
            // SAFETY: rustc checks that the body assigns the variable's stand-in before each use.
            let #result = unsafe { #private::Last::unassigned() };
            // This does nothing but tell rustc the type.
            #finish
        });
        finishes.extend(quote!(#[allow(unused_assignments)] #finish));
    }
    (seeds, finishes)
}
