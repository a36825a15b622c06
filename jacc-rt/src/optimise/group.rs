//! Cuts a program into groups, and moves loops ahead of independent ones to join them.

use super::liveness::Liveness;
use super::pointwise::Overlay;
use super::{Array, Program, Refusal, stencil};
use crate::adapt::Placement;
use crate::fusion::{Recipe, sweep};
use crate::report::{Note, Rule};
use crate::weave;

/// How many loops another may overtake.
const MOST_OVERTAKEN: usize = 8;
const MOST_MEMBERS: usize = 48;
/// Beyond this many instructions, a kernel runs out of registers and is slow to compile.
const MOST_INSTRUCTIONS: usize = 4000;
/// Starting a loop on a GPU takes as long as moving this many bytes.
const BYTES_PER_LAUNCH: f64 = 4e6;
/// Arrays smaller than this are in a cache for the next loop anyway.
const CACHED_BYTES: f64 = 4e6;
/// Blocking must cut the traffic by this factor more than pointwise fusion does, to pay for margins.
const LEAST_GAIN: f64 = 1.3;
/// A device's share must be this many margins long.
const MARGINS_PER_SHARE: i64 = 16;

pub struct Group {
    pub loops: Vec<usize>,
    /// Set if there are several. Its fields are [`Program::arrays_of`] the loops, and have no views yet.
    pub recipe: Option<Recipe>,
}

/// Whether any of the loops might be grouped or exchanged. It takes no time to tell.
pub fn is_promising(program: &Program) -> bool {
    let is_outside_caches = |number: usize| {
        let it = &program.loops[number];
        let arrays = it.arrays.iter().flatten().map(|&array| program.arrays[array]);
        // Two of them together may outgrow the cache.
        let bytes =
            arrays.map(|it| it.bytes(it.words as i64)).sum::<f64>().max(program.bytes(number));
        it.traits.placement != Placement::Cpu || bytes >= CACHED_BYTES / 2.0
    };
    program.arrays.iter().any(Array::may_go)
        || program.loops.iter().any(|it| it.copies().is_some())
        || (0..program.loops.len()).any(is_outside_caches)
}

pub fn form(program: &Program, live: &[usize], notes: &mut Vec<(usize, Note)>) -> Vec<Group> {
    let grouper = Grouper { program, dead_after: dead_after(program, live) };
    let (mut rest, mut groups) = (live.to_vec(), Vec::new());
    while !rest.is_empty() {
        let (mut group, mut refusal) = grouper.pointwise(&rest);
        if let Some(longer) = grouper.stencil(&rest, &group) {
            (group, refusal) = (longer, None);
        }
        notes.extend(refusal.map(|(number, reason)| (number, Note::Refused(reason))));
        let overtaking = group.loops.iter().zip(&rest).filter(|(member, next)| member != next);
        notes.extend(overtaking.map(|(&member, _)| (member, Note::Fired(Rule::Moved))));
        rest.retain(|number| !group.loops.contains(number));
        groups.push(group);
    }
    groups
}

fn dead_after(program: &Program, live: &[usize]) -> Vec<Option<Liveness>> {
    let (mut liveness, mut after) = (Liveness::at_the_end(program), vec![None; program.due]);
    for &number in live.iter().rev() {
        after[number] = Some(liveness.clone());
        liveness.step_back(&program.loops[number]);
    }
    after
}

struct Grouper<'a> {
    program: &'a Program<'a>,
    /// By live loop.
    dead_after: Vec<Option<Liveness>>,
}

