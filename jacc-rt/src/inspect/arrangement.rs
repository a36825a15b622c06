//! Which iterations each device runs, and which elements it holds for the indices that were inspected.

use std::sync::Arc;

use jacc_kernels::{Extent, Window};

use crate::analysis::Footprint;
use crate::analysis::shape::{Access, Irregular, Watched};
use crate::plan::{Coherence, Plan, Share, Split, Subject, Task};
use crate::sets::{IndexSet, Span};

#[derive(Clone)]
pub struct Arrangement {
    pub irregular: &'static Irregular,
    pub split: Split,
    /// By watched view, and then by device.
    pub windows: Vec<Vec<Window>>,
    /// Whether each device runs the stores of all iterations, and keeps those in its windows.
    pub filters: bool,
}

/// One launch of an irregular loop or of its inspector.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Pass {
    /// Finds the windows of this stage.
    Measure(usize),
    /// Clears the claims on the scattered arrays.
    Clear,
    /// Makes them.
    Claim,
    Loop,
}

impl Arrangement {
    /// One device runs all the iterations, and holds all of each watched array.
    pub fn whole(subject: &Subject, irregular: &'static Irregular) -> Self {
        let all = |watched: &Watched| {
            let len = subject.instance.layouts[subject.instance.shape.views[watched.view]].len;
            vec![Window { start: 0, count: len, len }; subject.machine.devices.len()]
        };
        // The last device's copy of a private array is the one that is kept.
        let split = Split::whole(&subject.nest.space, subject.binding.freedom.devices - 1);
        let windows = irregular.watched.iter().map(all).collect();
        Arrangement { irregular, split, windows, filters: false }
    }

    pub fn watched(&self) -> impl Iterator<Item = (&'static Watched, &[Window])> {
        self.irregular.watched.iter().zip(self.windows.iter().map(Vec::as_slice))
    }

    /// By device, the length of a view, if that is one of those that describe a window.
    pub fn lens(&self, view: usize) -> Option<Vec<usize>> {
        self.watched().find_map(|(watched, windows)| {
            let which = view.checked_sub(watched.window).filter(|&which| which < 2)?;
            Some(windows.iter().map(|window| window.as_lens()[which]).collect())
        })
    }

    pub fn plan(&self, subject: &Subject, before: &[Arc<Coherence>]) -> Plan {
        let mut plan = subject.plan_tasks(&self.tasks(subject, Pass::Loop), before);
        subject.record_zones(&self.split, &mut plan);
        plan
    }

    /// Those of a [`Measure`](Pass::Measure) are the split's shares.
    pub fn tasks(&self, subject: &Subject, pass: Pass) -> Vec<Task> {
        let (all, mut tasks) = (&subject.nest.space, Vec::new());
        for Share { device, space } in self.split.shares() {
            let mut add = |space: Vec<Extent>, slice, kernel| {
                let footprint = self.footprint(subject, device, &space, pass, slice);
                tasks.push(Task { device, space, footprint, kernel, skipped_parts: 0 });
            };
            match pass {
                Pass::Measure(stage) => add(space, Some(stage), 0),
                Pass::Clear | Pass::Claim => {
                    let space = if self.filters { all.clone() } else { space };
                    add(space, self.irregular.scatter_stage(), 0)
                }
                Pass::Loop => {
                    let others = if self.filters { rest(all, &space) } else { Vec::new() };
                    add(space, None, 0);
                    others.into_iter().for_each(|it| add(it, Some(self.irregular.stages()), 1));
                }
            }
        }
        tasks
    }

    /// What the derived kernel numbered `slice` touches, or else the loop's own.
    fn footprint(
        &self,
        subject: &Subject,
        device: usize,
        space: &[Extent],
        pass: Pass,
        slice: Option<usize>,
    ) -> Footprint {
        let (shape, layouts) = (subject.instance.shape, &subject.instance.layouts);
        let is_affine = |access: &Access| {
            access.is_made_by(slice) && self.watched().all(|(it, _)| it.view != access.view)
        };
        let mut footprint = subject.instance.footprint_of(subject.nest, space, is_affine);
        if slice.is_none() {
            subject.add_copies(device, &mut footprint);
        }
        let mut add = |view: usize, words: IndexSet, needs: bool, writes: bool| {
            let array = shape.views[view];
            footprint.reach[view] = (!words.is_empty()).then(|| words.hull());
            for (sets, applies) in [(&mut footprint.needs, needs), (&mut footprint.writes, writes)]
            {
                if applies {
                    sets[array] = sets[array].union(&words);
                }
            }
        };
        for (watched, windows) in self.watched() {
            if shape.uses(watched.view, slice) {
                let words = layouts[shape.views[watched.view]].element_words as i64;
                let words = if words > 0 {
                    elements(windows[device]).scaled(words)
                } else {
                    IndexSet::default()
                };
                add(watched.view, words, true, watched.scattered);
            }
            if let (Some(claims), Pass::Clear | Pass::Claim) = (watched.claims, pass) {
                let start = (device * widest(windows)) as i64;
                let block = start..start + windows[device].count as i64;
                add(claims, block.into(), pass == Pass::Claim, true);
            }
        }
        footprint
    }
}

/// How many claims each device has room for.
pub fn widest(windows: &[Window]) -> usize {
    windows.iter().map(|window| window.count).max().unwrap_or(0)
}

pub fn elements(window: Window) -> IndexSet {
    let (start, (straight, wrapped)) = (window.start as i64, window.pieces());
    let pieces: [Span; 2] = [0..wrapped as i64, start..start + straight as i64];
    let [low, high] = pieces.map(IndexSet::from);
    low.union(&high)
}

/// Boxes that together are `all` without `own`.
fn rest(all: &[Extent], own: &[Extent]) -> Vec<Vec<Extent>> {
    let sides = |level: usize| {
        let before = Extent { start: all[level].start, end: own[level].start };
        let after = Extent { start: own[level].end, end: all[level].end };
        let sides = [before, after].into_iter().filter(|side| side.count() > 0);
        sides.map(move |side| [&own[..level], &[side], &all[level + 1..]].concat())
    };
    (0..all.len()).flat_map(sides).collect()
}
