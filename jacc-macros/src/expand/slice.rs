//! Rewrites a copy of a loop body into one of its [slices](Slice).
//!
//! What a slice runs of an expression is moved ahead of it. The rest stays as dead code, which rustc
//! does not check for borrows but does for types, so that each literal has the type that it had.

use proc_macro2::{Ident, TokenStream};
use quote::{ToTokens, quote};
use syn::visit_mut::{self, VisitMut};
use syn::{Block, Expr, Stmt};

use super::kernel::{Rewriter, closed, stand_in};
use super::parallel::probe;
use super::{hidden, inspector, private};
use crate::analysis::{Mark, Node, Slice, macro_of};
use crate::syntax::directive::attributes_of;
use crate::syntax::macros::{self, Known};
use crate::syntax::{Name, assigned, bindings, block_of, position_or_push};

/// Statements that never run.
pub fn dead(statements: TokenStream) -> TokenStream {
    quote!(if false { loop {}; #statements })
}

/// Declares `names` with the types that `declaration` would give them, and no values.
pub fn unassigned(declaration: TokenStream, names: &[(bool, Ident)]) -> TokenStream {
    let (values, idents) = (hidden("__values"), names.iter().map(|(_, ident)| ident));
    let patterns = names
        .iter()
        .map(|(is_mutable, ident)| if *is_mutable { quote!(mut #ident) } else { quote!(#ident) });
    let all = quote!((#(#idents,)*));
    let (typed, passed) =
        (dead(quote!(#declaration #values = #all;)), dead(quote!(#all = #values;)));
    quote!(let #values; #typed let (#(#patterns,)*); #passed)
}

/// A statement that makes `ty` the `TypeOf` the `place`.
fn infer(ty: &Ident, place: &impl ToTokens) -> TokenStream {
    quote!(#ty.at(::core::ptr::from_ref(&#place).cast_mut());)
}

/// Dead code that has the type of an expression with these branches.
fn any_of(values: &[Ident]) -> TokenStream {
    match values {
        [] => quote!((loop {})),
        _ => quote!((match () { #(() => #values,)* })),
    }
}

/// `give_up` ends an iteration that is about to panic. Gives the names of the `TypeOf`s that the
/// slice fills in, which must be declared before it, each with a test that it must pass.
pub fn rewrite(
    rewriter: Rewriter,
    slice: &Slice,
    give_up: TokenStream,
    body: &mut Block,
) -> Vec<(Ident, &'static str)> {
    let mut writer = Writer {
        rewriter,
        slice,
        give_up,
        ahead: TokenStream::new(),
        temporaries: 0,
        is_valued: false,
        probed: Vec::new(),
    };
    writer.block(body, None);
    writer.probed
}

struct Writer<'a> {
    rewriter: Rewriter<'a>,
    slice: &'a Slice,
    give_up: TokenStream,
    /// What runs of the statement that is being rewritten.
    ahead: TokenStream,
    temporaries: usize,
    /// Whether the expression that is being rewritten is evaluated.
    is_valued: bool,
    probed: Vec<(Ident, &'static str)>,
}

impl VisitMut for Writer<'_> {
    fn visit_expr_mut(&mut self, expr: &mut Expr) {
        let node = self.rewriter.original(expr);
        match self.slice.mark(node) {
            Mark::Dropped => return self.rewriter.visit_expr_mut(expr),
            Mark::Entered => return self.enter(node, expr),
            mark => {
                let outside = std::mem::replace(&mut self.is_valued, mark == Mark::Valued);
                let is_assignment = assigned(expr).is_some();
                match expr {
                    Expr::Assign(syn::ExprAssign { left, right, .. })
                    | Expr::Binary(syn::ExprBinary { left, right, .. })
                        if is_assignment =>
                    {
                        [right, left].into_iter().for_each(|side| self.visit_expr_mut(side))
                    }
                    _ => visit_mut::visit_expr_mut(self, expr),
                }
                self.is_valued = outside;
            }
        }
        self.rewriter.edit(node, expr);
        self.rewriter.as_operand(node, expr);
        if let Some(&access) = self.slice.targets.get(&node) {
            let (index, value) = (self.temporary(), closed(expr));
            *expr = stand_in(&index, &value);
            let note = inspector::note(self.rewriter.analysed, access, expr, &self.give_up);
            self.ahead.extend(quote!(let #index = #value; #note));
        }
        if let Some(accesses) = self.slice.walks.get(&node) {
            let (range, value, analysed) = (self.temporary(), closed(expr), self.rewriter.analysed);
            let notes =
                accesses.iter().map(|&access| inspector::note_walk(analysed, access, &range));
            let noted = quote!(let #range = #value; #(#notes)*);
            *expr = Expr::Verbatim(match self.slice.mark(node) {
                Mark::Valued => quote!(({ #noted #range })),
                _ => {
                    self.ahead.extend(noted);
                    range.into_token_stream()
                }
            });
        }
    }

    fn visit_block_mut(&mut self, block: &mut Block) {
        if self.is_valued { self.block(block, None) } else { self.rewriter.visit_block_mut(block) }
    }

    fn visit_field_value_mut(&mut self, field: &mut syn::FieldValue) {
        self.visit_expr_mut(&mut field.expr);
        crate::syntax::spell_out(field);
    }

    fn visit_item_mut(&mut self, _: &mut syn::Item) {}
}

impl Writer<'_> {
    fn temporary(&mut self) -> Ident {
        self.temporaries += 1;
        hidden(format!("__part{}", self.temporaries))
    }

    /// Code that has the slice dropped unless the type of `place` passes the `test`.
    fn require(&mut self, place: &impl ToTokens, test: &'static str) -> TokenStream {
        let ty = self.temporary();
        self.probed.push((ty.clone(), test));
        dead(infer(&ty, place))
    }

    fn is_kept(&self, expr: &Expr) -> bool {
        self.slice.mark(self.rewriter.original(expr)) == Mark::Valued
    }

    /// Runs the branches and loops of `expr` ahead, and leaves what has its type.
    fn enter(&mut self, node: Node, expr: &mut Expr) {
        if let Expr::MethodCall(map) = expr {
            *expr = self.map(node, map);
            return self.rewriter.as_operand(node, expr);
        }
        let mut values = Vec::new();
        let control = self.control(node, expr, &mut values);
        self.ahead.extend(quote!(#(let mut #values;)* #control;));
        *expr = Expr::Verbatim(any_of(&values));
        self.rewriter.as_operand(node, expr);
    }

    /// The branches and loops of `expr`, with its [`values`](Self::branch) taken out.
    fn control(&mut self, node: Node, expr: &mut Expr, values: &mut Vec<Ident>) -> Expr {
        match expr {
            Expr::If(branch) => {
                self.visit_expr_mut(&mut branch.cond);
                self.block(&mut branch.then_branch, Some(values));
                if let Some((_, otherwise)) = &mut branch.else_branch {
                    self.branch(otherwise, values);
                }
            }
            Expr::Match(choice) => {
                self.visit_expr_mut(&mut choice.expr);
                for arm in &mut choice.arms {
                    if let syn::Pat::Guard(guarded) = &mut arm.pat {
                        self.visit_expr_mut(&mut guarded.guard);
                    }
                    self.branch(&mut arm.body, values);
                }
            }
            Expr::Binary(syn::ExprBinary { left, op, right, .. }) => {
                self.visit_expr_mut(left);
                self.branch(right, values);
                let (left, right) = (closed(left), closed(right));
                *expr = Expr::Verbatim(quote!(let _ = (#left) #op { #right; false }));
            }
            Expr::ForLoop(syn::ExprForLoop { expr: control, body, .. })
            | Expr::While(syn::ExprWhile { cond: control, body, .. }) => {
                self.visit_expr_mut(control);
                self.block(body, None);
            }
            Expr::Loop(inner) => self.block(&mut inner.body, None),
            Expr::Block(syn::ExprBlock { block, .. })
            | Expr::Unsafe(syn::ExprUnsafe { block, .. }) => self.block(block, Some(values)),
            _ => unreachable!("nothing else has branches"),
        }
        self.rewriter.edit(node, expr);
        closed(expr)
    }

    /// Runs `items.map(closure)` ahead as a loop, and leaves what has the same items.
    fn map(&mut self, node: Node, map: &mut syn::ExprMethodCall) -> Expr {
        self.visit_expr_mut(&mut map.receiver);
        let Expr::Closure(closure) = &mut map.args[0] else { unreachable!("it is a closure") };
        let ([items, item], mut values) = ([(); 2].map(|()| self.temporary()), Vec::new());
        self.branch(&mut closure.body, &mut values);
        let (receiver, pattern, body) = (closed(&map.receiver), &closure.inputs[0], &closure.body);
        let (each, value) = (quote!({ let #pattern = #item; #body }), any_of(&values));
        self.ahead.extend(quote!(#(let mut #values;)*));
        if !self.slice.eager_maps.contains(&node) {
            let standard = self.require(&items, "__jacc_is_standard");
            // As in the chain, the receiver's temporaries last to the end.
            self.ahead.extend(
                quote!(match (#receiver) { #items => { #standard for #item in #items #each } };),
            );
            return Expr::Verbatim(quote!(::core::iter::once(#value)));
        }
        // Any type may have a `map`. The call stays as dead code, which finds the types.
        let [input, output, mapped] = [(); 3].map(|()| self.temporary());
        let (private, listed) = (private(), self.require(&quote!(*#items), "__jacc_is_list"));
        let (takes, gives) = (infer(&input, &item), infer(&output, &value));
        let call =
            dead(quote!(#mapped = (*#items).map(|#item| { #takes #output.none().unwrap() });));
        let list = probe(&quote!((#items, #input)), "__jacc_items", map.method.span());
        self.ahead.extend(quote! {
            let (#input, #output) = (#private::TypeOf::INFERRED, #private::TypeOf::INFERRED);
            let #mapped;
            match &(#receiver) { #items => { #listed #call for #item in #list #each } };
        });
        Expr::Verbatim(quote!(({ #gives #mapped })))
    }

    /// Turns a branch into a block of no value. Each of its innermost branches gives its type to one
    /// more of the `values`, since only the whole shows what they are coerced to.
    fn branch(&mut self, expr: &mut Expr, values: &mut Vec<Ident>) {
        let node = self.rewriter.original(expr);
        let has_branches =
            matches!(expr, Expr::If(_) | Expr::Match(_) | Expr::Block(_) | Expr::Unsafe(_));
        let statements = if has_branches && self.slice.mark(node) == Mark::Entered {
            let outside = std::mem::take(&mut self.ahead);
            let control = self.control(node, expr, values);
            let ahead = std::mem::replace(&mut self.ahead, outside);
            quote!(#ahead #control;)
        } else {
            self.statement(expr, Some(values))
        };
        *expr = block_of(vec![Stmt::Expr(Expr::Verbatim(statements), None)]);
    }

    /// What stands for `expr` as a statement. With `values`, it is a [branch](Self::branch).
    fn statement(&mut self, expr: &mut Expr, values: Option<&mut Vec<Ident>>) -> TokenStream {
        let is_kept = self.is_kept(expr);
        let ahead = self.ahead_of(expr);
        let mut rest = closed(expr);
        values.into_iter().for_each(|values| self.assign_values(&mut rest, values));
        let rest = if is_kept { quote!(#rest;) } else { dead(quote!(#rest;)) };
        quote!(#ahead #rest)
    }

    /// Has each innermost branch of a rewritten expression assign one more of the `values`.
    fn assign_values(&mut self, expr: &mut Expr, values: &mut Vec<Ident>) {
        fn tail(block: &mut Block) -> Option<&mut Expr> {
            if let Stmt::Expr(tail, None) = block.stmts.last_mut()? { Some(tail) } else { None }
        }
        let branches = match expr {
            Expr::If(syn::ExprIf { then_branch, else_branch: Some((_, otherwise)), .. }) => {
                tail(then_branch).into_iter().chain([&mut **otherwise]).collect()
            }
            Expr::Match(choice) => choice.arms.iter_mut().map(|arm| &mut *arm.body).collect(),
            Expr::Block(syn::ExprBlock { label: None, block, .. }) => Vec::from_iter(tail(block)),
            _ => Vec::new(),
        };
        if !branches.is_empty() {
            return branches.into_iter().for_each(|branch| self.assign_values(branch, values));
        }
        // It is now an operand, which can have none.
        attributes_of(expr).into_iter().for_each(Vec::clear);
        let value = self.temporary();
        *expr = block_of(vec![Stmt::Expr(Expr::Verbatim(quote!(#value = #expr;)), None)]);
        values.push(value);
    }

    /// Rewrites a whole statement's expression, and gives what must run before it.
    fn ahead_of(&mut self, expr: &mut Expr) -> TokenStream {
        let (slice, mut first) = (self.slice, TokenStream::new());
        for variable in slice.probes.get(&self.rewriter.original(expr)).into_iter().flatten() {
            first.extend(self.require(variable, "__jacc_is_plain"));
        }
        if !self.is_kept(expr) && macro_of(expr).and_then(macros::known) == Some(Known::Panics) {
            let give_up = &self.give_up;
            first.extend(quote!(#give_up;));
        }
        let outside = std::mem::replace(&mut self.ahead, first);
        self.visit_expr_mut(expr);
        std::mem::replace(&mut self.ahead, outside)
    }

    /// With `values`, its tail is a [branch](Self::branch).
    fn block(&mut self, block: &mut Block, mut values: Option<&mut Vec<Ident>>) {
        let count = block.stmts.len();
        for (number, statement) in block.stmts.iter_mut().enumerate() {
            let replacement = match (&mut *statement, &mut values) {
                (Stmt::Expr(tail, None), Some(values)) if number + 1 == count => {
                    self.branch(tail, values);
                    continue;
                }
                (Stmt::Expr(expr, _), _) if self.is_kept(expr) => {
                    self.visit_expr_mut(expr);
                    continue;
                }
                (Stmt::Expr(expr, _), _) => self.statement(expr, None),
                (Stmt::Local(local), _) => match self.local(local) {
                    Some(replacement) => replacement,
                    None => continue,
                },
                _ => continue,
            };
            *statement = Stmt::Expr(Expr::Verbatim(replacement), None);
        }
    }

    /// What stands for a `let`, unless it stays.
    fn local(&mut self, local: &mut syn::Local) -> Option<TokenStream> {
        Rewriter::drop_directives(&mut local.attrs);
        let init = local.init.as_mut()?;
        let is_kept = self.is_kept(&init.expr);
        let mut ahead = self.ahead_of(&mut init.expr);
        if let Some((_, otherwise)) = &mut init.diverge {
            ahead.extend(self.ahead_of(otherwise));
        }
        if is_kept {
            return None;
        }
        macros::close(&mut init.expr);
        init.diverge.iter_mut().for_each(|(_, otherwise)| macros::close(otherwise));
        // In a pattern that can fail, such a name is far more likely a constant.
        let is_refutable = init.diverge.is_some();
        let mut names = Vec::new();
        for binding in bindings(&local.pat) {
            let name = Name::new(&binding.ident);
            if !(is_refutable && name.text().starts_with(char::is_uppercase)) {
                position_or_push(&mut names, (binding.mutability.is_some(), name));
            }
        }
        let names: Vec<_> =
            names.into_iter().map(|(mutable, name)| (mutable, name.ident)).collect();
        let declared = unassigned(local.to_token_stream(), &names);
        Some(quote!(#ahead #declared))
    }
}
