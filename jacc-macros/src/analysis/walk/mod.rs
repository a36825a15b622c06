//! Walks a loop body, and records what it does with everything declared outside it.

mod control;
mod elements;
mod intrinsics;
mod names;
mod uses;

use syn::visit::{self, Visit};
use syn::{BinOp, Block, Expr, Item, Macro, Stmt};

use super::Subject;
use super::facts::{Edit, Facts, Node, Scalars};
use super::flow::{Flow, FrameKind};
use super::ir::{Condition, Effect, Index};
use super::symbolic::{Capture, Leaf, Local, Scope};
use crate::normalise::Surroundings;
use crate::syntax::directive::LoopClauses;
use crate::syntax::{Errors, assigns, intrinsic, is_number, macros, measured};

struct Walker<'a> {
    around: Surroundings<'a>,
    clauses: &'a LoopClauses,
    scalars: &'a Scalars,
    scope: Scope<'a>,
    flow: Flow,
    /// For each open loop with known bounds, outermost first, the number of its frame.
    counted_loops: Vec<usize>,
    /// Those of them that are inner loops.
    inner_loops: Vec<Node>,
    /// Whether what is being walked also runs in the first pass of a scan.
    summing: bool,
    /// By private variable, whether it is sure to have been assigned.
    assigned: Vec<bool>,
    /// Whether what is being walked runs only for some values of a reduction.
    lazy: bool,
    facts: Facts,
    errors: Errors,
}

/// Walks the body of the loop, whose bounds are the leaves 0 and 1.
pub fn walk(
    &Subject { nest, around, pins, clauses }: &Subject,
    scalars: &Scalars,
) -> (Facts, Errors) {
    let scope = Scope {
        outer: &around.variables.names(),
        pins,
        assigned: scalars.places().collect(),
        locals: Vec::new(),
        trusts_constants: true,
        leaves: vec![Leaf::Start, Leaf::End],
    };
    let mut walker = Walker {
        around,
        inner_loops: Vec::new(),
        summing: !clauses.scans.is_empty(),
        clauses,
        scalars,
        scope,
        flow: Flow::default(),
        counted_loops: vec![0],
        assigned: vec![false; scalars.privates.len()],
        lazy: false,
        facts: Facts::default(),
        errors: Errors::default(),
    };
    walker.flow.enter(FrameKind::Loop, nest.label.as_ref());
    walker.bind(
        &nest.pat,
        Local { value: Index::Variable { depth: 0, typed: true }, ..Local::OPAQUE },
    );
    walker.visit_block(&nest.body);
    for (name, _) in scalars.privates.iter().zip(walker.assigned).filter(|(_, assigned)| !assigned)
    {
        let message = format!(
            "only some iterations assign `{}`, and they all share it; make it a reduction such as \
             `{0} = {0}.max(…)`, or write to an array",
            name.text()
        );
        walker.errors.at(&name.ident, message);
    }
    (Facts { leaves: walker.scope.leaves, ..walker.facts }, walker.errors)
}

