//! Walks a loop body, keeping track of its scopes, and rewrites each statement and expression.

use syn::spanned::Spanned;
use syn::visit_mut::{self, VisitMut};
use syn::{Block, Expr, ExprForLoop, Pat, Stmt, Type, UnOp, parse_quote};

use super::inline::declares_any;
use super::item::{Item, located, located_between};
use super::slice::Slice;
use super::{Meaning, Normaliser, build, is_plain_range, stages};
use crate::syntax::directive::Manner;
use crate::syntax::variables::Kind;
use crate::syntax::{Name, Place, asks_shape, block_of, contains, free_names, literal, spell_out};

impl VisitMut for Normaliser<'_> {
    fn visit_block_mut(&mut self, block: &mut Block) {
        self.scoped(|normaliser| {
            let mut rest = std::mem::take(&mut block.stmts);
            for statement in &rest {
                if let Stmt::Item(
                    syn::Item::Fn(syn::ItemFn { sig: syn::Signature { ident, .. }, .. })
                    | syn::Item::Const(syn::ItemConst { ident, .. }),
                ) = statement
                {
                    normaliser.names.push((Name::new(ident), Meaning::Local { mutable: false }));
                }
            }
            rest.reverse();
            while let Some(statement) = rest.pop() {
                let (before, last) =
                    normaliser.isolated(|normaliser| normaliser.statement(statement, &mut rest));
                block.stmts.extend(before.into_iter().chain(last));
            }
        });
    }

    fn visit_expr_mut(&mut self, expr: &mut Expr) {
        if let Some(replacement) = self.replacement(expr) {
            return *expr = replacement;
        }
        match expr {
            Expr::ForLoop(inner) => {
                let (setup, ()) = self.isolated(|normaliser| normaliser.inner_loop(inner));
                *expr = build::after(setup, build::take(expr));
            }
            Expr::Field(syn::ExprField { base, .. })
            | Expr::Index(syn::ExprIndex { expr: base, .. }) => {
                match self.referent(base, base.span()) {
                    Some(place) => **base = place,
                    None => self.visit_expr_mut(base),
                }
                if let Expr::Index(element) = expr {
                    self.visit_expr_mut(&mut element.index);
                }
            }
            Expr::MethodCall(call)
                if call.method == "iter"
                    && matches!(self.alias(&call.receiver), Some(Item::Slice(_))) =>
            {
                let slice = Slice { mutable: false, ..self.slice(&mut call.receiver) };
                *call.receiver = self.value_of(&Item::Slice(slice), call.receiver.span());
            }
            Expr::Let(binding) => {
                self.visit_expr_mut(&mut binding.expr);
                self.declare(&binding.pat);
            }
            Expr::If(branch) => {
                self.scoped(|normaliser| {
                    normaliser.visit_expr_mut(&mut branch.cond);
                    normaliser.visit_block_mut(&mut branch.then_branch);
                });
                branch
                    .else_branch
                    .iter_mut()
                    .for_each(|(_, otherwise)| self.visit_expr_mut(otherwise));
            }
            Expr::While(_) => self.scoped(|normaliser| visit_mut::visit_expr_mut(normaliser, expr)),
            Expr::Closure(closure) => self.scoped(|normaliser| {
                // In the kernel it would take a view of the array, and no copy.
                if let Some(keyword) = closure.capture
                    && let Some(name) = free_names(&closure.inputs, &closure.body)
                        .iter()
                        .find(|name| normaliser.changes_outer(name))
                {
                    normaliser.errors.push(stages::stale_copy(keyword.span, name));
                }
                closure.inputs.iter().for_each(|input| normaliser.declare(input));
                normaliser.visit_expr_mut(&mut closure.body);
            }),
            _ => {
                self.note_assignment(expr);
                if self.clauses.manner == Manner::Kernels && self.appends_text(expr) {
                    self.errors.at(&expr, "this is no reduction");
                }
                visit_mut::visit_expr_mut(self, expr);
            }
        }
    }

    fn visit_arm_mut(&mut self, arm: &mut syn::Arm) {
        self.scoped(|normaliser| {
            normaliser.declare(&arm.pat);
            if let Pat::Guard(guarded) = &mut arm.pat {
                normaliser.visit_expr_mut(&mut guarded.guard);
            }
            normaliser.visit_expr_mut(&mut arm.body);
        });
    }

    fn visit_field_value_mut(&mut self, field: &mut syn::FieldValue) {
        self.visit_expr_mut(&mut field.expr);
        spell_out(field);
    }

    // None of these can use a variable.
    fn visit_item_mut(&mut self, _: &mut syn::Item) {}
    fn visit_type_mut(&mut self, _: &mut Type) {}
    fn visit_expr_const_mut(&mut self, _: &mut syn::ExprConst) {}
    fn visit_attribute_mut(&mut self, _: &mut syn::Attribute) {}
}

