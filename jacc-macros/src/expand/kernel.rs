//! Rewrites a loop body into the closure that runs one iteration.

use std::collections::HashMap;

use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::visit_mut::{self, VisitMut};
use syn::{Expr, ExprForLoop, Lifetime, parse_quote};

use super::parallel::Code;
use super::read_only::{self, Lent};
use super::{access, bounds, hidden, private, private_at};
use crate::analysis::{Capture, Edit, Node, ParallelLoop, ReductionKind};
use crate::syntax::directive::{attributes_of, directive_name};
use crate::syntax::intrinsic::{self, Intrinsic};
use crate::syntax::{Name, macros, spell_out};

/// The names of what the code around the closure sets up for it.
pub mod names {
    use super::{Ident, hidden};

    pub fn capture(number: usize) -> Ident {
        hidden(format!("__capture{number}"))
    }

    pub fn indexer(array: usize) -> Ident {
        hidden(format!("__indexer{array}"))
    }

    /// The type of what the index at `depth` within an element goes into.
    pub fn row(array: usize, depth: usize) -> Ident {
        hidden(format!("__row{array}_{depth}"))
    }

    pub fn accumulator(array: usize) -> Ident {
        hidden(format!("__accumulator{array}"))
    }

    /// The type of what an atomic access uses.
    pub fn cell(access: usize) -> Ident {
        hidden(format!("__cell{access}"))
    }

    pub fn variable_type() -> Ident {
        hidden("__variable_type")
    }

    /// See `jacc_kernels::read_only`.
    pub fn parallel_loop() -> Ident {
        hidden("__parallel_loop")
    }

    /// The reductions come first, and then the private variables.
    pub fn result(number: usize) -> Ident {
        hidden(format!("__result{number}"))
    }
}

