//! Splits the [parts](crate::analysis::shape::LoopShape::parts) of a body each in its own way, where
//! no one split leaves all that they write in place.

use std::sync::Arc;

use super::{Coherence, Plan, Split, Subject, Task};
use crate::analysis::Instance;

impl Subject<'_> {
    /// `None` unless that moves less than `whole`, the split of the whole body, and is safe.
    pub(super) fn plan_by_parts(&self, whole: &Split, before: &[Arc<Coherence>]) -> Option<Plan> {
        let parts = self.instance.shape.parts;
        if parts < 2 || self.machine.devices.len() == 1 || !self.nest.divisible {
            return None;
        }
        let only = |mask: u32| Instance { skipped_parts: !mask, ..self.instance.clone() };
        let mut groups: Vec<(u32, Split)> = Vec::new();
        for part in (0..parts).map(|part| 1 << part) {
            let split = Subject { instance: &only(part), ..*self }.choose_split(before);
            match groups.iter_mut().find(|(_, known)| known.shares() == split.shares()) {
                Some((mask, _)) => *mask |= part,
                None => groups.push((part, split)),
            }
        }
        let instances: Vec<_> = groups.iter().map(|&(mask, _)| only(mask)).collect();
        let subjects = instances.iter().map(|instance| Subject { instance, ..*self });
        let groups: Vec<_> = subjects.zip(groups.iter().map(|(_, split)| split)).collect();
        let apart: u64 = groups.iter().map(|(subject, split)| subject.cost(split, before)).sum();
        if groups.len() < 2
            || apart >= self.cost(whole, before)
            || meet(groups.iter().map(|(it, _)| it))
        {
            return None;
        }

        let tasks = groups.iter().flat_map(|(subject, split)| {
            split.shares().into_iter().map(|share| subject.task(share.device, share.space))
        });
        let mut plan = self.plan_tasks(&tasks.collect::<Vec<Task>>(), before);
        groups.iter().for_each(|(subject, split)| subject.record_zones(split, &mut plan));
        Some(plan)
    }
}

/// Whether one of them may write an element that another uses.
fn meet<'a>(subjects: impl Iterator<Item = &'a Subject<'a>>) -> bool {
    let footprints: Vec<_> = subjects.map(|it| it.footprint(0, &it.nest.space)).collect();
    footprints.iter().enumerate().any(|(own, writer)| {
        let others = footprints.iter().enumerate().filter(|&(other, _)| other != own);
        let mut uses = others.flat_map(|(_, other)| [&other.needs, &other.writes]);
        uses.any(|used| {
            used.iter()
                .zip(&writer.writes)
                .any(|(used, written)| !used.intersection(written).is_empty())
        })
    })
}
