//! A launch's arrays, as the engine knows them.

use super::{ArrayId, Engine, ViewFacts};
use crate::analysis::{Instance, Nest};
use crate::backend::Job;
use crate::plan::{Binding, Freedom, Subject};
use crate::recycled::List;

/// An admitted array, as one loop uses it.
#[derive(Clone, Copy)]
pub struct Lent {
    pub id: ArrayId,
    /// In elements.
    pub len: usize,
    pub written: bool,
}

pub struct Bound {
    pub arrays: List<ArrayId>,
    pub views: List<ViewFacts>,
    pub binding: Binding,
}

impl Engine {
    /// For a loop that the first `devices` share. `lent` is by array of the loop, and `blocks` are as
    /// in [`Binding`], or empty.
    pub fn bind(
        &mut self,
        job: &Job,
        instance: &Instance,
        lent: &[Option<Lent>],
        blocks: &[Option<i64>],
        devices: usize,
    ) -> Bound {
        let mut blocks = List::from(blocks);
        blocks.resize(lent.len(), None);
        let mut arrays = List::default();
        let mut alias = |Lent { id, .. }| {
            arrays.iter().position(|&known| known == id).unwrap_or_else(|| {
                arrays.push(id);
                arrays.len() - 1
            })
        };
        let aliases = lent.iter().map(|it| it.map(&mut alias)).collect();
        let facts = |&array: &usize| ViewFacts {
            len: lent[array].map_or(0, |it| it.len),
            lens: None,
            written: lent[array].is_some_and(|it| it.written),
            device_stride: blocks[array]
                .zip(lent[array])
                .map_or(0, |(words, it)| words as usize * self.residents[&it.id].host.word_size),
        };
        let views: List<_> = instance.shape.views.iter().map(facts).collect();
        let freedom = Freedom {
            devices,
            fixed: !job.kernel.is_exact() && !job.unread,
            packs: job.fused.is_none() && self.packs(job, views.len()),
            blocks: job.fused.is_none() && self.blocks_pay,
        };
        Bound { arrays, views, binding: Binding { aliases, blocks, summing: job.summing, freedom } }
    }
}

impl Bound {
    pub fn subject<'a>(
        &'a self,
        engine: &Engine,
        instance: &'a Instance,
        nest: &'a Nest,
    ) -> Subject<'a> {
        Subject { instance, nest, binding: &self.binding, machine: engine.machine() }
    }
}
