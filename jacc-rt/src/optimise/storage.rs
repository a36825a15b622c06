//! Decides, from the last group backwards, what need not be stored and which copies are exchanges.

use std::hash::BuildHasher;
use std::sync::Arc;

use foldhash::fast::FixedState;

use super::group::Group;
use super::liveness::Liveness;
use super::schedule::View;
use super::{
    Exchange, Fate, Fusion, Program, Schedule, Single, Step, circles, dead, tables, views,
};
use crate::adapt::Placement;
use crate::analysis::shape::Effect;

use crate::fusion::{Manner, Recipe};
use crate::sets::IndexSet;
use crate::site::Analysis;

/// On the host, a shorter copy stays within a core's cache.
const LEAST_EXCHANGED_BYTES: f64 = 128e3;

pub fn settle(program: &Program, groups: Vec<Group>, schedule: &mut Schedule) {
    let mut walk = Walk {
        program,
        liveness: Liveness::at_the_end(program),
        later: (program.due..program.loops.len()).collect(),
        refilled: vec![IndexSet::default(); program.arrays.len()],
    };
    // Those that stay will read their arrays after all the groups.
    let mut staying = schedule.spare.clone();
    staying.sort();
    staying.iter().rev().for_each(|&spare| walk.liveness.step_back(&program.loops[spare]));
    walk.later.extend(staying);
    schedule.steps = groups.into_iter().rev().map(|group| walk.step(group)).collect();
    schedule.steps.reverse();
}

/// What is known of the program after the group at hand.
struct Walk<'a> {
    program: &'a Program<'a>,
    liveness: Liveness,
    later: Vec<usize>,
    /// By array, what the later groups are sure to store.
    refilled: Vec<IndexSet>,
}