impl Normaliser<'_> {
    pub(super) fn scoped(&mut self, walk: impl FnOnce(&mut Self)) {
        let outside = self.names.len();
        walk(self);
        self.names.truncate(outside);
    }

    /// Gives what is left of the statement, after those that are now pending. `rest` follow it.
    fn statement(&mut self, mut statement: Stmt, rest: &mut [Stmt]) -> Option<Stmt> {
        if self.atomic(&mut statement) {
            return Some(statement);
        }
        match &mut statement {
            Stmt::Local(local) => return self.local(local, rest).then_some(statement),
            Stmt::Expr(expr, _) => {
                if let Some(each) = stages::for_each(expr, &|name| self.is_mutable(name))
                    .filter(|each| self.check_chain(&each.expr).is_ok())
                {
                    *expr = Expr::ForLoop(each);
                }
                match expr {
                    // What it needs stays in this block, so that it can still be collapsed.
                    Expr::ForLoop(inner) => self.inner_loop(inner),
                    _ => self.visit_expr_mut(expr),
                }
            }
            _ => {}
        }
        Some(statement)
    }

    /// Returns whether the `let` is still needed.
    fn local(&mut self, local: &mut syn::Local, rest: &mut [Stmt]) -> bool {
        if let Some(syn::LocalInit { expr: value, diverge: None, .. }) = &mut local.init
            && local.attrs.is_empty()
        {
            if self.declare_closure(&local.pat, value, rest)
                || self.spread_range(&local.pat, value, rest)
            {
                return false;
            }
            let is_reference =
                matches!(&local.pat, Pat::Type(typed) if matches!(*typed.ty, Type::Reference(_)));
            if let Some(item) = self.item_of(value, is_reference) {
                self.bind(local.pat.clone(), item);
                return false;
            }
        }
        if let Some(init) = &mut local.init {
            self.visit_local_init_mut(init);
        }
        self.declare(&local.pat);
        true
    }

    /// Puts the range of `let name = start..end` wherever the statements `rest` use it.
    fn spread_range(&mut self, pattern: &Pat, value: &mut Expr, rest: &mut [Stmt]) -> bool {
        let (
            Pat::Ident(syn::PatIdent { mutability: None, by_ref: None, ident, .. }),
            Expr::Range(syn::ExprRange { start: Some(start), end: Some(end), .. }),
        ) = (pattern, &mut *value)
        else {
            return false;
        };
        let (name, mut after) = (Name::new(ident), block_of(rest.to_vec()));
        let is_it = |expr: &Expr| Name::of(expr).as_ref() == Some(&name);
        let is_use = |expr: &Expr| match expr {
            Expr::MethodCall(call) if call.method == "clone" => is_it(&call.receiver),
            expr => is_it(expr),
        };
        let is_traversed = contains(&after, |expr| match expr {
            Expr::Index(syn::ExprIndex { index: range, .. })
            | Expr::ForLoop(ExprForLoop { expr: range, .. }) => is_use(range),
            _ => false,
        });
        let is_borrowed =
            contains(&after, |expr| matches!(expr, Expr::Reference(it) if is_it(&it.expr)));
        if !is_traversed
            || is_borrowed
            || self.in_macros.contains(&name)
            || declares_any(&after, std::slice::from_ref(&name))
        {
            return false;
        }
        self.evaluate(start, None);
        self.evaluate(end, None);
        build::replace(&mut after, |expr| {
            is_use(expr).then(|| build::parenthesized(expr.span(), value.clone()))
        });
        let Expr::Block(after) = after else { unreachable!("it stays a block") };
        rest.clone_from_slice(&after.block.stmts);
        true
    }

    fn inner_loop(&mut self, inner: &mut ExprForLoop) {
        if let Ok(Some(staged)) = stages::moved_into_body(inner, &|name| self.is_mutable(name))
            && self.check_chain(&staged.expr).is_ok()
        {
            *inner = staged;
        }
        let mut header = *inner.expr.clone();
        // Nothing is gained for a table by itself, which may be no array.
        let is_lone_table =
            matches!(&header, Expr::MethodCall(call) if self.is_table(&call.receiver));
        let chain =
            (!is_plain_range(&header) && !is_lone_table && self.check_chain(&header).is_ok())
                .then(|| self.isolated(|normaliser| normaliser.chain(&mut header)));
        self.scoped(|normaliser| {
            let Some((setup, count, chain)) =
                chain.and_then(|(setup, chain)| Some((setup, chain.count()?, chain)))
            else {
                normaliser.visit_expr_mut(&mut inner.expr);
                normaliser.declare(&inner.pat);
                return normaliser.visit_block_mut(&mut inner.body);
            };
            normaliser.pending.extend(setup);
            let position = build::fresh("position");
            let (bindings, ()) = normaliser.isolated(|normaliser| {
                let item = normaliser.item_at(&chain, build::name(&position));
                normaliser.bind(std::mem::replace(&mut inner.pat, build::binding(&position)), item);
            });
            *inner.expr = build::up_to(count);
            normaliser.visit_block_mut(&mut inner.body);
            inner.body.stmts.splice(..0, bindings);
        });
    }

    /// What stands for `expr` as a whole, already normalised.
    fn replacement(&mut self, expr: &mut Expr) -> Option<Expr> {
        let span = expr.span();
        if let Some(cell) = self.cell(expr) {
            return Some(cell);
        }
        if let Some(item) = self.alias(expr).cloned() {
            return Some(self.value_of(&item, span));
        }
        if let Some(rewritten) =
            self.measure(expr).or_else(|| self.shape_query(expr)).or_else(|| self.inlined(expr))
        {
            return Some(rewritten);
        }
        if let Expr::MethodCall(call) = expr
            && let Some(mut spelt_out) = self.spelt_out(call)
        {
            self.visit_expr_mut(&mut spelt_out);
            return Some(spelt_out);
        }
        self.slice_whole_array(expr);
        match expr {
            Expr::Index(_) => self.index_part(expr),
            Expr::Unary(syn::ExprUnary { op: UnOp::Deref(_), expr: inner, .. }) => {
                if matches!(self.alias(inner), Some(Item::Outer { borrowed: None, .. })) {
                    return None;
                }
                self.referent(inner, span).or_else(|| self.dereferenced(inner))
            }
            _ => None,
        }
    }

    /// The place that an alias refers to, standing from `first` to the alias.
    fn referent(&mut self, alias: &Expr, first: proc_macro2::Span) -> Option<Expr> {
        let place = match self.alias(alias)?.clone() {
            Item::Element { place, .. } => place,
            Item::Outer { place, .. } => self.pins.pin(&place),
            _ => return None,
        };
        Some(located_between(&place, first, alias.span()))
    }

    /// `*slice.get_unchecked_mut(i)` is `slice[i]`, which can then be overwritten unread.
    fn dereferenced(&mut self, reference: &mut Expr) -> Option<Expr> {
        let Expr::MethodCall(call) = reference else { return None };
        let mut spelt_out = self.spelt_out(call)?;
        let Expr::Reference(reference) = build::inside_parentheses(&mut spelt_out) else {
            return None;
        };
        self.visit_expr_mut(&mut reference.expr);
        Some(build::take(&mut reference.expr))
    }

    /// Has the host ask an `ndarray` array for its shape.
    fn shape_query(&mut self, expr: &Expr) -> Option<Expr> {
        let mut query = expr.clone();
        let call = match &mut query {
            Expr::MethodCall(call) if asks_shape(call) => call,
            Expr::Index(syn::ExprIndex { expr, index, .. }) if literal(index).is_some() => {
                match &mut **expr {
                    Expr::MethodCall(call) if call.method == "shape" && call.args.is_empty() => {
                        call
                    }
                    _ => return None,
                }
            }
            _ => return None,
        };
        let place = self.outer_place(&call.receiver).filter(|place| self.has_axes(place))?;
        *call.receiver = parse_quote!(#place);
        Some(located(&build::name(&self.hoist(query)), expr.span()))
    }

    /// Whether it looks like `string += …`, which rustc would reject as a sum.
    fn appends_text(&self, expr: &Expr) -> bool {
        let Expr::Binary(syn::ExprBinary { left, op: syn::BinOp::AddAssign(_), right, .. }) = expr
        else {
            return false;
        };
        let Some(place) = Place::assigned_by(left).and_then(|place| self.resolved(place)) else {
            return false;
        };
        matches!(self.around.kind_of(&place), Kind::Named(name, _) if name == "String")
            || matches!(
                **right,
                Expr::Reference(_) | Expr::Lit(syn::ExprLit { lit: syn::Lit::Str(_), .. })
            )
    }
}
