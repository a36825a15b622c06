//! Marks the parts of a body that some of its parts depend on.
//!
//! A variable that a marked part names or declares is *needed*. What is left out can change one only
//! by naming it. Where that is plain from the source, it is marked too. Otherwise the variable's type
//! decides, and the slice [probes](Marks::probes) that.

use proc_macro2::Ident;
use syn::Expr;

use super::tree::{Position, Tree, is_foreign_macro, macro_of};
use crate::analysis::symbolic::{binds, cast_target};
use crate::syntax::{assigned, unparenthesized};

/// How much of a part a slice runs.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Mark {
    Dropped,
    /// Something in the operands that it always evaluates.
    Reached,
    /// Its conditions, and something that they lead to.
    Entered,
    /// All that its value depends on.
    Valued,
}

pub struct Marks<'a> {
    tree: &'a Tree<'a>,
    /// By part.
    pub marks: Vec<Mark>,
    /// By variable.
    pub needed: Vec<bool>,
    /// The parts that are to be reached for their own sake.
    targets: Vec<usize>,
    /// The parts that have been kept because they change a variable or jump.
    pub effects: Vec<usize>,
    grew: bool,
}

impl<'a> Marks<'a> {
    pub fn new(tree: &'a Tree<'a>) -> Self {
        let (marks, needed) =
            (vec![Mark::Dropped; tree.parts.len()], vec![false; tree.variables.len()]);
        Marks { tree, marks, needed, targets: Vec::new(), effects: Vec::new(), grew: false }
    }

    /// Has the slice get to `access`, and evaluate its `index`.
    pub fn reach(&mut self, access: usize, index: usize) {
        self.targets.push(access);
        self.mark(index, Mark::Valued);
    }

    /// Has the slice run an assignment or a jump.
    pub fn run(&mut self, effect: usize) {
        if !self.effects.contains(&effect) {
            self.effects.push(effect);
        }
        match self.tree.parts[effect].position {
            Position::Operand => self.keep_statement(effect),
            _ => self.mark(effect, Mark::Valued),
        }
    }

    /// Marks all that the marks so far depend on.
    pub fn close(&mut self) {
        while std::mem::take(&mut self.grew) {
            for (number, part) in self.tree.parts.iter().enumerate() {
                for &(variable, _) in &part.mentions {
                    if self.needed[variable] {
                        self.keep_change(number, variable);
                    }
                }
                self.keep_exit(number);
            }
        }
    }

    fn mark(&mut self, number: usize, mark: Mark) {
        if self.marks[number] >= mark {
            return;
        }
        (self.marks[number], self.grew) = (mark, true);
        let (tree, part) = (self.tree, &self.tree.parts[number]);
        if let Some(parent) = part.parent {
            let only_on_the_way = part.position == Position::Operand
                || (part.position == Position::Control && mark < Mark::Valued);
            self.mark(parent, if only_on_the_way { Mark::Reached } else { Mark::Entered });
        }
        // Neither can be taken apart: the one runs at unknown times, and the other declares names.
        if part.is_opaque || matches!(part.expr, Some(chain @ Expr::Binary(_)) if binds(chain)) {
            self.keep_statement(number);
        }
        if let Some(partner) = part.partner.filter(|&it| it < number || mark == Mark::Valued) {
            self.mark(partner, Mark::Valued);
        }
        if mark < Mark::Entered {
            return;
        }
        if part.is_mapping && mark == Mark::Valued {
            // It stays a closure after all.
            part.parent.inspect(|&parent| self.keep_statement(parent));
            tree.within(number).for_each(|within| self.mark(within, mark));
        }
        // A block with no tail may owe its type to a statement that never ends.
        let has_tail = tree.children(number).any(|it| tree.parts[it].position == Position::Tail);
        for child in tree.children(number) {
            let is_kept = match tree.parts[child].position {
                Position::Control | Position::Guard => true,
                Position::Operand | Position::Tail => mark == Mark::Valued,
                Position::Statement => {
                    mark == Mark::Valued && (part.is_opaque || (part.expr.is_none() && !has_tail))
                }
            };
            if is_kept {
                self.mark(child, Mark::Valued);
            }
        }
        if mark == Mark::Valued {
            let named = part.mentions.iter().map(|(variable, _)| variable);
            named.chain(&part.declares).for_each(|&variable| self.need(variable));
        }
    }

