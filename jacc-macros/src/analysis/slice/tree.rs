//! A loop body as a flat tree in the order of evaluation, with its names and jumps resolved.

use std::collections::HashMap;
use std::ops::Range;

use proc_macro2::Ident;
use syn::visit::{self, Visit};
use syn::{BinOp, Block, Expr, ExprClosure, ExprForLoop, ExprMethodCall, Lifetime, Pat, Stmt};

use super::chain::{consumed_map, eager_map, sources};
use crate::analysis::Node;
use crate::syntax::{Name, assigns, bindings, lends_mutably, macros};

/// What a part is to the one around it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Position {
    /// It always runs, and its value is used.
    Operand,
    /// It always runs, and decides which of the others do.
    Control,
    /// It decides too, but runs as the others decide: a `while`'s condition or an arm's guard.
    Guard,
    /// It gives its value to the whole, if it runs.
    Tail,
    /// Its value goes to a `let`, or nowhere. A loop's body is one.
    Statement,
}

/// An expression or a block.
pub struct Part<'a> {
    /// `None` for a block.
    pub expr: Option<&'a Expr>,
    pub parent: Option<usize>,
    pub position: Position,
    /// The parts within it come after it, up to this one.
    pub end: usize,
    /// Whether it is within a closure or a macro, and so runs at unknown times.
    pub is_opaque: bool,
    /// Whether it is a [`map`](consumed_map) that can be run as a loop, or the closure of one.
    pub is_mapping: bool,
    /// Whether it is an [`eager_map`], which can be too.
    pub is_eager: bool,
    /// The variables that it names itself.
    pub mentions: Vec<(usize, Ident)>,
    /// The variables whose patterns take it apart.
    pub declares: Vec<usize>,
    /// Whether one of those has a `ref mut`.
    pub is_lent: bool,
    /// For a `break` or a `continue`, what it leaves. The whole body is part 0.
    pub frame: Option<usize>,
    /// It links the value and the `else` of a `let`, both ways.
    pub partner: Option<usize>,
}

/// One that the body declares.
pub struct Variable {
    pub name: Name,
    pub is_mutable: bool,
    /// Whether a `let` declares it with no value.
    pub is_deferred: bool,
    /// Whether it is one of the [`sources`] of an iterator.
    pub is_source: bool,
    /// Whether it holds each item of its source in turn, and nothing else.
    pub is_counter: bool,
    /// The part that its value comes from.
    pub source: Option<usize>,
    /// The first part that can see it.
    pub since: usize,
}

#[derive(Default)]
pub struct Tree<'a> {
    pub parts: Vec<Part<'a>>,
    pub variables: Vec<Variable>,
    pub numbers: HashMap<Node, usize>,
    /// Whether a macro stands where it could declare variables.
    pub has_hidden_names: bool,
}

impl<'a> Tree<'a> {
    pub fn of(nest: &'a ExprForLoop) -> Self {
        let frames = vec![Frame { part: 0, label: label_of(&nest.label), is_loop: true }];
        let mut builder = Builder {
            tree: Tree::default(),
            parent: None,
            in_scope: Vec::new(),
            frames,
            is_opaque: false,
        };
        builder.declare(&nest.pat, None);
        builder.block(&nest.body, Position::Statement);
        builder.tree
    }

    /// The part and all within it.
    pub fn within(&self, part: usize) -> Range<usize> {
        part..self.parts[part].end
    }

    pub fn children(&self, part: usize) -> impl Iterator<Item = usize> {
        let end = self.parts[part].end;
        let before_end = move |child: usize| (child < end).then_some(child);
        std::iter::successors(before_end(part + 1), move |&child| before_end(self.parts[child].end))
    }

    /// From the innermost.
    pub fn ancestors(&self, part: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(self.parts[part].parent, |&part| self.parts[part].parent)
    }

    pub fn is_loop(&self, part: usize) -> bool {
        matches!(self.parts[part].expr, Some(Expr::ForLoop(_) | Expr::While(_) | Expr::Loop(_)))
    }

