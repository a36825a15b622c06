//! The example's loops, a row to a task, under the same names. The walls take one thread.

mod advection;
mod lagrange;

use rayon::prelude::*;

use super::gas::GAMMA;
use super::grid::{Axis, GHOSTS, Grid, Layout};
use crate::workloads::rows::{line, rows};

type Field<'a> = &'a mut [f64];

const EVEN: f64 = 1.0;
const ODD: f64 = -1.0;

pub struct Flow<'a> {
    grid: Grid,
    mass: Field<'a>,
    density: Field<'a>,
    energy: Field<'a>,
    next_energy: Field<'a>,
    pressure: Field<'a>,
    viscosity: Field<'a>,
    node_mass: Field<'a>,
    velocity: [Field<'a>; 2],
    next_velocity: [Field<'a>; 2],
    swept: [Field<'a>; 2],
    /// Along each axis: of mass and energy between cells, and of mass and momentum between nodes.
    fluxes: [[Field<'a>; 4]; 2],
}

impl<'a> Flow<'a> {
    pub fn new(grid: Grid, fields: [Field<'a>; 21]) -> Self {
        let mut fields = fields.into_iter();
        let mut next = || fields.next().expect("there is one for each");
        Flow {
            grid,
            mass: next(),
            density: next(),
            energy: next(),
            next_energy: next(),
            pressure: next(),
            viscosity: next(),
            node_mass: next(),
            velocity: [next(), next()],
            next_velocity: [next(), next()],
            swept: [next(), next()],
            fluxes: [(); 2].map(|()| [next(), next(), next(), next()]),
        }
    }

    pub fn step(&mut self, [first, second]: [Axis; 2]) {
        self.move_cells();
        self.advect(first);
        self.weigh_nodes();
        self.advect(second);
        find_pressure(self.grid, self.density, self.energy, self.pressure);
    }

    fn weigh_nodes(&mut self) {
        let cells = self.grid.cells();
        reflect_scalar(self.mass, cells);
        let mass = &*self.mass;
        real_rows(self.node_mass, self.grid.nodes()).for_each(|(y, node_mass)| {
            let at = |start| line(mass, start, node_mass.len());
            let (above, below) = (first(cells, y), first(cells, y - 1));
            let (a, b, c, d) = (at(below - 1), at(below), at(above - 1), at(above));
            for x in 0..node_mass.len() {
                node_mass[x] = 0.25 * ((a[x] + b[x]) + (c[x] + d[x]));
            }
        });
    }
}

fn find_pressure(grid: Grid, density: &[f64], energy: &[f64], pressure: &mut [f64]) {
    real_rows(pressure, grid.cells()).for_each(|(y, pressure)| {
        let cell = first(grid.cells(), y);
        for ((pressure, density), energy) in
            pressure.iter_mut().zip(&density[cell..]).zip(&energy[cell..])
        {
            *pressure = (GAMMA - 1.0) * density * energy;
        }
    });
}

/// The index of a row's first real point.
fn first(layout: Layout, y: usize) -> usize {
    y * layout.width + GHOSTS
}

/// The real points of each real row.
fn real_rows(
    field: &mut [f64],
    layout: Layout,
) -> impl IndexedParallelIterator<Item = (usize, &mut [f64])> {
    rows(field, layout.width, GHOSTS..layout.y_end)
        .map(move |(y, row)| (y, &mut row[GHOSTS..layout.x_end]))
}

fn reflect_scalar(field: &mut [f64], layout: Layout) {
    Axis::BOTH.into_iter().for_each(|axis| reflect(field, layout, axis, EVEN));
}

fn reflect(field: &mut [f64], layout: Layout, axis: Axis, sign: f64) {
    let (along, across) = (layout.stride(axis), layout.stride(axis.other()));
    let (on_wall, end) = (usize::from(layout.on_walls(axis)), layout.extent(axis) - GHOSTS);
    for line in (0..layout.extent(axis.other())).map(|line| line * across) {
        for layer in 0..GHOSTS {
            field[line + (GHOSTS - 1 - layer) * along] =
                sign * field[line + (GHOSTS + on_wall + layer) * along];
            field[line + (end + layer) * along] =
                sign * field[line + (end - 1 - on_wall - layer) * along];
        }
    }
}
