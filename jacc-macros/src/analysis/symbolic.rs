//! Turns the expressions of a loop body into indices and conditions.

use quote::ToTokens;
use syn::{BinOp, Expr, Lit, Pat, Stmt, Type, UnOp};

use super::ir::{Bounds, Condition, Index, Operation};
use super::polynomial::Polynomial;
use crate::normalise::Pins;
use crate::syntax::intrinsic::{self, Intrinsic};
use crate::syntax::{INTEGER_TYPES, Name, Place, bindings, measured, unparenthesized};

/// A value that cannot change while the loop runs, and costs nothing to evaluate before it.
#[derive(Clone, PartialEq)]
pub enum Leaf {
    /// The outermost loop's bounds.
    Start,
    End,
    Captured(Capture),
    /// A constant or a field of one, or the length of that.
    Constant {
        path: Box<Expr>,
        length: bool,
    },
    Cast(Box<Leaf>, &'static str),
}

impl Leaf {
    /// Whether it is a call of `len`.
    pub fn is_length(&self) -> bool {
        matches!(
            self,
            Leaf::Captured(Capture { length: true, .. }) | Leaf::Constant { length: true, .. }
        )
    }
}

/// An outer value that the body reads, or only the length of it.
#[derive(Clone, PartialEq)]
pub struct Capture {
    pub place: Place,
    pub length: bool,
}

/// What is known of a variable that the body declares.
#[derive(Clone)]
pub struct Local {
    pub value: Index,
    pub truth: Condition,
    /// Whether it is immutable, and still awaits its value.
    pub is_unassigned: bool,
    /// Its values, if it is an array that lists them.
    pub elements: Vec<Index>,
}

impl Local {
    pub const OPAQUE: Local = Local {
        value: Index::Unknown,
        truth: Condition::Unknown,
        is_unassigned: false,
        elements: Vec::new(),
    };

    pub fn of(value: Index) -> Local {
        Local { value, ..Local::OPAQUE }
    }
}

/// The names in scope at one point of the body.
pub struct Scope<'a> {
    /// The variables of the enclosing function.
    pub outer: &'a [Name],
    pub pins: &'a Pins,
    /// Outer places that the body assigns, and which so are not invariant.
    pub assigned: Vec<Place>,
    pub locals: Vec<(Name, Local)>,
    /// False where a macro may have declared a constant.
    pub trusts_constants: bool,
    pub leaves: Vec<Leaf>,
}

