//! Reads the user's code: directives, names, places, and the arguments of macros.

pub mod directive;
mod free;
pub mod helpers;
pub mod intrinsic;
pub mod macros;
pub mod methods;
mod place;
pub mod resident;
pub mod update;
pub mod variables;

pub use free::free_names;
use intrinsic::Intrinsic;
pub use place::{Name, Place, bindings};
use proc_macro2::{Ident, Span};
use quote::ToTokens;
use syn::Expr;
use syn::visit::{self, Visit};

pub const INTEGER_TYPES: [&str; 12] =
    ["u8", "u16", "u32", "u64", "u128", "usize", "i8", "i16", "i32", "i64", "i128", "isize"];

/// A name that the user's code can neither see nor hide.
pub fn hidden(name: impl std::fmt::Display) -> Ident {
    Ident::new(&name.to_string(), Span::mixed_site())
}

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
                Expr::Call(_) => match intrinsic::of(expr) {
                    Some((Intrinsic::Signature | Intrinsic::InBounds | Intrinsic::Declared, _)) => {
                        return;
                    }
                    other => other.is_some_and(|(intrinsic, _)| intrinsic.is_arithmetic()),
                },
                Expr::Array(_) => true,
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

/// Whether the call asks an `ndarray` array for its shape.
pub fn asks_shape(call: &syn::ExprMethodCall) -> bool {
    call.args.is_empty() && ["dim", "nrows", "ncols"].iter().any(|name| call.method == name)
}

/// The expressions of an index: one, or several in `[i, j]` or `(i, j)`.
pub fn coordinates(index: &Expr) -> Vec<&Expr> {
    match unparenthesized(index) {
        Expr::Array(syn::ExprArray { elems, .. }) | Expr::Tuple(syn::ExprTuple { elems, .. }) => {
            elems.iter().collect()
        }
        _ => vec![index],
    }
}

/// The value of an integer literal.
pub fn literal(expr: &Expr) -> Option<i128> {
    match unparenthesized(expr) {
        Expr::Lit(syn::ExprLit { lit: syn::Lit::Int(value), .. }) => value.base10_parse().ok(),
        _ => None,
    }
}

/// The statements as an expression.
pub fn block_of(stmts: Vec<syn::Stmt>) -> Expr {
    let block = syn::Block { brace_token: Default::default(), stmts };
    Expr::Block(syn::ExprBlock { attrs: Vec::new(), label: None, block })
}

/// Whether `test` holds for `expr` or for any expression within it.
pub fn contains(expr: &Expr, test: impl FnMut(&Expr) -> bool) -> bool {
    struct Finder<F>(F, bool);
    impl<F: FnMut(&Expr) -> bool> Visit<'_> for Finder<F> {
        fn visit_expr(&mut self, expr: &Expr) {
            self.1 = self.1 || (self.0)(expr);
            visit::visit_expr(self, expr);
        }
    }
    let mut finder = Finder(test, false);
    finder.visit_expr(expr);
    finder.1
}

/// The variable that a place expression such as `*a.b[i]` starts from.
pub fn root(expr: &Expr) -> Option<Name> {
    match unparenthesized(expr) {
        Expr::Field(syn::ExprField { base: inner, .. })
        | Expr::Index(syn::ExprIndex { expr: inner, .. })
        | Expr::Unary(syn::ExprUnary { op: syn::UnOp::Deref(_), expr: inner, .. }) => root(inner),
        expr => Name::of(expr),
    }
}

/// The left side of `=`, `+=` or their kin.
pub fn assigned(expr: &Expr) -> Option<&Expr> {
    match expr {
        Expr::Assign(assign) => Some(&assign.left),
        Expr::Binary(binary) if assigns(&binary.op) => Some(&binary.left),
        _ => None,
    }
}

/// Whether `expr` might change the variable `name`, were that declared `mut`.
pub fn might_change(expr: &Expr, name: &Name) -> bool {
    /// Looks for `let ref mut … = name`.
    struct Lender<'a>(&'a Name, bool);
    impl Visit<'_> for Lender<'_> {
        fn visit_local(&mut self, local: &syn::Local) {
            let lent = local.init.as_ref().filter(|_| lends_mutably(&local.pat));
            self.1 |= lent.and_then(|init| root(&init.expr)).as_ref() == Some(self.0);
            visit::visit_local(self, local);
        }
    }
    let mut lender = Lender(name, false);
    lender.visit_expr(expr);
    lender.1
        || contains(expr, |expr| {
            let target = match expr {
                Expr::Reference(reference) if reference.mutability.is_some() => &reference.expr,
                Expr::RawAddr(address) => &address.expr,
                Expr::MethodCall(call) if !methods::only_reads(&call.method) => &call.receiver,
                Expr::Call(call) => &call.func,
                Expr::Let(binding) if lends_mutably(&binding.pat) => &binding.expr,
                Expr::Match(choice) if choice.arms.iter().any(|arm| lends_mutably(&arm.pat)) => {
                    &choice.expr
                }
                Expr::Macro(_) | Expr::Verbatim(_) => {
                    return helpers::mentions(expr.to_token_stream(), &|ident| {
                        Name::new(ident) == *name
                    });
                }
                _ => match assigned(expr) {
                    Some(left) if root(left).is_none() => {
                        return free_names([], left).contains(name);
                    }
                    Some(left) => left,
                    None => return false,
                },
            };
            root(target).as_ref() == Some(name)
        })
}

/// Whether it names a primitive number, or `bool`.
pub fn is_number(ty: &Ident) -> bool {
    INTEGER_TYPES.iter().chain(&["f32", "f64", "bool"]).any(|known| ty == known)
}

/// Whether a pattern has a `ref mut`.
pub fn lends_mutably(pattern: &syn::Pat) -> bool {
    bindings(pattern).iter().any(|binding| binding.by_ref.is_some() && binding.mutability.is_some())
}

pub fn position_or_push<T: PartialEq>(list: &mut Vec<T>, item: T) -> usize {
    list.iter().position(|known| *known == item).unwrap_or_else(|| {
        list.push(item);
        list.len() - 1
    })
}

/// Turns `Foo { x }` into `Foo { x: … }` if `x` has been rewritten.
pub fn spell_out(field: &mut syn::FieldValue) {
    if field.colon_token.is_none()
        && field.expr.to_token_stream().to_string() != field.member.to_token_stream().to_string()
    {
        field.colon_token = Some(Default::default());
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
