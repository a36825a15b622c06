//! Walks a function's host code, keeping track of its scopes, and expands its parallel loops.

mod borrows;
mod clauses;
mod regions;

use syn::visit_mut::{self, VisitMut};
use syn::{Block, Expr, ExprForLoop, Pat, Signature};

use super::guard::Guard;
use super::usage::Usage;
use super::variables::Variables;
use super::{Functions, parallel, tuning};
use crate::analysis;
use crate::syntax::directive::{Directives, LoopClauses, attributes_of, directive_name};
use crate::syntax::{Errors, Place, macros};

pub fn expand(
    directives: Directives,
    signature: &Signature,
    block: &mut Block,
    errors: &mut Errors,
) {
    if let Some(seq) = &directives.seq {
        errors.at(seq, "`#[acc::seq]` belongs on a `for` loop");
    }
    let (parallel, default_clauses) = directives.parallel.unzip();
    let mut host = Host {
        variables: Variables::default(),
        guards: Vec::new(),
        unused_reductions: default_clauses
            .iter()
            .flat_map(|clauses| &clauses.reductions)
            .map(|(_, place)| place.clone())
            .collect(),
        default_clauses,
        loops: 0,
        in_plain_copy: false,
        closures: 0,
        moving_closures: 0,
        in_async: signature.asyncness.is_some(),
        errors,
    };
    signature.inputs.iter().for_each(|parameter| host.variables.declare_parameter(parameter));
    macros::open(block);
    host.region(directives.data.map(|(_, clauses)| clauses).unwrap_or_default(), block);
    macros::close_block(block);
    if let Some(parallel) = parallel.filter(|_| host.loops == 0) {
        host.errors.at(parallel, "this function has no `for` loop to run in parallel");
    }
    for place in host.unused_reductions {
        host.errors.at(&place, format!("no loop updates `{place}`"));
    }
}

pub struct Host<'a> {
    variables: Variables,
    guards: Vec<Guard>,
    /// Set if the function's outermost loops are parallel.
    default_clauses: Option<LoopClauses>,
    unused_reductions: Vec<Place>,
    /// How many parallel loops there have been.
    loops: usize,
    /// Whether this is the copy of a parallel loop that runs in order.
    in_plain_copy: bool,
    /// How many closures this stands in, and how many up to the innermost `move` one.
    closures: usize,
    moving_closures: usize,
    in_async: bool,
    errors: &'a mut Errors,
}

impl VisitMut for Host<'_> {
    fn visit_expr_mut(&mut self, expr: &mut Expr) {
        let mut directives = attributes_of(expr)
            .map(|attributes| Directives::take(attributes, self.errors))
            .unwrap_or_default();
        if let Some(offload) = &directives.offload {
            self.errors.at(offload, "`#[acc::offload]` belongs on the function around this");
        }
        match directives.data.take().filter(|_| !self.in_plain_copy) {
            Some((_, clauses)) => self.statement_region(clauses, directives, expr),
            None => self.statement(directives, expr),
        }
    }

    fn visit_block_mut(&mut self, block: &mut Block) {
        self.region(Vec::new(), block);
    }

    fn visit_local_mut(&mut self, local: &mut syn::Local) {
        if let Some(init) = local.init.as_mut().filter(|_| matches!(local.pat, Pat::Slice(_))) {
            self.reborrow(&mut init.expr);
        }
        visit_mut::visit_local_mut(self, local);
        self.variables.declare(&local.pat, local.init.as_ref().map(|init| &*init.expr));
    }

    fn visit_arm_mut(&mut self, arm: &mut syn::Arm) {
        self.scoped(|host| {
            host.variables.declare_refutable(&arm.pat);
            if let Pat::Guard(guarded) = &mut arm.pat {
                host.visit_expr_mut(&mut guarded.guard);
            }
            host.visit_expr_mut(&mut arm.body);
        });
    }

    fn visit_field_value_mut(&mut self, field: &mut syn::FieldValue) {
        self.visit_expr_mut(&mut field.expr);
        super::kernel::spell_out(field);
    }

    fn visit_item_mut(&mut self, item: &mut syn::Item) {
        Functions(self.errors).visit_item_mut(item);
    }

    fn visit_attribute_mut(&mut self, attribute: &mut syn::Attribute) {
        if let Some(name) = directive_name(attribute) {
            let place = match &*name.to_string() {
                "data" | "host_data" => "a block or a loop",
                "update" | "wait" => "a statement",
                _ => "a `for` loop",
            };
            self.errors.at(&*attribute, format!("`#[acc::{name}]` belongs on {place}"));
        }
    }

    fn visit_pat_mut(&mut self, _: &mut Pat) {}
}

