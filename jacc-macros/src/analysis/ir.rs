//! Indices and guards as the macro knows them. `jacc_rt::shape` is their form at run time.

use std::rc::Rc;

/// Larger expressions count as unknown, since each `let` can double the size.
const MAX_NODES: usize = 200;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Index {
    Unknown,
    Literal(i128),
    /// A value that is the same in every iteration, by its number among the loop's leaves.
    Leaf(usize),
    /// The variable of the loop at `depth`. It is not `typed` if its bounds are literals.
    Variable {
        depth: usize,
        typed: bool,
    },
    Binary(Operation, Rc<Index>, Rc<Index>),
    /// A cast to the primitive integer type of this name.
    Cast(Rc<Index>, &'static str),
    Select(Rc<Condition>, Rc<Index>, Rc<Index>),
    /// A value that only narrows down what is read. For all else it counts as unknown.
    Loose(Rc<Index>),
}

/// The names are those of `jacc_rt::shape::Operator`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Operation {
    Add,
    Sub,
    Mul,
    Div,
    Rem,
    RemEuclid,
    Shl,
    Shr,
    Min,
    Max,
    SaturatingSub,
    Between,
    Count,
    CountInclusive,
    Like,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Condition {
    Unknown,
    Less(Index, Index),
    Equal(Index, Index),
    Not(Rc<Condition>),
    All(Vec<Condition>),
    ForEach(usize, Bounds),
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Bounds {
    pub start: Index,
    pub end: Index,
    pub inclusive: bool,
}

/// The names are those of `jacc_rt::shape::Effect`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Effect {
    Read,
    Update,
    Overwrite,
}

/// The names are those of `jacc_rt::shape::Role`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Role {
    #[default]
    Divided,
    Atomic,
    Accumulated,
    Private,
    Scanned,
}

impl Index {
    pub fn binary(operation: Operation, left: Index, right: Index) -> Index {
        let folded = match (operation, &left, &right) {
            (_, Index::Unknown, _) | (_, _, Index::Unknown) => return Index::Unknown,
            (Operation::Add, Index::Literal(a), Index::Literal(b)) => a.checked_add(*b),
            (Operation::Sub, Index::Literal(a), Index::Literal(b)) => a.checked_sub(*b),
            (Operation::Mul, Index::Literal(a), Index::Literal(b)) => a.checked_mul(*b),
            (Operation::Min, Index::Literal(a), Index::Literal(b)) => Some(*a.min(b)),
            (Operation::Div, Index::Literal(a), Index::Literal(b)) => a.checked_div(*b),
            (Operation::Count, Index::Literal(a), Index::Literal(b)) => {
                b.checked_sub(*a).map(|count| count.max(0))
            }
            (Operation::CountInclusive, Index::Literal(a), Index::Literal(b)) => {
                b.checked_sub(*a).map(|count| count.saturating_add(1).max(0))
            }
            _ => None,
        };
        folded.map_or_else(
            || Index::Binary(operation, left.into(), right.into()).limited(),
            Index::Literal,
        )
    }

    pub fn cast(self, ty: &'static str) -> Index {
        if self == Index::Unknown { self } else { Index::Cast(self.into(), ty).limited() }
    }

    pub fn select(condition: Condition, then: Index, otherwise: Index) -> Index {
        if then == Index::Unknown || otherwise == Index::Unknown {
            return Index::Unknown;
        }
        Index::Select(condition.into(), then.into(), otherwise.into()).limited()
    }

    pub fn loose(self) -> Index {
        match self {
            Index::Unknown | Index::Loose(_) => self,
            _ => Index::Loose(self.into()).limited(),
        }
    }

    pub fn is_loose(&self) -> bool {
        self.nodes().iter().any(|node| matches!(node, Index::Loose(_)))
    }

    fn limited(self) -> Index {
        if self.nodes().len() > MAX_NODES { Index::Unknown } else { self }
    }

    /// This and all its subexpressions.
    pub fn nodes(&self) -> Vec<&Index> {
        let mut nodes = vec![self];
        match self {
            Index::Binary(_, a, b) => nodes.extend(a.nodes().into_iter().chain(b.nodes())),
            Index::Cast(inner, _) | Index::Loose(inner) => nodes.extend(inner.nodes()),
            Index::Select(condition, a, b) => {
                nodes.extend([condition.nodes(), a.nodes(), b.nodes()].concat())
            }
            _ => {}
        }
        nodes
    }

    /// The depths of the loop variables that it uses, with repeats.
    pub fn variables(&self) -> impl Iterator<Item = usize> {
        self.nodes().into_iter().filter_map(|node| match node {
            Index::Variable { depth, .. } => Some(*depth),
            _ => None,
        })
    }

    pub fn is_invariant(&self) -> bool {
        !self.nodes().iter().any(|node| {
            matches!(
                node,
                Index::Unknown
                    | Index::Loose(_)
                    | Index::Variable { .. }
                    | Index::Binary(Operation::Between, ..)
            )
        })
    }

