//! Recognises the ways in which people write one step of a reduction.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::{BinOp, Expr, Lit, Stmt};

use super::directive::{LoopClauses, Operator};
use super::intrinsic::{self, Intrinsic};
use super::{INTEGER_TYPES, Place, assigns, hidden, is_arithmetic, sole_value, unparenthesized};

/// An expression that folds values into a variable or an element, and does nothing else with it.
pub struct Update<'a> {
    /// The left side of the assignment.
    pub target: &'a Expr,
    pub operator: Operator,
    /// The values folded in, in order.
    pub operands: Vec<Operand<'a>>,
    /// The other mentions of the variable.
    pub reads: Vec<&'a Expr>,
    /// The operation that shows how the user's code combines two values.
    sample: &'a Expr,
}

pub struct Operand<'a> {
    pub expr: &'a Expr,
    pub subtracted: bool,
    /// Whether it is evaluated only for some values of the variable.
    pub lazy: bool,
}

impl<'a> Operand<'a> {
    fn plain(expr: &'a Expr) -> Self {
        Operand { expr, subtracted: false, lazy: false }
    }
}

impl<'a> Update<'a> {
    pub fn of(expr: &'a Expr, clauses: &LoopClauses) -> Option<Self> {
        if let Some(given) = Update::by_function(expr, clauses) {
            return Some(given);
        }
        match expr {
            Expr::Binary(binary) if assigns(&binary.op) => {
                let (operator, subtracted) = operator(&binary.op)?;
                let operands = vec![Operand { expr: &binary.right, subtracted, lazy: false }];
                Some(Update { operands, ..Update::new(&binary.left, operator, expr) })
            }
            Expr::Assign(syn::ExprAssign { left: target, right: value, .. }) => {
                if let Expr::Lit(syn::ExprLit { lit: Lit::Bool(flag), .. }) = &**value {
                    let operator = if flag.value { Operator::Or } else { Operator::And };
                    return Some(Update::new(target, operator, value));
                }
                if let Expr::If(choice) = &**value {
                    let Expr::Block(otherwise) = &*choice.else_branch.as_ref()?.1 else {
                        return None;
                    };
                    let (chosen, kept) =
                        (sole_value(&choice.then_branch)?, sole_value(&otherwise.block)?);
                    let mut update = Update::by_comparison(target, &choice.cond, chosen)?;
                    update.reads.push(kept);
                    return same_place(kept, target).then_some(update);
                }
                // A clause vouches that a free function named `max` is a maximum.
                let vouched = Place::assigned_by(target).is_some_and(|place| clauses.lists(&place));
                let mut update =
                    Update::new(target, step(value, vouched)?.0, unparenthesized(value));
                update.flatten(Operand::plain(value), vouched)?;
                (update.reads.len() == 1).then_some(update)
            }
            Expr::If(syn::ExprIf { cond, then_branch, else_branch: None, .. }) => {
                let [Stmt::Expr(Expr::Assign(assign), _)] = &then_branch.stmts[..] else {
                    return None;
                };
                Update::by_comparison(&assign.left, cond, &assign.right)
            }
            _ => None,
        }
    }

    fn new(target: &'a Expr, operator: Operator, sample: &'a Expr) -> Self {
        Update { target, operator, operands: Vec::new(), reads: Vec::new(), sample }
    }

    /// `v = f(v, x)`, `v = v.f(x)` or `v.f(x)`, where a clause names `f`.
    fn by_function(expr: &'a Expr, clauses: &LoopClauses) -> Option<Self> {
        let (target, call) = match expr {
            Expr::Assign(assign) => (&*assign.left, unparenthesized(&assign.right)),
            Expr::MethodCall(call) => (&*call.receiver, expr),
            _ => return None,
        };
        let function = &clauses.function_of(&Place::assigned_by(target)?)?.segments.last()?.ident;
        let (name, first, second) = match call {
            Expr::MethodCall(call) if call.args.len() == 1 => {
                (&call.method, &*call.receiver, &call.args[0])
            }
            Expr::Call(syn::ExprCall { func, args, .. }) if args.len() == 2 => {
                let Expr::Path(path) = &**func else { return None };
                (&path.path.segments.last()?.ident, &args[0], &args[1])
            }
            _ => return None,
        };
        let operands = vec![Operand::plain(referent(second))];
        (name == function && same_place(referent(first), target))
            .then(|| Update { operands, ..Update::new(target, Operator::Given, expr) })
    }