impl Scope<'_> {
    pub(super) fn local(&self, name: &Name) -> Option<&Local> {
        self.locals.iter().rev().find(|(own, _)| own == name).map(|(_, local)| local)
    }

    pub fn is_outer(&self, name: &Name) -> bool {
        self.local(name).is_none() && self.outer.contains(name)
    }

    /// The place by its own name, if it is outside the loop.
    pub fn outer(&self, place: Place) -> Option<Place> {
        match self.pins.resolve(&place.root) {
            Some(root) => Some(Place { root: root.clone(), ..place }),
            None => self.is_outer(&place.root).then_some(place),
        }
    }

    /// Declares a pattern's names. Only a plain immutable one is known to be `local`.
    pub fn bind(&mut self, pattern: &Pat, local: Local) {
        match pattern {
            Pat::Type(typed) => self.bind(&typed.pat, local),
            Pat::Ident(syn::PatIdent {
                by_ref: None,
                mutability: None,
                ident,
                subpat: None,
                ..
            }) => {
                self.locals.push((Name::new(ident), local));
            }
            _ => {
                let names = bindings(pattern).into_iter().map(|binding| Name::new(&binding.ident));
                self.locals.extend(names.map(|name| (name, Local::OPAQUE)));
            }
        }
    }

    /// Declares the names of `let pattern;`.
    pub fn declare(&mut self, pattern: &Pat) {
        match pattern {
            Pat::Type(typed) => self.declare(&typed.pat),
            Pat::Tuple(parts) => parts.elems.iter().for_each(|part| self.declare(part)),
            _ => self.bind(pattern, Local { is_unassigned: true, ..Local::OPAQUE }),
        }
    }

    /// Declares the names of `let pattern = value`.
    pub fn bind_to(&mut self, pattern: &Pat, value: &Expr) {
        let mut parts = Vec::new();
        self.destructure(pattern, value, &mut parts);
        parts.into_iter().for_each(|(pattern, local)| self.bind(pattern, local));
    }

    fn destructure<'p>(
        &mut self,
        pattern: &'p Pat,
        value: &Expr,
        parts: &mut Vec<(&'p Pat, Local)>,
    ) {
        let value = unparenthesized(value);
        match (pattern, value) {
            (Pat::Type(typed), _) => self.destructure(&typed.pat, value, parts),
            (Pat::Tuple(patterns), Expr::Tuple(values))
                if patterns.elems.len() == values.elems.len()
                    && !patterns.elems.iter().any(|p| matches!(p, Pat::Rest(_))) =>
            {
                let pairs = patterns.elems.iter().zip(&values.elems);
                pairs.for_each(|(pattern, value)| self.destructure(pattern, value, parts));
            }
            (Pat::Tuple(_), Expr::Block(block)) if block.label.is_none() => {
                if self
                    .at_end(&block.block, |scope, value| scope.destructure(pattern, value, parts))
                    .is_none()
                {
                    parts.push((pattern, Local::OPAQUE));
                }
            }
            (Pat::Tuple(_), Expr::If(_) | Expr::Match(_)) => {
                let look = |scope: &mut Self, branch: &Expr| {
                    let mut own = Vec::new();
                    scope.destructure(pattern, branch, &mut own);
                    own
                };
                let either = |condition: Condition,
                              a: Vec<(&'p Pat, Local)>,
                              b: Vec<(&'p Pat, Local)>| {
                    if !a.iter().map(|it| &raw const *it.0).eq(b.iter().map(|it| &raw const *it.0))
                    {
                        return vec![(pattern, Local::OPAQUE)];
                    }
                    let select = |((part, a), (_, b)): ((_, Local), (_, Local))| {
                        (part, Local::of(Index::select(condition.clone(), a.value, b.value)))
                    };
                    a.into_iter().zip(b).map(select).collect()
                };
                let found = self.over_branches(value, look, either);
                let found = found.unwrap_or_else(|| vec![(pattern, Local::OPAQUE)]).into_iter();
                parts.extend(found.map(|(part, local)| (part, Local::of(local.value.loose()))));
            }
            _ => match (pattern, intrinsic::of(value)) {
                (Pat::Tuple(_), Some((Intrinsic::Typed, arguments))) => {
                    self.destructure(pattern, arguments[1], parts)
                }
                _ => parts.push((pattern, self.local_for(value))),
            },
        }
    }

    /// Looks at the expression once, since blocks within blocks would otherwise double the work.
    fn local_for(&mut self, expr: &Expr) -> Local {
        match (unparenthesized(expr), intrinsic::of(expr)) {
            (Expr::Block(block), _) if block.label.is_none() => {
                self.at_end(&block.block, Self::local_for).unwrap_or(Local::OPAQUE)
            }
            (_, Some((Intrinsic::Typed, arguments))) => self.local_for(arguments[1]),
            (Expr::Array(_), _) => Local { elements: self.elements(expr), ..Local::OPAQUE },
            _ => Local { value: self.value(expr), truth: self.truth(expr), ..Local::OPAQUE },
        }
    }

    /// Looks at the value of a block, if only `let`s come before that.
    pub fn at_end<T>(
        &mut self,
        block: &syn::Block,
        look: impl FnOnce(&mut Self, &Expr) -> T,
    ) -> Option<T> {
        let (Stmt::Expr(value, None), before) = block.stmts.split_last()? else { return None };
        let outside = self.locals.len();
        let declared = before.iter().all(|statement| match statement {
            Stmt::Local(syn::Local { pat: Pat::Macro(_), .. }) => false,
            Stmt::Local(syn::Local { pat, init: Some(init), .. }) => {
                self.bind_to(pat, &init.expr);
                true
            }
            // An assertion declares nothing.
            Stmt::Expr(Expr::Call(call), _) => {
                crate::syntax::macros::opened(call).and_then(crate::syntax::macros::known).is_some()
            }
            _ => false,
        });
        let seen = declared.then(|| look(self, value));
        self.locals.truncate(outside);
        seen
    }

    fn intrinsic_value(&mut self, intrinsic: Intrinsic, arguments: &[&Expr]) -> Index {
        if intrinsic == Intrinsic::Typed {
            return self.value(arguments[1]);
        }
        let values: Vec<_> = arguments.iter().map(|argument| self.value(argument)).collect();
        let binary =
            |operation, a: &Index, b: &Index| Index::binary(operation, a.clone(), b.clone());
        match (intrinsic, &values[..]) {
            (Intrinsic::Below, [index, _]) => index.clone(),
            // An offset that runs up to a varying length would seem to run past the shorter slices.
            (Intrinsic::Within, [start, offset, len])
                if offset.is_piecewise_affine()
                    && (offset.is_invariant() || len.is_invariant() || *len == Index::Unknown) =>
            {
                if *start == Index::Literal(0) {
                    offset.clone()
                } else {
                    binary(Operation::Add, start, offset)
                }
            }
            (Intrinsic::Span | Intrinsic::Within, [start, .., len]) => {
                binary(Operation::Between, start, &binary(Operation::Add, start, len))
            }
            (Intrinsic::SliceLen, [start, end, _]) => {
                // The rows of a grid are all as long, which lets a loop over one be collapsed.
                let len = binary(Operation::Sub, end, start);
                Polynomial::simplify(&len)
                    .filter(|simple| simple.is_invariant() && !len.is_invariant())
                    .unwrap_or(len)
            }
            (Intrinsic::Groups, [count, size]) => {
                let rounded = binary(
                    Operation::Add,
                    count,
                    &binary(Operation::Sub, size, &Index::Literal(1)),
                );
                binary(Operation::Div, &rounded, size)
            }
            (Intrinsic::Count, [start, end]) => binary(Operation::Count, start, end),
            (Intrinsic::CountInclusive, [start, end]) => {
                binary(Operation::CountInclusive, start, end)
            }
            (Intrinsic::Nth | Intrinsic::NthInclusive, [start, end, position]) => {
                if arguments[0] == arguments[1] || (start.is_invariant() && end.is_invariant()) {
                    let like = if start.is_typed() { start } else { end };
                    return binary(Operation::Add, start, &binary(Operation::Like, position, like));
                }
                let past = Index::Literal((intrinsic == Intrinsic::NthInclusive).into());
                binary(Operation::Between, start, &binary(Operation::Add, end, &past))
            }
            _ => Index::Unknown,
        }
    }

    pub fn value(&mut self, expr: &Expr) -> Index {
        if let Some(leaf) = self.leaf(expr) {
            let known = self.leaves.iter().position(|known| *known == leaf);
            return Index::Leaf(known.unwrap_or_else(|| {
                self.leaves.push(leaf);
                self.leaves.len() - 1
            }));
        }
        match unparenthesized(expr) {
            Expr::Lit(syn::ExprLit { lit: Lit::Int(literal), .. }) => {
                match (literal.base10_parse().map(Index::Literal), literal.suffix()) {
                    (Ok(value), "") => value,
                    (Ok(value), suffix) => {
                        integer_type(suffix).map_or(Index::Unknown, |ty| value.cast(ty))
                    }
                    _ => Index::Unknown,
                }
            }
            expr @ Expr::Path(_) => Name::of(expr)
                .and_then(|name| self.local(&name))
                .map_or(Index::Unknown, |local| local.value.clone()),
            Expr::Index(element) => self.element(element),
            Expr::Unary(unary) => match unary.op {
                UnOp::Neg(_) => {
                    Index::binary(Operation::Sub, Index::Literal(0), self.value(&unary.expr))
                }
                UnOp::Deref(_) if self.leaf(&unary.expr).is_some() => self.value(&unary.expr),
                _ => Index::Unknown,
            },
            Expr::Cast(cast) => {
                cast_target(&cast.ty).map_or(Index::Unknown, |ty| self.value(&cast.expr).cast(ty))
            }
            Expr::Binary(binary) => {
                let operation = match binary.op {
                    BinOp::Add(_) => Operation::Add,
                    BinOp::Sub(_) => Operation::Sub,
                    BinOp::Mul(_) => Operation::Mul,
                    BinOp::Div(_) => Operation::Div,
                    BinOp::Rem(_) => Operation::Rem,
                    BinOp::Shl(_) => Operation::Shl,
                    BinOp::Shr(_) => Operation::Shr,
                    _ => return Index::Unknown,
                };
                Index::binary(operation, self.value(&binary.left), self.value(&binary.right))
            }
            Expr::MethodCall(call) => {
                if let Some(value) = self.bounded_call(call) {
                    return value;
                }
                let operations: &[Operation] = match &*call.method.to_string() {
                    "min" => &[Operation::Min],
                    "max" => &[Operation::Max],
                    "clamp" => &[Operation::Max, Operation::Min],
                    "saturating_sub" => &[Operation::SaturatingSub],
                    "rem_euclid" => &[Operation::RemEuclid],
                    _ => return Index::Unknown,
                };
                if operations.len() != call.args.len() {
                    return Index::Unknown;
                }
                let receiver = self.value(&call.receiver);
                let steps = operations.iter().zip(&call.args);
                steps.fold(receiver, |value, (&operation, argument)| {
                    Index::binary(operation, value, self.value(argument))
                })
            }
            Expr::If(syn::ExprIf {
                cond, then_branch, else_branch: Some((_, otherwise)), ..
            }) if !binds(cond) => Index::select(
                self.truth(cond),
                self.block_value(then_branch),
                self.value(otherwise),
            ),
            expr @ Expr::Match(_) => self
                .over_branches(expr, Self::value, Index::select)
                .map_or(Index::Unknown, Index::loose),
            Expr::Block(block) if block.label.is_none() => self.block_value(&block.block),
            Expr::Unsafe(block) => self.block_value(&block.block),
            expr => intrinsic::of(expr).map_or(Index::Unknown, |(intrinsic, arguments)| {
                self.intrinsic_value(intrinsic, &arguments)
            }),
        }
    }

    fn block_value(&mut self, block: &syn::Block) -> Index {
        self.at_end(block, Self::value).unwrap_or(Index::Unknown)
    }

    fn leaf(&self, expr: &Expr) -> Option<Leaf> {
        self.leaf_with(expr, names_a_constant)
    }

    /// `is_constant` judges what is not a variable.
    fn leaf_with(&self, expr: &Expr, is_constant: fn(&Expr) -> bool) -> Option<Leaf> {
        let expr = unparenthesized(expr);
        let (subject, length) = match expr {
            // The cast is done on the host, so the value may be a float or an enum.
            Expr::Cast(cast) => {
                let is_constant =
                    |expr: &Expr| matches!(expr, Expr::Path(_)) || names_a_constant(expr);
                return Some(Leaf::Cast(
                    self.leaf_with(&cast.expr, is_constant)?.into(),
                    cast_target(&cast.ty)?,
                ));
            }
            Expr::MethodCall(call) if call.method == "len" => {
                (unparenthesized(measured(expr)?), true)
            }
            _ => (expr, false),
        };
        match Place::of(subject).map(|place| (self.local(&place.root).is_some(), self.outer(place)))
        {
            Some((true, _)) => None,
            Some((_, Some(place))) => {
                let invariant = !self.assigned.iter().any(|assigned| assigned.overlaps(&place));
                invariant.then_some(Leaf::Captured(Capture { place, length }))
            }
            _ => (self.trusts_constants && is_constant(subject))
                .then(|| Leaf::Constant { path: subject.clone().into(), length }),
        }
    }

    /// When `expr`, a `bool`, is true.
    pub fn truth(&mut self, expr: &Expr) -> Condition {
        let expr = unparenthesized(expr);
        match expr {
            Expr::Unary(syn::ExprUnary { op: UnOp::Not(_), expr, .. }) => {
                self.truth(expr).negated()
            }
            Expr::Block(block) if block.label.is_none() => self.local_for(expr).truth,
            Expr::Binary(_) if binds(expr) => Condition::Unknown,
            Expr::Binary(syn::ExprBinary { left, op, right, .. }) => match op {
                BinOp::And(_) => Condition::all(vec![self.truth(left), self.truth(right)]),
                BinOp::Or(_) => {
                    Condition::all(vec![self.truth(left).negated(), self.truth(right).negated()])
                        .negated()
                }
                _ => match (op, self.value(left), self.value(right)) {
                    (_, Index::Unknown, _) | (_, _, Index::Unknown) => Condition::Unknown,
                    (BinOp::Lt(_), a, b) | (BinOp::Gt(_), b, a) => Condition::Less(a, b),
                    (BinOp::Ge(_), a, b) | (BinOp::Le(_), b, a) => Condition::Less(a, b).negated(),
                    (BinOp::Eq(_), a, b) => Condition::Equal(a, b),
                    (BinOp::Ne(_), a, b) => Condition::Equal(a, b).negated(),
                    _ => Condition::Unknown,
                },
            },
            _ => {
                match (Name::of(expr).and_then(|name| self.local(&name)).cloned(), self.value(expr))
                {
                    (Some(local), _) => local.truth,
                    (_, flag @ Index::Leaf(_)) => {
                        Condition::Equal(flag, Index::Literal(0)).negated()
                    }
                    _ => Condition::Unknown,
                }
            }
        }
    }

    /// The bounds of a `for` loop's range.
    pub fn bounds(&mut self, iterator: &Expr) -> Option<Bounds> {
        let Expr::Range(syn::ExprRange { start: Some(start), limits, end: Some(end), .. }) =
            unparenthesized(iterator)
        else {
            return None;
        };
        let inclusive = matches!(limits, syn::RangeLimits::Closed(_));
        let bounds = Bounds { start: self.value(start), end: self.value(end), inclusive };
        let is_known = |bound: &Index| *bound != Index::Unknown && !bound.is_loose();
        (is_known(&bounds.start) && is_known(&bounds.end)).then_some(bounds)
    }
}

/// Whether a condition has a `let` in it, whose names would hide others.
pub(super) fn binds(condition: &Expr) -> bool {
    match condition {
        Expr::Let(_) => true,
        Expr::Binary(binary) => binds(&binary.left) || binds(&binary.right),
        _ => false,
    }
}

/// Rules out enum variants such as `None`, whose type may depend on where they stand.
fn names_a_constant(expr: &Expr) -> bool {
    match expr {
        Expr::Field(field) => names_a_constant(&field.base),
        Expr::Path(syn::ExprPath { path, .. }) => path.segments.last().is_some_and(|last| {
            !last.ident.to_string().contains(char::is_lowercase)
                || (path.segments.len() == 1 && last.ident != "None")
        }),
        _ => false,
    }
}

fn integer_type(name: &str) -> Option<&'static str> {
    INTEGER_TYPES.into_iter().find(|known| *known == name)
}

pub(super) fn cast_target(ty: &Type) -> Option<&'static str> {
    integer_type(&ty.to_token_stream().to_string())
}
