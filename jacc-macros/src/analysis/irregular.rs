//! Decides which indices an inspector finds, in which stages, and whether writes can be filtered.

use std::collections::BTreeMap;

use syn::ExprForLoop;

use super::ir::{Effect, Index, Role};
use super::slice::{Slice, Slicer, Store};
use super::{MAX_VIEWS, ParallelLoop};
use crate::syntax::directive::{LoopClauses, Manner};

/// Each is a kernel to compile, and to wait for.
const MAX_STAGES: usize = 4;
/// What an inspector finds of each takes 32 of the 512 bytes that results have.
const MAX_WATCHED: usize = 15;
/// Each is sliced by itself first.
const MAX_TARGETS: usize = 128;

/// The kernels that are derived from a loop whose indices the launch cannot know.
pub struct Irregular {
    pub watched: Vec<Watched>,
    /// Each reads only what earlier ones have found the windows of.
    pub stages: Vec<Slice>,
    /// What a device runs of other devices' iterations, and the stores in that.
    pub filter: Option<(Slice, Vec<Store>)>,
    /// How many arrays of claims follow the loop's own.
    pub claim_arrays: usize,
}

/// A view whose window an inspector finds.
pub struct Watched {
    pub view: usize,
    pub stage: usize,
    /// Its position among those of its stage.
    pub slot: usize,
    /// The first of the two views that describe the window.
    pub window: usize,
    /// Whether the loop writes through it.
    pub is_scattered: bool,
    /// The view in which iterations claim its elements, unless the user vouches for them.
    pub claims: Option<usize>,
}

impl ParallelLoop {
    /// What an inspector finds of the access.
    pub fn watching(&self, access: usize) -> Option<&Watched> {
        let watched = self.irregular.iter().flat_map(|irregular| &irregular.watched);
        let mut watched = watched.filter(|_| self.facts.accesses[access].is_use());
        watched.find(|watched| watched.view == self.view_of[access])
    }

    /// The view through which the loop scatters into the access's array, if it does.
    pub fn scattering(&self, access: usize) -> Option<&Watched> {
        let mut watched = self.irregular.iter().flat_map(|irregular| &irregular.watched);
        watched
            .find(|it| it.is_scattered && self.views[it.view] == self.facts.accesses[access].array)
    }

    /// The arrays that iterations divide among them, at indices that the launch cannot tell apart.
    pub fn scattered(&self) -> impl Iterator<Item = usize> {
        let arrays = 0..self.facts.arrays.len();
        arrays.filter(|&array| self.role(array) == Role::Divided && self.facts.is_scattered(array))
    }
}

/// Gives the loop an inspector if it needs one, and can have it. That then covers all its scatters.
/// `nest` must be the very loop that was analysed.
pub fn add_inspector(nest: &ExprForLoop, clauses: &LoopClauses, analysed: &mut ParallelLoop) {
    let scattered: Vec<_> = analysed.scattered().collect();
    let is_wanted = match clauses.manner {
        Manner::Parallel => true,
        Manner::Kernels => scattered.is_empty(),
        Manner::Serial => false,
    };
    let targets = targets(analysed, &scattered);
    if !is_wanted || !(1..=MAX_TARGETS).contains(&targets.len()) {
        return;
    }
    let Some(slicer) = Slicer::new(nest, analysed) else { return };
    let Some(groups) = stages(analysed, &slicer, &targets, &scattered) else { return };
    let most = MAX_WATCHED.min((MAX_VIEWS - analysed.views.len()) / 4);
    if !(1..=most).contains(&groups.len()) {
        return;
    }
    let groups = with_reads_apart(analysed, groups, most);
    let of_stage = |stage| groups.iter().filter(move |((own, _), _)| *own == stage);
    let slice = |stage| {
        slicer.up_to(&of_stage(stage).flat_map(|(_, group)| group).copied().collect::<Vec<_>>())
    };
    let count = groups.iter().map(|((stage, _), _)| stage + 1).max().unwrap_or(0);
    let Some(stages) = (0..count).map(slice).collect() else { return };
    let filter = filter(analysed, &slicer, &scattered);

    let mut irregular = Irregular { watched: Vec::new(), stages, filter, claim_arrays: 0 };
    for ((stage, array), group) in groups {
        let (view, is_scattered) =
            (analysed.views.len(), group.iter().any(|&it| writes(analysed, it)));
        group.iter().for_each(|&access| analysed.view_of[access] = view);
        analysed.views.extend([array; 3]);
        let claims = (is_scattered && clauses.independent.is_none()).then(|| {
            analysed.views.push(analysed.facts.arrays.len() + irregular.claim_arrays);
            irregular.claim_arrays += 1;
            view + 3
        });
        let slot = irregular.watched.iter().filter(|other| other.stage == stage).count();
        irregular.watched.push(Watched {
            view,
            stage,
            slot,
            window: view + 1,
            is_scattered,
            claims,
        });
    }
    analysed.irregular = Some(irregular);
}