/// The results as one value or pattern: `(a, (b, ()))`.
pub fn results(analysed: &ParallelLoop) -> TokenStream {
    let count = analysed.scalars.reductions.len() + analysed.scalars.privates.len();
    (0..count).map(names::result).rfold(quote!(()), |rest, result| quote!((#result, #rest)))
}

/// The closure. `nest` must be the very loop that was analysed, and is used up.
pub fn closure(code: &Code, nest: &mut ExprForLoop) -> TokenStream {
    let analysed = code.analysed;
    Rewriter { code, analysed, lent: HashMap::new() }.visit_block_mut(&mut nest.body);
    let mut iteration = iteration(0, nest, names::variable_type().into_token_stream());
    macros::close(&mut iteration);
    let [point, views] = ["__point", "__views"].map(hidden);
    let captures = analysed.facts.captures.iter().enumerate().map(|(number, capture)| {
        let (copy, spelling) = (names::capture(number), capture.place.to_string());
        let get = match analysed.facts.maybe_slices.contains(&number) {
            true => {
                let view = analysed.whole_view(&capture.place);
                quote!(whole(#views.constant(#view, true)))
            }
            false => quote!(get()),
        };
        // A whole variable keeps its name too, so that macros and error messages find it.
        let names = own_name(capture).into_iter().chain([captured(number, Span::call_site())]);
        names
            .map(|name| quote!(let #name = #views.named(&#copy, #spelling).#get;))
            .collect::<TokenStream>()
    });
    let privates = analysed.scalars.privates.iter().map(|name| &name.ident);
    let (private, results) = (private(), results(analysed));
    quote! {
        #[inline(always)]
        move |#point, #views, #results| {
            #(#captures)*
            #(let mut #privates: ();)*
            #iteration;
            #private::Done
        }
    }
}

/// The type of the variable that walks `range`, which stands at `span`.
pub fn variable_type(range: &impl ToTokens, span: Span) -> TokenStream {
    let (private, ty) = (private_at(span), hidden("__type"));
    let (walked, gate) = (
        quote_spanned!(span=> #private::TypeOf::variable(|| #range)),
        bounds::gate("LoopVariable", &ty, span),
    );
    quote!({ let #ty = #walked; #gate.pass(#ty) })
}

fn own_name(Capture { place, length }: &Capture) -> Option<Ident> {
    (place.is_variable() && !length && place.root.text() != "self")
        .then(|| place.root.ident.clone())
}

fn captured(number: usize, span: Span) -> Ident {
    Ident::new(&format!("__captured{number}"), Span::mixed_site().located_at(span))
}

/// One iteration of a collapsed loop. It is no loop, so a `break` hidden in a macro cannot compile.
fn iteration(
    depth: usize,
    ExprForLoop { pat, body, .. }: &ExprForLoop,
    variable_type: TokenStream,
) -> Expr {
    let (label, point) = (label(depth), hidden("__point"));
    let variable = Ident::new("variable", pat.span());
    let mut block: syn::ExprBlock =
        parse_quote!(#label: { let #pat = #point.#variable(#depth, #variable_type); let () = {}; });
    if let Some(syn::Stmt::Local(syn::Local { init: Some(init), .. })) =
        block.block.stmts.last_mut()
    {
        *init.expr =
            Expr::Block(syn::ExprBlock { attrs: Vec::new(), label: None, block: body.clone() });
    }
    Expr::Block(block)
}

fn label(depth: usize) -> Lifetime {
    Lifetime::new(&format!("'__iteration{depth}"), Span::mixed_site())
}

struct Rewriter<'a> {
    code: &'a Code<'a>,
    analysed: &'a ParallelLoop,
    lent: HashMap<Node, Lent>,
}

impl VisitMut for Rewriter<'_> {
    /// Children first, while they are still where the analysis saw them.
    fn visit_expr_mut(&mut self, expr: &mut Expr) {
        let node: Node = expr;
        self.lent.extend(read_only::lent_to(self.code, expr));
        visit_mut::visit_expr_mut(self, expr);
        attributes_of(expr).into_iter().for_each(|attributes| {
            attributes.retain(|attribute| directive_name(attribute).is_none())
        });
        let level = self.analysed.levels.iter().position(|level| level.node == node);
        if let (Some(level), Expr::ForLoop(inner)) = (level, &*expr) {
            *expr = iteration(level + 1, inner, variable_type(&inner.expr, inner.expr.span()));
        } else if let Some(reduction) = super::inner::reduction(self.analysed, node, expr) {
            *expr = reduction;
        } else if let Some(replacement) =
            self.analysed.facts.edits.get(&node).and_then(|edit| self.apply(edit, expr))
        {
            *expr = Expr::Verbatim(replacement);
        }
        // rustc would suggest removing a `&` that the user did not write.
        if let Expr::Reference(reference) = &*expr
            && self.analysed.facts.edits.contains_key(&(&raw const *reference.expr))
            && access::is_alias(reference.and_token.span)
        {
            let (span, reference) = (reference.and_token.span, closed(expr));
            *expr = Expr::Verbatim(quote_spanned!(span=> (#reference,).0));
        }
        if let Some((Intrinsic::InBounds | Intrinsic::Atomically, arguments)) = intrinsic::of(expr)
        {
            *expr = arguments[0].clone();
        }
        if self.analysed.facts.lazy_operands.contains(&node) {
            macros::close(expr);
            let private = private_at(expr.span());
            *expr =
                Expr::Verbatim(quote_spanned!(expr.span()=> #private::without_effects(|| #expr)));
        }
        if self.analysed.facts.exact_operands.contains(&node) {
            let (private, operand) = (private_at(expr.span()), closed(expr));
            *expr = Expr::Verbatim(quote_spanned!(expr.span()=> #private::Exactly(#operand)));
        }
    }

    fn visit_field_value_mut(&mut self, field: &mut syn::FieldValue) {
        self.visit_expr_mut(&mut field.expr);
        spell_out(field);
    }

    fn visit_local_mut(&mut self, local: &mut syn::Local) {
        local.attrs.retain(|attribute| directive_name(attribute).is_none());
        visit_mut::visit_local_mut(self, local);
    }

    fn visit_item_mut(&mut self, _: &mut syn::Item) {}
}

impl Rewriter<'_> {
    fn apply(&self, edit: &Edit, expr: &Expr) -> Option<TokenStream> {
        let ParallelLoop { facts, scalars, levels, .. } = self.analysed;
        let span = expr.span();
        let ours = Span::mixed_site().located_at(span);
        let lent = self.lent.get(&(expr as Node)).copied();
        let private_result = |number| names::result(scalars.reductions.len() + number);
        Some(match (edit, expr) {
            (&Edit::Access(number), _) => {
                access::place(self.analysed, number, closed(expr), lent.is_some())
            }
            (Edit::FoldElement(number, target, operands), _) => {
                let operands = operands
                    .iter()
                    .map(|&(operand, subtracted)| (closed(descendant(expr, operand)), subtracted));
                access::fold(self.code, *number, descendant(expr, *target), operands)
            }
            (&Edit::Atomic(number), _) => access::atomic(number, &closed(expr)),
            (&Edit::Requirement(number), Expr::Call(call))
                if !facts.requirements[number].is_checked =>
            {
                let Expr::Path(function) = &*call.func else { return None };
                let (private, name) = (private_at(span), &function.path.segments.last()?.ident);
                let arguments = call.args.iter().map(closed);
                quote_spanned!(span=> #private::intrinsic::#name::<false>(#(#arguments),*))
            }
            (Edit::Summing, _) => {
                let views = hidden("__views");
                quote!(#views.summing())
            }
            (&Edit::Capture(number), _) => {
                let name = own_name(&facts.captures[number]);
                let is_named = name.is_some_and(|name| Name::of(expr) == Some(Name::new(&name)));
                let value = (!is_named).then(|| captured(number, span).into_token_stream());
                let Some(lent) = lent else { return value };
                read_only::outer_value(&value.unwrap_or_else(|| expr.to_token_stream()), lent, span)
            }
            (&Edit::Reduced(number), _) => {
                let result = names::result(number);
                quote_spanned!(ours=> #result.value)
            }
            (Edit::Fold(number, operands), _) => {
                let result = names::result(*number);
                let folds = operands.iter().map(|&(operand, subtracted)| {
                    let method = Ident::new(if subtracted { "subtract" } else { "fold" }, span);
                    let (operand, value) = (closed(descendant(expr, operand)), hidden("__operand"));
                    let at =
                        Ident::new(&value.to_string(), value.span().located_at(operand.span()));
                    let reduction = &scalars.reductions[*number];
                    let is_chain = matches!(reduction.kind, ReductionKind::Chain(_));
                    let term = (is_chain || self.code.is_primitive(reduction))
                        .then(|| access::term(&quote!(#result.cell()), &at));
                    quote!(let #value = #operand; #term #result.#method(#at);)
                });
                quote!({ #(#folds)* })
            }
            (&Edit::PrivateUse(number), _) => {
                let result = private_result(number);
                quote_spanned!(ours=> #result[#expr])
            }
            (&Edit::PrivateAssignment(number), Expr::Assign(assign)) => {
                let (result, [point, value]) =
                    (private_result(number), ["__point", "__value"].map(hidden));
                let (variable, right) = (&assign.left, closed(&assign.right));
                quote!({ let #value = #right; #result.assign(#point, #value); #variable = (); })
            }
            (&Edit::Continue(depth), _) if depth <= levels.len() => {
                let label = label(depth);
                quote!(break #label)
            }
            _ => return None,
        })
    }
}

/// What is spliced into tokens must have its macros back first.
fn closed(expr: &Expr) -> Expr {
    let mut expr = expr.clone();
    macros::close(&mut expr);
    expr
}

/// The expression at `node`, which is within `expr`.
fn descendant(expr: &Expr, node: Node) -> &Expr {
    struct Finder<'a>(Node, Option<&'a Expr>);
    impl<'a> syn::visit::Visit<'a> for Finder<'a> {
        fn visit_expr(&mut self, expr: &'a Expr) {
            if std::ptr::eq(expr, self.0) {
                self.1 = Some(expr)
            } else {
                syn::visit::visit_expr(self, expr)
            }
        }
    }
    let mut finder = Finder(node, None);
    syn::visit::Visit::visit_expr(&mut finder, expr);
    finder.1.expect("an operand is within its update")
}
