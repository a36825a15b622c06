//! Runs plans on a model that tracks a version number for every element in every place.

use std::collections::{BTreeSet, HashMap};

use super::*;
use crate::analysis::shape::*;
use crate::analysis::{Layout, Verdict};
use crate::model::Timeline;
use crate::sets::Rows;

/// So large that even these small arrays get packed, and their loops overlapped.
const WORD_SIZE: usize = 1 << 23;

/// `l[k] + l[k + 1] * i + l[k + 2] * j`, of the leaves `l`.
macro_rules! affine {
    ($k:literal) => {
        Expr::Binary(
            Operator::Add,
            &Expr::Binary(
                Operator::Add,
                &Expr::Leaf($k),
                &Expr::Binary(Operator::Mul, &Expr::Leaf($k + 1), &Expr::Variable(0)),
            ),
            &Expr::Binary(Operator::Mul, &Expr::Leaf($k + 2), &Expr::Variable(1)),
        )
    };
}

const fn from_zero(leaf: usize) -> Bounds {
    Bounds { start: Expr::Literal(0), end: Expr::Leaf(leaf), inclusive: false }
}

const fn access(view: usize, effect: Effect, index: &'static [Expr]) -> Access {
    Access { view, effect, index, ..Access::READ }
}

/// `for i in 0..l[0] { for j in 0..l[1] { to[…] = from[…] + from[…] } }`
static GATHER: LoopShape = LoopShape {
    levels: &[from_zero(0), from_zero(1)],
    arrays: &[
        ArrayShape { name: "to", role: Role::Divided },
        ArrayShape { name: "from", role: Role::Divided },
    ],
    views: &[0, 1, 1],
    accesses: &[
        access(0, Effect::Overwrite, &[affine!(2)]),
        access(1, Effect::Read, &[affine!(5)]),
        access(2, Effect::Read, &[affine!(8)]),
    ],
    ..LoopShape::EMPTY
};

fn instance(leaves: [i64; 11], len: i64) -> Instance {
    let leaves = leaves.map(|leaf| Some((leaf.into(), IntegerType::INDEX))).to_vec();
    Instance {
        shape: &GATHER,
        leaves,
        layouts: vec![Layout::flat(len as usize, 1); 2],
        ordered: false,
        skipped_parts: 0,
        resolved: Vec::new(),
    }
}

fn two_arrays(len: i64) -> Vec<Arc<Coherence>> {
    (0..2).map(|_| Arc::new(Coherence::on_host((0..len).into(), WORD_SIZE))).collect()
}

fn plan(
    instance: &Instance,
    aliases: [usize; 2],
    states: &[Arc<Coherence>],
    freedom: Freedom,
) -> Option<Plan> {
    let Verdict::Parallel(nest) = &instance.verdict() else { return None };
    let binding = &Binding {
        aliases: aliases.into_iter().map(Some).collect(),
        blocks: [None; 2][..].into(),
        summing: false,
        freedom,
    };
    Some(
        Subject { instance, nest, binding, machine: &Machine::of_h100s(freedom.devices) }
            .plan(states),
    )
}

/// An array, a device (or the host), the window's frame, and an index.
type Cell = (usize, Option<usize>, [i64; 3], i64);

#[derive(Default)]
struct Model {
    held: HashMap<Cell, u32>,
    latest: HashMap<(usize, i64), u32>,
    buffers: Vec<Buffer>,
}

impl Model {
    fn cell(&self, place: &Place, index: i64) -> Cell {
        match place {
            &Place::Host { array } => (array, None, [0; 3], index),
            Place::Device(buffer) => {
                let Buffer { array, device, frame } = buffer;
                assert!(
                    self.buffers.contains(buffer)
                        && frame.members().contains_all(&(index..index + 1))
                );
                (*array, Some(*device), [frame.span.start, frame.span.end, frame.len()], index)
            }
        }
    }

    fn version(&self, cell: Cell) -> u32 {
        let on_host = cell.1.is_none().then_some(&0);
        *self.held.get(&cell).or(on_host).expect("nothing reads what was never delivered")
    }

    fn assert_current(&self, cell: Cell) {
        assert_eq!(self.version(cell), self.latest.get(&(cell.0, cell.3)).copied().unwrap_or(0));
    }

