//! Values that are one of a few: tuples out of an `if`, `match`es, variables that branches assign,
//! elements of short lists, wrapping steps and narrow clamps. They are [loose](Index::Loose).

use syn::{Expr, ExprMethodCall, Pat, Stmt};

use super::ir::{Condition, Index, Operation};
use super::symbolic::{Local, Scope, binds, cast_target};
use crate::syntax::{Name, macros, unparenthesized};

/// The inspector does better than a clamp that is wider than this.
const WIDEST_CLAMP: i128 = 16;

/// The same for a list that is longer than this.
const LONGEST_LIST: usize = 8;

/// What one branch gives. `None` if it never ends.
type Outcome<T> = Option<T>;

impl Scope<'_> {
    /// Looks at each branch of an `if` or a `match`, and merges what it finds with `either`.
    /// `None` for any other expression, or if no branch ends.
    pub(super) fn over_branches<T>(
        &mut self,
        expr: &Expr,
        mut look: impl FnMut(&mut Self, &Expr) -> T,
        either: impl Fn(Condition, T, T) -> T,
    ) -> Option<T> {
        let mut branch = |scope: &mut Self, body: &Expr| -> Outcome<T> {
            (!diverges(body)).then(|| look(scope, body))
        };
        let merge = |condition, first: Outcome<T>, second: Outcome<T>| match (first, second) {
            (Some(first), Some(second)) => Some(either(condition, first, second)),
            (first, second) => first.or(second),
        };
        match expr {
            Expr::If(syn::ExprIf {
                cond, then_branch, else_branch: Some((_, otherwise)), ..
            }) if !binds(cond) => {
                let then = crate::syntax::block_of(then_branch.stmts.clone());
                merge(self.truth(cond), branch(self, &then), branch(self, otherwise))
            }
            Expr::Match(choice) if !choice.arms.iter().any(|arm| hides_names(&arm.pat)) => {
                choice.arms.iter().fold(None, |earlier, arm| {
                    let outside = self.locals.len();
                    self.bind(&arm.pat, Local::OPAQUE);
                    let own = branch(self, &arm.body);
                    self.locals.truncate(outside);
                    merge(Condition::Unknown, earlier, own)
                })
            }
            _ => None,
        }
    }

    /// Takes note of the variables declared with no value that `statement` is sure to assign.
    pub fn settle(&mut self, statement: &Stmt) {
        let Stmt::Expr(expr, _) = statement else { return };
        if self.locals.iter().any(|(_, local)| local.is_unassigned) {
            let assigned = self.assignments(expr).into_iter();
            self.locals.extend(assigned.map(|(name, value)| (name, Local::of(value.loose()))));
        }
    }

    /// Such a variable is assigned only once, so an assignment in sight on each path is the one.
    fn assignments(&mut self, expr: &Expr) -> Vec<(Name, Index)> {
        match unparenthesized(expr) {
            Expr::Assign(assign) => {
                let pairs = match (&*assign.left, unparenthesized(&assign.right)) {
                    (Expr::Tuple(left), Expr::Tuple(right))
                        if left.elems.len() == right.elems.len()
                            && !left.elems.iter().any(|part| matches!(part, Expr::Range(_))) =>
                    {
                        left.elems.iter().zip(&right.elems).collect()
                    }
                    pair => vec![pair],
                };
                let assignment = |(target, value)| {
                    let name = Name::of(target)?;
                    self.local(&name)?.is_unassigned.then(|| (name, self.value(value)))
                };
                pairs.into_iter().filter_map(assignment).collect()
            }
            Expr::Block(block) if block.label.is_none() => {
                let (outside, mut assigned) = (self.locals.len(), Vec::new());
                let mut hidden = Vec::new();
                for statement in &block.block.stmts {
                    match statement {
                        Stmt::Local(local) if !hides_names(&local.pat) => {
                            let first = self.locals.len();
                            match &local.init {
                                Some(init) => self.bind_to(&local.pat, &init.expr),
                                None => self.bind(&local.pat, Local::OPAQUE),
                            }
                            hidden.extend(self.locals[first..].iter().map(|it| it.0.clone()));
                        }
                        Stmt::Expr(expr, _) if !may_declare(expr) => {
                            for (name, value) in self.assignments(expr) {
                                self.locals.push((name.clone(), Local::of(value.clone())));
                                assigned.extend((!hidden.contains(&name)).then_some((name, value)));
                            }
                        }
                        _ => {
                            assigned.clear();
                            break;
                        }
                    }
                }
                self.locals.truncate(outside);
                assigned
            }
            expr => {
                let either = |condition: Condition, first: Vec<_>, second: Vec<(Name, Index)>| {
                    let both = |(name, value): (Name, Index)| {
                        let (_, other) = second.iter().find(|(other, _)| *other == name)?;
                        Some((name, Index::select(condition.clone(), value, other.clone())))
                    };
                    first.into_iter().filter_map(both).collect()
                };
                self.over_branches(expr, Self::assignments, either).unwrap_or_default()
            }
        }
    }

    /// The values of `[a, b, …]`, or of a variable that holds that. None for any other expression.
    pub(super) fn elements(&mut self, array: &Expr) -> Vec<Index> {
        match unparenthesized(array) {
            Expr::Array(list) => list.elems.iter().map(|element| self.value(element)).collect(),
            other => Name::of(other)
                .and_then(|name| Some(self.local(&name)?.elements.clone()))
                .unwrap_or_default(),
        }
    }

    /// The value of `list[index]`, which is exact if the index is a literal.
    pub(super) fn element(&mut self, element: &syn::ExprIndex) -> Index {
        let elements = self.elements(&element.expr);
        if elements.is_empty() {
            return Index::Unknown;
        }
        match self.value(&element.index) {
            Index::Literal(at) => {
                let element = usize::try_from(at).ok().and_then(|at| elements.get(at));
                element.cloned().unwrap_or(Index::Unknown)
            }
            // Any other might be a range.
            Index::Variable { .. } => any_of(elements),
            _ => Index::Unknown,
        }
    }

    /// The value of the variable in `for variable in list`.
    pub fn item(&mut self, list: &Expr) -> Index {
        any_of(self.elements(list))
    }

    /// The value of a wrapping step, or of a narrow clamp of an integer that is otherwise unknown.
    pub(super) fn bounded_call(&mut self, call: &ExprMethodCall) -> Option<Index> {
        let arguments: Vec<_> = call.args.iter().collect();
        let value = match (&*call.method.to_string(), &arguments[..]) {
            (name @ ("wrapping_add" | "wrapping_sub"), [step]) => {
                let adds = name == "wrapping_add";
                let operation = if adds { Operation::Add } else { Operation::Sub };
                Index::binary(operation, self.value(&call.receiver), self.value(step))
            }
            ("wrapping_add_signed", [step]) => {
                let (base, step) = (self.value(&call.receiver), self.value(step));
                let computes = step.nodes().iter().any(|node| matches!(node, Index::Binary(..)));
                // The cast has the step evaluated in its own type, and the sum takes that of `base`.
                let step = if step.is_typed() || computes { step.cast("i128") } else { step };
                Index::binary(Operation::Add, Some(base).filter(Index::is_typed)?, step)
            }
            ("clamp", [low, high]) => {
                let Expr::Cast(cast) = unparenthesized(&call.receiver) else { return None };
                let ty = cast_target(&cast.ty)?;
                let (Index::Unknown, Index::Literal(low), Index::Literal(high)) =
                    (self.value(&call.receiver), self.value(low), self.value(high))
                else {
                    return None;
                };
                let count =
                    high.checked_sub(low).filter(|width| (0..=WIDEST_CLAMP).contains(width));
                let [start, end] = [low, low.checked_add(count? + 1)?].map(Index::Literal);
                Index::binary(Operation::Between, start.cast(ty), end.cast(ty))
            }
            _ => return None,
        };
        Some(value.loose())
    }
}

