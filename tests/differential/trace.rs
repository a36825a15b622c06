//! Follows a program's indices with given parameters, to learn how long its arrays must be.
//!
//! It knows nothing of the data, so it takes both sides of a branch on data. It only steers the
//! choice of inputs: the plain self, as rustc compiles it, decides what is right.

use std::ops::ControlFlow::{self, Break, Continue};

use crate::ast::*;

#[derive(Default)]
pub struct Trace {
    /// The least length of each array that keeps every index in bounds.
    pub lens: Vec<usize>,
    /// Whether some index is negative, so that no length will do.
    pub has_negative_index: bool,
    /// How many times a parallel loop is reached with iterations to run.
    pub parallel_loops: u64,
}

/// Gives up beyond `budget` iterations, of all loops together.
pub fn trace(program: &Program, parameters: &[i64], budget: usize) -> Option<Trace> {
    let arrays = program.arrays.len();
    let mut tracer = Tracer {
        parameters,
        locals: vec![None; program.locals],
        bindings: (0..arrays).map(|array| Binding { array, pushed: 0 }).collect(),
        budget,
        trace: Trace { lens: vec![0; arrays], ..Trace::default() },
    };
    tracer.block(&program.body).is_continue().then_some(tracer.trace)
}

/// `None` depends on data.
type Value = Option<i64>;

enum Exit {
    Iteration,
    Loop,
    OverBudget,
}

/// What an array's name stands for, after swaps and pushes.
struct Binding {
    array: usize,
    pushed: usize,
}

struct Tracer<'a> {
    parameters: &'a [i64],
    locals: Vec<Value>,
    bindings: Vec<Binding>,
    budget: usize,
    trace: Trace,
}

