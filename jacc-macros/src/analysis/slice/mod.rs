//! Slices of a loop body: what must run to get to some of its accesses, and what that reads.
//!
//! The macro cannot see types, so a slice errs towards keeping too much. One that would have to keep
//! a write, or anything that depends on other iterations, cannot be made.

mod chain;
mod marks;
mod tree;

use std::collections::{BTreeSet, HashMap, HashSet};

pub use marks::Mark;
use marks::Marks;
use proc_macro2::Ident;
use syn::{Expr, ExprForLoop, ExprRange, RangeLimits};
pub use tree::macro_of;
use tree::{Tree, is_foreign_macro};

use super::ir::{Effect, Role};
use super::symbolic::cast_target;
use super::{Edit, Node, ParallelLoop};
use crate::syntax::{Name, assigned, intrinsic, is_arithmetic, unparenthesized};

#[derive(Default)]
pub struct Slice {
    /// Of the expressions that it does not drop.
    marks: HashMap<Node, Mark>,
    /// By index, the access that it only goes as far as.
    pub targets: HashMap<Node, usize>,
    /// By range, the reads whose index is the variable that walks it. It need not go into the loop.
    pub walks: HashMap<Node, Vec<usize>>,
    /// By statement or branch that it leaves out, the variables whose types must show that they
    /// cannot change there.
    pub probes: HashMap<Node, Vec<Ident>>,
    /// The `map`s that it runs as loops, and that are taken for those of arrays or `Option`s.
    pub eager_maps: HashSet<Node>,
    /// The accesses that it makes.
    pub accesses: BTreeSet<usize>,
    /// The captures that it reads.
    pub captures: BTreeSet<usize>,
    /// Whether it calls a macro, which may read other outer variables.
    pub has_hidden_inputs: bool,
}

impl Slice {
    pub fn mark(&self, node: Node) -> Mark {
        self.marks.get(&node).copied().unwrap_or(Mark::Dropped)
    }
}

/// An assignment to an element, which a device that does not own that can skip.
#[derive(Clone, Copy)]
pub struct Store {
    pub access: usize,
    pub assignment: Node,
    pub index: Node,
}

pub struct Slicer<'a> {
    analysed: &'a ParallelLoop,
    tree: Tree<'a>,
    /// By access, its part.
    parts: HashMap<usize, usize>,
}

impl<'a> Slicer<'a> {
    /// `nest` must be the very loop that was analysed.
    pub fn new(nest: &'a ExprForLoop, analysed: &'a ParallelLoop) -> Option<Self> {
        let tree = Tree::of(nest);
        let parts = analysed.facts.edits.iter().filter_map(|(node, edit)| match edit {
            Edit::Access(access) => Some((*access, *tree.numbers.get(node)?)),
            _ => None,
        });
        let parts = parts.collect();
        let scans = analysed.facts.edits.values().any(|edit| matches!(edit, Edit::Summing));
        (!tree.has_hidden_names && !scans).then_some(Slicer { analysed, tree, parts })
    }

    /// The slice that computes the indices of these accesses.
    pub fn up_to(&self, accesses: &[usize]) -> Option<Slice> {
        let (mut marks, mut targets) = (Marks::new(&self.tree), HashMap::new());
        let mut walks = HashMap::<_, Vec<_>>::new();
        for &access in accesses {
            let index = self.index_of(access)?;
            if let Some(range) = self.walked_range(access, index) {
                let range_part = self.tree.numbers[&range];
                self.tree.children(range_part).for_each(|bound| marks.reach(range_part, bound));
                walks.entry(range).or_default().push(access);
            } else {
                marks.reach(self.parts[&access], self.tree.numbers[&index]);
                targets.insert(index, access);
            }
        }
        Some(Slice { targets, walks, ..self.finish(marks, &[])? })
    }

