//! Guesses from its spelling what host code does to an array. rustc rejects a wrong guess.

use syn::visit::{self, Visit};
use syn::{Expr, Stmt};

use crate::syntax::methods::reads_a_slice;
use crate::syntax::resident::{Access, Resident};
use crate::syntax::{Name, Place, assigns, macros, measured, unparenthesized};

/// Those that show that the array is meant to change, though nothing else may.
const WRITING_METHODS: [&str; 2] = ["as_mut_ptr", "as_mut_device_ptr"];

/// What some code may do to an array, as far as its spelling shows.
#[derive(Default)]
pub struct Usage {
    pub mentioned: bool,
    pub writes: bool,
    pub may_write: bool,
    /// Whether it uses more than single elements and the length.
    pub whole: bool,
}

impl Usage {
    pub fn in_statements(place: &Place, statements: &[Stmt]) -> Self {
        let mut finder = UsageFinder { place, usage: Usage::default() };
        statements.iter().for_each(|statement| finder.visit_stmt(statement));
        finder.usage
    }

    pub fn in_expr(place: &Place, expr: &Expr) -> Self {
        let mut finder = UsageFinder { place, usage: Usage::default() };
        finder.visit_expr(expr);
        finder.usage
    }
}

struct UsageFinder<'a> {
    place: &'a Place,
    usage: Usage,
}

impl UsageFinder<'_> {
    fn is_array(&self, expr: &Expr) -> bool {
        Place::of(expr).as_ref() == Some(self.place)
    }

    /// Whether `expr` is the array, or a place within it.
    fn is_within(&self, expr: &Expr) -> bool {
        self.is_array(expr)
            || match unparenthesized(expr) {
                Expr::Field(syn::ExprField { base: inner, .. })
                | Expr::Index(syn::ExprIndex { expr: inner, .. })
                | Expr::Unary(syn::ExprUnary { op: syn::UnOp::Deref(_), expr: inner, .. }) => {
                    self.is_within(inner)
                }
                Expr::Tuple(tuple) => tuple.elems.iter().any(|part| self.is_within(part)),
                _ => false,
            }
    }

    /// Visits an argument of a macro that may do anything with it.
    fn visit_unknown(&mut self, expr: &Expr) {
        self.usage.may_write |= self.is_within(expr);
        self.visit_expr(expr);
    }

    fn visit_reader(&mut self, expr: &Expr) {
        if self.is_array(expr) {
            (self.usage.mentioned, self.usage.whole) = (true, true)
        } else {
            self.visit_expr(expr)
        }
    }
}

impl<'a> Visit<'a> for UsageFinder<'_> {
    fn visit_expr(&mut self, expr: &'a Expr) {
        if let Some(passed) = Resident::of(expr).filter(|passed| passed.array == *self.place) {
            self.usage.mentioned = true;
            self.usage.writes |= passed.access == Some(Access::Write);
            self.usage.may_write |= passed.access.is_none();
            return;
        }
        self.usage.mentioned |= self.is_within(measured(expr).unwrap_or(expr));
        match expr {
            _ if measured(expr).is_some_and(|receiver| self.is_array(receiver)) => return,
            _ if self.is_array(expr) => (self.usage.may_write, self.usage.whole) = (true, true),
            Expr::Index(element) if self.is_array(&element.expr) => {
                self.usage.whole |= matches!(*element.index, Expr::Range(_));
                return self.visit_expr(&element.index);
            }
            Expr::Assign(assign) => self.usage.writes |= self.is_within(&assign.left),
            Expr::Binary(binary) if assigns(&binary.op) => {
                self.usage.writes |= self.is_within(&binary.left)
            }
            Expr::Reference(borrow) if borrow.mutability.is_some() => {
                self.usage.writes |= self.is_within(&borrow.expr)
            }
            Expr::Reference(borrow) => return self.visit_reader(&borrow.expr),
            Expr::MethodCall(call) if reads_a_slice(&call.method) => {
                call.args.iter().for_each(|argument| self.visit_expr(argument));
                return self.visit_reader(&call.receiver);
            }
            Expr::MethodCall(call) if WRITING_METHODS.iter().any(|name| call.method == name) => {
                self.usage.writes |= self.is_array(&call.receiver);
                self.usage.may_write |= self.is_within(&call.receiver);
            }
            Expr::MethodCall(call) => self.usage.may_write |= self.is_within(&call.receiver),
            Expr::Call(call) if macros::opened(call).is_some() => {
                let formats = macros::opened(call).and_then(macros::known).is_some();
                let visit = if formats { Self::visit_reader } else { Self::visit_unknown };
                return call.args.iter().for_each(|argument| visit(self, argument));
            }
            Expr::Macro(call) => {
                let mentions = macros::mentions(&call.mac.tokens);
                if mentions.iter().any(|mention| Name::new(&mention.ident) == self.place.root) {
                    (self.usage.may_write, self.usage.whole) = (true, true);
                }
            }
            _ => {}
        }
        visit::visit_expr(self, expr);
    }
}
