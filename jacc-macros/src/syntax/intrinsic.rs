//! Calls that `normalise` writes and `analysis` understands.
//!
//! Most are functions of `jacc_kernels::intrinsic`. The rest are gone once the kernel is written.

use proc_macro2::{Ident, Span};
use quote::quote_spanned;
use syn::{Expr, ExprCall};

macro_rules! intrinsics {
    ($($(#[$doc:meta])* $variant:ident $name:literal)*) => {
        #[derive(Clone, Copy, PartialEq, Eq)]
        pub enum Intrinsic {
            $($(#[$doc])* $variant,)*
        }

        const NAMES: &[(Intrinsic, &str)] = &[$((Intrinsic::$variant, $name)),*];
    };
}

intrinsics! {
    Span "span" Below "below" SliceLen "slice_len" Step "step" ChunkSize "chunk_size"
    WindowSize "window_size" Groups "groups" Count "count" CountInclusive "count_inclusive" Nth "nth"
    NthInclusive "nth_inclusive" Within "within" Reversible "reversible" Typed "typed" Uncalled "uncalled"
    Signature "signature" Sum "sum" Product "product" Cloned "cloned" Collected "collected" Declared "declared"
    /// `in_bounds(array[index])` checks the index, and gives the `TypeOf` the element.
    InBounds "in_bounds"
    /// `summing()` holds in the first pass of a scan.
    Summing "summing"
    /// `atomically(update)` marks an update whose old value is not used.
    Atomically "atomically"
    /// `fetch(place, Operator, operand)` updates atomically, and gives the old value.
    Fetch "fetch"
    /// `fetch_with(place, closure)` does the same for any other change.
    FetchWith "fetch_with"
    /// `load(place)` reads atomically.
    Load "load"
}

impl Intrinsic {
    /// Whether it panics unless something holds, and so takes a `CHECKED`.
    pub fn checks(self) -> bool {
        use Intrinsic::*;
        matches!(self, Below | SliceLen | Step | ChunkSize | WindowSize | Reversible)
    }

    /// Whether it only computes a value.
    pub fn is_arithmetic(self) -> bool {
        use Intrinsic::*;
        self.checks()
            || matches!(self, Groups | Count | CountInclusive | Nth | NthInclusive | Within | Typed)
    }

    /// A call, whose panics are reported at `span`.
    pub fn call(self, span: Span, arguments: impl IntoIterator<Item = Expr>) -> Expr {
        let (_, name) = NAMES.iter().find(|(known, _)| *known == self).expect("each has a name");
        call(name, self.checks().then_some(true), span, arguments)
    }
}

/// A call of the function `name` of `jacc_kernels::intrinsic`.
pub fn call(
    name: &str,
    checked: Option<bool>,
    span: Span,
    arguments: impl IntoIterator<Item = Expr>,
) -> Expr {
    let (name, checked) =
        (Ident::new(name, span), checked.map(|checked| quote_spanned!(span=> ::<#checked>)));
    let function = quote_spanned!(span=> ::jacc::__private::intrinsic::#name #checked);
    Expr::Call(ExprCall {
        attrs: Vec::new(),
        func: syn::parse_quote!(#function),
        paren_token: syn::token::Paren(span),
        args: arguments.into_iter().collect(),
    })
}

/// The intrinsic that `expr` calls, and its arguments.
pub fn of(expr: &Expr) -> Option<(Intrinsic, Vec<&Expr>)> {
    let Expr::Call(ExprCall { func, args, .. }) = expr else { return None };
    let Expr::Path(function) = &**func else { return None };
    let mut segments = function.path.segments.iter().rev().map(|segment| &segment.ident);
    let name = segments.next()?;
    let mut segments = segments.skip_while(|segment| *segment == "RefersTo");
    if segments.next()? != "intrinsic" || segments.next()? != "__private" {
        return None;
    }
    let name = name.to_string();
    let name = name.trim_end_matches(char::is_numeric);
    let (intrinsic, _) = NAMES.iter().find(|(_, known)| *known == name)?;
    Some((*intrinsic, args.iter().collect()))
}
