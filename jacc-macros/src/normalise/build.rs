//! Builds syntax around expressions without printing and parsing them, which would lose the macros
//! that [`open`](crate::syntax::macros::open) has opened.

use proc_macro2::{Ident, Span};
use syn::{BinOp, Expr, Pat, Stmt, parse_quote, token};

use crate::syntax::literal;

pub fn name(ident: &Ident) -> Expr {
    parse_quote!(#ident)
}

pub fn number(value: usize) -> Expr {
    let value = proc_macro2::Literal::usize_unsuffixed(value);
    parse_quote!(#value)
}

pub fn binding(ident: &Ident) -> Pat {
    parse_quote!(#ident)
}

pub fn typed(pattern: Pat, ty: syn::Type) -> Pat {
    Pat::Type(syn::PatType {
        attrs: Vec::new(),
        pat: pattern.into(),
        colon_token: Default::default(),
        ty: ty.into(),
    })
}

/// `let pattern = value;`
pub fn let_(pattern: Pat, value: Expr) -> Stmt {
    let mut statement: Stmt = parse_quote!(let _ = (););
    if let Stmt::Local(syn::Local { pat, init: Some(init), .. }) = &mut statement {
        (*pat, *init.expr) = (pattern, value);
    }
    statement
}

/// `expr;`
pub fn statement(expr: Expr) -> Stmt {
    Stmt::Expr(expr, Some(Default::default()))
}

/// `{ statements; value }`, or the value alone.
pub fn after(mut statements: Vec<Stmt>, value: Expr) -> Expr {
    if statements.is_empty() {
        return value;
    }
    statements.push(Stmt::Expr(value, None));
    crate::syntax::block_of(statements)
}

pub fn parenthesized(span: Span, expr: Expr) -> Expr {
    Expr::Paren(syn::ExprParen {
        attrs: Vec::new(),
        paren_token: token::Paren(span),
        expr: expr.into(),
    })
}

pub fn tuple(elems: impl IntoIterator<Item = Expr>) -> Expr {
    Expr::Tuple(syn::ExprTuple {
        attrs: Vec::new(),
        paren_token: Default::default(),
        elems: elems.into_iter().collect(),
    })
}

/// `array[index]`, whose brackets stand at `span`.
pub fn index(span: Span, array: Expr, index: Expr) -> Expr {
    Expr::Index(syn::ExprIndex {
        attrs: Vec::new(),
        expr: array.into(),
        bracket_token: token::Bracket(span),
        index: index.into(),
    })
}

/// `(&place)` or `(&mut place)`, at `span`.
pub fn reference(span: Span, mutable: bool, place: Expr) -> Expr {
    let (and_token, mutability) = (token::And(span), mutable.then(|| token::Mut(span)));
    parenthesized(
        span,
        Expr::Reference(syn::ExprReference {
            attrs: Vec::new(),
            and_token,
            mutability,
            expr: place.into(),
        }),
    )
}

pub fn assign(left: Expr, right: Expr) -> Expr {
    Expr::Assign(syn::ExprAssign {
        attrs: Vec::new(),
        left: left.into(),
        eq_token: Default::default(),
        right: right.into(),
    })
}

pub fn binary(left: Expr, op: BinOp, right: Expr) -> Expr {
    let binary = syn::ExprBinary { attrs: Vec::new(), left: left.into(), op, right: right.into() };
    parenthesized(Span::mixed_site(), Expr::Binary(binary))
}

pub fn plus(left: Expr, right: Expr) -> Expr {
    match (literal(&left), literal(&right)) {
        (Some(0), _) => right,
        (_, Some(0)) => left,
        _ => binary(left, parse_quote!(+), right),
    }
}

pub fn minus(left: Expr, right: Expr) -> Expr {
    binary(left, parse_quote!(-), right)
}

pub fn times(left: Expr, right: Expr) -> Expr {
    if literal(&right) == Some(1) { left } else { binary(left, parse_quote!(*), right) }
}

/// `if condition { then } else { otherwise }`.
pub fn if_else(condition: Expr, then: Vec<Stmt>, otherwise: Option<Expr>) -> Expr {
    let mut branch: syn::ExprIf = parse_quote!(if true {});
    (*branch.cond, branch.then_branch.stmts) = (condition, then);
    branch.else_branch = otherwise.map(|otherwise| (Default::default(), otherwise.into()));
    Expr::If(branch)
}

/// `for pattern in iterator { body }`, whose `for` stands at `span`.
pub fn for_loop(span: Span, pattern: Pat, iterator: Expr, body: Vec<Stmt>) -> syn::ExprForLoop {
    let mut new: syn::ExprForLoop = syn::parse_quote_spanned!(span=> for _ in () {});
    (*new.pat, *new.expr, new.body.stmts) = (pattern, iterator, body);
    new
}

/// `0..end`.
pub fn up_to(end: Expr) -> Expr {
    let mut range: syn::ExprRange = parse_quote!(0..0);
    range.end = Some(end.into());
    Expr::Range(range)
}

/// Takes an expression out of its place.
pub fn take(expr: &mut Expr) -> Expr {
    std::mem::replace(expr, Expr::Verbatim(Default::default()))
}

/// Replaces each expression within `expr` for which `replacement` has one, outermost first.
pub fn replace(expr: &mut Expr, replacement: impl FnMut(&mut Expr) -> Option<Expr>) {
    struct Replacer<F>(F);
    impl<F: FnMut(&mut Expr) -> Option<Expr>> syn::visit_mut::VisitMut for Replacer<F> {
        fn visit_expr_mut(&mut self, expr: &mut Expr) {
            match (self.0)(expr) {
                Some(new) => *expr = new,
                None => syn::visit_mut::visit_expr_mut(self, expr),
            }
        }

        fn visit_field_value_mut(&mut self, field: &mut syn::FieldValue) {
            self.visit_expr_mut(&mut field.expr);
            crate::syntax::spell_out(field);
        }

        fn visit_item_mut(&mut self, _: &mut syn::Item) {}
    }
    syn::visit_mut::VisitMut::visit_expr_mut(&mut Replacer(replacement), expr);
}

/// A name that no other has, and that the user's code can neither see nor hide.
pub fn fresh(stem: &str) -> Ident {
    use std::sync::atomic::{AtomicUsize, Ordering};
    static NEXT: AtomicUsize = AtomicUsize::new(0);
    crate::syntax::hidden(format!("__{stem}{}", NEXT.fetch_add(1, Ordering::Relaxed)))
}

/// [`unparenthesized`](crate::syntax::unparenthesized), for changing.
pub fn inside_parentheses(expr: &mut Expr) -> &mut Expr {
    match expr {
        Expr::Paren(inner) => inside_parentheses(&mut inner.expr),
        expr => expr,
    }
}
