//! Finds the statements of a body that different devices may run.
//!
//! A loop that sets both ends of a grid has no split that keeps each write where its element lives.
//! If only arrays connect its statements, the launch can split each of them in its own way.

use syn::visit::{self, Visit};
use syn::{Block, Expr, ExprForLoop, Stmt};

use super::facts::{Edit, Facts, Node};
use super::ir::{Effect, Role};
use super::polynomial::Polynomial;
use super::{ParallelLoop, nest};

/// A mask has a bit for each, and a device a task.
const MAX_PARTS: usize = 16;
/// Writes that are only this many elements apart are to the same place.
const NEAR: i128 = 16;

/// A statement that writes arrays, and changes nothing else.
pub struct Part {
    pub statement: Node,
    pub accesses: Vec<usize>,
}

/// The loop's parts, if it has some that write far apart.
pub fn find(nest: &ExprForLoop, analysed: &ParallelLoop) -> Vec<Part> {
    let ParallelLoop { facts, scalars, .. } = analysed;
    let is_plain = scalars.places().next().is_none()
        && (0..facts.arrays.len()).all(|array| analysed.role(array) == Role::Divided)
        && analysed.irregular.is_none()
        && analysed.marked.is_empty()
        && !facts.has_foreign_macro;
    let parts = is_plain.then(|| within(nest, facts)).flatten().unwrap_or_default();
    let written = |part: &Part| {
        let mut accesses = part.accesses.iter().map(|&number| &facts.accesses[number]);
        Polynomial::of(&accesses.find(|access| access.effect != Effect::Read)?.flattened())
    };
    let indices: Vec<_> = parts.iter().filter_map(written).collect();
    let levels = || 0..=analysed.levels.len();
    let is_far = |other: &Polynomial| {
        let turns =
            |level| indices[0].slope(level).looks_negative() != other.slope(level).looks_negative();
        let distance = indices[0].clone().plus_multiple(other, -1);
        let is_shifted = distance.is_some_and(|distance| {
            levels().all(|level| distance.slope(level) == Polynomial::default())
                && distance.literal().is_none_or(|distance| distance.abs() > NEAR)
        });
        is_shifted || levels().any(turns)
    };
    if parts.len() <= MAX_PARTS && indices.iter().any(is_far) { parts } else { Vec::new() }
}

/// The statements that write, in the innermost loop that has them all.
fn within(
    ExprForLoop { pat, body: Block { stmts, .. }, .. }: &ExprForLoop,
    facts: &Facts,
) -> Option<Vec<Part>> {
    let (mut parts, mut last) = (Vec::new(), None);
    for statement in stmts.iter().filter(|statement| !nest::is_repeatable(statement)) {
        let Stmt::Expr(expr, _) = statement else { return None };
        let mut contents = Contents { facts, accesses: Vec::new(), jumps: false };
        contents.visit_expr(expr);
        if contents.jumps {
            return None;
        }
        if contents.accesses.iter().any(|&number| facts.accesses[number].effect != Effect::Read) {
            parts.push(Part { statement: expr, accesses: contents.accesses });
            last = Some(expr);
        }
    }
    match (parts.len(), last) {
        _ if nest::is_mutable(pat) => None,
        (1, Some(Expr::ForLoop(inner))) if matches!(*inner.expr, Expr::Range(_)) => {
            within(inner, facts)
        }
        _ => Some(parts),
    }
}

struct Contents<'a> {
    facts: &'a Facts,
    accesses: Vec<usize>,
    jumps: bool,
}

impl Visit<'_> for Contents<'_> {
    fn visit_expr(&mut self, expr: &Expr) {
        self.jumps |= matches!(expr, Expr::Break(_) | Expr::Continue(_));
        if let Some(&Edit::Access(number)) = self.facts.edits.get(&(expr as Node)) {
            self.accesses.push(number);
        }
        visit::visit_expr(self, expr);
    }
}
