//! What an inner loop's body does to the variables declared outside that loop.

use syn::visit::{self, Visit};
use syn::{Expr, ExprForLoop, Lifetime, Pat};

use crate::syntax::directive::{LoopClauses, Operator};
use crate::syntax::update::Update;
use crate::syntax::{Errors, Name, Place, assigns, bindings, macros, unparenthesized};

#[derive(Default)]
pub struct Effects {
    /// Each change, with its operator if it has the form of a reduction.
    changes: Vec<(Place, Option<Operator>)>,
    /// The arrays of which it changes an element.
    indexed: Vec<Place>,
    /// The names that it uses other than in such a change.
    reads: Vec<Name>,
    /// The names that it declares.
    declared: Vec<Name>,
    /// Whether it may skip work because of an earlier iteration: by a jump, `&&` or `||`.
    cuts_short: bool,
}

impl Effects {
    pub fn of(inner: &ExprForLoop, clauses: &LoopClauses) -> Self {
        let mut finder = Finder {
            clauses,
            own_label: inner.label.as_ref().map(|label| &label.name),
            locals: Vec::new(),
            labels: Vec::new(),
            loops: 0,
            effects: Effects::default(),
        };
        finder.visit_pat(&inner.pat);
        finder.visit_block(&inner.body);
        finder.effects
    }

    /// The variables that it reduces, if it changes nothing else and runs all its iterations.
    pub fn reductions(&self) -> Option<Vec<(Operator, Name)>> {
        let mut variables = Vec::new();
        for (place, _) in &self.changes {
            let variable =
                (self.operator(place).filter(|_| place.is_variable())?, place.root.clone());
            crate::syntax::position_or_push(&mut variables, variable);
        }
        // The expansion finds the updates by name.
        let is_shadowed = variables.iter().any(|(_, name)| self.declared.contains(name));
        (self.indexed.is_empty() && !self.cuts_short && !is_shadowed).then_some(variables)
    }

    /// The one operator that changes `place`, if the loop does nothing else with it.
    fn operator(&self, place: &Place) -> Option<Operator> {
        let mut changes = self.changes.iter().filter(|(other, _)| other.overlaps(place));
        let first = changes.next()?;
        let is_read = place.fields.is_empty() && self.reads.contains(&place.root);
        first.1.filter(|_| first.0 == *place && changes.all(|other| other == first) && !is_read)
    }

    /// Checks the `reduction` clauses against the body.
    pub fn check_listed(&self, clauses: &LoopClauses, errors: &mut Errors) {
        // With the user's own operator, the loop runs in order.
        for (listed, place) in
            clauses.reductions.iter().filter(|(listed, _)| *listed != Operator::Given)
        {
            let symbol = listed.symbol();
            let problem = match self.operator(place).map(Operator::symbol) {
                Some(found) if found == symbol => continue,
                Some(found) => format!("the loop reduces `{place}` with `{found}`, not `{symbol}`"),
                None if self.indexed.iter().any(|array| array.overlaps(place)) => continue,
                None if self.changes.iter().any(|(other, _)| other.overlaps(place)) => format!(
                    "`{place}` is not a reduction: the loop may only fold values into it with `{symbol}`, and never read it"
                ),
                None => format!("the loop never updates `{place}`"),
            };
            errors.at(place, problem);
        }
    }
}

struct Finder<'a> {
    clauses: &'a LoopClauses,
    own_label: Option<&'a Lifetime>,
    /// The variables and labels in scope that are declared within the loop.
    locals: Vec<Name>,
    labels: Vec<&'a Lifetime>,
    /// How many loops within it are open.
    loops: usize,
    effects: Effects,
}

impl<'a> Finder<'a> {
    fn scoped(&mut self, walk: impl FnOnce(&mut Self)) {
        let outside = (self.locals.len(), self.labels.len(), self.loops);
        walk(self);
        self.locals.truncate(outside.0);
        self.labels.truncate(outside.1);
        self.loops = outside.2;
    }

    fn outer(&self, expr: &Expr) -> Option<Place> {
        Place::assigned_by(expr).filter(|place| !self.locals.contains(&place.root))
    }

    fn read(&mut self, name: Name) {
        if !self.locals.contains(&name) {
            self.effects.reads.push(name);
        }
    }

    fn change(&mut self, target: &'a Expr) {
        if let Some(place) = self.outer(target) {
            return self.effects.changes.push((place, None));
        }
        match unparenthesized(target) {
            Expr::Field(field) => self.change(&field.base),
            Expr::Index(element) => {
                self.visit_expr(&element.index);
                match self.outer(&element.expr) {
                    Some(array) => self.effects.indexed.push(array),
                    None => self.change(&element.expr),
                }
            }
            Expr::Tuple(syn::ExprTuple { elems, .. })
            | Expr::Array(syn::ExprArray { elems, .. }) => {
                elems.iter().for_each(|part| self.change(part))
            }
            other => self.visit_expr(other),
        }
    }

