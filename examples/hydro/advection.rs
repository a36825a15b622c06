//! The Eulerian part of a step: the faces go back to the grid, one axis at a time, and what they pass
//! over changes cell. Van Leer's limited slopes make this second order where the flow is smooth.

use jacc::acc::{self, Array};

use super::gas::Gas;
use super::grid::{Axis, GHOSTS, Grid};
use super::walls::{Parity, reflect};

/// Advection along one axis, with room for what flows that way in a step.
pub struct Advection {
    axis: Axis,
    // Between cells.
    mass_flux: Array<f64>,
    energy_flux: Array<f64>,
    // From each node to the next, along the edge between them: a face of the other axis.
    node_mass_flux: Array<f64>,
    momentum_flux: Array<f64>,
}

impl Advection {
    pub fn new(grid: Grid, axis: Axis) -> Self {
        let (faces, edges) = (grid.faces(axis), grid.faces(axis.other()));
        Advection {
            axis,
            mass_flux: faces.zeros(),
            energy_flux: faces.zeros(),
            node_mass_flux: edges.zeros(),
            momentum_flux: edges.zeros(),
        }
    }

    /// Moves mass, energy and momentum. The nodes must have been weighed since mass last moved.
    pub fn apply(&mut self, gas: &mut Gas) {
        let (axis, grid) = (self.axis, gas.grid);
        let (faces, edges) = (grid.faces(axis), grid.faces(axis.other()));

        for field in [&mut gas.density, &mut gas.energy] {
            reflect(field, grid.cells(), axis, Parity::Even);
        }
        self.find_cell_fluxes(gas);
        self.update_cells(gas);

        reflect(&mut self.mass_flux, faces, axis.other(), Parity::Even);
        self.find_node_mass_flux(grid);
        reflect(&mut self.node_mass_flux, edges, axis, Parity::Odd);
        for (component, velocity) in Axis::BOTH.into_iter().zip(&mut gas.velocity) {
            let parity = Parity::of(component, axis);
            reflect(velocity, grid.nodes(), axis, parity);
            self.find_momentum_flux(grid, velocity, &gas.node_mass);
            reflect(&mut self.momentum_flux, edges, axis, parity.opposite());
            self.update_nodes(grid, velocity, &gas.node_mass);
        }
    }

    #[acc::parallel]
    fn find_cell_fluxes(&mut self, gas: &Gas) {
        let (cells, faces) = (gas.grid.cells(), gas.grid.faces(self.axis));
        let along = cells.stride(self.axis);
        let Gas { mass, density, energy, .. } = gas;
        let swept = &gas.swept[self.axis as usize];
        for y in GHOSTS..faces.y_end {
            for x in GHOSTS..faces.x_end {
                let (face, cell) = (y * faces.width + x, y * cells.width + x);
                let volume = swept[face];
                let (upwind, donor, downwind) = if volume > 0.0 {
                    (cell - 2 * along, cell - along, cell)
                } else {
                    (cell + along, cell, cell - along)
                };
                let part = volume.abs() * density[donor] / mass[donor];
                let flux =
                    volume * carried(density[upwind], density[donor], density[downwind], part);
                let part = flux.abs() / mass[donor];
                self.mass_flux[face] = flux;
                self.energy_flux[face] =
                    flux * carried(energy[upwind], energy[donor], energy[downwind], part);
            }
        }
    }

    #[acc::parallel]
    fn update_cells(&self, gas: &mut Gas) {
        let (cells, faces) = (gas.grid.cells(), gas.grid.faces(self.axis));
        let along = faces.stride(self.axis);
        let swept = &gas.swept[self.axis as usize];
        for y in GHOSTS..cells.y_end {
            for x in GHOSTS..cells.x_end {
                let (cell, face) = (y * cells.width + x, y * faces.width + x);
                let gain = |flux: &[f64]| flux[face] - flux[face + along];
                let volume = gas.mass[cell] / gas.density[cell] + gain(swept);
                let mass = gas.mass[cell] + gain(&self.mass_flux);
                gas.energy[cell] =
                    (gas.energy[cell] * gas.mass[cell] + gain(&self.energy_flux)) / mass;
                gas.density[cell] = mass / volume;
                gas.mass[cell] = mass;
            }
        }
    }

    /// Averages the mass flux of the four faces that touch each edge.
    #[acc::parallel]
    fn find_node_mass_flux(&mut self, grid: Grid) {
        let (faces, edges) = (grid.faces(self.axis), grid.faces(self.axis.other()));
        let (along, across) = (faces.stride(self.axis), faces.stride(self.axis.other()));
        for y in GHOSTS..edges.y_end {
            for x in GHOSTS..edges.x_end {
                let face = y * faces.width + x;
                let at_node = |face: usize| self.mass_flux[face] + self.mass_flux[face - across];
                self.node_mass_flux[y * edges.width + x] =
                    0.25 * (at_node(face) + at_node(face + along));
            }
        }
    }

    #[acc::parallel]
    fn find_momentum_flux(&mut self, grid: Grid, velocity: &Array<f64>, node_mass: &Array<f64>) {
        let (nodes, edges) = (grid.nodes(), grid.faces(self.axis.other()));
        let along = nodes.stride(self.axis);
        for y in GHOSTS..edges.y_end {
            for x in GHOSTS..edges.x_end {
                let (edge, node) = (y * edges.width + x, y * nodes.width + x);
                let flux = self.node_mass_flux[edge];
                let (upwind, donor, downwind) = if flux > 0.0 {
                    (node - along, node, node + along)
                } else {
                    (node + 2 * along, node + along, node)
                };
                let part = flux.abs() / node_mass[donor];
                self.momentum_flux[edge] =
                    flux * carried(velocity[upwind], velocity[donor], velocity[downwind], part);
            }
        }
    }

    #[acc::parallel]
    fn update_nodes(&self, grid: Grid, velocity: &mut Array<f64>, node_mass: &Array<f64>) {
        let (nodes, edges) = (grid.nodes(), grid.faces(self.axis.other()));
        let along = edges.stride(self.axis);
        for y in GHOSTS..nodes.y_end {
            for x in GHOSTS..nodes.x_end {
                let (node, edge) = (y * nodes.width + x, y * edges.width + x);
                let gain = |flux: &[f64]| flux[edge - along] - flux[edge];
                let momentum = velocity[node] * node_mass[node] + gain(&self.momentum_flux);
                velocity[node] = momentum / (node_mass[node] + gain(&self.node_mass_flux));
            }
        }
    }
}

/// The mean value in the `part` of a donor that leaves it. The slope across the donor is the harmonic
/// mean of those to its neighbours, and zero at an extreme.
pub fn carried(upwind: f64, donor: f64, downwind: f64, part: f64) -> f64 {
    let (behind, ahead) = (donor - upwind, downwind - donor);
    let half_slope = if behind * ahead > 0.0 { behind * ahead / (behind + ahead) } else { 0.0 };
    donor + (1.0 - part) * half_slope
}
