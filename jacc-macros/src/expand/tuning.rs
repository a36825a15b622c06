//! Writes what a nest's tuning clauses tell the runtime and the device pass.

use proc_macro2::TokenStream;
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::visit::Visit;
use syn::{Expr, ExprForLoop, Pat};

use super::{private, private_at};
use crate::analysis::{MarkedLoop, ParallelLoop};
use crate::syntax::directive::{HintKind, LoopClauses};
use crate::syntax::{Errors, Name, bindings, macros};

pub struct Tuning {
    /// The constants of the loop's `Site`.
    pub constants: TokenStream,
    /// An array of `Hint`s.
    pub hints: TokenStream,
}

/// `on_host` rewrites an expression as the code before the loop must spell it.
pub fn describe(
    nest: &ExprForLoop,
    clauses: &LoopClauses,
    analysed: &ParallelLoop,
    mut on_host: impl FnMut(&mut Expr),
) -> syn::Result<Tuning> {
    let (private, depth) = (private(), analysed.levels.len() + 1);
    let (mut hints, mut errors) = (Vec::new(), Errors::default());
    let inner = analysed.marked.iter().map(|marked| (marked.level, &marked.clauses));
    for (own_level, clauses) in [(Some(0), clauses)].into_iter().chain(inner) {
        for hint in &clauses.tuning.hints {
            let size = hint.size.clone().map_or(quote!(0), |mut size| {
                if own_level != Some(0) {
                    refuse_inner_variables(&size, nest, &mut errors);
                }
                on_host(&mut size);
                macros::close(&mut size);
                let private = private_at(size.span());
                quote_spanned!(size.span()=> #private::hints::size(|| (#size) as i128))
            });
            // A hint for a loop that runs within one thread is still checked, and then ignored.
            let level = match (hint.kind, own_level) {
                (HintKind::NumGangs, _) => 0,
                (HintKind::Tile, Some(level)) if level + hint.reach >= depth => usize::MAX,
                (_, level) => level.map_or(usize::MAX, |level| level + hint.reach),
            };
            let clause = format_ident!("{}", format!("{:?}", hint.kind));
            hints.push(quote!(#private::hints::Hint { clause: #private::hints::Clause::#clause, level: #level, size: #size }));
        }
    }
    let fast_math = clauses.tuning.fast_math.is_some();
    let teams = analysed.marked.iter().any(MarkedLoop::is_shared_by_team);
    errors.into_result().map(|()| Tuning {
        constants: quote!(const FAST_MATH: bool = #fast_math; const TEAMS: bool = #teams;),
        hints: quote!([#(#hints),*]),
    })
}

fn refuse_inner_variables(size: &Expr, nest: &ExprForLoop, errors: &mut Errors) {
    struct Declared(Vec<Name>);
    impl Visit<'_> for Declared {
        fn visit_pat(&mut self, pattern: &Pat) {
            self.0.extend(bindings(pattern).iter().map(|binding| Name::new(&binding.ident)));
        }
    }
    let mut declared = Declared(Vec::new());
    declared.visit_expr_for_loop(nest);
    let mentions = macros::mentions(&size.to_token_stream());
    if let Some(mention) =
        mentions.iter().find(|mention| declared.0.contains(&Name::new(&mention.ident)))
    {
        let message = format!(
            "this number is needed before the nest starts, and `{}` is declared inside it; use a value from outside",
            mention.ident
        );
        errors.at(&mention.ident, message);
    }
}