    /// Whether a jump can leave it.
    pub fn is_frame(&self, part: usize) -> bool {
        self.is_loop(part)
            || matches!(self.parts[part].expr, Some(Expr::Block(block)) if block.label.is_some())
    }
}

/// The macro that `expr` calls.
pub fn macro_of(expr: &Expr) -> Option<&syn::Macro> {
    match expr {
        Expr::Call(call) => macros::opened(call),
        Expr::Macro(call) => Some(&call.mac),
        _ => None,
    }
}

pub fn is_foreign_macro(expr: &Expr) -> bool {
    macro_of(expr).is_some_and(|mac| macros::known(mac).is_none())
}

fn label_of(label: &Option<syn::Label>) -> Option<&Lifetime> {
    label.as_ref().map(|label| &label.name)
}

struct Frame<'a> {
    part: usize,
    label: Option<&'a Lifetime>,
    is_loop: bool,
}

struct Builder<'a> {
    tree: Tree<'a>,
    parent: Option<usize>,
    in_scope: Vec<usize>,
    frames: Vec<Frame<'a>>,
    is_opaque: bool,
}

impl<'a> Builder<'a> {
    /// Adds a part, whose children `fill` adds.
    fn part(
        &mut self,
        expr: Option<&'a Expr>,
        position: Position,
        fill: impl FnOnce(&mut Self, usize),
    ) -> usize {
        let (number, parent, is_opaque) = (self.tree.parts.len(), self.parent, self.is_opaque);
        self.tree.numbers.extend(expr.map(|expr| (expr as Node, number)));
        self.tree.parts.push(Part {
            expr,
            parent,
            position,
            end: 0,
            is_opaque,
            is_mapping: false,
            is_eager: false,
            mentions: Vec::new(),
            declares: Vec::new(),
            is_lent: false,
            frame: None,
            partner: None,
        });
        let frames = self.frames.len();
        self.parent = Some(number);
        fill(self, number);
        (self.parent, self.is_opaque) = (parent, is_opaque);
        self.frames.truncate(frames);
        self.tree.parts[number].end = self.tree.parts.len();
        number
    }

    fn scoped(&mut self, walk: impl FnOnce(&mut Self)) {
        let outside = self.in_scope.len();
        walk(self);
        self.in_scope.truncate(outside);
    }

    fn declare(&mut self, pattern: &Pat, source: Option<usize>) {
        for binding in bindings(pattern).into_iter().filter(|binding| binding.ident != "None") {
            let number = self.tree.variables.len();
            self.in_scope.push(number);
            self.tree.variables.push(Variable {
                name: Name::new(&binding.ident),
                is_mutable: binding.mutability.is_some(),
                is_deferred: false,
                is_source: false,
                is_counter: false,
                source,
                since: self.tree.parts.len(),
            });
            source.inspect(|&source| self.tree.parts[source].declares.push(number));
        }
        source.inspect(|&source| self.tree.parts[source].is_lent |= lends_mutably(pattern));
    }

    /// Declares the pattern that takes each of the `items`.
    fn declare_item(&mut self, pattern: &Pat, items: usize) {
        self.declare(pattern, Some(items));
        let pattern = if let Pat::Type(typed) = pattern { &typed.pat } else { pattern };
        if let Pat::Ident(syn::PatIdent {
            by_ref: None,
            mutability: None,
            subpat: None,
            ident,
            ..
        }) = pattern
        {
            self.resolve(&Name::new(ident))
                .inspect(|&it| self.tree.variables[it].is_counter = true);
        }
    }

    fn mention(&mut self, part: usize, ident: &Ident) {
        let found = self.resolve(&Name::new(ident));
        self.tree.parts[part].mentions.extend(found.map(|variable| (variable, ident.clone())));
    }

    fn resolve(&self, name: &Name) -> Option<usize> {
        self.in_scope.iter().copied().rfind(|&known| self.tree.variables[known].name == *name)
    }

