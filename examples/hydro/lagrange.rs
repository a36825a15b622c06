//! The Lagrangian part of a step, in which the cells move with the gas and keep their mass.

use std::mem::swap;

use jacc::acc;

use super::gas::{Gas, find_pressure, sound_speed};
use super::grid::{Axis, GHOSTS};
use super::walls::reflect_scalar;

/// The part of a cell that a signal may cross in a step.
pub const COURANT_NUMBER: f64 = 0.5;

/// The weights of the artificial viscosity's terms, by their power of the rate of compression.
pub const LINEAR_VISCOSITY: f64 = 0.1;
pub const QUADRATIC_VISCOSITY: f64 = 1.0;

impl Gas {
    /// Moves the cells for the longest stable time up to `limit`, and returns that time.
    pub fn move_cells(&mut self, limit: f64) -> f64 {
        self.find_viscosity();
        let dt = self.stable_time_step().min(limit);

        // The predictor finds the pressure after half a step at the old velocity.
        for axis in Axis::BOTH {
            self.sweep_faces(axis, 0.5 * dt, Velocity::Old);
        }
        self.expand_cells();
        find_pressure(self.grid, &self.density, &self.next_energy, &mut self.pressure);

        // The corrector takes the whole step, from the old energy, at that pressure.
        reflect_scalar(&mut self.pressure, self.grid.cells());
        reflect_scalar(&mut self.viscosity, self.grid.cells());
        self.weigh_nodes();
        for axis in Axis::BOTH {
            self.accelerate(axis, dt);
            self.sweep_faces(axis, dt, Velocity::Mean);
        }
        self.expand_cells();
        swap(&mut self.energy, &mut self.next_energy);
        swap(&mut self.velocity, &mut self.next_velocity);
        dt
    }

    /// Spreads a shock over a few cells, by resisting compression as von Neumann and Richtmyer did.
    #[acc::parallel]
    fn find_viscosity(&mut self) {
        let (cells, nodes) = (self.grid.cells(), self.grid.nodes());
        let [u, v] = &self.velocity;
        for y in GHOSTS..cells.y_end {
            for x in GHOSTS..cells.x_end {
                let cell = y * cells.width + x;
                let (low, high) = (y * nodes.width + x, (y + 1) * nodes.width + x);
                let along_x = (u[low] - u[low + 1]) + (u[high] - u[high + 1]);
                let along_y = (v[low] - v[high]) + (v[low + 1] - v[high + 1]);
                let closing = (0.5 * (along_x + along_y)).max(0.0);
                let sound = sound_speed(self.density[cell], self.pressure[cell]);
                let speed = LINEAR_VISCOSITY * sound + QUADRATIC_VISCOSITY * closing;
                self.viscosity[cell] = self.density[cell] * speed * closing;
            }
        }
    }

    #[acc::parallel]
    fn stable_time_step(&self) -> f64 {
        let (cells, nodes) = (self.grid.cells(), self.grid.nodes());
        let reach = COURANT_NUMBER * self.grid.spacing();
        let [u, v] = &self.velocity;
        let mut dt = f64::INFINITY;
        for y in GHOSTS..cells.y_end {
            for x in GHOSTS..cells.x_end {
                let cell = y * cells.width + x;
                let (low, high) = (y * nodes.width + x, (y + 1) * nodes.width + x);
                let speed = |node: usize| u[node].abs() + v[node].abs();
                let flow = speed(low).max(speed(low + 1)).max(speed(high)).max(speed(high + 1));
                // Viscosity stiffens the gas, so signals outrun sound.
                let stress = self.pressure[cell] + 2.0 * self.viscosity[cell];
                dt = dt.min(reach / (flow + sound_speed(self.density[cell], stress)));
            }
        }
        dt
    }

    /// Finds the volume that each face sweeps along `axis` in the time `dt`.
    #[acc::parallel]
    fn sweep_faces(&mut self, axis: Axis, dt: f64, velocity: Velocity) {
        let (faces, nodes) = (self.grid.faces(axis), self.grid.nodes());
        let (across, area) = (nodes.stride(axis.other()), self.grid.spacing());
        let first = &self.velocity[axis as usize];
        let last = match velocity {
            Velocity::Old => first,
            Velocity::Mean => &self.next_velocity[axis as usize],
        };
        let swept = &mut self.swept[axis as usize];
        for y in GHOSTS..faces.y_end {
            for x in GHOSTS..faces.x_end {
                let node = y * nodes.width + x;
                let sum = (first[node] + first[node + across]) + (last[node] + last[node + across]);
                swept[y * faces.width + x] = 0.25 * sum * area * dt;
            }
        }
    }

    /// Finds the density and the next energy of each cell, once its faces have moved.
    #[acc::parallel]
    fn expand_cells(&mut self) {
        let (cells, volume) = (self.grid.cells(), self.grid.cell_volume());
        let [x_faces, y_faces] = Axis::BOTH.map(|axis| self.grid.faces(axis));
        let [swept_x, swept_y] = &self.swept;
        for y in GHOSTS..cells.y_end {
            for x in GHOSTS..cells.x_end {
                let cell = y * cells.width + x;
                let (left, bottom) = (y * x_faces.width + x, y * y_faces.width + x);
                let growth = (swept_x[left + 1] - swept_x[left])
                    + (swept_y[bottom + y_faces.width] - swept_y[bottom]);
                let work = (self.pressure[cell] + self.viscosity[cell]) * growth;
                self.next_energy[cell] = self.energy[cell] - work / self.mass[cell];
                self.density[cell] = self.mass[cell] / (volume + growth);
            }
        }
    }

    /// Finds the next velocity along `axis`, from the four cells that push on each node.
    #[acc::parallel]
    fn accelerate(&mut self, axis: Axis, dt: f64) {
        let (cells, nodes) = (self.grid.cells(), self.grid.nodes());
        let (along, across) = (cells.stride(axis), cells.stride(axis.other()));
        let half_face = 0.5 * self.grid.spacing();
        let (velocity, next) =
            (&self.velocity[axis as usize], &mut self.next_velocity[axis as usize]);
        for y in GHOSTS..nodes.y_end {
            for x in GHOSTS..nodes.x_end {
                let (cell, node) = (y * cells.width + x, y * nodes.width + x);
                let stress = |cell: usize| self.pressure[cell] + self.viscosity[cell];
                let push = |ahead: usize| stress(ahead - along) - stress(ahead);
                let force = half_face * (push(cell) + push(cell - across));
                next[node] = velocity[node] + dt * force / self.node_mass[node];
            }
        }
    }
}

/// The velocity at which faces move.
#[derive(Clone, Copy)]
enum Velocity {
    Old,
    /// Halfway between the old and the next.
    Mean,
}