    fn need(&mut self, variable: usize) {
        if !std::mem::replace(&mut self.needed[variable], true) {
            self.tree.variables[variable].source.inspect(|&source| self.keep_statement(source));
        }
    }

    /// Keeps the part, and wherever its value goes.
    fn keep_statement(&mut self, mut part: usize) {
        let parts = &self.tree.parts;
        while let (Position::Operand | Position::Tail, Some(parent)) =
            (parts[part].position, parts[part].parent)
        {
            part = parent;
        }
        self.mark(part, Mark::Valued);
    }

    /// Keeps a mention of a needed variable, if it shows that it may change that.
    fn keep_change(&mut self, mention: usize, variable: usize) {
        let tree = self.tree;
        // What consumes a `map` may stop at any item.
        let since = tree.variables[variable].since;
        let mut around = tree.ancestors(mention).take_while(|&outer| outer >= since);
        let is_closure = |outer: usize| matches!(tree.parts[outer].expr, Some(Expr::Closure(_)));
        let closure = around.find(|&outer| tree.parts[outer].is_mapping && is_closure(outer));
        if let Some(assignment) = assignment_of(tree, mention) {
            closure.inspect(|&closure| self.keep_statement(closure));
            self.run(assignment);
            if tree.variables[variable].is_deferred {
                self.keep_other_branches(assignment, variable);
            }
        }
        let place = climb(tree, mention, |outer, inner| match outer {
            Expr::Index(element) => std::ptr::eq(&*element.expr, inner),
            _ => matches!(outer, Expr::Field(_) | Expr::Paren(_) | Expr::Unary(_)),
        });
        let (part, is_mutable) = (&tree.parts[place], tree.variables[variable].is_mutable);
        let is_it = |operand: &Expr| part.expr.is_some_and(|own| std::ptr::eq(own, operand));
        let is_lent = match part.parent.and_then(|parent| tree.parts[parent].expr) {
            Some(Expr::Reference(reference)) => reference.mutability.is_some(),
            Some(Expr::RawAddr(_)) => true,
            Some(Expr::MethodCall(call)) => is_mutable && is_it(&call.receiver),
            Some(Expr::Call(call)) => is_mutable && is_it(&call.func),
            _ => false,
        };
        let is_hidden = part.is_opaque && (is_mutable || tree.variables[variable].is_deferred);
        if is_lent || is_hidden || part.is_lent {
            if !self.effects.contains(&place) {
                self.effects.push(place);
            }
            closure.into_iter().chain([place]).for_each(|part| self.keep_statement(part));
        }
    }

    /// A branch that does not assign the variable may never end, and rustc must still see that.
    fn keep_other_branches(&mut self, assignment: usize, variable: usize) {
        let tree = self.tree;
        let assigns = |part: usize| {
            let names_it = tree.parts[part].mentions.iter().any(|(own, _)| *own == variable);
            names_it && assignment_of(tree, part).is_some()
        };
        let since = tree.variables[variable].since;
        for outer in tree.ancestors(assignment).take_while(|&outer| outer >= since) {
            if tree.is_frame(outer) {
                tree.within(outer).for_each(|part| self.keep_statement(part));
            }
            for branch in tree.children(outer).filter(|_| tree.parts[outer].expr.is_some()) {
                if tree.parts[branch].position == Position::Tail
                    && !tree.within(branch).any(assigns)
                {
                    self.mark(branch, Mark::Valued);
                }
            }
        }
    }