impl<'a> Visit<'a> for Walker<'_> {
    fn visit_expr(&mut self, expr: &'a Expr) {
        if self.update(expr, false) {
            return;
        }
        if let Some((intrinsic, arguments)) = intrinsic::of(expr) {
            return self.intrinsic(expr, intrinsic, &arguments);
        }
        self.note_slices(expr);
        if let Some((receiver, place)) =
            measured(expr).and_then(|receiver| Some((receiver, self.outer_place(receiver)?)))
        {
            return self.capture(receiver, Capture { place, length: true });
        }
        match expr {
            Expr::Path(_) | Expr::Field(_) | Expr::Index(_) => self.place(expr, Effect::Read),
            Expr::Reference(syn::ExprReference { mutability: Some(_), expr, .. })
            | Expr::RawAddr(syn::ExprRawAddr {
                mutability: syn::PointerMutability::Mut(_),
                expr,
                ..
            }) => {
                self.place(expr, Effect::Update);
            }
            Expr::Assign(assign) => {
                self.visit_expr(&assign.right);
                match self.private(&assign.left) {
                    Some(private) => {
                        self.assigned[private] = true;
                        self.refuse_if_lazy(expr);
                        self.facts.edits.insert(expr, Edit::PrivateAssignment(private));
                    }
                    None => self.place(&assign.left, Effect::Overwrite),
                }
            }
            Expr::Binary(binary) if assigns(&binary.op) => {
                self.visit_expr(&binary.right);
                self.place(&binary.left, Effect::Update);
            }
            Expr::Binary(binary @ syn::ExprBinary { op: BinOp::And(_) | BinOp::Or(_), .. }) => {
                let left = self.scope.truth(&binary.left);
                self.visit_expr(&binary.left);
                let reached =
                    if matches!(binary.op, BinOp::And(_)) { left } else { left.negated() };
                self.assuming(reached, |walker| walker.visit_expr(&binary.right));
            }
            Expr::If(branch) if intrinsic::of(&branch.cond).is_some() => self.passes(branch),
            Expr::If(branch) => self.branch(branch),
            Expr::MethodCall(call) => self.method_call(call, false),
            Expr::Let(binding) => {
                self.scrutinee(&binding.expr, [&*binding.pat]);
                self.bind(&binding.pat, Local::OPAQUE);
            }
            Expr::Match(choice) => self.choice(choice),
            Expr::ForLoop(inner) => self.inner_loop(expr, inner),
            Expr::While(syn::ExprWhile { label, .. }) | Expr::Loop(syn::ExprLoop { label, .. }) => {
                self.facts.open_ends += 1;
                self.sometimes(FrameKind::Loop, label.as_ref(), |walker| {
                    visit::visit_expr(walker, expr)
                });
            }
            Expr::Closure(closure) => self.sometimes(FrameKind::Closure, None, |walker| {
                closure.inputs.iter().for_each(|input| walker.bind(input, Local::OPAQUE));
                walker.visit_expr(&closure.body);
            }),
            Expr::Unsafe(_) => {
                let first = self.facts.accesses.len();
                visit::visit_expr(self, expr);
                self.facts.accesses[first..]
                    .iter_mut()
                    .for_each(|access| access.may_be_union = true);
            }
            Expr::Async(future) => {
                self.sometimes(FrameKind::Closure, None, |walker| {
                    walker.visit_block(&future.block)
                });
            }
            Expr::Block(syn::ExprBlock { label: Some(label), .. }) => {
                self.framed(FrameKind::Block, Some(label), |walker| {
                    visit::visit_expr(walker, expr)
                });
            }
            Expr::Break(syn::ExprBreak { label, .. })
            | Expr::Continue(syn::ExprContinue { label, .. }) => {
                visit::visit_expr(self, expr);
                self.jump(expr, label.as_ref());
            }
            Expr::Return(syn::ExprReturn { return_token, .. }) if !self.flow.in_closure() => {
                self.refuse_exit(return_token)
            }
            Expr::Try(syn::ExprTry { question_token, .. }) if !self.flow.in_closure() => {
                self.refuse_exit(question_token)
            }
            Expr::Call(call) => match macros::opened(call) {
                Some(mac) => self.macro_call(mac, call),
                None => {
                    self.facts.open_ends += usize::from(!is_of_a_number(&call.func));
                    visit::visit_expr(self, expr);
                }
            },
            Expr::Macro(syn::ExprMacro { mac: Macro { tokens, .. }, .. })
            | Expr::Verbatim(tokens) => {
                self.note_foreign_macro();
                macros::mentions(tokens)
                    .iter()
                    .for_each(|mention| self.capture_by_name(&mention.ident));
            }
            _ => visit::visit_expr(self, expr),
        }
    }

    fn visit_block(&mut self, block: &'a Block) {
        let trusted_constants = self.scope.trusts_constants;
        self.scoped(|walker| {
            for statement in &block.stmts {
                walker.scope.trusts_constants &= foreign_macro(statement).is_none();
                if let Stmt::Item(item) = statement {
                    walker.declare(item);
                }
            }
            for statement in &block.stmts {
                match statement {
                    Stmt::Expr(expr @ Expr::MethodCall(call), Some(_))
                        if measured(expr).is_none() =>
                    {
                        if !walker.update(expr, false) {
                            walker.note_slices(expr);
                            walker.method_call(call, true);
                        }
                    }
                    _ => walker.visit_stmt(statement),
                }
                walker.scope.settle(statement);
                let mentions = foreign_macro(statement)
                    .map(|mac| macros::mentions(&mac.tokens))
                    .unwrap_or_default();
                // The macro may have declared any of these anew.
                for mention in
                    mentions.iter().filter(|mention| !mention.projected && !mention.in_index)
                {
                    walker.hide(&mention.ident);
                }
            }
        });
        self.scope.trusts_constants = trusted_constants;
    }

    fn visit_local(&mut self, local: &'a syn::Local) {
        self.refuse_macro(&local.pat);
        let Some(init) = &local.init else { return self.scope.declare(&local.pat) };
        self.scrutinee(&init.expr, [&local.pat]);
        if let Some((_, otherwise)) = &init.diverge {
            let assigned = self.assigned.clone();
            self.assuming(Condition::Unknown, |walker| walker.visit_expr(otherwise));
            self.assigned = assigned;
        }
        self.note_slice(&init.expr);
        self.scope.bind_to(&local.pat, &init.expr);
    }

    // None of these can use a variable.
    fn visit_item(&mut self, _: &'a Item) {}
    fn visit_type(&mut self, _: &'a syn::Type) {}
    fn visit_expr_const(&mut self, _: &'a syn::ExprConst) {}
    fn visit_attribute(&mut self, _: &'a syn::Attribute) {}
    fn visit_path(&mut self, _: &'a syn::Path) {}
}

/// Whether a function is one such as `u64::from` or `f64::max`.
fn is_of_a_number(function: &Expr) -> bool {
    matches!(function, Expr::Path(function) if function.path.segments.len() == 2 && is_number(&function.path.segments[0].ident))
}

/// The macro that a statement consists of, if nothing is known of it.
fn foreign_macro(statement: &Stmt) -> Option<&Macro> {
    let mac = match statement {
        Stmt::Expr(Expr::Call(call), _) => macros::opened(call)?,
        Stmt::Expr(Expr::Macro(call), _) => &call.mac,
        _ => return None,
    };
    macros::known(mac).is_none().then_some(mac)
}