fn any_of(values: Vec<Index>) -> Index {
    let literal = |value: &Index| if let Index::Literal(it) = value { Some(*it) } else { None };
    let literals: Vec<_> = values.iter().map(literal).collect::<Option<_>>().unwrap_or_default();
    // As one run, they do not multiply the cases that the launch evaluates.
    let value = match literals.iter().min().zip(literals.iter().max()) {
        Some((&low, &high)) if high.abs_diff(low) <= WIDEST_CLAMP as u128 => {
            let end = Index::binary(Operation::Add, Index::Literal(high), Index::Literal(1));
            Some(Index::binary(Operation::Between, Index::Literal(low), end))
        }
        _ if values.len() > LONGEST_LIST => None,
        _ => values.into_iter().reduce(|a, b| Index::select(Condition::Unknown, a, b)),
    };
    value.map_or(Index::Unknown, Index::loose)
}

/// Whether the expression surely ends in a jump or a panic.
fn diverges(expr: &Expr) -> bool {
    match expr {
        Expr::Break(_) | Expr::Continue(_) => true,
        Expr::Call(call) => {
            macros::opened(call).and_then(macros::known) == Some(macros::Known::Panics)
        }
        Expr::Block(block) if block.label.is_none() => {
            matches!(block.block.stmts.last(), Some(Stmt::Expr(last, _)) if diverges(last))
        }
        _ => false,
    }
}

/// Whether a pattern may declare names that [`bindings`](crate::syntax::bindings) does not list.
fn hides_names(pattern: &Pat) -> bool {
    struct Finder(bool);
    impl syn::visit::Visit<'_> for Finder {
        fn visit_macro(&mut self, _: &syn::Macro) {
            self.0 = true;
        }

        fn visit_expr_let(&mut self, _: &syn::ExprLet) {
            self.0 = true;
        }
    }
    let mut finder = Finder(false);
    syn::visit::Visit::visit_pat(&mut finder, pattern);
    finder.0
}

/// Whether a statement is a macro, which may declare anything.
fn may_declare(statement: &Expr) -> bool {
    match statement {
        Expr::Call(call) => macros::opened(call).is_some_and(|mac| macros::known(mac).is_none()),
        other => matches!(other, Expr::Macro(_)),
    }
}
