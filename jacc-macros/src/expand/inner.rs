//! Rewrites an inner loop that only reduces into a call of `jacc_kernels::inner::reduce`.

use proc_macro2::{Ident, TokenStream};
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::visit_mut::{self, VisitMut};
use syn::{Expr, ExprForLoop, ExprRange, RangeLimits, parse_quote};

use super::{hidden, private, private_at};
use crate::analysis::{MarkedLoop, Node, ParallelLoop};
use crate::syntax::directive::{LoopClauses, Operator};
use crate::syntax::update::Update;
use crate::syntax::{Name, macros, unparenthesized};

/// What stands for `expr`, if that is such a loop. Its body has been rewritten for the kernel.
pub fn reduction(analysed: &ParallelLoop, node: Node, expr: &Expr) -> Option<Expr> {
    let marked = analysed.marked.iter().find(|marked| marked.node == node)?;
    match expr {
        Expr::ForLoop(inner) if !marked.variables.is_empty() => {
            Some(call(marked, inner, analysed.irregular.is_some()))
        }
        _ => None,
    }
}

fn call(marked: &MarkedLoop, inner: &ExprForLoop, is_irregular: bool) -> Expr {
    // LLVM vectorises no loop with bounds checks, and one that is scalar runs out of registers.
    let accumulators: usize = if is_irregular { 4 } else { 16 };
    let (private, is_shared) = (private(), marked.is_shared_by_team());
    let [views, indices, index, totals] =
        ["__views", "__indices", "__index", "__totals"].map(hidden);
    let list = |item: &dyn Fn(Operator, &Ident) -> TokenStream| {
        let items = marked.variables.iter().map(|(operator, name)| item(*operator, &name.ident));
        items.rfold(quote!(()), |rest, item| quote!((#item, #rest)))
    };
    let (variables, parameters) =
        (list(&|_, name| quote!(#name)), list(&|_, name| quote!(mut #name)));
    let operators = list(&|operator, _| {
        let operator = format_ident!("{operator:?}");
        quote!(#private::#operator)
    });

    // A loop of one iteration keeps the label, the pattern and each `continue` working.
    let mut once = inner.clone();
    let mut range = std::mem::replace(&mut *once.expr, parse_quote!(::core::iter::once(#index)));
    WrappingSteps(&marked.variables).visit_block_mut(&mut once.body);
    let mut once = Expr::ForLoop(once);
    macros::close(&mut range);
    macros::close(&mut once);
    let (range, at_for) = (unparenthesized(&range), inner.for_token.span);
    let body =
        quote_spanned!(at_for=> #[inline(always)] |#index, #parameters| { #once #variables });
    let (at_range, reduce) = (private_at(range.span()), private_at(at_for));
    let is_closed = matches!(range, Expr::Range(ExprRange { limits: RangeLimits::Closed(_), .. }));
    let kind = Ident::new(if is_closed { "closed" } else { "half_open" }, range.span());
    let counted = quote_spanned!(range.span()=> #at_range::inner::#kind(#range));
    let call = quote_spanned!(at_for=> #reduce::inner::reduce::<#is_shared, #accumulators, #operators, _, _>(#views, #indices, #variables, #body));
    // Only a team's lanes leave, and their loop stands in no closure of the user's.
    let leave =
        if is_shared { quote!(return #private::Done) } else { quote!(::core::unreachable!()) };
    Expr::Verbatim(quote!({
        let #indices = #counted;
        let ::core::option::Option::Some(#totals) = #call else { #leave };
        #variables = #totals;
    }))
}

/// Passes each operand of a sum or a product through `jacc_kernels::inner::add` or its kin.
struct WrappingSteps<'a>(&'a [(Operator, Name)]);

impl VisitMut for WrappingSteps<'_> {
    fn visit_expr_mut(&mut self, expr: &mut Expr) {
        visit_mut::visit_expr_mut(self, expr);
        let Some(update) = Update::of(expr, &LoopClauses::default()) else { return };
        let Some(name) = Name::of(update.target).filter(|name| {
            matches!(update.operator, Operator::Sum | Operator::Product)
                && self.0.contains(&(update.operator, name.clone()))
        }) else {
            return;
        };
        let (private, variable) = (private(), name.ident);
        let (mut steps, mut stand_ins) = (TokenStream::new(), Vec::new());
        for (number, operand) in update.operands.iter().enumerate() {
            let step = match update.operator {
                Operator::Product => quote!(multiply),
                _ if operand.subtracted => quote!(subtract),
                _ => quote!(add),
            };
            let (mut value, stand_in) =
                (operand.expr.clone(), hidden(format!("__operand{number}")));
            macros::close(&mut value);
            steps.extend(quote! {
                let #stand_in = #value;
                let #stand_in = #private::inner::#step(&mut #variable, #stand_in);
            });
            stand_ins.push((operand.expr as Node, stand_in));
        }
        Replace(stand_ins).visit_expr_mut(expr);
        *expr = Expr::Verbatim(quote!({ #steps #expr; }));
    }

    fn visit_item_mut(&mut self, _: &mut syn::Item) {}
}

/// Puts a name in place of each of these expressions.
struct Replace(Vec<(Node, Ident)>);

impl VisitMut for Replace {
    fn visit_expr_mut(&mut self, expr: &mut Expr) {
        match self.0.iter().find(|(node, _)| std::ptr::eq(*node, expr)) {
            Some((_, name)) => *expr = Expr::Verbatim(name.to_token_stream()),
            None => visit_mut::visit_expr_mut(self, expr),
        }
    }
}