    /// Returns the iterations that ran.
    fn run(&mut self, commands: &[Command], leaves: [i64; 11], step: u32) -> Vec<(i64, i64)> {
        let mut iterations = Vec::new();
        for command in commands {
            match command {
                Command::Allocate(buffer) => self.buffers.push(buffer.clone()),
                Command::Free(buffer) => self.buffers.retain(|other| other != buffer),
                Command::Copy { from, to, part, .. } => {
                    for row in part.rows().flat_map(Rows::singly) {
                        for index in row.start as i64..(row.start + row.width) as i64 {
                            self.held
                                .insert(self.cell(to, index), self.version(self.cell(from, index)));
                        }
                    }
                }
                Command::Signal { .. } | Command::Wait { .. } => {}
                Command::Launch(Launch { space, views, .. }) => {
                    let columns = space[1].start..space[1].end;
                    for (i, j) in (space[0].start..space[0].end)
                        .flat_map(|i| columns.clone().map(move |j| (i, j)))
                    {
                        let [written, a, b] = [0, 1, 2].map(|view| {
                            let l = &leaves[2 + 3 * view..];
                            self.cell(
                                &Place::Device(views[view].clone().unwrap()),
                                l[0] + l[1] * i + l[2] * j,
                            )
                        });
                        self.assert_current(a);
                        self.assert_current(b);
                        self.held.insert(written, step);
                        self.latest.insert((written.0, written.3), step);
                        iterations.push((i, j));
                    }
                }
            }
        }
        iterations
    }
}

#[test]
fn every_iteration_runs_once_on_current_values_with_any_number_of_devices() {
    const LEN: i64 = 150;
    let mut rng = fastrand::Rng::with_seed(4);
    let (mut planned, mut packed, mut overlapped) = (0, 0, 0);
    for devices in (1..=9).cycle().take(270) {
        let mut model = Model::default();
        let mut states = two_arrays(LEN);
        for step in 1..12 {
            let mut leaves: [i64; 11] = std::array::from_fn(|_| rng.i64(0..13));
            leaves[..2].fill_with(|| rng.i64(1..10));
            let instance = instance(leaves, LEN);
            let aliases = if rng.bool() { [0, 1] } else { [1, 0] };
            let freedom = Freedom {
                devices,
                fixed: rng.u8(0..4) == 0,
                packs: rng.u8(0..4) > 0,
                blocks: true,
            };
            let Some(plan) = plan(&instance, aliases, &states, freedom) else { continue };
            let is_packed = |command: &&Command| matches!(command, Command::Allocate(it) if it.frame.packing.is_some());
            packed += plan.commands.iter().filter(is_packed).count();
            overlapped += plan.commands.iter().filter(|it| it.queue().lane == Lane::Side).count();
            let iterations = model.run(&plan.commands, leaves, step);
            assert_eq!(iterations.len() as i64, leaves[0] * leaves[1]);
            assert_eq!(iterations.iter().collect::<BTreeSet<_>>().len(), iterations.len());
            states = plan.after;
            planned += 1;
        }
        let (commands, state) = plan_download(&states[0], &(0..LEN).into(), true);
        model.run(&commands, [0; 11], 0);
        assert!(state.host_is_current());
        (0..LEN).for_each(|index| model.assert_current((0, None, [0; 3], index)));
    }
    assert!(planned > 1000 && packed > 100 && overlapped > 10);
}

/// The plans of the first steps of a stencil that reads the rows above and below, back and forth.
fn stencil_plans(n: i64, devices: usize) -> Vec<Plan> {
    let instance = instance([n - 2, n - 2, n + 1, n, 1, 1, n, 1, 2 * n + 1, n, 1], n * n);
    let freedom = Freedom { devices, fixed: false, packs: true, blocks: true };
    let mut states = two_arrays(n * n);
    let step = |step: usize| {
        let plan = plan(&instance, [step % 2, 1 - step % 2], &states, freedom).unwrap();
        states = plan.after.clone();
        plan
    };
    (0..8).map(step).collect()
}

#[test]
fn a_stencil_settles_into_one_plan_that_moves_only_halos() {
    let plans = stencil_plans(1000, 4);
    assert_eq!(plans[5].after, plans[7].after);
    let moved = plans[7].commands.iter().map(|command| match command {
        Command::Copy { from: Place::Device(_), to: Place::Device(_), part, .. } => part.count(),
        Command::Copy { .. } | Command::Allocate(_) | Command::Free(_) => panic!("{command:?}"),
        _ => 0,
    });
    assert_eq!(moved.sum::<i64>(), 6 * 998);
}

#[test]
fn plans_are_as_long_at_a_thousand_times_the_size() {
    let lengths =
        |n| stencil_plans(n, 4).iter().map(|plan| plan.commands.len()).collect::<Vec<_>>();
    assert_eq!(lengths(1000), lengths(32_000));
}

#[test]
fn the_halos_of_a_long_stencil_take_no_time_of_their_own() {
    let machine = Box::leak(Box::new(Machine::of_h100s(4)));
    let seconds = |keep: fn(&&Command) -> bool| {
        let mut timeline = Timeline::new(machine);
        let commands = &stencil_plans(1000, 4)[7].commands;
        commands.iter().filter(keep).for_each(|command| timeline.issue(command, |_| WORD_SIZE));
        timeline.end()
    };
    let (all, kernels) = (seconds(|_| true), seconds(|it| matches!(it, Command::Launch(_))));
    assert!(seconds(|it| !matches!(it, Command::Launch(_))) > kernels / 50.0);
    assert!(all < kernels * 1.001, "{all} {kernels}");
}
