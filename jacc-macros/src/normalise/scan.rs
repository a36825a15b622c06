//! Gives the body of a scan its first pass, which only adds up.
//!
//! That pass runs the statements before the first that uses the running value or writes anything,
//! and of the rest only the updates. Those must not depend on what it leaves out.

use syn::spanned::Spanned;
use syn::{Block, Expr, Stmt};

use super::{Normaliser, build};
use crate::syntax::intrinsic::Intrinsic;
use crate::syntax::methods::only_reads;
use crate::syntax::update::Update;
use crate::syntax::{Name, Place, assigned, bindings, block_of, contains, free_names, root};

impl Normaliser<'_> {
    pub(super) fn split_for_scan(&mut self, body: &mut Block) {
        let mut splitter = Splitter { normaliser: self, locals: Vec::new(), left_out: Vec::new() };
        let mut first = 0;
        while let Some(statement) =
            body.stmts.get(first).filter(|statement| !splitter.is_left_out(statement))
        {
            splitter.keep(statement);
            first += 1;
        }
        let rest = body.stmts.split_off(first);
        let summing = splitter.updates_among(&rest).unwrap_or_else(|error| {
            self.errors.push(error);
            Vec::new()
        });
        let condition = Intrinsic::Summing.call(body.span(), []);
        body.stmts.push(build::statement(build::if_else(condition, summing, Some(block_of(rest)))));
    }
}

struct Splitter<'a> {
    normaliser: &'a Normaliser<'a>,
    /// What the statements of the first pass have declared.
    locals: Vec<Name>,
    /// The names whose values the first pass does not have.
    left_out: Vec<Name>,
}

fn as_expr(statement: &Stmt) -> Expr {
    block_of(vec![statement.clone()])
}

impl Splitter<'_> {
    fn is_scanned(&self, expr: &Expr) -> bool {
        let place = Place::assigned_by(expr);
        self.normaliser.clauses.scans.iter().any(|(_, scanned)| Some(scanned) == place.as_ref())
    }

    fn update<'e>(&self, expr: &'e Expr) -> Option<Update<'e>> {
        Update::of(expr, self.normaliser.clauses).filter(|update| self.is_scanned(update.target))
    }

    /// The variable itself, where `name` is a pin.
    fn unpinned(&self, name: Name) -> Name {
        self.normaliser.pins.resolve(&name).cloned().unwrap_or(name)
    }

    /// The variables that `expr` may change, other than by the scan's updates.
    fn changed_by(&self, expr: &Expr) -> Vec<Name> {
        let mut changed = Vec::new();
        contains(expr, |expr| {
            let target = match expr {
                Expr::Reference(reference) if reference.mutability.is_some() => {
                    Some(&*reference.expr)
                }
                _ => assigned(expr).filter(|target| !self.is_scanned(target)),
            };
            changed.extend(target.and_then(root).map(|root| self.unpinned(root)));
            false
        });
        changed
    }

    /// The variables that a call in `expr` borrows, and so might change through a `Cell`.
    fn lent_by(&self, expr: &Expr) -> Vec<Name> {
        let mut lent = Vec::new();
        contains(expr, |expr| {
            let place = match expr {
                Expr::MethodCall(call) if !only_reads(&call.method) => root(&call.receiver),
                Expr::Reference(reference) => {
                    root(&reference.expr).filter(|root| self.locals.contains(root))
                }
                _ => None,
            };
            lent.extend(place.map(|root| self.unpinned(root)));
            false
        });
        lent
    }

    fn is_left_out(&self, statement: &Stmt) -> bool {
        let mut expr = as_expr(statement);
        build::replace(&mut expr, |expr| {
            let update = self.update(expr)?;
            Some(build::tuple(update.operands.iter().map(|operand| operand.expr.clone())))
        });
        let outer: Vec<_> =
            free_names([], &expr).into_iter().map(|name| self.unpinned(name)).collect();
        let is_call = matches!(statement, Stmt::Expr(Expr::MethodCall(_), _));
        is_call
            || contains(&expr, |expr| self.is_scanned(expr))
            || self
                .changed_by(&expr)
                .iter()
                .any(|name| outer.contains(name) && !self.locals.contains(name))
    }

    fn keep(&mut self, statement: &Stmt) {
        let Stmt::Local(local) = statement else { return };
        let lends = local.init.as_ref().is_some_and(|init| !self.changed_by(&init.expr).is_empty());
        for binding in bindings(&local.pat) {
            self.locals.push(Name::new(&binding.ident));
            // Any statement that is left out may change it.
            if lends || binding.mutability.is_some() {
                self.left_out.push(Name::new(&binding.ident));
            }
        }
    }

    fn updates_among(&mut self, statements: &[Stmt]) -> syn::Result<Vec<Stmt>> {
        let (mut kept, mut jumps) = (Vec::new(), false);
        for statement in statements {
            let whole = as_expr(statement);
            if !contains(&whole, |expr| self.update(expr).is_some()) {
                jumps |= contains(&whole, |expr| matches!(expr, Expr::Continue(_)));
                self.left_out.extend(self.changed_by(&whole));
                if let Stmt::Local(local) = statement {
                    let names = bindings(&local.pat).into_iter();
                    self.left_out.extend(names.map(|binding| Name::new(&binding.ident)));
                }
                self.left_out.extend(self.lent_by(&whole));
                continue;
            }
            match statement {
                _ if jumps => return Err(refusal(statement, "whether this update happens")),
                Stmt::Expr(Expr::If(branch), _) if self.is_left_out(statement) => {
                    self.check(&branch.cond)?;
                    jumps |= contains(&whole, |expr| matches!(expr, Expr::Continue(_)));
                    let then = self.updates_among(&branch.then_branch.stmts)?;
                    let otherwise =
                        match branch.else_branch.as_ref().map(|(_, otherwise)| &**otherwise) {
                            Some(Expr::Block(block)) => {
                                Some(self.updates_among(&block.block.stmts)?)
                            }
                            Some(other) => {
                                Some(self.updates_among(&[build::statement(other.clone())])?)
                            }
                            None => None,
                        };
                    kept.push(build::statement(build::if_else(
                        *branch.cond.clone(),
                        then,
                        otherwise.map(block_of),
                    )));
                }
                _ if self.is_left_out(statement) => return Err(refusal(statement, "this update")),
                _ => {
                    self.check_names(&whole)?;
                    kept.push(build::statement(whole));
                }
            }
        }
        Ok(kept)
    }

    fn check(&self, condition: &Expr) -> syn::Result<()> {
        if self.is_left_out(&build::statement(condition.clone())) {
            return Err(refusal(condition, "this condition"));
        }
        self.check_names(condition)
    }

    fn check_names(&self, expr: &Expr) -> syn::Result<()> {
        let missing = free_names([], expr)
            .into_iter()
            .find(|name| self.left_out.contains(&self.unpinned(name.clone())));
        missing.map_or(Ok(()), |name| Err(refusal(&name.ident, "this")))
    }
}

fn refusal(culprit: impl quote::ToTokens, what: &str) -> syn::Error {
    let message = format!(
        "a scan adds up its terms before it runs the rest, and {what} may depend on the rest; \
         compute each term in a `let` before the loop first writes anything or uses the running value"
    );
    syn::Error::new_spanned(culprit, message)
}
