//! Replaces a call by the body of the function or method, so that its indices can be seen.

use std::rc::Rc;

use proc_macro2::{Group, Ident, Span, TokenStream, TokenTree};
use quote::{ToTokens, quote};
use syn::spanned::Spanned;
use syn::visit_mut::VisitMut;
use syn::{Expr, FnArg, Pat, ReturnType, Stmt, Type, parse_quote};

use super::{Normaliser, Surroundings, build};
use crate::syntax::helpers::{Helper, mentions};
use crate::syntax::variables::Kind;
use crate::syntax::{
    INTEGER_TYPES, Name, Place, block_of, contains, free_names, macros, might_change,
};

/// Deeper calls stay calls, which also ends a recursion.
const MAX_DEPTH: usize = 6;

/// A function's body as an expression, unless it may return in a way that cannot be seen.
pub fn without_returns(body: &Expr, output: &ReturnType) -> Option<Expr> {
    let label = syn::Lifetime::new(&format!("'{}", build::fresh("call")), Span::mixed_site());
    let (mut body, mut returns, mut is_opaque) = (body.clone(), false, false);
    build::replace(&mut body, |expr| {
        match expr {
            Expr::Closure(_) | Expr::Async(_) => return Some(build::take(expr)),
            Expr::Try(_) => is_opaque = true,
            Expr::Macro(call) => is_opaque |= macros::known(&call.mac).is_none(),
            Expr::Return(syn::ExprReturn { expr: value, return_token, .. }) => {
                returns = true;
                let (break_token, label) =
                    (syn::Token![break](return_token.span), Some(label.clone()));
                *expr = Expr::Break(syn::ExprBreak {
                    attrs: Vec::new(),
                    break_token,
                    label,
                    expr: value.take(),
                });
            }
            _ => {}
        }
        None
    });
    if returns {
        let mut block: syn::ExprBlock = parse_quote!(#label: {});
        block.block.stmts.push(Stmt::Expr(body, None));
        body = Expr::Block(block);
    }
    if let ReturnType::Type(_, ty) = output {
        let result = build::fresh("result");
        body = build::after(
            vec![build::let_(build::typed(build::binding(&result), *ty.clone()), body)],
            build::name(&result),
        );
    }
    (!is_opaque).then_some(body)
}

/// `{ let parameter = argument; …; body }`, where no argument sees another's parameter.
pub(super) fn with_arguments(
    parameters: impl IntoIterator<Item = (Pat, Expr)>,
    body: Expr,
) -> Expr {
    let (mut statements, mut bindings) = (Vec::new(), Vec::new());
    for (parameter, argument) in parameters.into_iter().flat_map(taken_apart) {
        let name = build::fresh("argument");
        let (pattern, holder) = match parameter {
            Pat::Type(typed) => (*typed.pat, build::typed(build::binding(&name), *typed.ty)),
            pattern => (pattern, build::binding(&name)),
        };
        statements.push(build::let_(holder, argument));
        bindings.push(build::let_(pattern, build::name(&name)));
    }
    statements.extend(bindings);
    statements.push(Stmt::Expr(body, None));
    block_of(statements)
}

/// The parts of `(i, j): (usize, usize)` or `[i, j]: [usize; 2]`, each with its part of the argument.
fn taken_apart((parameter, argument): (Pat, Expr)) -> Vec<(Pat, Expr)> {
    let Pat::Type(typed) = &parameter else { return vec![(parameter, argument)] };
    let (patterns, types, values): (_, Vec<_>, _) = match (&*typed.pat, &*typed.ty, &argument) {
        (Pat::Tuple(pattern), Type::Tuple(ty), Expr::Tuple(value)) => {
            (&pattern.elems, ty.elems.iter().collect(), &value.elems)
        }
        (Pat::Slice(pattern), Type::Array(ty), Expr::Array(value)) => {
            (&pattern.elems, vec![&*ty.elem; value.elems.len()], &value.elems)
        }
        _ => return vec![(parameter, argument)],
    };
    let is_name = |pattern: &Pat| matches!(pattern, Pat::Ident(syn::PatIdent { subpat: None, .. }));
    if patterns.len() != values.len()
        || types.len() != values.len()
        || !patterns.iter().all(is_name)
    {
        return vec![(parameter, argument)];
    }
    let parts = patterns.iter().zip(types).map(|(name, ty)| build::typed(name.clone(), ty.clone()));
    parts.zip(values.iter().cloned()).collect()
}

impl Surroundings<'_> {
    /// The function or method that `call` calls, if its source is at hand. `receiver` is the
    /// outer place that a method is called on.
    pub fn helper(&self, call: &Expr, receiver: Option<&Place>) -> Option<Rc<Helper>> {
        let helper = match call {
            Expr::MethodCall(call) if call.turbofish.is_none() => {
                let Kind::Named(owner, _) = self.kind_of(receiver?) else { return None };
                self.helpers.find(Some(&owner), &call.method)?
            }
            Expr::Call(call) => {
                let Expr::Path(syn::ExprPath { qself: None, path, .. }) = &*call.func else {
                    return None;
                };
                let names = path
                    .segments
                    .iter()
                    .map(|segment| segment.arguments.is_none().then_some(&segment.ident));
                match names.collect::<Option<Vec<_>>>()?[..] {
                    [name] if self.variables.get(&Name::new(name)).is_none() => {
                        self.helpers.find(None, name)?
                    }
                    [owner, name] => self.helpers.find(Some(owner), name)?,
                    _ => return None,
                }
            }
            _ => return None,
        };
        (helper.signature.receiver().is_some() == matches!(call, Expr::MethodCall(_)))
            .then_some(helper)
    }

    /// The body of `helper` in place of `call`. `is_declared` tells the names that a loop declares.
    pub fn inline(
        &self,
        helper: &Helper,
        call: &Expr,
        is_declared: impl Fn(&Name) -> bool,
    ) -> Option<Expr> {
        let Helper { signature, owner, .. } = helper;
        let (receiver, arguments) = match call {
            Expr::MethodCall(call) => (Some(&*call.receiver), &call.args),
            Expr::Call(call) => (None, &call.args),
            _ => return None,
        };
        // `G<2>` and `G<3>` may each have a method of this name, so the type must be spelt alike.
        let is_own = match call {
            Expr::Call(call) => {
                matches!(&*call.func, Expr::Path(path) if path.path.segments[0].ident == "Self")
            }
            _ => receiver.and_then(Place::of).is_some_and(|place| match self.kind_of(&place) {
                Kind::Named(name, arguments) => {
                    name == "Self"
                        || (place.is_variable()
                            && owner.as_ref().is_some_and(|owner| owner.arguments == *arguments))
                }
                _ => false,
            }),
        };
        let is_plain = |ident: &Ident| {
            !["impl", "fn", "use", "struct", "enum", "const", "static", "cfg", "acc", "macro_rules"]
                .iter()
                .any(|word| ident == word)
        };
        let (inputs, output, block) = (&signature.inputs, &signature.output, &helper.block);
        let mut source = quote!(fn helper(#inputs) #output #block);
        if calls_itself(helper)
            || !signature.generics.params.is_empty()
            || mentions(signature.to_token_stream(), &|ident| ident == "async" || ident == "unsafe")
            || mentions(quote!(#inputs #output #block), &|ident| !is_plain(ident))
        {
            return None;
        }
        match owner {
            Some(owner) if self.helpers.owner.as_ref() == Some(owner) && is_own => {}
            Some(owner) if !owner.has_arguments() => source = renamed(source, &owner.ty),
            Some(_) => return None,
            None => {}
        }
        let mut function: syn::ItemFn = syn::parse2(source).ok()?;
        macros::open(&mut function.block);
        let mut parameters = Vec::new();
        for input in function.sig.inputs {
            match input {
                FnArg::Typed(parameter) => parameters.push(Pat::Type(parameter)),
                FnArg::Receiver(receiver)
                    if matches!(receiver.kind, syn::ReceiverKind::Reference(..)) => {}
                // The copy equals the receiver, unless an argument changes that.
                FnArg::Receiver(syn::Receiver {
                    kind: syn::ReceiverKind::Value,
                    mutability: None,
                    ..
                }) => {
                    let root = Place::of(receiver?)?.root;
                    if arguments.iter().any(|argument| might_change(argument, &root)) {
                        return None;
                    }
                }
                FnArg::Receiver(_) => return None,
            }
        }
        let mut body = without_returns(&block_of(function.block.stmts), &function.sig.output)?;
        let is_captured = |name: &Name| {
            name.text() != "self" && (is_declared(name) || self.variables.get(name).is_some())
        };
        if parameters.len() != arguments.len()
            || free_names(&parameters, &body).iter().any(is_captured)
        {
            return None;
        }
        if let Some(receiver) = receiver {
            replace_self(&mut body, receiver, &parameters)?;
        }
        let inlined = with_arguments(parameters.into_iter().zip(arguments.iter().cloned()), body);
        Some(build::parenthesized(Span::mixed_site().located_at(call.span()), inlined))
    }
}

/// Puts `receiver` wherever `self` has a field or a method taken. `None` if it has other uses.
pub(super) fn replace_self(body: &mut Expr, receiver: &Expr, parameters: &[Pat]) -> Option<()> {
    let is_self = |expr: &Expr| Name::of(expr).is_some_and(|name| name.text() == "self");
    let (root, mut fits) = (Place::of(receiver)?.root, true);
    let hides_root = |ident: &Ident| root.text() != "self" && ident == root.text();
    fits &= !mentions(quote!(#(#parameters)* #body), &hides_root);
    let placeholder = build::name(&build::fresh("receiver"));
    build::replace(body, |expr| {
        match expr {
            Expr::Field(syn::ExprField { base, .. })
            | Expr::MethodCall(syn::ExprMethodCall { receiver: base, .. })
                if is_self(base) =>
            {
                **base = placeholder.clone();
            }
            _ => fits &= !is_self(expr),
        }
        None
    });
    build::replace(body, |expr| (*expr == placeholder).then(|| receiver.clone()));
    fits.then_some(())
}

/// The tokens with `ty` for each `Self`.
fn renamed(tokens: TokenStream, ty: &Type) -> TokenStream {
    let rename = |token| match token {
        TokenTree::Ident(ident) if ident == "Self" => ty.to_token_stream(),
        TokenTree::Group(group) => {
            let mut inner = Group::new(group.delimiter(), renamed(group.stream(), ty));
            inner.set_span(group.span());
            inner.into_token_stream()
        }
        other => other.into_token_stream(),
    };
    tokens.into_iter().map(rename).collect()
}

/// Whether seeing into the function can tell anything of an index.
fn may_index(helper: &Helper) -> bool {
    let is_integer =
        |ident: &Ident| ident == "bool" || INTEGER_TYPES.iter().any(|name| ident == name);
    let borrows = |input: &FnArg| match input {
        FnArg::Typed(parameter) => matches!(&*parameter.ty, Type::Reference(_)),
        FnArg::Receiver(_) => true,
    };
    mentions(helper.signature.output.to_token_stream(), &is_integer)
        || helper.signature.inputs.iter().any(borrows)
}

impl Normaliser<'_> {
    /// The normalised body of what `call` calls, if that can be had.
    pub(super) fn inlined(&mut self, call: &Expr) -> Option<Expr> {
        if self.inlining == MAX_DEPTH {
            return None;
        }
        let mut inlined = self.inlined_closure(call).or_else(|| {
            let receiver = match call {
                Expr::MethodCall(call) => self.outer_place(&call.receiver),
                Expr::Call(call)
                    if Name::of(&call.func).is_some_and(|name| self.meaning(&name).is_some()) =>
                {
                    return None;
                }
                _ => None,
            };
            let helper =
                self.around.helper(call, receiver.as_ref()).filter(|helper| may_index(helper))?;
            let is_operator = |(_, path): &(_, syn::Path)| {
                path.segments.last().is_some_and(|last| last.ident == helper.signature.ident)
            };
            if self.clauses.functions.iter().any(is_operator) {
                return None;
            }
            self.around.inline(&helper, call, |name| self.meaning(name).is_some())
        })?;
        self.around.open_accessors(&mut inlined, |place| self.meaning(&place.root).is_none());
        self.in_macros.extend(super::names_in_macros(&inlined));
        self.inlining += 1;
        self.visit_expr_mut(&mut inlined);
        self.inlining -= 1;
        Some(inlined)
    }
}

fn calls_itself(helper: &Helper) -> bool {
    contains(&block_of(helper.block.stmts.clone()), |expr| match expr {
        Expr::MethodCall(call) => {
            call.method == helper.signature.ident
                && Name::of(&call.receiver).is_some_and(|name| name.text() == "self")
        }
        Expr::Call(call) => {
            matches!(&*call.func, Expr::Path(path) if path.path.segments.last().is_some_and(|last| last.ident == helper.signature.ident))
        }
        _ => false,
    })
}

/// Whether a pattern within `expr` declares one of the names.
pub fn declares_any(expr: &Expr, names: &[Name]) -> bool {
    struct Finder<'a>(&'a [Name], bool);
    impl syn::visit::Visit<'_> for Finder<'_> {
        fn visit_pat_ident(&mut self, binding: &syn::PatIdent) {
            self.1 |= self.0.contains(&Name::new(&binding.ident));
        }
    }
    let mut finder = Finder(names, false);
    syn::visit::Visit::visit_expr(&mut finder, expr);
    finder.1
}
