//! Lets an array take over the buffers of another, or of its own shadow.

use std::sync::Arc;

use super::{ArrayId, Engine, Resident};
use crate::backend::DeviceError;
use crate::plan::{Coherence, Trade, plan_exchange};
use crate::sets::IndexSet;

/// Set in the id of a shadow.
const SHADOW: ArrayId = 1 << 63;
/// If the devices keep changing what lies outside an exchange, a copy is quicker than saving that.
const MOST_RESCUES: u32 = 2;

/// What has come of trading some words between arrays in these states.
pub(super) struct KnownTrade {
    before: [Arc<Coherence>; 2],
    words: IndexSet,
    trade: Option<Arc<Trade>>,
}

impl Engine {
    /// A second set of buffers for an array, to be written and then [adopted](Self::adopt_shadow).
    /// It counts as current on the host, so nothing of it ever goes there.
    pub fn shadow(&mut self, id: ArrayId) -> ArrayId {
        let Resident { host, coherence, .. } = &self.residents[&id];
        let (host, state) = (*host, coherence.clone());
        match self.residents.get_mut(&(id | SHADOW)) {
            // That is how adoption leaves it.
            Some(shadow)
                if shadow.host.words == host.words && shadow.coherence.is_blank_like(&state) =>
            {
                (shadow.host, shadow.rescues) = (host, 0)
            }
            _ => self.admit(id | SHADOW, host, state.own.clone()),
        }
        id | SHADOW
    }

    /// Gives an array the `words` that have just been written in its shadow.
    pub fn adopt_shadow(&mut self, id: ArrayId, words: &IndexSet) -> Result<(), DeviceError> {
        self.trade([id, id | SHADOW], words, u32::MAX)
            .map(|done| assert!(done, "the devices have the words"))
    }

    /// Gives `to` the `words` of `from`, which has the same size and then holds any valid values there.
    /// Declines, with `false`, if a copy would be better.
    pub fn exchange(
        &mut self,
        to: ArrayId,
        from: ArrayId,
        words: &IndexSet,
    ) -> Result<bool, DeviceError> {
        self.trade([to, from], words, MOST_RESCUES)
    }

    /// Drops an array's device copies, and its shadow.
    pub fn discard(&mut self, id: ArrayId) {
        self.forget(id);
        self.forget(id | SHADOW);
    }

    /// Says that a loop which writes the array was lost to a driver error.
    pub fn lose(&mut self, id: ArrayId) {
        if let Some(resident) = self.residents.get_mut(&id) {
            Arc::make_mut(&mut resident.coherence).host = IndexSet::default();
        }
    }

    fn trade(
        &mut self,
        ids: [ArrayId; 2],
        words: &IndexSet,
        most_rescues: u32,
    ) -> Result<bool, DeviceError> {
        let Some(trade) = self.planned_trade(ids, words) else { return Ok(false) };
        let Trade { commands, after, stranded } = &*trade;
        if stranded.iter().any(|it| !it.is_empty()) {
            let rescues = &mut self.resident(ids[0]).rescues;
            if *rescues >= most_rescues {
                return Ok(false);
            }
            *rescues += 1;
            ids.iter().zip(stranded).try_for_each(|(&id, words)| self.download_set(id, words))?;
            return self.trade(ids, words, most_rescues);
        }
        self.carry_out(commands, &ids, None)?;
        let [Some(to), Some(from)] = self.residents.get_disjoint_mut(ids.each_ref()) else {
            unreachable!("both have been admitted")
        };
        std::mem::swap(&mut to.allocations, &mut from.allocations);
        [to.coherence, from.coherence] = after.clone();
        Ok(true)
    }

    fn planned_trade(&self, ids: [ArrayId; 2], words: &IndexSet) -> Option<Arc<Trade>> {
        let before = ids.map(|id| self.residents[&id].coherence.clone());
        self.trades.find_or_insert(
            |known| known.before == before && known.words == *words,
            || {
                let trade = plan_exchange(before.each_ref().map(|it| &**it), words).map(Arc::new);
                KnownTrade { before: before.clone(), words: words.clone(), trade }
            },
            |known| known.trade.clone(),
        )
    }
}