    /// `target` takes the value `chosen` if `condition` finds that larger, or smaller.
    fn by_comparison(target: &'a Expr, condition: &'a Expr, chosen: &'a Expr) -> Option<Self> {
        let sample @ Expr::Binary(comparison) = unparenthesized(condition) else { return None };
        let (small, large) = match comparison.op {
            BinOp::Lt(_) | BinOp::Le(_) => (&*comparison.left, &*comparison.right),
            BinOp::Gt(_) | BinOp::Ge(_) => (&*comparison.right, &*comparison.left),
            _ => return None,
        };
        let (operator, read, candidate) = match same_place(small, target) {
            true => (Operator::Greatest, small, large),
            false => (Operator::Least, large, small),
        };
        let operands =
            vec![Operand::plain(candidate), Operand { lazy: true, ..Operand::plain(chosen) }];
        (same_place(read, target) && unparenthesized(candidate) == unparenthesized(chosen))
            .then_some(Update { target, operator, operands, reads: vec![read], sample })
    }

    /// Splits a chain such as `a + s - b` into the variable and the other operands.
    fn flatten(&mut self, operand: Operand<'a>, vouched: bool) -> Option<()> {
        if same_place(operand.expr, self.target) {
            self.reads.push(operand.expr);
            return (!operand.subtracted).then_some(());
        }
        let kept = (self.operands.len(), self.reads.len());
        if let Some((_, left, right)) =
            step(operand.expr, vouched).filter(|step| step.0 == self.operator)
        {
            self.flatten(Operand { expr: left, ..operand }, vouched)?;
            let (subtracted, lazy) =
                (operand.subtracted != right.subtracted, operand.lazy || right.lazy);
            self.flatten(Operand { subtracted, lazy, ..right }, vouched)?;
        }
        // A part without the variable stays whole, and keeps its own rounding.
        if self.reads.len() == kept.1 {
            self.operands.truncate(kept.0);
            self.operands.push(operand);
        }
        Some(())
    }

    /// The values to fold in and whether each is subtracted, unless `&&` or `||` may skip one.
    pub fn folded(&self) -> Option<Vec<(&'a Expr, bool)>> {
        match self.operator {
            Operator::Least | Operator::Greatest => Some(vec![(self.operands[0].expr, false)]),
            _ if self.operands.is_empty() => Some(vec![(self.sample, false)]),
            _ => self
                .operands
                .iter()
                .map(|operand| (!operand.lazy).then_some((operand.expr, operand.subtracted)))
                .collect(),
        }
    }

    /// Whether the variable comes before every operand, which matters if they do not commute.
    pub fn appends(&self) -> bool {
        let mut first = self.sample;
        while let Some((_, left, _)) = step(first, true) {
            first = left;
        }
        self.operator != Operator::Product
            || self.reads.is_empty()
            || same_place(first, self.target)
    }

    /// Whether its operands have the variable's own type, as those of an operator need not.
    pub fn takes_exact_operands(&self) -> bool {
        let is_call =
            matches!(self.sample, Expr::MethodCall(_) | Expr::Call(_)) && !self.ends_a_chain();
        is_call || matches!(self.operator, Operator::Given | Operator::Least | Operator::Greatest)
    }

    /// Whether it is a step of `sum()` or `product()`, whose type rustc learns only later.
    pub fn ends_a_chain(&self) -> bool {
        intrinsic::of(self.sample).is_some()
    }

