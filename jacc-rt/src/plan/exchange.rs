//! Plans how one array takes over another's buffers, in place of a copy from it.

use std::sync::Arc;

use super::coherence::{Coherence, Window};
use super::command::{Buffer, Command, Place};
use super::transfer::copies;
use crate::sets::IndexSet;

/// What an exchange of the target, which is array 0, and the source, which is array 1, takes.
pub struct Trade {
    /// They name the buffers as they are beforehand.
    pub commands: Vec<Command>,
    pub after: [Arc<Coherence>; 2],
    /// By array, what would be lost unless the host had it first.
    pub stranded: [IndexSet; 2],
}

/// The target gets the source's `words`, which the source then no longer has. All else keeps its values.
/// `None` unless the devices have all of those.
pub fn plan_exchange([target, source]: [&Coherence; 2], words: &IndexSet) -> Option<Trade> {
    let missing =
        source.windows.iter().fold(words.clone(), |left, it| left.difference(&it.current));
    missing.is_empty().then_some(())?;
    let place = |array, it: &Window| {
        Place::Device(Buffer { array, device: it.device, frame: it.frame.clone() })
    };
    let (mut commands, mut windows) = (Vec::new(), Vec::new());
    for new in &source.windows {
        let mut current = new.current.intersection(words);
        for (_, old) in target.windows_on(new.device) {
            let rim = new.frame.share_of(&old.current.difference(words).difference(&current));
            commands.extend(copies(&place(0, old), &place(1, new), &rim));
            current = current.union(&rim);
        }
        windows.push(Window { current, ..new.clone() });
    }
    let taken = Coherence {
        host: target.host.difference(words),
        windows,
        zones: source.zones.clone(),
        ..target.clone()
    };
    // What the host has of the words is old, but nothing reads it.
    let mut left = Coherence { host: source.host.union(words), ..source.clone() };
    left.inherit(target);
    let lost = |it: &Coherence| {
        it.windows.iter().fold(it.own.difference(&it.host), |lost, it| lost.difference(&it.current))
    };
    Some(Trade {
        commands,
        stranded: [lost(&taken), lost(&left)],
        after: [taken, left].map(Arc::new),
    })
}