/// The targets that share a window, after their stage and array.
type Group = ((usize, usize), Vec<usize>);

fn writes(analysed: &ParallelLoop, access: usize) -> bool {
    analysed.facts.accesses[access].effect != Effect::Read
}

/// Gives a scattered array's reads a window of their own, which may then overlap other devices'.
/// It makes at `most` this many groups.
fn with_reads_apart(analysed: &ParallelLoop, groups: Vec<Group>, most: usize) -> Vec<Group> {
    let (mut room, mut apart) = (most - groups.len(), Vec::new());
    for (key, group) in groups {
        let (written, read): (Vec<_>, Vec<_>) = group.iter().partition(|&&it| writes(analysed, it));
        if room > 0 && !written.is_empty() && !read.is_empty() {
            apart.extend([(key, written), (key, read)]);
            room -= 1;
        } else {
            apart.push((key, group));
        }
    }
    apart
}

/// All uses of the scattered arrays, and the reads of others that could be of any element.
fn targets(analysed: &ParallelLoop, scattered: &[usize]) -> Vec<usize> {
    let facts = &analysed.facts;
    let is_target = |&number: &usize| {
        let access = &facts.accesses[number];
        let is_gathered = access.index.first() == Some(&Index::Unknown)
            && analysed.role(access.array) == Role::Divided
            && facts.uses_of(access.array).all(|other| !other.index.is_empty());
        access.is_use() && (is_gathered || scattered.contains(&access.array))
    };
    (0..facts.accesses.len()).filter(is_target).collect()
}

/// The targets that can be inspected, by stage and array. `None` if a scatter is not among them.
fn stages(
    analysed: &ParallelLoop,
    slicer: &Slicer,
    targets: &[usize],
    scattered: &[usize],
) -> Option<Vec<Group>> {
    let array = |access: usize| analysed.facts.accesses[access].array;
    // An array stays whole if one of its indices cannot be found, or depends on itself.
    let (mut whole, mut inputs) = (Vec::new(), Vec::new());
    for &target in targets {
        match slicer.up_to(&[target]).filter(|slice| !slice.accesses.contains(&target)) {
            Some(slice) => inputs.push((target, slice.accesses)),
            None => whole.push(array(target)),
        }
    }
    // A target's inputs include those of its inputs, so this puts each after what it depends on.
    inputs.sort_by_key(|(_, accesses)| accesses.len());
    let stage_of = loop {
        let mut stage_of = BTreeMap::new();
        for (target, accesses) in inputs.iter().filter(|(it, _)| !whole.contains(&array(*it))) {
            let earlier = accesses.iter().filter_map(|access| stage_of.get(access));
            stage_of.insert(*target, earlier.map(|stage| stage + 1).max().unwrap_or(0));
        }
        match stage_of.iter().find(|(_, stage)| **stage == MAX_STAGES) {
            Some((&target, _)) => whole.push(array(target)),
            None => break stage_of,
        }
    };
    if scattered.iter().any(|array| whole.contains(array)) {
        return None;
    }
    // One kernel makes all the claims.
    let is_scatter = |target: usize| scattered.contains(&array(target));
    let claiming =
        stage_of.iter().filter(|(it, _)| is_scatter(**it)).map(|(_, stage)| *stage).max();
    let mut groups = BTreeMap::<_, Vec<_>>::new();
    for (&target, &stage) in &stage_of {
        let stage = claiming.filter(|_| is_scatter(target)).unwrap_or(stage);
        groups.entry((stage, array(target))).or_default().push(target);
    }
    Some(groups.into_iter().collect())
}

/// The slice that only stores into the scattered arrays, if nothing else uses those.
fn filter(
    analysed: &ParallelLoop,
    slicer: &Slicer,
    scattered: &[usize],
) -> Option<(Slice, Vec<Store>)> {
    let facts = &analysed.facts;
    let uses = facts.accesses.iter().enumerate();
    let uses = uses.filter(|(_, access)| access.is_use() && scattered.contains(&access.array));
    let stores: Vec<_> = uses.map(|(number, _)| slicer.store(number)).collect::<Option<_>>()?;
    let slice = slicer.running(&stores).filter(|_| !stores.is_empty())?;
    // Another device would be writing it.
    let is_changing = |&access: &usize| {
        let array = facts.accesses[access].array;
        facts.accesses[access].is_use() && facts.is_written(array) && !scattered.contains(&array)
    };
    (!slice.accesses.iter().any(is_changing)).then_some((slice, stores))
}