impl Grouper<'_> {
    /// The first of `rest`, and those that can follow it at once and that `admits` takes. Also gives
    /// the first loop that has an array in common with them and was refused.
    fn gather(
        &self,
        rest: &[usize],
        mut admits: impl FnMut(&[usize], usize) -> Result<(), Refusal>,
    ) -> (Vec<usize>, Option<(usize, Refusal)>) {
        let loops = &self.program.loops;
        let (mut members, mut overtaken, mut refusal) = (vec![rest[0]], Vec::new(), None);
        for &number in &rest[1..] {
            let it = &loops[number];
            let is_free = !overtaken.iter().any(|&other: &usize| it.conflicts_with(&loops[other]));
            match is_free
                .then(|| self.may_join(&members, number).and_then(|()| admits(&members, number)))
            {
                Some(Ok(())) => members.push(number),
                refused => {
                    let reason =
                        refused.and_then(Result::err).filter(|_| self.is_related(&members, number));
                    refusal = refusal.or(reason.map(|reason| (number, reason)));
                    overtaken.push(number);
                }
            }
            if overtaken.len() > MOST_OVERTAKEN || members.len() == MOST_MEMBERS {
                break;
            }
        }
        (members, refusal)
    }

    fn is_related(&self, members: &[usize], number: usize) -> bool {
        let loops = &self.program.loops;
        members.iter().any(|&member| loops[member].shares_an_array_with(&loops[number]))
    }

    /// What any fusion needs.
    fn may_join(&self, members: &[usize], number: usize) -> Result<(), Refusal> {
        let loops = &self.program.loops;
        let ends = [&loops[members[0]], &loops[number]];
        let all = members.iter().chain([&number]);
        if members.iter().any(|&it| loops[it].traits.reduces) {
            Err("that one ends in a reduction")
        } else if ends[0].traits.placement != ends[1].traits.placement {
            Err("the loops run in different places")
        } else if ends.iter().any(|it| it.traits.is_tuned) {
            Err("one of the loops has a tuning clause")
        } else if ends.iter().any(|it| !it.summary.is_regular) {
            Err(
                "one of the loops shares elements among its iterations, or has an inner one in order",
            )
        } else if all.map(|&it| loops[it].instructions).sum::<usize>() > MOST_INSTRUCTIONS {
            Err("the kernel would be too long")
        } else {
            Ok(())
        }
    }

    /// Whether fusion could save the CPU any traffic. It does if an array need not be stored.
    fn outgrows_the_cache(&self, members: &[usize], number: usize) -> bool {
        let program = self.program;
        let arrays = program
            .arrays_of(&[members, &[number]].concat())
            .into_iter()
            .map(|it| program.arrays[it]);

        program.loops[number].traits.placement != Placement::Cpu
            || program.setting.eager
            || arrays.clone().any(|it| it.may_go())
            || arrays.map(|it| it.bytes(it.words as i64)).sum::<f64>() >= CACHED_BYTES
    }

    fn pointwise(&self, rest: &[usize]) -> (Group, Option<(usize, Refusal)>) {
        let program = self.program;
        let mut overlay = Overlay::new(program, rest[0]);
        let (loops, refusal) = self.gather(rest, |members, number| {
            let is_short = |&it: &usize| {
                program.bytes(it) < BYTES_PER_LAUNCH && program.loops[it].traits.is_cheap
            };
            let saves_a_launch = (program.loops[number].traits.placement != Placement::Cpu
                || program.setting.eager)
                && members.iter().chain([&number]).all(is_short);
            if !self.is_related(members, number) && !saves_a_launch {
                return Err("the loops have no array in common");
            }
            if !self.outgrows_the_cache(members, number) {
                return Err("their arrays stay in the cache anyway");
            }
            overlay.add(number)
        });
        let recipe = (loops.len() > 1).then(|| overlay.recipe());
        (Group { loops, recipe }, refusal)
    }

    /// The run of stencils that gains most from one pass, if that beats the `pointwise` group.
    fn stencil(&self, rest: &[usize], pointwise: &Group) -> Option<Group> {
        let program = self.program;
        let (loops, _) = self.gather(rest, |members, number| {
            let fits = self.is_related(members, number) && !program.loops[number].traits.reduces;
            fits.then_some(()).ok_or("")
        });
        let is_cached = loops.iter().all(|&it| program.bytes(it) < CACHED_BYTES / 2.0);
        if is_cached && !program.setting.eager {
            return None;
        }
        let mut best = (
            if program.setting.eager { 0.0 } else { LEAST_GAIN * self.gain(&pointwise.loops) },
            None,
        );
        // A short run may lack the loop that shows an array's shape.
        let mut failures = 0;
        for loops in (pointwise.loops.len() + 1..=loops.len()).map(|len| &loops[..len]) {
            match stencil::overlay(program, loops) {
                None if failures < 4 => failures += 1,
                Some(recipe) if self.suits(loops, &recipe) => {
                    let gain = self.gain(loops);
                    if gain >= best.0 {
                        best = (gain, Some(Group { loops: loops.to_vec(), recipe: Some(recipe) }));
                    }
                }
                _ => break,
            }
        }
        best.1
    }

    fn suits(&self, loops: &[usize], recipe: &Recipe) -> bool {
        let program = self.program;
        let arrays: Vec<_> =
            program.arrays_of(loops).into_iter().map(|it| program.arrays[it]).collect();
        let bytes: f64 = arrays.iter().map(|it| it.bytes(it.words as i64)).sum();
        let Placement::Devices(devices) = program.loops[loops[0]].traits.placement else {
            return sweep::suits(recipe, bytes);
        };
        // Each written array may need a shadow.
        let all = program.arrays.iter().map(|it| it.bytes(it.words as i64));
        let has_room =
            all.sum::<f64>() + bytes < 0.8 * (devices * program.setting.device_memory) as f64;
        let is_long =
            recipe.space[0].count() >= MARGINS_PER_SHARE * devices as i64 * recipe.margin(0);
        has_room && (is_long || program.setting.eager) && weave::suits(recipe)
    }

    /// By what factor one pass cuts the traffic of some loops.
    fn gain(&self, loops: &[usize]) -> f64 {
        let program = self.program;
        let bytes = |array: usize| {
            let users = || {
                loops.iter().flat_map(|&it| program.loops[it].effects()).filter(|it| it.0 == array)
            };
            let first = users().next().expect("a loop uses it").1;
            let widest = users()
                .map(|(_, it)| &it.writes)
                .max_by_key(|it| it.count())
                .expect("a loop uses it");
            let last = loops
                .iter()
                .rfind(|&&it| program.loops[it].mentions(array))
                .expect("a loop uses it");
            let is_dead =
                self.dead_after[*last].as_ref().is_some_and(|it| it.is_dead(array, widest));
            let read = users().map(|(_, it)| it.reads.count()).max().unwrap_or(0);
            let loaded = if 2 * first.overwrites.count() > read { 0 } else { read };
            program.arrays[array].bytes(loaded + if is_dead { 0 } else { widest.count() })
        };
        let fused: f64 = program.arrays_of(loops).into_iter().map(bytes).sum();
        loops.iter().map(|&it| program.bytes(it)).sum::<f64>() / fused.max(1.0)
    }
}