    /// The `start..end` that the index of a read runs through, as in a row of a sparse matrix.
    fn walked_range(&self, access: usize, index: Node) -> Option<Node> {
        let (tree, facts) = (&self.tree, &self.analysed.facts);
        let variable = match tree.parts[tree.numbers[&index]].expr? {
            Expr::Cast(cast) if cast_target(&cast.ty) == Some("usize") => &cast.expr,
            other => other,
        };
        let &[(variable, _)] = &tree.parts[tree.numbers[&(variable as Node)]].mentions[..] else {
            return None;
        };
        let variable = Some(&tree.variables[variable]).filter(|it| it.is_counter)?;
        let source = &tree.parts[variable.source?];
        let range = unparenthesized(source.expr?);
        let is_half_open = matches!(
            range,
            Expr::Range(ExprRange {
                start: Some(_),
                limits: RangeLimits::HalfOpen(_),
                end: Some(_),
                ..
            })
        );
        let is_only_read = !facts.is_written(facts.accesses[access].array);
        let is_in_sight = !source.is_opaque && !facts.has_foreign_macro;
        (is_half_open && is_only_read && is_in_sight).then_some(range)
    }

    /// The slice that runs these stores, and nothing else that can be seen.
    pub fn running(&self, stores: &[Store]) -> Option<Slice> {
        let mut marks = Marks::new(&self.tree);
        stores.iter().for_each(|store| marks.run(self.tree.numbers[&store.assignment]));
        self.finish(marks, stores)
    }

    /// The assignment whose left side the access is, if its index can be evaluated after its value.
    pub fn store(&self, access: usize) -> Option<Store> {
        let part = &self.tree.parts[*self.parts.get(&access)?];
        let (place, assignment) = (part.expr?, self.tree.parts[part.parent?].expr?);
        let is_in_order = match assignment {
            Expr::Binary(update) => is_arithmetic(place) && is_arithmetic(&update.right),
            _ => self.analysed.facts.accesses[access].rows.is_empty() || is_arithmetic(place),
        };
        (std::ptr::eq(assigned(assignment)?, place) && is_in_order && !part.is_opaque)
            .then_some(Store { access, assignment, index: self.index_of(access)? })
    }

    fn index_of(&self, access: usize) -> Option<Node> {
        let (mut place, mut index) = (self.tree.parts[*self.parts.get(&access)?].expr?, None);
        loop {
            place = match place {
                Expr::Field(field) if index.is_none() => &field.base,
                Expr::Index(element) => {
                    index = Some(&raw const *element.index);
                    &element.expr
                }
                _ => return index,
            };
        }
    }

    fn finish(&self, mut marks: Marks, stores: &[Store]) -> Option<Slice> {
        marks.close();
        let mut slice = Slice::default();
        for (number, part) in self.tree.parts.iter().enumerate() {
            let (Some(expr), mark) = (part.expr, marks.marks[number]) else { continue };
            let probes = marks.probes(number);
            slice.probes.extend((!probes.is_empty()).then_some((expr as Node, probes)));
            if mark == Mark::Dropped {
                continue;
            }
            slice.marks.insert(expr, mark);
            slice.eager_maps.extend(part.is_eager.then_some(expr as Node));
            if self.is_reordered(&marks, number, expr) {
                return None;
            }
            if mark >= Mark::Entered && self.is_folded_away(number) {
                return None;
            }
            if mark == Mark::Valued {
                self.take_inputs(number, expr, stores, &mut slice)?;
            }
        }
        let facts = &self.analysed.facts;
        for &capture in slice.captures.intersection(&facts.maybe_slices) {
            slice.accesses.insert(self.analysed.whole_access(&facts.captures[capture].place));
        }
        Some(slice)
    }