    /// Walks `expr` if it is a step of a reduction of an outer place.
    fn update(&mut self, expr: &'a Expr) -> Option<()> {
        let update =
            Update::of(expr, self.clauses).filter(|update| update.operator != Operator::Given)?;
        self.effects.changes.push((self.outer(update.target)?, Some(update.operator)));
        let short_circuits = matches!(update.operator, Operator::And | Operator::Or);
        for operand in update.operands {
            self.effects.cuts_short |=
                short_circuits && operand.lazy && Name::of(operand.expr).is_none();
            self.visit_expr(operand.expr);
        }
        Some(())
    }

    fn jump(&mut self, label: Option<&Lifetime>, continues: bool) {
        self.effects.cuts_short |= match label {
            Some(label) if self.labels.contains(&label) => false,
            Some(label) => !(continues && self.own_label == Some(label)),
            None => !continues && self.loops == 0,
        };
    }
}

impl<'a> Visit<'a> for Finder<'a> {
    fn visit_expr(&mut self, expr: &'a Expr) {
        if self.update(expr).is_some() {
            return;
        }
        match expr {
            Expr::Path(_) => Name::of(expr).into_iter().for_each(|name| self.read(name)),
            Expr::Macro(syn::ExprMacro { mac: syn::Macro { tokens, .. }, .. })
            | Expr::Verbatim(tokens) => {
                let mentions = macros::mentions(tokens);
                mentions.iter().for_each(|mention| self.read(Name::new(&mention.ident)));
            }
            Expr::Call(call) if macros::opened(call).is_some() => {
                call.args.iter().for_each(|argument| self.visit_expr(argument))
            }
            Expr::Assign(syn::ExprAssign { left, right, .. }) => {
                self.visit_expr(right);
                self.change(left);
            }
            Expr::Binary(binary) if assigns(&binary.op) => {
                self.visit_expr(&binary.right);
                self.change(&binary.left);
            }
            Expr::Reference(syn::ExprReference { mutability: Some(_), expr, .. })
            | Expr::RawAddr(syn::ExprRawAddr { expr, .. }) => self.change(expr),
            Expr::Break(syn::ExprBreak { label, .. })
            | Expr::Continue(syn::ExprContinue { label, .. }) => {
                self.jump(label.as_ref(), matches!(expr, Expr::Continue(_)));
                visit::visit_expr(self, expr);
            }
            Expr::Let(binding) => {
                self.visit_expr(&binding.expr);
                self.visit_pat(&binding.pat);
            }
            Expr::If(branch) => {
                self.scoped(|finder| {
                    finder.visit_expr(&branch.cond);
                    finder.visit_block(&branch.then_branch);
                });
                branch.else_branch.iter().for_each(|(_, otherwise)| self.visit_expr(otherwise));
            }
            Expr::ForLoop(inner) => self.scoped(|finder| {
                finder.visit_expr(&inner.expr);
                finder.visit_pat(&inner.pat);
                finder.labels.extend(inner.label.iter().map(|label| &label.name));
                finder.loops += 1;
                finder.visit_block(&inner.body);
            }),
            Expr::While(_) | Expr::Loop(_) => self.scoped(|finder| {
                finder.loops += 1;
                visit::visit_expr(finder, expr);
            }),
            Expr::Block(_) | Expr::Closure(_) => {
                self.scoped(|finder| visit::visit_expr(finder, expr))
            }
            _ => visit::visit_expr(self, expr),
        }
    }

    fn visit_block(&mut self, block: &'a syn::Block) {
        self.scoped(|finder| visit::visit_block(finder, block));
    }

    fn visit_arm(&mut self, arm: &'a syn::Arm) {
        self.scoped(|finder| visit::visit_arm(finder, arm));
    }

    fn visit_local(&mut self, local: &'a syn::Local) {
        local.init.iter().for_each(|init| self.visit_local_init(init));
        self.visit_pat(&local.pat);
    }

    fn visit_pat(&mut self, pattern: &'a Pat) {
        for binding in bindings(pattern) {
            self.locals.push(Name::new(&binding.ident));
            self.effects.declared.push(Name::new(&binding.ident));
        }
        if let Pat::Guard(guarded) = pattern {
            self.visit_expr(&guarded.guard);
        }
    }

    fn visit_label(&mut self, label: &'a syn::Label) {
        self.labels.push(&label.name);
    }

    fn visit_item(&mut self, _: &'a syn::Item) {}
    fn visit_attribute(&mut self, _: &'a syn::Attribute) {}
}
