//! Puts together the code for a chain of iterators, so that a type error in it reads as usual.

use proc_macro2::Span;
use quote::{quote, quote_spanned};
use syn::spanned::Spanned;
use syn::visit_mut::VisitMut;
use syn::{Block, Expr, ExprMethodCall, Stmt, parse_quote};

use super::Host;
use crate::expand::{hidden, private};
use crate::normalise::build;
use crate::syntax::intrinsic::{self, Intrinsic};
use crate::syntax::{block_of, macros};

impl Host<'_> {
    /// What stands for `call`: the `statements` that run it, and then its `value`.
    pub(super) fn chain_with_value(
        &mut self,
        call: &ExprMethodCall,
        statements: Vec<Stmt>,
        value: Expr,
    ) -> Expr {
        let (private, [ty, result]) = (private(), ["__type", "__result"].map(hidden));
        let mut steps = block_of(statements);
        macros::close(&mut steps);
        let Expr::Block(syn::ExprBlock { block: Block { stmts, .. }, .. }) = steps else {
            unreachable!("it stays a block")
        };
        let mut run = quote!(#(#stmts)* #value);
        let adds_up = call.method == "sum" || call.method == "product";
        if adds_up {
            // The chain as written never runs, but rustc checks its items against the total first.
            let (original, (total, rest)) =
                (self.as_written(call), stmts.split_first().expect("it declares the total"));
            run = quote! {
                if false {
                    #private::intrinsic::typed(#ty, #original)
                } else {
                    #total
                    let _ = [#ty, #private::TypeOf::of(&#value)];
                    #(#rest)*
                    #value
                }
            };
        }
        // It spans the whole chain, for an error about its type.
        let whole = quote_spanned!(call.paren_token.span.join()=> 0);
        let whole = quote_spanned!(call.receiver.span()=> (#result,).#whole);
        let mut code = quote!({ let #result = { #run }; #whole });
        if adds_up && call.turbofish.is_none() {
            // The first arm learns the type that the code around the chain expects.
            code = quote!(match #ty.none() {
                ::core::option::Option::Some(#result) => #result,
                ::core::option::Option::None => #code,
            });
        }
        if adds_up {
            code = quote!({ let #ty = #private::TypeOf::INFERRED; #code });
        }
        build::parenthesized(Span::mixed_site(), Expr::Verbatim(code))
    }

    fn as_written(&mut self, call: &ExprMethodCall) -> Expr {
        let mut original = Expr::MethodCall(call.clone());
        let outside = std::mem::replace(&mut self.in_plain_copy, true);
        self.visit_expr_mut(&mut original);
        self.in_plain_copy = outside;
        macros::close(&mut original);
        original
    }
}

/// Keeps the loop that stands for a `sum` or a `product` from reporting its items' type again.
pub fn convert_items(body: &mut Block) {
    let Some(Stmt::Expr(Expr::Assign(update), _)) = body.stmts.last_mut() else { return };
    if matches!(intrinsic::of(&update.right), Some((Intrinsic::Sum | Intrinsic::Product, _)))
        && let Expr::Call(step) = &mut *update.right
    {
        let (private, total, item) = (private(), &step.args[0], &step.args[1]);
        step.args[1] = parse_quote!(#private::Term(#private::TypeOf::of(&#total), #item).value());
    }
}