    /// Whether the slice might evaluate the expression in another order than the kernel does.
    fn is_reordered(&self, marks: &Marks, number: usize, expr: &Expr) -> bool {
        let tree = &self.tree;
        match expr {
            // Which side comes first depends on the types.
            Expr::Binary(_) if assigned(expr).is_some() && marks.marks[number] < Mark::Valued => {
                tree.children(number).all(|side| marks.marks[side] > Mark::Dropped)
                    && marks.effects.iter().any(|effect| tree.within(number).contains(effect))
            }
            _ => self.analysed.marked.iter().any(|marked| {
                let is_needed = |name: &Name| {
                    let mut variables = tree.variables.iter().zip(&marks.needed);
                    variables.any(|(variable, &needed)| needed && variable.name == *name)
                };
                std::ptr::eq(marked.node, expr)
                    && marked.variables.iter().any(|(_, name)| is_needed(name))
            }),
        }
    }

    /// Whether the part belongs to a step of a reduction, other than as an operand.
    fn is_folded_away(&self, number: usize) -> bool {
        let (tree, edits) = (&self.tree, &self.analysed.facts.edits);
        let is_in = |node: &Node| tree.within(tree.numbers[node]).contains(&number);
        [number].into_iter().chain(tree.ancestors(number)).any(|outer| {
            match tree.parts[outer].expr.and_then(|expr| edits.get(&(expr as Node))) {
                Some(Edit::Fold(_, operands)) => !operands.iter().any(|(it, _)| is_in(it)),
                Some(Edit::FoldElement(_, target, operands)) => {
                    !is_in(target) && !operands.iter().any(|(it, _)| is_in(it))
                }
                _ => false,
            }
        })
    }

    /// Notes what an expression reads. `None` if a slice cannot evaluate it.
    fn take_inputs(
        &self,
        number: usize,
        expr: &Expr,
        stores: &[Store],
        slice: &mut Slice,
    ) -> Option<()> {
        let (tree, facts) = (&self.tree, &self.analysed.facts);
        if macro_of(expr).is_some() {
            slice.captures.extend(0..facts.captures.len());
            slice.has_hidden_inputs |= is_foreign_macro(expr);
        }
        // It may rely on an assertion that is left out.
        let is_call = matches!(expr, Expr::Call(_) | Expr::MethodCall(_) | Expr::Macro(_));
        let is_unsafe = |outer: usize| matches!(tree.parts[outer].expr, Some(Expr::Unsafe(_)));
        if is_call && intrinsic::of(expr).is_none() && tree.ancestors(number).any(is_unsafe) {
            return None;
        }
        match facts.edits.get(&(expr as Node)) {
            None | Some(Edit::Requirement(_) | Edit::Continue(_)) => {}
            Some(&Edit::Capture(capture)) => _ = slice.captures.insert(capture),
            Some(&Edit::Access(access))
                if !facts.accesses[access].is_use()
                    || stores.iter().any(|store| store.access == access)
                    || self.reads_old_value(access) =>
            {
                slice.accesses.insert(access);
            }
            Some(_) => return None,
        }
        Some(())
    }

    /// Whether the access reads what the array held before the loop, if that is independent.
    fn reads_old_value(&self, number: usize) -> bool {
        let (tree, facts) = (&self.tree, &self.analysed.facts);
        let read = &facts.accesses[number];
        let is_collapsed = |part: usize| {
            let levels = &self.analysed.levels;
            levels.iter().any(|level| tree.numbers.get(&level.node) == Some(&part))
        };
        let repeats = |&part: &usize| {
            (tree.is_loop(part) && !is_collapsed(part))
                || tree.parts[part].is_mapping
                || tree.children(part).any(|child| tree.parts[child].is_opaque)
        };
        let (own, around) = (self.parts[&number], tree.ancestors(self.parts[&number]));
        let last = tree.parts[around.filter(repeats).last().unwrap_or(own)].end;
        let accesses = facts.accesses.iter().enumerate();
        let mut writes =
            accesses.filter(|(_, it)| it.array == read.array && it.effect != Effect::Read);
        self.analysed.role(read.array) == Role::Divided
            && !facts.is_scattered(read.array)
            && writes.all(|(write, _)| self.parts.get(&write).is_some_and(|&part| part >= last))
    }
}
