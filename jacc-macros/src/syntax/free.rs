//! The names that an expression uses and does not itself declare.

use syn::visit::{self, Visit};
use syn::{Expr, Pat};

use super::{Name, bindings, macros};

/// Those of `expr`, where `parameters` are in scope. Whatever a macro mentions counts as used.
pub fn free_names<'a>(parameters: impl IntoIterator<Item = &'a Pat>, expr: &Expr) -> Vec<Name> {
    let mut finder = Finder::default();
    parameters.into_iter().for_each(|parameter| finder.visit_pat(parameter));
    finder.visit_expr(expr);
    finder.free
}

#[derive(Default)]
struct Finder {
    bound: Vec<Name>,
    free: Vec<Name>,
}

impl Finder {
    fn scoped(&mut self, walk: impl FnOnce(&mut Self)) {
        let outside = self.bound.len();
        walk(self);
        self.bound.truncate(outside);
    }

    fn note(&mut self, name: Name) {
        if !self.bound.contains(&name) && !self.free.contains(&name) {
            self.free.push(name);
        }
    }
}

impl Visit<'_> for Finder {
    fn visit_expr(&mut self, expr: &Expr) {
        macros::interpolated(expr).iter().for_each(|ident| self.note(Name::new(ident)));
        match expr {
            Expr::Path(_) => Name::of(expr).into_iter().for_each(|name| self.note(name)),
            Expr::Macro(syn::ExprMacro { mac: syn::Macro { tokens, .. }, .. })
            | Expr::Verbatim(tokens) => {
                macros::mentions(tokens)
                    .iter()
                    .for_each(|mention| self.note(Name::new(&mention.ident)));
            }
            Expr::Let(binding) => {
                self.visit_expr(&binding.expr);
                self.visit_pat(&binding.pat);
            }
            Expr::If(branch) => {
                self.scoped(|finder| {
                    finder.visit_expr(&branch.cond);
                    finder.visit_block(&branch.then_branch);
                });
                branch.else_branch.iter().for_each(|(_, otherwise)| self.visit_expr(otherwise));
            }
            Expr::ForLoop(inner) => self.scoped(|finder| {
                finder.visit_expr(&inner.expr);
                finder.visit_pat(&inner.pat);
                finder.visit_block(&inner.body);
            }),
            Expr::While(_) | Expr::Closure(_) => {
                self.scoped(|finder| visit::visit_expr(finder, expr))
            }
            _ => visit::visit_expr(self, expr),
        }
    }

    fn visit_block(&mut self, block: &syn::Block) {
        self.scoped(|finder| visit::visit_block(finder, block));
    }

    fn visit_arm(&mut self, arm: &syn::Arm) {
        self.scoped(|finder| visit::visit_arm(finder, arm));
    }

    fn visit_local(&mut self, local: &syn::Local) {
        local.init.iter().for_each(|init| self.visit_local_init(init));
        self.visit_pat(&local.pat);
    }

    fn visit_pat(&mut self, pattern: &Pat) {
        self.bound.extend(bindings(pattern).iter().map(|binding| Name::new(&binding.ident)));
        if let Pat::Guard(guarded) = pattern {
            self.visit_expr(&guarded.guard);
        }
    }

    fn visit_item(&mut self, _: &syn::Item) {}
    fn visit_attribute(&mut self, _: &syn::Attribute) {}
}
