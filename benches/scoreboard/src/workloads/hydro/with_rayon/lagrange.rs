//! The part of a step in which the cells move with the gas.

use std::mem::swap;

use rayon::prelude::*;

use super::{Flow, find_pressure, first, real_rows, reflect_scalar};
use crate::workloads::hydro::gas::sound_speed;
use crate::workloads::hydro::grid::{Axis, GHOSTS, Grid};
use crate::workloads::hydro::lagrange::{COURANT_NUMBER, LINEAR_VISCOSITY, QUADRATIC_VISCOSITY};
use crate::workloads::rows::line;

impl Flow<'_> {
    pub(super) fn move_cells(&mut self) {
        let grid = self.grid;
        self.find_viscosity();
        let dt = self.stable_time_step();

        for axis in Axis::BOTH {
            let velocity = &*self.velocity[axis as usize];
            sweep_faces(grid, axis, 0.5 * dt, [velocity; 2], self.swept[axis as usize]);
        }
        self.expand_cells();
        find_pressure(grid, self.density, self.next_energy, self.pressure);

        reflect_scalar(self.pressure, grid.cells());
        reflect_scalar(self.viscosity, grid.cells());
        self.weigh_nodes();
        for axis in Axis::BOTH {
            self.accelerate(axis, dt);
            let velocities = [&*self.velocity[axis as usize], &*self.next_velocity[axis as usize]];
            sweep_faces(grid, axis, dt, velocities, self.swept[axis as usize]);
        }
        self.expand_cells();
        swap(&mut self.energy, &mut self.next_energy);
        swap(&mut self.velocity, &mut self.next_velocity);
    }

    fn find_viscosity(&mut self) {
        let Flow { grid, density, pressure, velocity: [u, v], viscosity, .. } = self;
        real_rows(viscosity, grid.cells()).for_each(|(y, viscosity)| {
            let (cell, len) = (first(grid.cells(), y), viscosity.len());
            let (u, v) = (corners(*grid, u, y, len), corners(*grid, v, y, len));
            let (density, pressure) = (line(density, cell, len), line(pressure, cell, len));
            for x in 0..len {
                let along_x = (u[0][x] - u[1][x]) + (u[2][x] - u[3][x]);
                let along_y = (v[0][x] - v[2][x]) + (v[1][x] - v[3][x]);
                let closing = (0.5 * (along_x + along_y)).max(0.0);
                let speed = LINEAR_VISCOSITY * sound_speed(density[x], pressure[x])
                    + QUADRATIC_VISCOSITY * closing;
                viscosity[x] = density[x] * speed * closing;
            }
        });
    }

    fn stable_time_step(&self) -> f64 {
        let Flow { grid, density, pressure, viscosity, velocity: [u, v], .. } = self;
        let (cells, len, reach) = (grid.cells(), grid.n, COURANT_NUMBER * grid.spacing());
        let least_of_row = |y| {
            let (u, v) = (corners(*grid, u, y, len), corners(*grid, v, y, len));
            let at = |field| line(field, first(cells, y), len);
            let (density, pressure, viscosity) = (at(density), at(pressure), at(viscosity));
            (0..len).fold(f64::INFINITY, |dt, x| {
                let speed = |corner: usize| u[corner][x].abs() + v[corner][x].abs();
                let flow = speed(0).max(speed(1)).max(speed(2)).max(speed(3));
                dt.min(reach / (flow + sound_speed(density[x], pressure[x] + 2.0 * viscosity[x])))
            })
        };
        (GHOSTS..cells.y_end).into_par_iter().map(least_of_row).reduce(|| f64::INFINITY, f64::min)
    }

    fn expand_cells(&mut self) {
        let Flow { grid, mass, density, energy, next_energy, pressure, viscosity, swept, .. } =
            self;
        let (cells, volume) = (grid.cells(), grid.cell_volume());
        let [x_faces, y_faces] = Axis::BOTH.map(|axis| grid.faces(axis));
        let rows = real_rows(next_energy, cells).zip(real_rows(density, cells));
        rows.for_each(|((y, next_energy), (_, density))| {
            let (len, left) = (next_energy.len(), first(x_faces, y));
            let (left, right) = (line(swept[0], left, len), line(swept[0], left + 1, len));
            let (bottom, top) = (
                line(swept[1], first(y_faces, y), len),
                line(swept[1], first(y_faces, y + 1), len),
            );
            let at = |field| line(field, first(cells, y), len);
            let (mass, energy, pressure, viscosity) =
                (at(mass), at(energy), at(pressure), at(viscosity));
            let density = &mut density[..len];
            for x in 0..len {
                let growth = (right[x] - left[x]) + (top[x] - bottom[x]);
                next_energy[x] = energy[x] - (pressure[x] + viscosity[x]) * growth / mass[x];
                density[x] = mass[x] / (volume + growth);
            }
        });
    }

    fn accelerate(&mut self, axis: Axis, dt: f64) {
        let Flow { grid, pressure, viscosity, node_mass, velocity, next_velocity, .. } = self;
        let (cells, nodes, half_face) = (grid.cells(), grid.nodes(), 0.5 * grid.spacing());
        let (along, across) = (cells.stride(axis), cells.stride(axis.other()));
        real_rows(next_velocity[axis as usize], nodes).for_each(|(y, next)| {
            let (cell, node, len) = (first(cells, y), first(nodes, y), next.len());
            let stress = |cell| {
                let (pressure, viscosity) = (line(pressure, cell, len), line(viscosity, cell, len));
                move |x: usize| pressure[x] + viscosity[x]
            };
            let (behind, ahead) = (stress(cell - along), stress(cell));
            let (other_behind, other_ahead) =
                (stress(cell - across - along), stress(cell - across));
            let (velocity, mass) =
                (line(velocity[axis as usize], node, len), line(node_mass, node, len));
            for x in 0..len {
                let force =
                    half_face * ((behind(x) - ahead(x)) + (other_behind(x) - other_ahead(x)));
                next[x] = velocity[x] + dt * force / mass[x];
            }
        });
    }
}

/// A field at the low left, low right, high left and high right nodes of a row of cells.
#[inline(always)]
fn corners(grid: Grid, field: &[f64], y: usize, len: usize) -> [&[f64]; 4] {
    let (low, high) = (first(grid.nodes(), y), first(grid.nodes(), y + 1));
    [
        line(field, low, len),
        line(field, low + 1, len),
        line(field, high, len),
        line(field, high + 1, len),
    ]
}

fn sweep_faces(grid: Grid, axis: Axis, dt: f64, [old, new]: [&[f64]; 2], swept: &mut [f64]) {
    let (across, area) = (grid.nodes().stride(axis.other()), grid.spacing());
    real_rows(swept, grid.faces(axis)).for_each(|(y, swept)| {
        let (node, len) = (first(grid.nodes(), y), swept.len());
        let ends = |field| (line(field, node, len), line(field, node + across, len));
        let (old, new) = (ends(old), ends(new));
        for x in 0..len {
            swept[x] = 0.25 * ((old.0[x] + old.1[x]) + (new.0[x] + new.1[x])) * area * dt;
        }
    });
}