impl Tracer<'_> {
    fn block(&mut self, statements: &[Stmt]) -> ControlFlow<Exit> {
        statements.iter().try_for_each(|statement| self.statement(statement))
    }

    fn statement(&mut self, statement: &Stmt) -> ControlFlow<Exit> {
        match statement {
            Stmt::Let { local, mutable, value } => {
                self.locals[*local] = self.value(value).filter(|_| !mutable)
            }
            Stmt::Assign(target, _, value) => _ = (self.value(target), self.value(value)),
            Stmt::Expr(value) | Stmt::Record(value) => _ = self.value(value),
            Stmt::If(condition, then, otherwise) => match self.value(condition) {
                Some(truth) => self.block(if truth != 0 { then } else { otherwise })?,
                None => {
                    for branch in [then, otherwise] {
                        if let over @ Break(Exit::OverBudget) = self.block(branch) {
                            return over;
                        }
                    }
                }
            },
            Stmt::For(nest) => self.repeat(nest)?,
            Stmt::Continue => return Break(Exit::Iteration),
            Stmt::Break => return Break(Exit::Loop),
            Stmt::Region(_, body) => self.block(body)?,
            Stmt::Swap(a, b) => self.bindings.swap(*a, *b),
            Stmt::Push(array, value) => {
                self.value(value);
                self.bindings[*array].pushed += 1;
            }
            Stmt::Idiom { needs, body } => {
                for (array, len) in needs {
                    let len = self.value(len).expect("a length depends only on parameters");
                    self.touch(*array, len.max(1) - 1);
                }
                self.trace.parallel_loops += 1;
                self.block(body)?;
            }
            Stmt::Line(_) => {}
            Stmt::Enclosed { body, .. } => self.block(body)?,
        }
        Continue(())
    }

    fn repeat(&mut self, Loop { parallel, variable, range, body, .. }: &Loop) -> ControlFlow<Exit> {
        let start = self.value(&range.start).unwrap_or(0);
        let end = self.value(&range.end).unwrap_or(DATA_RANGE) + i64::from(range.inclusive);
        self.trace.parallel_loops += u64::from(*parallel && start < end);
        let step = if range.order == Order::EveryOther { 2 } else { 1 };
        for value in (start..end).step_by(step) {
            let Some(budget) = self.budget.checked_sub(1) else { return Break(Exit::OverBudget) };
            self.budget = budget;
            let reversed = range.order == Order::Reversed;
            self.locals[*variable] = Some(if reversed { start + end - 1 - value } else { value });
            match self.block(body) {
                Continue(()) | Break(Exit::Iteration) => {}
                Break(Exit::Loop) => break,
                over @ Break(Exit::OverBudget) => return over,
            }
        }
        Continue(())
    }

    fn value(&mut self, expr: &Expr) -> Value {
        match expr {
            Expr::Literal(value, _) => Some(*value),
            Expr::Variable(Name::Parameter(at)) => Some(self.parameters[*at]),
            Expr::Variable(Name::Local(at)) => self.locals[*at],
            Expr::Variable(Name::Array(_) | Name::Scalar(_)) | Expr::Text(_) => None,
            Expr::Element(array, index, _) => {
                let index = self.value(index).unwrap_or(DATA_RANGE - 1);
                self.touch(*array, index);
                None
            }
            // An array that limits a loop is to be long enough not to.
            Expr::Binary(size, Operator::Min, len)
                if matches!(**len, Expr::Method(_, "len", _)) =>
            {
                self.value(size)
            }
            Expr::Binary(left, operator, right) => match (self.value(left), operator) {
                (decided @ Some(0), Operator::AndAlso) | (decided @ Some(1), Operator::OrElse) => {
                    decided
                }
                (left, _) => self.value(right).and_then(|right| apply(left?, *operator, right)),
            },
            Expr::Not(inner) => Some(i64::from(self.value(inner)? == 0)),
            Expr::Cast(inner, Type::U8) => Some((self.value(inner)? as u8).into()),
            Expr::Cast(inner, ty) => self.value(inner).filter(|_| !ty.is_float()),
            Expr::If(condition, then, otherwise) => match self.value(condition) {
                Some(truth) => self.value(if truth != 0 { then } else { otherwise }),
                None => self.opaque([&**then, otherwise]),
            },
            Expr::Method(receiver, "clamp", limits) => Some(
                self.value(receiver)?.max(self.value(&limits[0])?).min(self.value(&limits[1])?),
            ),
            Expr::Method(receiver, _, arguments) => {
                self.opaque(arguments.iter().chain([&**receiver]))
            }
            Expr::Call(_, arguments) => self.opaque(arguments),
        }
    }

    /// Follows the indices in the parts of an expression whose own value is unknown.
    fn opaque<'e>(&mut self, parts: impl IntoIterator<Item = &'e Expr>) -> Value {
        parts.into_iter().for_each(|part| _ = self.value(part));
        None
    }

    fn touch(&mut self, name: usize, index: i64) {
        let Binding { array, pushed } = self.bindings[name];
        let len = &mut self.trace.lens[array];
        match usize::try_from(index) {
            Ok(index) => *len = (index + 1).saturating_sub(pushed).max(*len),
            Err(_) => self.trace.has_negative_index = true,
        }
    }
}

fn apply(left: i64, operator: Operator, right: i64) -> Value {
    match operator {
        Operator::Add => left.checked_add(right),
        Operator::Sub => left.checked_sub(right),
        Operator::Mul => left.checked_mul(right),
        Operator::Div => left.checked_div(right),
        Operator::Rem => left.checked_rem(right),
        Operator::RemEuclid => left.checked_rem_euclid(right),
        Operator::Shr => Some(left >> right),
        Operator::And | Operator::AndAlso => Some(left & right),
        Operator::Or | Operator::OrElse => Some(left | right),
        Operator::Xor => Some(left ^ right),
        Operator::Less => Some((left < right).into()),
        Operator::Greater => Some((left > right).into()),
        Operator::AtLeast => Some((left >= right).into()),
        Operator::Equal => Some((left == right).into()),
        Operator::Unequal => Some((left != right).into()),
        Operator::Min => Some(left.min(right)),
        Operator::Max => Some(left.max(right)),
        Operator::SaturatingSub => Some((left - right).max(0)),
        // These depend on the type, and no index uses them.
        Operator::WrappingAdd | Operator::WrappingSub | Operator::WrappingMul => None,
    }
}
