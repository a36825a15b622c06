//! Puts a plan's copies and launches on queues, with the waits that keep them apart.

use std::collections::BTreeSet;

use super::command::{Command, Lane, Launch, Queue};

/// A launch, and whether it must wait for the copies between devices: it uses what they deliver,
/// or overwrites what they read.
pub struct Pending {
    pub launch: Launch,
    pub is_late: bool,
}

/// Orders each copy between devices after the earlier work at both its ends, and before the later.
/// Launches that are not late run beside the copies.
pub fn sequence(copies: Vec<Command>, launches: Vec<Pending>) -> Vec<Command> {
    let link = |copy: &Command| match copy {
        Command::Copy { from, to, .. } => {
            from.device().zip(to.device()).filter(|(from, to)| from != to)
        }
        _ => None,
    };
    let (mut between, mut commands): (Vec<_>, Vec<_>) =
        copies.into_iter().partition(|copy| link(copy).is_some());
    let links: BTreeSet<_> = between.iter().filter_map(link).collect();
    let lane_of = |device: usize| {
        let has_early = launches.iter().any(|it| it.launch.device == device && !it.is_late);
        Queue { device, lane: if has_early { Lane::Side } else { Lane::Main } }
    };
    let mut ready = BTreeSet::new();
    for &(from, to) in &links {
        ready.extend([from, to].map(|end| (Queue::main(end), lane_of(to))));
    }
    ready.retain(|(on, queue)| on != queue);
    for copy in &mut between {
        let queue = lane_of(copy.queue().device);
        if let Command::Copy { lane, .. } = copy {
            *lane = queue.lane;
        }
    }
    let done: BTreeSet<_> = ready.iter().map(|&(on, queue)| (queue, on)).collect();
    let (late, early): (Vec<_>, Vec<_>) = launches.into_iter().partition(|it| it.is_late);
    let started =
        |launches: Vec<Pending>| launches.into_iter().map(|it| Command::Launch(it.launch));

    commands.extend(signals(&ready));
    commands.extend(started(early));
    commands.extend(waits(&ready));
    commands.extend(between);
    commands.extend(signals(&done).chain(waits(&done)));
    commands.extend(started(late));
    commands
}

/// Each pair is a queue, and one that is to wait for it.
fn signals(pairs: &BTreeSet<(Queue, Queue)>) -> impl Iterator<Item = Command> {
    let signallers: BTreeSet<_> = pairs.iter().map(|&(on, _)| on).collect();
    signallers.into_iter().map(Command::Signal)
}

fn waits(pairs: &BTreeSet<(Queue, Queue)>) -> impl Iterator<Item = Command> {
    pairs.iter().map(|&(on, queue)| Command::Wait { queue, on })
}
