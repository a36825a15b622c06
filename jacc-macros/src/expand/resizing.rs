//! Refuses a call that changes the length of an outer `Vec`, before rustc finds it missing from a slice.

use syn::visit::{self, Visit};
use syn::{ExprForLoop, ExprMethodCall};

use super::parallel::Code;
use crate::analysis::Edit;
use crate::syntax::Errors;
use crate::syntax::variables::Kind;

const RESIZING: &str = "append clear drain extend extend_from_slice insert pop push remove resize retain \
    swap_remove truncate";

/// `nest` must be the very loop that was analysed.
pub fn check(code: &Code, nest: &ExprForLoop) -> syn::Result<()> {
    let mut finder = Finder { code, errors: Errors::default() };
    finder.visit_block(&nest.body);
    finder.errors.into_result()
}

struct Finder<'a> {
    code: &'a Code<'a>,
    errors: Errors,
}

impl Visit<'_> for Finder<'_> {
    fn visit_expr_method_call(&mut self, call: &ExprMethodCall) {
        let facts = &self.code.analysed.facts;
        if let Some(&Edit::Capture(number)) = facts.edits.get(&(&raw const *call.receiver))
            && let place = &facts.captures[number].place
            && matches!(self.code.host.around().kind_of(place), Kind::Array { .. })
            && RESIZING.split(' ').any(|name| call.method == name)
        {
            let message = format!(
                "a parallel loop cannot change the length of `{place}`, which all iterations share; \
                 size it before the loop and assign its elements, or `collect` a chain"
            );
            self.errors.at(&call.method, message);
        }
        visit::visit_expr_method_call(self, call);
    }
}
