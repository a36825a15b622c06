//! Decides how many loops of a nest are collapsed into one space of iterations.

use syn::{Expr, ExprForLoop, Pat, Stmt};

use super::dependence;
use super::facts::{Access, Facts, Node, Scalars};
use super::ir::{Bounds, Index, Role};
use super::symbolic::Leaf;
use crate::syntax::directive::{LoopClauses, MAX_COLLAPSE, Manner, is_sequential};
use crate::syntax::{Errors, Name, bindings, is_arithmetic, unparenthesized};

/// A loop this short is better unrolled inside an iteration.
const UNROLLED_ITERATIONS: i128 = 8;

/// A loop that is collapsed into the outermost one.
pub struct Level {
    pub node: Node,
    pub bounds: Bounds,
    /// Whether `let` statements stand before it. Each of its iterations runs them again.
    pub has_prologue: bool,
}

pub fn collapse(
    nest: &ExprForLoop,
    facts: &Facts,
    scalars: &Scalars,
    clauses: &LoopClauses,
    errors: &mut Errors,
) -> Vec<Level> {
    let (mut levels, mut current) = (Vec::new(), nest);
    let divided = || {
        facts
            .accesses
            .iter()
            .filter(|access| scalars.role(&facts.arrays[access.array]) == Role::Divided)
    };
    // What the user vouches for, or declares private, is about the loop that they marked.
    let is_untraceable = (0..facts.arrays.len()).any(|array| {
        scalars.role(&facts.arrays[array]) == Role::Divided && facts.is_scattered(array)
    });
    // An inspector tells iterations apart by the outermost variable.
    let makes_claims = is_untraceable && clauses.independent.is_none();
    let has_private_arrays = scalars.roles.iter().flatten().any(|(_, role)| *role == Role::Private);
    let most = match &clauses.collapse {
        Some((_, depth)) if !has_private_arrays && !makes_claims => *depth,
        _ if is_untraceable || has_private_arrays || clauses.manner == Manner::Serial => 1,
        _ => MAX_COLLAPSE,
    };
    // A constant table is short, and its entries become literals once the loop is unrolled.
    let is_table_length = |index: &Index| matches!(index, Index::Leaf(leaf) if matches!(facts.leaves[*leaf], Leaf::Constant { length: true, .. }));
    while levels.len() + 1 < most {
        match (next_level(current, levels.len() + 1, facts, divided()), &clauses.collapse) {
            (Ok((level, _)), None)
                if level
                    .bounds
                    .literal_count()
                    .is_some_and(|count| count <= UNROLLED_ITERATIONS) =>
            {
                break;
            }
            (Ok((level, _)), None) if level.bounds.end.nodes().into_iter().any(is_table_length) => {
                break;
            }
            (Ok((level, inner)), _) => {
                levels.push(level);
                current = inner;
            }
            (Err(reason), clause) => {
                if let Some((literal, _)) = clause {
                    errors.at(
                        literal,
                        format!(
                            "loop {} of this nest cannot be collapsed: {reason}",
                            levels.len() + 2
                        ),
                    );
                }
                break;
            }
        }
    }
    levels
}

fn next_level<'a, 'b>(
    outer: &'a ExprForLoop,
    depth: usize,
    facts: &Facts,
    divided: impl Iterator<Item = &'b Access>,
) -> Result<(Level, &'a ExprForLoop), &'static str> {
    let Some((Stmt::Expr(node @ Expr::ForLoop(inner), _), prologue)) =
        outer.body.stmts.split_last()
    else {
        return Err("the loop around it must end with a `for` loop");
    };
    let prologue_meets_writes = facts
        .accesses
        .iter()
        .any(|access| access.is_use() && access.depth() <= depth && facts.is_written(access.array));
    if !prologue.iter().all(is_repeatable) || prologue_meets_writes || is_mutable(&outer.pat) {
        return Err(
            "only `let`s of plain arithmetic may stand before it, and they may not read what the nest writes",
        );
    }
    if is_sequential(&inner.attrs) {
        return Err("it is marked `#[acc::seq]`");
    }
    let bounds = facts.loops.get(&(node as Node)).and_then(|facts| facts.bounds.clone());
    let Some(bounds) = bounds.filter(|bounds| {
        bounds.is_invariant() && matches!(unparenthesized(&inner.expr), Expr::Range(_))
    }) else {
        return Err("it must run through a whole range that is the same in every outer iteration");
    };
    if dependence::certain(divided, depth, &bounds).is_some() {
        return Err("its iterations depend on each other");
    }
    Ok((Level { node, bounds, has_prologue: !prologue.is_empty() }, inner))
}

pub fn is_mutable(pattern: &Pat) -> bool {
    bindings(pattern).iter().any(|binding| binding.mutability.is_some())
}

/// Whether running the statement again gives the same, and leaves nothing that could be changed.
pub fn is_repeatable(statement: &Stmt) -> bool {
    let Stmt::Local(syn::Local {
        pat,
        init: Some(init @ syn::LocalInit { diverge: None, .. }),
        ..
    }) = statement
    else {
        return false;
    };
    // A constant may be a `Cell`.
    let is_constant = matches!(*init.expr, Expr::Path(_))
        && !matches!(pat, Pat::Type(typed) if matches!(&*typed.ty, syn::Type::Path(ty) if ty.path.is_ident("usize")))
        && Name::of(&init.expr).is_none_or(|name| name.text().starts_with(char::is_uppercase));
    !is_mutable(pat) && !is_constant && is_arithmetic(&init.expr)
}