impl Walk<'_> {
    fn step(&mut self, Group { loops, recipe }: Group) -> Step {
        let fusion = recipe.map(|recipe| self.fusion(&loops, recipe));
        let locals: Vec<_> = fusion.iter().flat_map(Fusion::locals).collect();
        let mut members = Vec::new();
        for &number in loops.iter().rev() {
            let it = &self.program.loops[number];
            members.insert(0, Single { number, exchange: self.exchange(number) });
            self.liveness.step_back(it);
            for (array, effects) in it.effects().filter(|(array, _)| !locals.contains(array)) {
                self.refilled[array] = self.refilled[array].union(&effects.overwrites);
            }
        }
        self.later.extend(loops);
        match fusion {
            Some(mut fusion) => {
                fusion.members = members;
                let placement = self.program.loops[fusion.members[0].number].traits.placement;
                if fusion.recipe.manner == Manner::Stencil && placement == Placement::Cpu {
                    fusion.circles = circles::find(self.program, &fusion);
                    fusion.tables = tables::find(self.program, &fusion);
                }
                Step::Fused(Box::new(fusion))
            }
            None => Step::Single(members.remove(0)),
        }
    }

    fn exchange(&self, number: usize) -> Option<Exchange> {
        let (program, it) = (self.program, &self.program.loops[number]);
        let ([from, to], setting) = (it.copies()?, program.setting);
        let words = &it.effects().find(|(array, _)| *array == to)?.1.overwrites;
        let (source, target) = (program.arrays[from], program.arrays[to]);
        let is_alike = (source.words, source.element) == (target.words, target.element);
        let (is_possible, least) = match it.traits.placement {
            // The source must get values of its own type again, which may differ in a lifetime.
            Placement::Cpu => (
                setting.host_exchanges && words.is_subset(&self.refilled[from]),
                LEAST_EXCHANGED_BYTES,
            ),
            Placement::Devices(_) => (true, setting.least_exchanged_bytes),
        };
        // What lies outside has to move instead.
        let pays =
            source.bytes(words.count()) >= least && words.count() >= source.words as i64 / 4 * 3;
        let is_legal = is_possible && is_alike && !source.is_fixed && !target.is_fixed;
        (is_legal
            && (pays || setting.eager)
            && !it.traits.reduces
            && self.liveness.is_dead(from, words))
        .then(|| Exchange { from, to, words: words.clone() })
    }

    /// Gives the fields their views. It leaves out the members.
    fn fusion(&self, loops: &[usize], mut recipe: Recipe) -> Fusion {
        let (program, arrays) = (self.program, self.program.arrays_of(loops));
        let in_place = program.loops[loops[0]].traits.placement == Placement::Cpu;
        let (mut views, mut bytes) = (Vec::new(), 0.0);
        let (locals, spare) = match recipe.manner {
            Manner::Pointwise => self.locals(loops, &arrays, &recipe),
            Manner::Stencil => Default::default(),
        };
        for (field, &array) in recipe.fields.iter_mut().zip(&arrays) {
            let (effects, facts) = (program.effects(loops, array), program.arrays[array]);
            let mut view = |written: &IndexSet, is_shadow| {
                views.push(View { array, written: written.clone(), is_shadow });
                views.len() - 1
            };
            match (&field.lattice, recipe.manner) {
                _ if locals.contains(&array) => continue,
                (Some(lattice), Manner::Stencil) if !in_place => {
                    let hull = views::of_cells(
                        lattice,
                        &lattice.written,
                        facts.word_size,
                        Effect::Overwrite,
                    )
                    .words();
                    let is_stored = !self.liveness.is_dead(array, &effects.writes);
                    let is_loaded = !effects.reads.is_empty()
                        || (is_stored && !hull.is_subset(&effects.overwrites));
                    field.input = is_loaded.then(|| view(&IndexSet::default(), false));
                    field.output = is_stored.then(|| view(&hull, is_loaded));
                }
                _ => {
                    field.input = Some(view(&effects.writes, false));
                    field.output = field.input.filter(|_| !effects.writes.is_empty());
                    field.lattice =
                        field.lattice.take().filter(|_| recipe.manner == Manner::Stencil);
                }
            }
            bytes += facts
                .bytes(effects.reads.count() + field.output.map_or(0, |_| effects.writes.count()));
        }
        let analysis = Analysis::of(views::instance(program, loops, &recipe, &views));
        let saved_bytes = loops.iter().map(|&it| program.bytes(it)).sum::<f64>() - bytes;
        let keys: Vec<_> = loops.iter().map(|&it| program.loops[it].key).collect();
        let fingerprint = FixedState::default().hash_one((keys, &recipe));
        Fusion {
            members: Vec::new(),
            recipe: Arc::new(recipe),
            arrays,
            views,
            analysis,
            spare,
            saved_bytes,
            fingerprint,
            circles: Vec::new(),
            tables: Vec::new(),
        }
    }

    /// The arrays that only pass values within a pointwise group, and the members that stay as
    /// spares in case one of those is read after all.
    fn locals(
        &self,
        loops: &[usize],
        arrays: &[usize],
        recipe: &Recipe,
    ) -> (Vec<usize>, Vec<usize>) {
        let program = self.program;
        let (mut locals, mut spare) = (Vec::new(), Vec::new());
        let passes = |array: usize| {
            let field = arrays.iter().position(|&it| it == array).expect("it is among them");
            let effects = program.effects(loops, array);
            (recipe.fields[field].lattice.is_some() && effects.reads.is_empty()).then_some(effects)
        };
        for &array in arrays {
            if passes(array).is_some_and(|it| self.liveness.is_dead(array, &it.writes)) {
                locals.push(array);
            }
        }
        for (position, &number) in loops.iter().enumerate() {
            let it = &program.loops[number];
            let &[array] = &it.written().collect::<Vec<_>>()[..] else { continue };
            let writes =
                |other: &usize, array: usize| program.loops[*other].written().any(|it| it == array);
            let is_repeatable =
                it.traits.is_cheap && !it.traits.reduces && it.summary.is_idempotent();
            let after = || loops[position + 1..].iter().chain(&self.later);
            let keeps_its_inputs = it.arrays.iter().flatten().all(|&own| {
                let is_lost =
                    locals.contains(&own) && !spare.iter().any(|spare| writes(spare, own));
                !is_lost && !after().any(|other| writes(other, own))
            });
            let is_alone = !loops[..position].iter().any(|other| writes(other, array))
                && !self.later.iter().any(|&other| program.loops[other].mentions(array));
            let is_scratch = program.arrays[array].fate == Fate::Scratch && passes(array).is_some();
            if is_scratch
                && is_repeatable
                && is_alone
                && keeps_its_inputs
                && dead::may_stay(program, number)
            {
                locals.push(array);
                spare.push(number);
            }
        }
        (locals, spare)
    }
}
