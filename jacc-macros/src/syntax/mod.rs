//! Reads the user's code: directives, names, places, and the arguments of macros.

pub mod directive;
pub mod macros;
mod place;
pub mod resident;

pub use place::{Name, Place, bindings};
use syn::Expr;
use syn::visit::{self, Visit};

/// The expression without the parentheses around it.
pub fn unparenthesized(mut expr: &Expr) -> &Expr {
    while let Expr::Paren(syn::ExprParen { expr: inner, .. })
    | Expr::Group(syn::ExprGroup { expr: inner, .. }) = expr
    {
        expr = inner;
    }
    expr
}

/// The expression that is all there is in a block.
pub fn sole_value(block: &syn::Block) -> Option<&Expr> {
    match &block.stmts[..] {
        [syn::Stmt::Expr(value, None)] => Some(value),
        _ => None,
    }
}

/// Whether the operator is `+=` or one of its kin.
pub fn assigns(operator: &syn::BinOp) -> bool {
    use syn::BinOp::*;
    matches!(
        operator,
        AddAssign(_)
            | SubAssign(_)
            | MulAssign(_)
            | DivAssign(_)
            | RemAssign(_)
            | BitXorAssign(_)
            | BitAndAssign(_)
            | BitOrAssign(_)
            | ShlAssign(_)
            | ShrAssign(_)
    )
}

/// Whether the expression only reads values and computes with them.
pub fn is_arithmetic(expr: &Expr) -> bool {
    struct Arithmetic(bool);
    impl Visit<'_> for Arithmetic {
        fn visit_expr(&mut self, expr: &Expr) {
            self.0 &= match expr {
                Expr::Binary(binary) => !assigns(&binary.op),
                Expr::MethodCall(call) => {
                    ["len", "min", "max", "clamp", "saturating_sub", "rem_euclid"]
                        .iter()
                        .any(|name| call.method == name)
                }
                Expr::Block(block) => block.label.is_none(),
                Expr::Lit(_) | Expr::Path(_) | Expr::Field(_) | Expr::Index(_) | Expr::Cast(_) => {
                    true
                }
                Expr::Paren(_) | Expr::Unary(_) | Expr::Tuple(_) | Expr::If(_) => true,
                _ => false,
            };
            visit::visit_expr(self, expr);
        }
    }
    let mut arithmetic = Arithmetic(true);
    arithmetic.visit_expr(expr);
    arithmetic.0
}

/// The receiver of `len()` or `is_empty()`.
pub fn measured(expr: &Expr) -> Option<&Expr> {
    match expr {
        Expr::MethodCall(call)
            if call.args.is_empty() && (call.method == "len" || call.method == "is_empty") =>
        {
            Some(&call.receiver)
        }
        _ => None,
    }
}

/// Gathers errors, so that all those of a phase are reported together.
#[derive(Default)]
pub struct Errors(Option<syn::Error>);

impl Errors {
    pub fn push(&mut self, error: syn::Error) {
        match &mut self.0 {
            Some(errors) => errors.combine(error),
            None => self.0 = Some(error),
        }
    }

    pub fn at(&mut self, tokens: impl quote::ToTokens, message: impl std::fmt::Display) {
        self.push(syn::Error::new_spanned(tokens, message));
    }

    pub fn into_result(self) -> syn::Result<()> {
        self.0.map_or(Ok(()), Err)
    }
}
