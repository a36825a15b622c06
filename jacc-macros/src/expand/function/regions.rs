//! Opens and closes data regions, and routes the host's uses of their arrays to the guards.

use proc_macro2::{Ident, TokenStream};
use quote::{ToTokens, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::visit_mut::VisitMut;
use syn::{Block, Expr, ExprForLoop, Stmt, parse_quote};

use super::Host;
use crate::expand::guard::Guard;
use crate::expand::private;
use crate::expand::usage::Usage;
use crate::normalise::stages::is_terminal;
use crate::syntax::directive::{DataClause, Directives, directive_name};
use crate::syntax::resident::{Access, Resident};
use crate::syntax::{Name, Place, asks_shape, block_of, contains, macros, measured};

impl Host<'_> {
    pub(super) fn statement_region(
        &mut self,
        clauses: Vec<DataClause>,
        directives: Directives,
        expr: &mut Expr,
    ) {
        if let (Expr::Block(block), None, None) =
            (&mut *expr, &directives.parallel, &directives.seq)
        {
            return self.region(clauses, &mut block.block);
        }
        self.inline_methods(&clauses, expr);
        self.scoped(|host| {
            let (mut pending, whole) = (clauses, [Stmt::Expr(expr.clone(), None)]);
            let guards = host.open_guards(&mut pending, &whole);
            host.refuse_unknown(pending);
            host.statement(directives, expr);
            *expr = block_expression(guards, expr.clone());
        });
    }

    /// Expands a block. An array that the block itself declares is held from its `let` onwards.
    pub(super) fn region(&mut self, mut pending: Vec<DataClause>, block: &mut Block) {
        if !pending.is_empty() {
            let mut whole = block_of(std::mem::take(&mut block.stmts));
            self.inline_methods(&pending, &mut whole);
            let Expr::Block(whole) = whole else { unreachable!("it stays a block") };
            block.stmts = whole.block.stmts;
        }
        self.scoped(|host| {
            let first_guard = host.guards.len();
            let mut rest = std::mem::take(&mut block.stmts);
            rest.reverse();
            loop {
                if !pending.is_empty() {
                    let in_order: Vec<_> = rest.iter().rev().cloned().collect();
                    block.stmts.extend(host.open_guards(&mut pending, &in_order));
                }
                let Some(mut statement) = rest.pop() else { break };
                block.stmts.extend(host.requests(&mut statement));
                match &mut statement {
                    Stmt::Expr(value, None) if rest.is_empty() => {
                        host.last_expression(first_guard, value)
                    }
                    statement => host.visit_stmt_mut(statement),
                }
                block.stmts.push(statement);
            }
            host.refuse_unknown(pending);
        });
    }

    /// Expands the value that leaves the guards from `first_guard` on. It may move their arrays out.
    pub(super) fn last_expression(&mut self, first_guard: usize, value: &mut Expr) {
        let leaves = |(position, guard): (usize, &Guard)| {
            position >= first_guard
                && self.is_visible(guard)
                && guard.closable
                && Usage::in_expr(&guard.place, value).whole
                && !uses_devices(value)
                && !(self.chain_clauses.is_some() && contains(value, is_terminal))
        };
        let leaving: Vec<bool> = self.guards.iter().enumerate().map(leaves).collect();
        if !leaving.contains(&true) {
            return self.visit_expr_mut(value);
        }
        let all = self.guards.clone();
        let mut closings = TokenStream::new();
        let mut leaving = leaving.into_iter();
        self.guards.retain(|guard| {
            let leaves = leaving.next() == Some(true);
            closings.extend(leaves.then(|| guard.close()));
            !leaves
        });
        self.visit_expr_mut(value);
        self.guards = all;
        *value = block_expression(parse_quote!(#closings), value.clone());
    }

    pub(super) fn is_visible(&self, guard: &Guard) -> bool {
        self.guard_of(&guard.place).is_some_and(|innermost| std::ptr::eq(innermost, guard))
    }

    pub fn guard_of(&self, place: &Place) -> Option<&Guard> {
        let variable = self.variables.resolve(&place.root)?;
        self.guards.iter().rfind(|guard| guard.place == *place && guard.variable == variable)
    }

    pub(super) fn exclusive_guard(&self, expr: &Expr) -> Option<&Guard> {
        self.guard_of(&Place::of(expr)?).filter(|guard| guard.exclusive)
    }

    /// Rewrites `expr` if it uses an array that a region may change.
    pub(super) fn route_to_guard(&mut self, expr: &mut Expr) -> bool {
        if let Some(swap) = self.swap(expr) {
            *expr = swap;
            return true;
        }
        if let Some(passed) = self.resident(expr) {
            *expr = passed;
            return true;
        }
        // In `a = &a[1..]`, the part must borrow from the slice and not from the guard.
        if let Expr::Assign(assign) = expr
            && let Some(guard) = self.exclusive_guard(&assign.left)
            && let Expr::Reference(borrow) = &mut *assign.right
            && let Expr::Index(part) = &mut *borrow.expr
            && Place::of(&part.expr).as_ref() == Some(&guard.place)
        {
            *part.expr = Expr::Verbatim(guard.contents(part.expr.span()));
        }
        let is_measure = measured(expr).is_some();
        let (subject, index, whole) = match expr {
            Expr::Index(element) => (&mut *element.expr, Some(&mut *element.index), false),
            Expr::MethodCall(call) if is_measure || asks_shape(call) => {
                (&mut *call.receiver, None, false)
            }
            Expr::Path(_) | Expr::Field(_) => (expr, None, true),
            _ => return false,
        };
        let Some(guard) = self.exclusive_guard(subject) else { return false };
        let replacement =
            if whole { guard.contents(subject.span()) } else { guard.itself(subject.span()) };
        if guard.closures < self.moving_closures {
            let message = format!(
                "a `move` closure cannot take `{}` out of its data region; let it borrow instead",
                guard.place
            );
            self.errors.at(&*subject, message);
        }
        *subject = parse_quote!(#replacement);
        index.into_iter().for_each(|index| self.visit_expr_mut(index));
        true
    }

    /// `acc::resident!(a)` passes the guard, which stays behind in a `move` closure.
    fn resident(&self, expr: &Expr) -> Option<Expr> {
        let Resident { mac, array, access } = Resident::of(expr)?;
        let guard = self.guard_of(&array).filter(|guard| guard.closures >= self.moving_closures)?;
        let (path, passed) =
            (&mac.path, guard.reference(array.span(), access == Some(Access::Read)));
        Some(Expr::Verbatim(quote_spanned!(mac.span()=> #path!(@region #passed))))
    }

    /// Exchanging two arrays need not move their elements.
    pub(super) fn swap(&self, expr: &Expr) -> Option<Expr> {
        fn borrowed(expr: &Expr) -> Option<&Expr> {
            if let Expr::Reference(syn::ExprReference { mutability: Some(_), expr, .. }) = expr {
                Some(expr)
            } else {
                None
            }
        }
        let (helper, function, a, b) = match expr {
            Expr::Call(syn::ExprCall { func, args, .. }) if args.len() == 2 => {
                let path = func.to_token_stream().to_string().replace(' ', "");
                match (borrowed(&args[0]), borrowed(&args[1])) {
                    (Some(a), Some(b)) if path == "swap" || path.ends_with("::swap") => {
                        (quote!(swap), quote!(#func), a, b)
                    }
                    (None, None) if path.ends_with("mem::swap") => {
                        (quote!(swap_referents), quote!(#func), &args[0], &args[1])
                    }
                    _ => return None,
                }
            }
            Expr::Assign(assign) => {
                let (Expr::Tuple(left), Expr::Tuple(right)) = (&*assign.left, &*assign.right)
                else {
                    return None;
                };
                if left.elems.len() != 2 || !left.elems.iter().eq(right.elems.iter().rev()) {
                    return None;
                }
                (quote!(swap), quote!(::core::mem::swap), &left.elems[0], &left.elems[1])
            }
            _ => return None,
        };
        let (private, a, b) = (
            private(),
            self.exclusive_guard(a)?.itself(a.span()),
            self.exclusive_guard(b)?.itself(b.span()),
        );
        Some(parse_quote!(#private::#helper(#function, &mut #a, &mut #b)))
    }

    /// Adds `u = …` to a formatting macro whose string has `{u}`.
    pub(super) fn name_interpolated_arrays(&self, call: &mut syn::ExprCall) {
        let mut names: Vec<Ident> = call.args.iter().flat_map(macros::interpolated).collect();
        let formats = macros::opened(call).and_then(macros::known).is_some();
        names.sort();
        names.dedup();
        for name in names.into_iter().filter(|_| formats) {
            let is_given = |argument: &Expr| matches!(argument, Expr::Assign(named) if name == named.left.to_token_stream().to_string());
            let guard = self.guard_of(&Name::new(&name).into()).filter(|guard| guard.exclusive);
            if let Some(guard) = guard.filter(|_| !call.args.iter().any(is_given)) {
                let contents = guard.contents(name.span());
                call.args.push(parse_quote!(#name = #contents));
            }
        }
    }
}

fn block_expression(mut stmts: Vec<Stmt>, value: Expr) -> Expr {
    stmts.push(Stmt::Expr(value, None));
    block_of(stmts)
}

/// Whether `expr` may use an array on the devices, and so needs its guard.
fn uses_devices(expr: &Expr) -> bool {
    struct Finder(bool);
    impl syn::visit::Visit<'_> for Finder {
        fn visit_expr_for_loop(&mut self, _: &ExprForLoop) {
            self.0 = true;
        }

        fn visit_attribute(&mut self, attribute: &syn::Attribute) {
            self.0 |= directive_name(attribute).is_some_and(|name| name != "seq");
        }
    }
    let mut finder = Finder(false);
    syn::visit::Visit::visit_expr(&mut finder, expr);
    finder.0
}
