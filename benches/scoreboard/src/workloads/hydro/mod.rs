//! The hydrodynamics example, on a gas whose density and pressure vary at random. A step is two of
//! its steps, which take the axes in both orders.

#[path = "../../../../../examples/hydro/advection.rs"]
mod advection;
#[expect(dead_code, reason = "the example's exact solution uses the rest")]
#[path = "../../../../../examples/hydro/gas.rs"]
mod gas;
#[path = "../../../../../examples/hydro/grid.rs"]
mod grid;
#[path = "../../../../../examples/hydro/lagrange.rs"]
mod lagrange;
#[path = "../../../../../examples/hydro/solver.rs"]
mod solver;
#[path = "../../../../../examples/hydro/walls.rs"]
mod walls;
mod with_rayon;

use gas::{Gas, State};
use grid::{Axis, GHOSTS, Grid};
use jacc::acc::Array;
use solver::Solver;

use crate::answer::Tolerance;
use crate::buffer::Buffer;
use crate::contender::{self, repeat};
use crate::random;
use crate::row::Work;
use crate::section::Group;
use crate::workload::{Problem, Workload};

pub const HYDRO: Workload = Workload {
    name: "hydro",
    group: Group::Programs,
    sizes: [&[64], &[251], &[1201], &[2048]],
    arrays: |sizes| arrays(Grid { n: sizes[0] }),
    results: &[1, 2, 7, 8],
    tolerance: Tolerance::SAME_BITS,
    // JAX keeps no ghosts.
    relaxed_tolerance: Tolerance { margin: GHOSTS, ..Tolerance::within(1e-10) },
    work: |problem| Work::of(2 * problem.sizes[0].pow(2), "Gcell/s"),
    jacc: |problem| {
        contender::jacc(
            Solver::new(gas(problem)),
            |solver, steps| repeat(2 * steps, || solver.step(f64::INFINITY)),
            |Solver { gas: Gas { density, energy, velocity: [u, v], .. }, .. }| {
                [density, energy, u, v].map(|field| Buffer::copy_of(field)).into()
            },
        )
    },
    rayon: |problem, steps| {
        let mut flow = with_rayon::Flow::new(Grid { n: problem.sizes[0] }, problem.slices());
        repeat(steps, || {
            flow.step([Axis::X, Axis::Y]);
            flow.step([Axis::Y, Axis::X]);
        })
    },
    source: "hydro",
    entry: "hydro",
    fast_math: false,
};

/// The fields of `Gas`, and then those of the `Advection` along each axis.
fn arrays(grid: Grid) -> Vec<Buffer> {
    let width = grid.cells().width;
    let [density, pressure] = [width * width; 2].map(|len| random::values(len, 0.8..1.2, |x| x));
    let state = |x, y| State {
        density: density[y * width + x],
        velocity: 0.0,
        pressure: pressure[y * width + x],
    };
    let gas = Gas::at_rest(grid, state);

    let cells = [gas.mass, gas.density, gas.energy, gas.next_energy, gas.pressure, gas.viscosity];
    let pairs = [gas.velocity, gas.next_velocity, gas.swept].into_iter().flatten();
    let fluxes = Axis::BOTH.map(|axis| [axis, axis, axis.other(), axis.other()]);
    let fluxes = fluxes.into_iter().flatten().map(|axis| grid.faces(axis).zeros());
    let fields = cells.into_iter().chain([gas.node_mass]).chain(pairs).chain(fluxes);
    fields.map(|field| Array::into_vec(field).into()).collect()
}

fn gas(problem: &Problem) -> Gas {
    let [mass, density, energy, next_energy, pressure, viscosity, node_mass, pairs @ ..] =
        problem.to_arrays::<f64, 13>();
    let [u, v, next_u, next_v, swept_x, swept_y] = pairs;
    Gas {
        grid: Grid { n: problem.sizes[0] },
        mass,
        density,
        energy,
        next_energy,
        pressure,
        viscosity,
        node_mass,
        velocity: [u, v],
        next_velocity: [next_u, next_v],
        swept: [swept_x, swept_y],
    }
}