    /// A closure that combines two values as the user's code does.
    pub fn combiner(&self) -> TokenStream {
        let [left, right] = ["__left", "__right"].map(hidden);
        let like = |original: &Expr, name: &syn::Ident| match unparenthesized(original) {
            Expr::Reference(syn::ExprReference { mutability, .. }) => quote!(&#mutability #name),
            _ => name.to_token_stream(),
        };
        let (call, in_place) = match self.sample {
            Expr::Assign(assign) => (unparenthesized(&assign.right), false),
            sample => (sample, self.operator == Operator::Given),
        };
        // The variable may be the second operand, which decides a tie.
        let sides = |first: &Expr| match same_place(referent(first), self.target) {
            false if !matches!(self.operator, Operator::Sum | Operator::Product) => (&right, &left),
            _ => (&left, &right),
        };
        let body = match call {
            Expr::Binary(syn::ExprBinary { left: first, op, .. }) => match op {
                BinOp::Sub(_) => quote!(#left + #right),
                BinOp::SubAssign(_) => quote!({ #left += #right; #left }),
                _ if assigns(op) => quote!({ #left #op #right; #left }),
                _ if matches!(self.operator, Operator::Least | Operator::Greatest) => {
                    let (a, b) = sides(first);
                    quote!(if #a #op #b { #right } else { #left })
                }
                _ => quote!(#left #op #right),
            },
            Expr::MethodCall(syn::ExprMethodCall { receiver, method, args, .. }) => {
                let (a, b) = sides(receiver);
                let b = like(&args[0], b);
                if in_place { quote!({ #a.#method(#b); #left }) } else { quote!(#a.#method(#b)) }
            }
            Expr::Call(syn::ExprCall { func, args, .. }) => {
                let (a, b) = sides(&args[0]);
                let (a, b) = (like(&args[0], a), like(&args[1], b));
                quote!(#func(#a, #b))
            }
            _ => quote!(#left),
        };
        quote!(|mut #left, #right| #body)
    }
}

/// Whether two expressions name one variable, or one element.
pub fn same_place(a: &Expr, b: &Expr) -> bool {
    match Place::assigned_by(a) {
        Some(place) => Place::assigned_by(b) == Some(place),
        None => unparenthesized(a) == unparenthesized(b) && is_arithmetic(a),
    }
}

fn referent(expr: &Expr) -> &Expr {
    match unparenthesized(expr) {
        Expr::Reference(reference) => &reference.expr,
        _ => expr,
    }
}

/// `expr` as an operator and its two sides.
fn step(expr: &Expr, vouched: bool) -> Option<(Operator, &Expr, Operand<'_>)> {
    let named = |name: &syn::Ident| match &*name.to_string() {
        "min" => Some(Operator::Min),
        "max" => Some(Operator::Max),
        "wrapping_add" => Some(Operator::Sum),
        "wrapping_mul" => Some(Operator::Product),
        _ => None,
    };
    let plain = Operand::plain;
    match intrinsic::of(expr) {
        Some((Intrinsic::Sum, args)) => return Some((Operator::Sum, args[0], plain(args[1]))),
        Some((Intrinsic::Product, args)) => {
            return Some((Operator::Product, args[0], plain(args[1])));
        }
        _ => {}
    }
    match unparenthesized(expr) {
        Expr::Binary(binary) if !assigns(&binary.op) => {
            let (operator, subtracted) = operator(&binary.op)?;
            let lazy = matches!(binary.op, BinOp::And(_) | BinOp::Or(_));
            Some((operator, &binary.left, Operand { expr: &binary.right, subtracted, lazy }))
        }
        Expr::MethodCall(call) if call.args.len() == 1 => {
            Some((named(&call.method)?, &call.receiver, plain(&call.args[0])))
        }
        Expr::Call(call) if call.args.len() == 2 => {
            let Expr::Path(function) = &*call.func else { return None };
            let mut segments = function.path.segments.iter().rev().map(|segment| &segment.ident);
            let operator = named(segments.next()?)?;
            let standard = segments.next().is_some_and(|parent| {
                let parent = parent.to_string();
                matches!(&*parent, "cmp" | "Ord" | "f32" | "f64")
                    || INTEGER_TYPES.contains(&&*parent)
            });
            (standard || vouched).then(|| (operator, &call.args[0], plain(&call.args[1])))
        }
        _ => None,
    }
}

/// The reduction that an operator makes, and whether it subtracts.
fn operator(operator: &BinOp) -> Option<(Operator, bool)> {
    Some(match operator {
        BinOp::Add(_) | BinOp::AddAssign(_) => (Operator::Sum, false),
        BinOp::Sub(_) | BinOp::SubAssign(_) => (Operator::Sum, true),
        BinOp::Mul(_) | BinOp::MulAssign(_) => (Operator::Product, false),
        BinOp::BitAnd(_) | BinOp::BitAndAssign(_) | BinOp::And(_) => (Operator::And, false),
        BinOp::BitOr(_) | BinOp::BitOrAssign(_) | BinOp::Or(_) => (Operator::Or, false),
        BinOp::BitXor(_) | BinOp::BitXorAssign(_) => (Operator::Xor, false),
        _ => return None,
    })
}