    fn consumed_map(
        &self,
        end: &'a ExprMethodCall,
    ) -> Option<(&'a ExprMethodCall, &'a ExprClosure)> {
        consumed_map(end, |name| self.is_source(name))
    }

    fn is_source(&self, name: &Name) -> bool {
        self.resolve(name).is_some_and(|it| self.tree.variables[it].is_source)
    }

    fn mapping(&mut self, part: usize, map: &'a ExprMethodCall, closure: &'a ExprClosure) {
        let items = self.expr(&map.receiver, Position::Control);
        let function = self.part(Some(&map.args[0]), Position::Statement, |builder, _| {
            builder.scoped(|builder| {
                builder.declare_item(&closure.inputs[0], items);
                builder.expr(&closure.body, Position::Tail);
            });
        });
        for part in [part, function] {
            self.tree.parts[part].is_mapping = true;
        }
    }

    fn block(&mut self, block: &'a Block, position: Position) {
        self.part(None, position, |builder, _| {
            builder.scoped(|builder| {
                for (number, statement) in block.stmts.iter().enumerate() {
                    builder.statement(statement, number + 1 == block.stmts.len());
                }
            });
        });
    }

    fn statement(&mut self, statement: &'a Stmt, is_last: bool) {
        match statement {
            Stmt::Local(syn::Local { pat, init: Some(init), .. }) => {
                let value = self.expr(&init.expr, Position::Statement);
                if let Some((_, otherwise)) = &init.diverge {
                    let otherwise = self.expr(otherwise, Position::Statement);
                    self.tree.parts[value].partner = Some(otherwise);
                    self.tree.parts[otherwise].partner = Some(value);
                }
                self.declare(pat, Some(value));
                for name in sources(pat, &init.expr) {
                    self.resolve(&name).inspect(|&it| self.tree.variables[it].is_source = true);
                }
            }
            Stmt::Local(syn::Local { pat, .. }) => {
                let first = self.tree.variables.len();
                self.declare(pat, None);
                self.tree.variables[first..].iter_mut().for_each(|it| it.is_deferred = true);
            }
            Stmt::Expr(expr, None) if is_last => _ = self.expr(expr, Position::Tail),
            Stmt::Expr(expr, _) => {
                self.tree.has_hidden_names |= !is_last && is_foreign_macro(expr);
                self.expr(expr, Position::Statement);
            }
            Stmt::Macro(_) => self.tree.has_hidden_names = true,
            Stmt::Item(_) => {}
        }
    }

    fn expr(&mut self, expr: &'a Expr, position: Position) -> usize {
        self.part(Some(expr), position, |builder, part| builder.contents(expr, part))
    }

    fn enter(&mut self, part: usize, label: &'a Option<syn::Label>, is_loop: bool) {
        self.frames.push(Frame { part, label: label_of(label), is_loop });
    }

