//! Runs an inspector's stages on the devices, and arranges the loop by what they find.

use jacc_kernels::Window;
use jacc_kernels::inspector::{Findings, Hull};

use super::arrangement::elements;
use super::balance::Balance;
use super::{Arrangement, Inspection, Pass};
use crate::erased::Results;
use crate::plan::{Share, Split, Subject};
use crate::sets::IndexSet;

/// How many splits are measured at most.
const TRIES: usize = 6;

/// What one task of an inspector has found.
pub struct Found(Results);

impl Found {
    /// `None` if the task has given up.
    ///
    /// # Safety
    ///
    /// The results must be [`Findings`].
    pub unsafe fn new(results: Results) -> Option<Self> {
        Some(Found(results)).filter(|found| !found.summary().gave_up)
    }

    pub fn summary(&self) -> Findings<0> {
        // SAFETY: all findings start alike.
        unsafe { self.0.get() }
    }

    /// # Safety
    ///
    /// The findings must have this slot.
    unsafe fn hulls(&self, slot: usize) -> [Hull; 2] {
        // SAFETY: the hulls follow the summary.
        unsafe {
            self.0.0.as_ptr().add(size_of::<Findings<0>>()).cast::<[Hull; 2]>().add(slot).read()
        }
    }
}

type Runner<'a> = &'a mut dyn FnMut(&Arrangement, &[Pass]) -> Result<Option<Vec<Found>>, String>;

pub struct Search<'a> {
    pub subject: Subject<'a>,
    /// It starts out [whole](Arrangement::whole).
    pub arrangement: Arrangement,
    /// Whether the loop has a filter that the devices can run.
    pub can_filter: bool,
    /// Launches some passes, and gives what each task of the last has found, or `None` if the loop
    /// is about to panic. An error says why it cannot run on the devices.
    pub run: Runner<'a>,
}

/// What ends a search early.
enum Stop {
    Doomed,
    Failed(String),
}