    /// Whether the launch can tell its type.
    pub fn is_typed(&self) -> bool {
        match self {
            Index::Unknown | Index::Literal(_) => false,
            Index::Variable { typed, .. } => *typed,
            Index::Leaf(_) | Index::Cast(..) => true,
            Index::Loose(inner) => inner.is_typed(),
            Index::Binary(Operation::Count | Operation::CountInclusive, ..) => true,
            Index::Binary(Operation::Like, _, typed)
            | Index::Binary(Operation::Shl | Operation::Shr, typed, _) => typed.is_typed(),
            Index::Binary(_, a, b) | Index::Select(_, a, b) => a.is_typed() || b.is_typed(),
        }
    }

    /// Whether it is affine in the loop variables, or chooses among such, or lies between known bounds.
    pub fn is_piecewise_affine(&self) -> bool {
        match self {
            Index::Unknown | Index::Loose(_) => false,
            Index::Literal(_) | Index::Leaf(_) | Index::Variable { .. } => true,
            Index::Cast(inner, _) => inner.is_piecewise_affine(),
            Index::Select(_, a, b) => a.is_piecewise_affine() && b.is_piecewise_affine(),
            Index::Binary(Operation::Between, ..) => !self.is_loose(),
            Index::Binary(operation, a, b) => {
                let linear = match operation {
                    Operation::Mul => a.is_invariant() || b.is_invariant(),
                    Operation::Shl => b.is_invariant(),
                    Operation::Div | Operation::Rem | Operation::RemEuclid | Operation::Shr => {
                        self.is_invariant()
                    }
                    _ => true,
                };
                linear && a.is_piecewise_affine() && b.is_piecewise_affine()
            }
        }
    }

    /// Whether the launch will know its values exactly, unless the arithmetic overflows.
    pub fn is_exact(&self) -> bool {
        let exact = |node: &&Index| match node {
            Index::Select(..) | Index::Binary(Operation::Between, ..) => false,
            Index::Binary(
                Operation::Min
                | Operation::Max
                | Operation::SaturatingSub
                | Operation::Count
                | Operation::CountInclusive,
                ..,
            ) => node.is_invariant(),
            // Without a loop variable in it, what is cast may well be a float.
            Index::Cast(inner, _) if matches!(**inner, Index::Binary(..)) => {
                inner.is_typed() && !inner.is_invariant()
            }
            _ => true,
        };
        self.is_piecewise_affine() && self.nodes().iter().all(exact)
    }
}

impl Condition {
    pub const ALWAYS: Condition = Condition::All(Vec::new());

    pub fn never() -> Condition {
        Condition::ALWAYS.negated()
    }

    pub fn all(parts: Vec<Condition>) -> Condition {
        let all = Condition::All(parts);
        if all.nodes().len() > MAX_NODES { Condition::Unknown } else { all }
    }

    pub fn negated(self) -> Condition {
        match self {
            Condition::Unknown => self,
            Condition::Not(inner) => Rc::unwrap_or_clone(inner),
            _ => Condition::Not(self.into()),
        }
    }

    /// All the subexpressions of the indices in it. An unknown condition counts as an unknown index.
    pub fn nodes(&self) -> Vec<&Index> {
        match self {
            Condition::Unknown => vec![&Index::Unknown],
            Condition::Less(a, b)
            | Condition::Equal(a, b)
            | Condition::ForEach(_, Bounds { start: a, end: b, .. }) => {
                [a.nodes(), b.nodes()].concat()
            }
            Condition::Not(inner) => inner.nodes(),
            Condition::All(parts) => parts.iter().flat_map(Condition::nodes).collect(),
        }
    }

    /// Whether the launch will know exactly which iterations meet it: they form boxes.
    pub fn is_exact(&self) -> bool {
        match self {
            Condition::Unknown => false,
            Condition::Less(a, b) | Condition::Equal(a, b) => {
                let mut variables = a.variables().chain(b.variables());
                let of_integers = match variables.next() {
                    Some(first) => variables.all(|other| other == first),
                    None => matches!(a, Index::Literal(_)) || matches!(b, Index::Literal(_)),
                };
                of_integers && a.is_exact() && b.is_exact()
            }
            Condition::Not(inner) => inner.is_exact(),
            Condition::All(parts) => parts.iter().all(Condition::is_exact),
            Condition::ForEach(_, bounds) => {
                bounds.is_invariant() && bounds.start.is_exact() && bounds.end.is_exact()
            }
        }
    }
}

impl Bounds {
    pub fn is_invariant(&self) -> bool {
        self.start.is_invariant() && self.end.is_invariant()
    }

    /// The trip count, if both bounds are literals.
    pub fn literal_count(&self) -> Option<i128> {
        match (&self.start, &self.end) {
            (Index::Literal(start), Index::Literal(end)) => {
                end.checked_sub(*start)?.checked_add(self.inclusive.into())
            }
            _ => None,
        }
    }
}