    /// Keeps a jump, or a macro that may hide one, if it skips anything that is marked.
    fn keep_exit(&mut self, exit: usize) {
        let (tree, part) = (self.tree, &self.tree.parts[exit]);
        let mut entered = tree.ancestors(exit).filter(|&outer| self.marks[outer] >= Mark::Entered);
        match (part.expr, part.frame) {
            (Some(Expr::Break(syn::ExprBreak { expr: Some(_), .. })), Some(frame))
                if self.marks[frame] > Mark::Dropped =>
            {
                self.keep_statement(frame);
                self.run(exit);
            }
            (Some(jump), Some(frame)) => {
                let breaks = matches!(jump, Expr::Break(_));
                let ends_a_loop =
                    entered.any(|it| tree.is_loop(it) && (it > frame || (it == frame && breaks)));
                let skips = (part.end..tree.parts[frame].end)
                    .any(|it| self.marks[it] == Mark::Valued || self.targets.contains(&it));
                if ends_a_loop || skips {
                    self.run(exit);
                }
            }
            // An assertion may be all that ends a loop.
            (Some(call), None) if macro_of(call).is_some() => {
                let is_left = |outer: usize| match tree.parts[outer].expr {
                    Some(Expr::While(_) | Expr::Loop(_)) => true,
                    _ => tree.is_frame(outer) && is_foreign_macro(call),
                };
                if entered.any(is_left) {
                    self.keep_statement(exit);
                }
            }
            _ => {}
        }
    }

    /// If the slice leaves out this statement or branch, the needed variables that it could change
    /// through a `Cell` or a `&mut`.
    pub fn probes(&self, number: usize) -> Vec<Ident> {
        let (tree, part) = (self.tree, &self.tree.parts[number]);
        let mut probes: Vec<(usize, Ident)> = Vec::new();
        let owner = tree.ancestors(number).find(|&outer| tree.parts[outer].expr.is_some());
        if self.marks[number] >= Mark::Entered
            || !matches!(part.position, Position::Statement | Position::Tail)
            || owner.is_some_and(|owner| self.marks[owner] < Mark::Entered)
        {
            return Vec::new();
        }
        for (variable, ident) in tree.within(number).flat_map(|it| &tree.parts[it].mentions) {
            if self.needed[*variable]
                && tree.variables[*variable].since <= number
                && !is_primitive(tree, *variable)
                && probes.iter().all(|(known, _)| known != variable)
            {
                probes.push((*variable, ident.clone()));
            }
        }
        probes.into_iter().map(|(_, ident)| ident).collect()
    }
}

/// The outermost expression that is reached from `part` by steps that `continues` allows.
fn climb(tree: &Tree, mut part: usize, continues: impl Fn(&Expr, &Expr) -> bool) -> usize {
    while let Some(parent) = tree.parts[part].parent
        && let (Some(outer), Some(inner)) = (tree.parts[parent].expr, tree.parts[part].expr)
        && continues(outer, inner)
    {
        part = parent;
    }
    part
}

/// The assignment, perhaps a destructuring one, to the place that starts at `mention`.
fn assignment_of(tree: &Tree, mention: usize) -> Option<usize> {
    let left = climb(tree, mention, |outer, inner| match outer {
        Expr::Index(element) => std::ptr::eq(&*element.expr, inner),
        Expr::Field(_) | Expr::Paren(_) | Expr::Unary(_) | Expr::Reference(_) => true,
        _ => matches!(outer, Expr::Tuple(_) | Expr::Array(_) | Expr::Struct(_) | Expr::Call(_)),
    });
    let parent = tree.parts[left].parent?;
    std::ptr::eq(assigned(tree.parts[parent].expr?)?, tree.parts[left].expr?).then_some(parent)
}

/// Whether its declaration shows that the variable is a number.
fn is_primitive(tree: &Tree, variable: usize) -> bool {
    let variable = &tree.variables[variable];
    let Some(source) = variable.source else { return !variable.is_deferred };
    match tree.parts[source].expr.map(unparenthesized) {
        Some(Expr::Range(_)) => variable.is_counter,
        Some(Expr::Cast(cast)) => !tree.parts[source].is_lent && cast_target(&cast.ty).is_some(),
        _ => false,
    }
}