impl Search<'_> {
    /// `split` is the one that the affine accesses suggest.
    pub fn inspect(mut self, split: Split) -> Result<Inspection, String> {
        match self.arrange(split).and_then(|()| self.finds_conflict()) {
            Ok(false) => Ok(Inspection::Arranged(self.arrangement, Default::default())),
            Ok(true) => Ok(Inspection::Conflict),
            Err(Stop::Doomed) => Ok(Inspection::Doomed),
            Err(Stop::Failed(error)) => Err(error),
        }
    }

    fn run(&mut self, passes: &[Pass]) -> Result<Vec<Found>, Stop> {
        (self.run)(&self.arrangement, passes).map_err(Stop::Failed)?.ok_or(Stop::Doomed)
    }

    fn arrange(&mut self, split: Split) -> Result<(), Stop> {
        if self.subject.machine.devices.len() == 1 {
            return Ok(());
        }
        let whole = std::mem::replace(&mut self.arrangement.split, split);
        self.turn_away();
        let found = self.balance()?;
        self.narrow(0, &found);
        for stage in 1..self.arrangement.irregular.stages() {
            let found = self.run(&[Pass::Measure(stage)])?;
            self.narrow(stage, &found);
        }
        match self.writes_apart() {
            true => {}
            false if self.can_filter => self.filter(),
            false => self.arrange(whole)?,
        }
        Ok(())
    }

    /// Empties each window, and starts it opposite the device's own part of the array. An inspector
    /// keeps what lies before that apart, so a wrapped halo does not seem to span the array.
    fn turn_away(&mut self) {
        let (machine, devices) = (self.subject.machine, self.subject.binding.freedom.devices);
        for windows in &mut self.arrangement.windows {
            for (device, window) in windows.iter_mut().enumerate() {
                let len = window.len as i64;
                let bound = |device: usize| machine.count_before(len, device.min(devices), devices);
                let opposite = (bound(device) + bound(device + 1) + len) / 2 % len.max(1);
                *window = Window { start: opposite as usize, count: 0, ..*window };
            }
        }
    }

    /// Runs the first stage on better and better splits, and keeps the best.
    fn balance(&mut self) -> Result<Vec<Found>, Stop> {
        let mut found = self.run(&[Pass::Measure(0)])?;
        let [cut] = &self.arrangement.split.cuts[..] else { return Ok(found) };
        let (mut bounds, machine) = (cut.bounds.clone(), self.subject.machine);
        let parts = bounds.len() - 1;
        if found.len() < parts || !self.subject.instance.shape.open_ended {
            return Ok(found);
        }
        let mut balance =
            Balance::new((0..=parts).map(|it| machine.share_before(it, parts)).collect());
        let (mut tried, mut best) = (Vec::new(), None);
        loop {
            let work = |(found, share): (&Found, Share)| {
                let iterations: i64 = share.space.iter().map(|extent| extent.count()).product();
                found.summary().work as f64 + iterations as f64
            };
            let work: Vec<_> =
                found.iter().zip(self.arrangement.split.shares()).map(work).collect();
            let imbalance = balance.record(&bounds, &work);
            if best.as_ref().is_none_or(|(least, _, _)| imbalance < *least) {
                best = Some((imbalance, bounds.clone(), found));
            }
            tried.push(bounds);
            match balance.next(imbalance).filter(|it| tried.len() < TRIES && !tried.contains(it)) {
                Some(next) => bounds = next,
                None => break,
            }
            self.arrangement.split.cuts[0].bounds.clone_from(&bounds);
            found = self.run(&[Pass::Measure(0)])?;
        }
        let (_, bounds, found) = best.expect("one has been tried");
        self.arrangement.split.cuts[0].bounds = bounds;
        Ok(found)
    }

    /// Sets the windows that a stage has found.
    fn narrow(&mut self, stage: usize, found: &[Found]) {
        let Arrangement { irregular, split, windows, .. } = &mut self.arrangement;
        let watched = irregular.watched.iter().zip(windows);
        for (watched, windows) in watched.filter(|(watched, _)| watched.stage == stage) {
            for (share, found) in split.shares().into_iter().zip(found) {
                let window = &mut windows[share.device];
                // SAFETY: the macro has numbered the slots of this stage's findings.
                *window = enclosing(unsafe { found.hulls(watched.slot) }, window.len);
            }
        }
    }

    /// Whether no two devices write in the same part of a scattered array.
    fn writes_apart(&self) -> bool {
        self.arrangement.watched().filter(|(watched, _)| watched.scattered).all(|(_, windows)| {
            let all = union(windows).count() as usize;
            all == windows.iter().map(|window| window.count).sum::<usize>()
        })
    }

    /// Whether one device reads a part of a scattered array in which another writes.
    fn reads_across(&self) -> bool {
        let (views, watched) = (self.subject.instance.shape.views, || self.arrangement.watched());
        watched().filter(|(write, _)| write.scattered).any(|(write, written)| {
            let mut uses = watched().filter(|(other, _)| views[other.view] == views[write.view]);
            uses.any(|(_, used)| {
                let all = union(written);
                used.iter().zip(written).any(|(&used, &own)| {
                    !elements(used).intersection(&all.difference(&elements(own))).is_empty()
                })
            })
        })
    }

    /// Lets each device run these derived kernels for all iterations.
    fn widen(&mut self, slices: &[Option<usize>]) {
        let Arrangement { irregular, split, windows, filters } = &mut self.arrangement;
        let is_read = |view| slices.iter().any(|&it| self.subject.instance.shape.uses(view, it));
        for (watched, windows) in irregular.watched.iter().zip(windows) {
            if !watched.scattered && is_read(watched.view) {
                let (all, len) = (union(windows).hull(), windows[0].len);
                let (start, count) = (all.start as usize, (all.end - all.start) as usize);
                split
                    .shares()
                    .iter()
                    .for_each(|it| windows[it.device] = Window { start, count, len });
            }
        }
        *filters = true;
    }

    /// Gives each device a block of each scattered array, and all that the stores' indices read.
    fn filter(&mut self) {
        let Arrangement { irregular, split, windows, .. } = &mut self.arrangement;
        let (shares, slices) =
            (split.shares(), [irregular.scatter_stage(), Some(irregular.stages())]);
        for (_, windows) in irregular.watched.iter().zip(windows).filter(|(it, _)| it.scattered) {
            let (all, len) = (union(windows).hull(), windows[0].len);
            let bound = |part| {
                let bound = self.subject.machine.count_before(len as i64, part, shares.len());
                bound.clamp(all.start, all.end) as usize
            };
            for (part, share) in shares.iter().enumerate() {
                let (start, end) = (bound(part), bound(part + 1));
                windows[share.device] = Window { start, count: end - start, len };
            }
        }
        self.widen(&slices);
    }

    fn finds_conflict(&mut self) -> Result<bool, Stop> {
        if !self.arrangement.irregular.makes_claims() {
            return Ok(false);
        }
        let for_the_loop = self.arrangement.clone();
        // A device has the claims on what it writes, so it must then look at the others' reads too.
        if self.reads_across() {
            self.widen(&[self.arrangement.irregular.scatter_stage()]);
        }
        let found = self.run(&[Pass::Clear, Pass::Claim])?;
        self.arrangement = for_the_loop;
        Ok(found.iter().any(|found| found.summary().conflict))
    }
}

fn union(windows: &[Window]) -> IndexSet {
    windows.iter().fold(IndexSet::default(), |all, &window| all.union(&elements(window)))
}

/// The window that holds both hulls. It wraps around only if that makes it much shorter, since the
/// device then needs twice the room.
fn enclosing([below, above]: [Hull; 2], len: usize) -> Window {
    let (start, end) = (below.start.min(above.start), below.end.max(above.end));
    let straight = Window { start: start.min(end), count: end.saturating_sub(start), len };
    if below.start > below.end || above.start > above.end {
        return straight;
    }
    let wrapped = Window { start: above.start, count: len - above.start + below.end, len };
    if wrapped.count <= straight.count / 4 * 3 { wrapped } else { straight }
}