    fn contents(&mut self, expr: &'a Expr, part: usize) {
        use Position::*;
        match expr {
            Expr::Path(_) => Name::of(expr).iter().for_each(|name| self.mention(part, &name.ident)),
            Expr::Lit(_) if self.is_opaque => {
                macros::interpolated(expr).iter().for_each(|ident| self.mention(part, ident))
            }
            Expr::Macro(syn::ExprMacro { mac: syn::Macro { tokens, .. }, .. })
            | Expr::Verbatim(tokens) => {
                self.tree.parts[part].is_opaque = true;
                macros::mentions(tokens).iter().for_each(|it| self.mention(part, &it.ident));
            }
            Expr::Call(call) if macros::opened(call).is_some() => {
                self.is_opaque = true;
                call.args.iter().for_each(|argument| self.visit_expr(argument));
            }
            Expr::Closure(closure) => self.scoped(|builder| {
                builder.is_opaque = true;
                closure.inputs.iter().for_each(|input| builder.declare(input, None));
                builder.visit_expr(&closure.body);
            }),
            Expr::Async(syn::ExprAsync { block, .. })
            | Expr::TryBlock(syn::ExprTryBlock { block, .. }) => {
                self.is_opaque = true;
                self.block(block, Operand);
            }
            Expr::MethodCall(end) if self.consumed_map(end).is_some() => {
                let (map, closure) = self.consumed_map(end).expect("it has just been found");
                self.part(Some(&end.receiver), Operand, |builder, part| {
                    builder.mapping(part, map, closure)
                });
                end.args.iter().for_each(|argument| self.visit_expr(argument));
            }
            Expr::MethodCall(map) if eager_map(map, |name| self.is_source(name)).is_some() => {
                let closure = eager_map(map, |_| false).expect("it has just been found");
                self.mapping(part, map, closure);
                self.tree.parts[part].is_eager = true;
            }
            Expr::Const(_) => {}
            Expr::Assign(syn::ExprAssign { left, right, .. }) => {
                [right, left].into_iter().for_each(|side| self.visit_expr(side))
            }
            Expr::Binary(syn::ExprBinary { left, op, right, .. }) if assigns(op) => {
                [right, left].into_iter().for_each(|side| self.visit_expr(side))
            }
            Expr::Binary(syn::ExprBinary {
                left, op: BinOp::And(_) | BinOp::Or(_), right, ..
            }) => {
                self.expr(left, Control);
                self.expr(right, Tail);
            }
            Expr::Let(binding) => {
                let value = self.expr(&binding.expr, Operand);
                self.declare(&binding.pat, Some(value));
            }
            Expr::If(branch) => {
                self.scoped(|builder| {
                    builder.expr(&branch.cond, Control);
                    builder.block(&branch.then_branch, Tail);
                });
                branch.else_branch.iter().for_each(|(_, otherwise)| _ = self.expr(otherwise, Tail));
            }
            Expr::Match(choice) => {
                let value = self.expr(&choice.expr, Control);
                for arm in &choice.arms {
                    self.scoped(|builder| {
                        builder.declare(&arm.pat, Some(value));
                        if let Pat::Guard(guarded) = &arm.pat {
                            builder.expr(&guarded.guard, Guard);
                        }
                        builder.expr(&arm.body, Tail);
                    });
                }
            }
            Expr::ForLoop(inner) => self.scoped(|builder| {
                let values = builder.expr(&inner.expr, Control);
                builder.declare_item(&inner.pat, values);
                builder.enter(part, &inner.label, true);
                builder.block(&inner.body, Statement);
            }),
            Expr::While(inner) => self.scoped(|builder| {
                builder.enter(part, &inner.label, true);
                builder.expr(&inner.cond, Guard);
                builder.block(&inner.body, Statement);
            }),
            Expr::Loop(inner) => {
                self.enter(part, &inner.label, true);
                self.block(&inner.body, Statement);
            }
            Expr::Block(inner) => {
                self.enter(part, &inner.label, false);
                self.block(&inner.block, Tail);
            }
            Expr::Unsafe(inner) => self.block(&inner.block, Tail),
            Expr::Break(syn::ExprBreak { label, .. })
            | Expr::Continue(syn::ExprContinue { label, .. }) => {
                let is_it = |frame: &&Frame| match label {
                    Some(label) => frame.label == Some(label),
                    None => frame.is_loop,
                };
                self.tree.parts[part].frame = self.frames.iter().rfind(is_it).map(|it| it.part);
                visit::visit_expr(self, expr);
            }
            _ => visit::visit_expr(self, expr),
        }
    }
}

impl<'a> Visit<'a> for Builder<'a> {
    fn visit_expr(&mut self, expr: &'a Expr) {
        self.expr(expr, Position::Operand);
    }

    // None of these can use a variable.
    fn visit_type(&mut self, _: &'a syn::Type) {}
    fn visit_attribute(&mut self, _: &'a syn::Attribute) {}
    fn visit_generic_argument(&mut self, _: &'a syn::GenericArgument) {}
}
