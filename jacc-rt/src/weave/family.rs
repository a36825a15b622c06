//! The patterns of fused loops. A capture is a constant in them until it is seen to change.

use std::sync::Arc;

use foldhash::HashMap;

use super::ensemble::{Source, note_changes};
use super::pattern::Pattern;
use super::tuning::{MOST_PATTERNS, MOST_RECIPES};
use super::{Bytes, Refusal};
use crate::device_code::{self, KernelCode};
use crate::fusion::{Fused, Recipe};
use crate::recycled::List;

/// By the members' keys.
#[derive(Default)]
pub struct Families(HashMap<List<u64>, Vec<Family>>);

/// The patterns of one recipe.
struct Family {
    recipe: Arc<Recipe>,
    reduces: bool,
    patterns: Vec<Arc<Pattern>>,
    /// The parameters that the first was made for.
    first: Vec<Bytes>,
    /// By member and byte, whether it has had another value.
    varies: Vec<Vec<bool>>,
    /// Why there are to be no more.
    refusal: Option<Refusal>,
}

impl Families {
    /// One that fits these parameters of the members. It is made if need be.
    pub fn pattern(&mut self, fused: Fused, members: &[Bytes]) -> Result<Arc<Pattern>, Refusal> {
        let keys = || fused.kernels.iter().map(|kernel| kernel.key());
        let (families, reduces) =
            (self.0.entry(keys().collect()).or_default(), fused.reducing.is_some());
        let known =
            families.iter().position(|it| it.reduces == reduces && it.recipe == *fused.recipe);
        let position = known.unwrap_or(families.len());
        if position == MOST_RECIPES {
            return Err("the loops' sizes keep changing");
        }
        if known.is_none() {
            families.push(Family::new(fused, members));
        }
        let family = &mut families[position];
        let fitting = family.patterns.iter().position(|pattern| pattern.fits(members));
        let position = fitting.unwrap_or(family.patterns.len());
        if fitting.is_none() {
            family.refusal.map_or(Ok(()), Err)?;
            let codes: Option<Vec<_>> = keys().map(device_code::get).collect();
            let made = codes
                .ok_or("a loop has no GPU code")
                .and_then(|codes| family.grow(&codes, members));
            made.inspect_err(|&refusal| family.refusal = Some(refusal))?;
        }
        Ok(family.patterns[position].clone())
    }
}

impl Family {
    fn new(fused: Fused, members: &[Bytes]) -> Self {
        // What differs between two steps of one loop, such as the time, will have other values later.
        let varies = fused.kernels.iter().zip(members).map(|(kernel, own)| {
            let mut varies = vec![false; own.len()];
            let steps = fused.kernels.iter().zip(members).filter(|it| it.0.key() == kernel.key());
            steps.for_each(|(_, other)| note_changes(&mut varies, own, other));
            varies
        });
        Family {
            recipe: fused.recipe.clone(),
            reduces: fused.reducing.is_some(),
            patterns: Vec::new(),
            first: members.to_vec(),
            varies: varies.collect(),
            refusal: None,
        }
    }

    fn grow(&mut self, codes: &[&'static KernelCode], members: &[Bytes]) -> Result<(), Refusal> {
        if self.patterns.len() == MOST_PATTERNS {
            return Err("a value that the loops' indices depend on keeps changing");
        }
        for ((varies, first), own) in self.varies.iter_mut().zip(&self.first).zip(members) {
            note_changes(varies, first, own);
        }
        let attempt = |heeds_changes: bool| {
            let source = |member: usize| Source {
                code: codes[member],
                parameters: &members[member],
                varies: if heeds_changes { &self.varies[member] } else { &[] },
            };
            Pattern::new(
                &self.recipe,
                &Vec::from_iter((0..members.len()).map(source)),
                self.reduces,
            )
        };
        // Registers can stand for an array only if all that its indices depend on is constant.
        let pattern = attempt(true).or_else(|_| attempt(false))?;
        self.patterns.push(Arc::new(pattern));
        Ok(())
    }
}