impl Host<'_> {
    fn scoped(&mut self, walk: impl FnOnce(&mut Self)) {
        let (variables, guards) = (self.variables.0.len(), self.guards.len());
        walk(self);
        self.variables.0.truncate(variables);
        self.guards.truncate(guards);
    }

    /// Expands an expression whose directives, other than `data`, are `directives`.
    fn statement(&mut self, directives: Directives, expr: &mut Expr) {
        let Expr::ForLoop(nest) = expr else {
            for name in directives.parallel.map(|(name, _)| name).into_iter().chain(directives.seq)
            {
                self.errors.at(&name, format!("`#[acc::{name}]` belongs on a `for` loop"));
            }
            return self.expression(expr);
        };
        self.reborrow(&mut nest.expr);
        self.visit_expr_mut(&mut nest.expr);
        let clauses = match (directives.parallel, directives.seq) {
            (Some(_), Some(seq)) => {
                return self.errors.at(seq, "a loop cannot be both `parallel` and `seq`");
            }
            _ if self.in_plain_copy => None,
            (Some((_, clauses)), None) => Some(clauses),
            (None, None) => self.default_clauses_for(nest),
            (None, Some(_)) => None,
        };
        let Some(clauses) = clauses else { return self.sequential(nest) };
        self.loops += 1;
        match analysis::analyse(nest, &self.variables.names(), &clauses) {
            Ok(analysed) => {
                let mut plain = nest.clone();
                self.in_plain_copy = true;
                self.sequential(&mut plain);
                self.in_plain_copy = false;
                match tuning::describe(nest, &clauses, &analysed, |size| self.visit_expr_mut(size))
                {
                    Ok(tuning) => *expr = parallel::expand(&analysed, nest, plain, tuning, self),
                    Err(error) => self.errors.push(error),
                }
            }
            Err(error) => self.errors.push(error),
        }
    }

    /// The function's clauses, less the reductions of its other loops.
    fn default_clauses_for(&mut self, nest: &ExprForLoop) -> Option<LoopClauses> {
        let mut clauses = self.default_clauses.clone()?;
        let body = Expr::Block(syn::ExprBlock {
            attrs: Vec::new(),
            label: None,
            block: nest.body.clone(),
        });
        clauses.reductions.retain(|(_, place)| {
            Usage::in_expr(&Place { dereferenced: false, ..place.clone() }, &body).writes
        });
        self.unused_reductions
            .retain(|unused| clauses.reductions.iter().all(|(_, place)| place != unused));
        Some(clauses)
    }

    fn sequential(&mut self, nest: &mut ExprForLoop) {
        self.scoped(|host| {
            host.variables.declare(&nest.pat, None);
            host.visit_block_mut(&mut nest.body);
        });
    }

    fn expression(&mut self, expr: &mut Expr) {
        self.read_before_borrowing(expr);
        if self.route_to_guard(expr) {
            return;
        }
        match expr {
            Expr::Let(binding) => {
                self.visit_expr_mut(&mut binding.expr);
                self.variables.declare_refutable(&binding.pat);
            }
            Expr::If(branch) => {
                self.scoped(|host| {
                    host.visit_expr_mut(&mut branch.cond);
                    host.visit_block_mut(&mut branch.then_branch);
                });
                branch
                    .else_branch
                    .iter_mut()
                    .for_each(|(_, otherwise)| self.visit_expr_mut(otherwise));
            }
            Expr::While(_) => self.scoped(|host| visit_mut::visit_expr_mut(host, expr)),
            Expr::Closure(closure) => {
                self.closure(closure.capture.is_some(), closure.asyncness.is_some(), |host| {
                    closure.inputs.iter().for_each(|input| host.variables.declare(input, None));
                    host.visit_expr_mut(&mut closure.body);
                })
            }
            Expr::Async(future) => self.closure(future.capture.is_some(), true, |host| {
                host.visit_block_mut(&mut future.block)
            }),
            Expr::Return(syn::ExprReturn { expr: Some(value), .. }) => {
                let own = self.guards.iter().position(|guard| guard.closures == self.closures);
                self.last_expression(own.unwrap_or(self.guards.len()), value);
            }
            Expr::Call(call) if macros::opened(call).is_some() => {
                call.args.iter_mut().for_each(|argument| self.visit_expr_mut(argument));
                self.name_interpolated_arrays(call);
            }
            Expr::Macro(call) => {
                for guard in
                    self.guards.iter().filter(|guard| guard.exclusive && self.is_visible(guard))
                {
                    call.mac.tokens = guard.rewrite_tokens(std::mem::take(&mut call.mac.tokens));
                }
            }
            _ => visit_mut::visit_expr_mut(self, expr),
        }
    }

    fn closure(&mut self, moves: bool, is_async: bool, walk: impl FnOnce(&mut Self)) {
        let outside = (self.closures, self.moving_closures, self.in_async);
        self.closures += 1;
        self.in_async = is_async;
        if moves {
            self.moving_closures = self.closures;
        }
        self.scoped(walk);
        (self.closures, self.moving_closures, self.in_async) = outside;
    }
}
