//! Indices multiplied out, so that differently spelt ones can be compared.
//!
//! Casts are ignored, so nothing that safety depends on may be concluded here, except by `simplify`.

use std::collections::BTreeMap;

use super::ir::{Index, Operation};

const MAX_TERMS: usize = 64;

/// The coefficient of each product of variables and invariants. None is zero.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Polynomial(BTreeMap<Vec<Index>, i128>);

impl Polynomial {
    pub fn of(index: &Index) -> Option<Self> {
        Self::expand(index, false)
    }

    /// An index that is congruent to this one, and has no variable that cancels out.
    pub fn simplify(index: &Index) -> Option<Index> {
        let terms = Self::expand(index, true)?.0.into_iter().map(|(factors, coefficient)| {
            let coefficient =
                (coefficient != 1 || factors.is_empty()).then_some(Index::Literal(coefficient));
            factors
                .into_iter()
                .chain(coefficient)
                .reduce(|a, b| Index::binary(Operation::Mul, a, b))
        });
        Some(
            terms
                .flatten()
                .reduce(|a, b| Index::binary(Operation::Add, a, b))
                .unwrap_or(Index::Literal(0)),
        )
    }

    /// Whether it is below zero when its factors are above.
    pub fn looks_negative(&self) -> bool {
        !self.0.is_empty() && self.0.values().all(|&coefficient| coefficient < 0)
    }

    fn expand(index: &Index, keeps_casts: bool) -> Option<Self> {
        let of = |index: &Index| Self::expand(index, keeps_casts);
        let polynomial = match index {
            Index::Unknown | Index::Binary(Operation::Between, ..) => return None,
            Index::Loose(_) if keeps_casts => return None,
            Index::Literal(value) => Self::default().plus(Vec::new(), *value)?,
            Index::Cast(inner, _) | Index::Binary(Operation::Like, inner, _) if !keeps_casts => {
                of(inner)?
            }
            Index::Binary(Operation::Add, a, b) => of(a)?.plus_multiple(&of(b)?, 1)?,
            Index::Binary(Operation::Sub, a, b) => of(a)?.plus_multiple(&of(b)?, -1)?,
            Index::Binary(Operation::Mul, a, b) => {
                let (a, b, mut product) = (of(a)?, of(b)?, Self::default());
                for ((left, x), (right, y)) in
                    a.0.iter().flat_map(|left| b.0.iter().map(move |right| (left, right)))
                {
                    let mut factors = [&left[..], right].concat();
                    factors.sort();
                    product = product.plus(factors, x.checked_mul(*y)?)?;
                }
                product
            }
            _ => Self::default().plus(vec![index.clone()], 1)?,
        };
        (polynomial.0.len() <= MAX_TERMS).then_some(polynomial)
    }

    fn plus(mut self, factors: Vec<Index>, coefficient: i128) -> Option<Self> {
        let sum = self.0.remove(&factors).unwrap_or(0).checked_add(coefficient)?;
        self.0.extend((sum != 0).then_some((factors, sum)));
        Some(self)
    }

    /// `self + multiple * other`.
    pub fn plus_multiple(self, other: &Self, multiple: i128) -> Option<Self> {
        other
            .0
            .iter()
            .try_fold(self, |sum, (factors, x)| sum.plus(factors.clone(), x.checked_mul(multiple)?))
    }

    /// The value, if it is a literal.
    pub fn literal(&self) -> Option<i128> {
        self.0.keys().all(Vec::is_empty).then(|| self.0.values().sum())
    }

    /// How much it grows with a step of the variable at `depth`, in which it is affine.
    pub fn slope(&self, depth: usize) -> Self {
        let is_it =
            |factor: &Index| matches!(factor, Index::Variable { depth: own, .. } if *own == depth);
        let terms = self.0.iter().filter(|(factors, _)| factors.iter().any(is_it));
        Self(
            terms
                .map(|(factors, x)| {
                    (factors.iter().filter(|factor| !is_it(factor)).cloned().collect(), *x)
                })
                .collect(),
        )
    }
}
