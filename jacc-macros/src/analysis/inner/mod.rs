//! The inner loops that are marked `#[acc::parallel]`: their clauses, and what they reduce.
//!
//! One that is not collapsed stays inside the iteration. If all that it changes are reductions into
//! that iteration's variables, it may be re-associated, and perhaps shared among a team of threads.
//! Otherwise it runs in order, which is always right.

mod effects;

use effects::Effects;
use syn::visit::{self, Visit};
use syn::{Expr, ExprForLoop, Stmt};

use super::ir::Effect;
use super::{Edit, Node, ParallelLoop};
use crate::syntax::directive::{Directives, LoopClauses, Operator};
use crate::syntax::{Errors, Name, macros, unparenthesized};

pub struct MarkedLoop {
    pub node: Node,
    pub clauses: LoopClauses,
    /// Its depth, if it is collapsed. The loop that a team shares comes after the last of those.
    pub level: Option<usize>,
    /// What it reduces. Empty if it is collapsed or runs in order.
    pub variables: Vec<(Operator, Name)>,
}

impl MarkedLoop {
    pub fn is_shared_by_team(&self) -> bool {
        self.level.is_some() && !self.variables.is_empty()
    }
}

/// `nest` must be the very loop that was analysed.
pub fn marked_loops(nest: &ExprForLoop, analysed: &ParallelLoop) -> syn::Result<Vec<MarkedLoop>> {
    let mut errors = Errors::default();
    let (mut marked, mut innermost) = (Vec::new(), nest);
    for expr in expressions(|all| all.visit_block(&nest.body)) {
        let Expr::ForLoop(inner) = expr else { continue };
        let level = analysed.levels.iter().position(|level| std::ptr::eq(level.node, expr));
        innermost = if level.is_some() { inner } else { innermost };
        // The plain copy of the loop reports what does not parse.
        let directives = Directives::take(&mut inner.attrs.clone(), &mut Errors::default());
        let Some((_, clauses)) = directives.parallel else { continue };
        if let Some(clause) = &clauses.tuning.fast_math {
            errors.at(
                clause,
                "`fast_math` applies to a whole nest; move it to the outermost parallel loop",
            );
        }
        let effects = Effects::of(inner, &clauses);
        effects.check_listed(&clauses, &mut errors);
        let is_asked = clauses.tuning.asks_for_threads() || !clauses.reductions.is_empty();
        let variables = effects
            .reductions()
            .filter(|_| is_asked && level.is_none() && can_be_reordered(inner, analysed));
        let (level, variables) = (level.map(|level| level + 1), variables.unwrap_or_default());
        marked.push(MarkedLoop { node: expr, clauses, level, variables });
    }

    // A team shares the first loop that can be, unless the iteration writes an array before that.
    for statement in &innermost.body.stmts {
        let is_shareable = |candidate: &&mut MarkedLoop| {
            matches!(statement, Stmt::Expr(expr, _) if std::ptr::eq(candidate.node, expr))
                && candidate.clauses.tuning.asks_for_threads()
                && !candidate.variables.is_empty()
        };
        let mut edits = edits(analysed, |all| all.visit_stmt(statement));
        if !edits.all(|edit| only_reads(edit, analysed) || changes_only_results(edit)) {
            break;
        }
        if let Some(shared) = marked.iter_mut().find(is_shareable) {
            shared.level = Some(analysed.levels.len() + 1);
            break;
        }
    }
    errors.into_result().map(|()| marked)
}

/// Whether it runs over a range, and changes nothing outside the parallel loop.
fn can_be_reordered(inner: &ExprForLoop, analysed: &ParallelLoop) -> bool {
    let is_range = matches!(
        unparenthesized(&inner.expr),
        Expr::Range(syn::ExprRange { start: Some(_), end: Some(_), .. })
    );
    let may_hide_a_jump =
        |expr: &&Expr| matches!(expr, Expr::Macro(call) if macros::known(&call.mac).is_none());
    is_range
        && !expressions(|all| all.visit_block(&inner.body)).iter().any(may_hide_a_jump)
        && edits(analysed, |all| all.visit_block(&inner.body))
            .all(|edit| only_reads(edit, analysed))
}

fn only_reads(edit: &Edit, analysed: &ParallelLoop) -> bool {
    match *edit {
        Edit::Access(number) => analysed.facts.accesses[number].effect == Effect::Read,
        Edit::Capture(_) | Edit::Continue(_) | Edit::Requirement(_) => true,
        _ => false,
    }
}

/// Each lane but the one that finishes the iteration throws these changes away.
fn changes_only_results(edit: &Edit) -> bool {
    matches!(
        edit,
        Edit::Reduced(_) | Edit::Fold(..) | Edit::PrivateUse(_) | Edit::PrivateAssignment(_)
    )
}

fn edits<'a>(
    analysed: &'a ParallelLoop,
    visit: impl FnOnce(&mut Expressions<'a>),
) -> impl Iterator<Item = &'a Edit> {
    expressions(visit).into_iter().filter_map(|expr| analysed.facts.edits.get(&(expr as Node)))
}

/// All the expressions that `visit` reaches, each before those within it.
fn expressions<'a>(visit: impl FnOnce(&mut Expressions<'a>)) -> Vec<&'a Expr> {
    let mut all = Expressions(Vec::new());
    visit(&mut all);
    all.0
}

struct Expressions<'a>(Vec<&'a Expr>);

impl<'a> Visit<'a> for Expressions<'a> {
    fn visit_expr(&mut self, expr: &'a Expr) {
        self.0.push(expr);
        visit::visit_expr(self, expr);
    }

    fn visit_item(&mut self, _: &'a syn::Item) {}
}
