//! The state of an ideal gas on the grid, and the fields that follow from it.

use jacc::acc::{self, Array};

use super::grid::{Axis, GHOSTS, Grid};
use super::walls::reflect_scalar;

/// The ratio of specific heats.
pub const GAMMA: f64 = 1.4;

/// The gas at one place, moving along one axis.
#[derive(Clone, Copy)]
pub struct State {
    pub density: f64,
    pub velocity: f64,
    pub pressure: f64,
}

impl State {
    pub fn sound_speed(self) -> f64 {
        sound_speed(self.density, self.pressure)
    }
}

pub fn sound_speed(density: f64, pressure: f64) -> f64 {
    (GAMMA * pressure / density).sqrt()
}

/// The fields, which stay on the devices. A pair has one field for each axis.
pub struct Gas {
    pub grid: Grid,
    // In the cells. Energy is internal, for a unit of mass, and viscosity is an artificial pressure.
    pub mass: Array<f64>,
    pub density: Array<f64>,
    pub energy: Array<f64>,
    pub next_energy: Array<f64>,
    pub pressure: Array<f64>,
    pub viscosity: Array<f64>,
    // At the nodes.
    pub node_mass: Array<f64>,
    pub velocity: [Array<f64>; 2],
    pub next_velocity: [Array<f64>; 2],
    /// The volume that each face sweeps as it moves with the gas.
    pub swept: [Array<f64>; 2],
}

impl Gas {
    /// A gas at rest, with the density and pressure of `state(x, y)` in each cell.
    pub fn at_rest(grid: Grid, state: impl Fn(usize, usize) -> State) -> Self {
        let (cells, nodes) = (grid.cells(), grid.nodes());
        let energy = |state: State| state.pressure / ((GAMMA - 1.0) * state.density);
        Gas {
            grid,
            mass: cells.field(|x, y| state(x, y).density * grid.cell_volume()),
            density: cells.field(|x, y| state(x, y).density),
            energy: cells.field(|x, y| energy(state(x, y))),
            next_energy: cells.zeros(),
            pressure: cells.field(|x, y| state(x, y).pressure),
            viscosity: cells.zeros(),
            node_mass: nodes.zeros(),
            velocity: [nodes.zeros(), nodes.zeros()],
            next_velocity: [nodes.zeros(), nodes.zeros()],
            swept: Axis::BOTH.map(|axis| grid.faces(axis).zeros()),
        }
    }

    /// Gives each node a quarter of the mass of the cells around it.
    #[acc::parallel]
    pub fn weigh_nodes(&mut self) {
        let (cells, nodes) = (self.grid.cells(), self.grid.nodes());
        reflect_scalar(&mut self.mass, cells);
        let mass = &self.mass;
        for y in GHOSTS..nodes.y_end {
            for x in GHOSTS..nodes.x_end {
                let (above, below) = (y * cells.width + x, (y - 1) * cells.width + x);
                self.node_mass[y * nodes.width + x] =
                    0.25 * ((mass[below - 1] + mass[below]) + (mass[above - 1] + mass[above]));
            }
        }
    }
}

/// Applies the equation of state.
#[acc::parallel]
pub fn find_pressure(
    grid: Grid,
    density: &Array<f64>,
    energy: &Array<f64>,
    pressure: &mut Array<f64>,
) {
    let cells = grid.cells();
    for y in GHOSTS..cells.y_end {
        for x in GHOSTS..cells.x_end {
            let cell = y * cells.width + x;
            pressure[cell] = (GAMMA - 1.0) * density[cell] * energy[cell];
        }
    }
}
