//! The part of a step in which the faces go back to the grid.

use rayon::prelude::*;

use super::{EVEN, Flow, ODD, first, real_rows, reflect};
use crate::workloads::hydro::advection::carried;
use crate::workloads::hydro::grid::Axis;
use crate::workloads::rows::line;

impl Flow<'_> {
    pub(super) fn advect(&mut self, axis: Axis) {
        let (grid, own) = (self.grid, axis as usize);
        let (faces, edges) = (grid.faces(axis), grid.faces(axis.other()));
        reflect(self.density, grid.cells(), axis, EVEN);
        reflect(self.energy, grid.cells(), axis, EVEN);
        self.find_cell_fluxes(axis);
        self.update_cells(axis);

        reflect(self.fluxes[own][0], faces, axis.other(), EVEN);
        self.find_node_mass_flux(axis);
        reflect(self.fluxes[own][2], edges, axis, ODD);
        for component in Axis::BOTH {
            let sign = if component == axis { ODD } else { EVEN };
            reflect(self.velocity[component as usize], grid.nodes(), axis, sign);
            self.find_momentum_flux(axis, component);
            reflect(self.fluxes[own][3], edges, axis, -sign);
            self.update_nodes(axis, component);
        }
    }

    fn find_cell_fluxes(&mut self, axis: Axis) {
        let Flow { grid, mass, density, energy, swept, fluxes, .. } = self;
        let [mass_flux, energy_flux, ..] = &mut fluxes[axis as usize];
        let (faces, along) = (grid.faces(axis), grid.cells().stride(axis));
        let rows = real_rows(mass_flux, faces).zip(real_rows(energy_flux, faces));
        rows.for_each(|((y, mass_flux), (_, energy_flux))| {
            let (cell, len) = (first(grid.cells(), y), mass_flux.len());
            let streams = |field| Streams::new(field, cell - 2 * along, along, len);
            let (mass, density, energy) = (streams(mass), streams(density), streams(energy));
            let (swept, energy_flux) =
                (line(swept[axis as usize], first(faces, y), len), &mut energy_flux[..len]);
            for x in 0..len {
                let volume = swept[x];
                let ([_, mass, _], density, energy) =
                    (mass.at(x, volume), density.at(x, volume), energy.at(x, volume));
                let flux = volume
                    * carried(density[0], density[1], density[2], volume.abs() * density[1] / mass);
                mass_flux[x] = flux;
                energy_flux[x] = flux * carried(energy[0], energy[1], energy[2], flux.abs() / mass);
            }
        });
    }

    fn update_cells(&mut self, axis: Axis) {
        let Flow { grid, mass, density, energy, swept, fluxes, .. } = self;
        let [mass_flux, energy_flux, ..] = &fluxes[axis as usize];
        let (cells, faces) = (grid.cells(), grid.faces(axis));
        let rows = (real_rows(mass, cells), real_rows(density, cells), real_rows(energy, cells));
        rows.into_par_iter().for_each(|((y, mass), (_, density), (_, energy))| {
            let len = mass.len();
            let gain = |flux| gain(flux, first(faces, y), faces.stride(axis), len);
            let (volume_gain, mass_gain, energy_gain) =
                (gain(swept[axis as usize]), gain(mass_flux), gain(energy_flux));
            let (density, energy) = (&mut density[..len], &mut energy[..len]);
            for x in 0..len {
                let (volume, next_mass) =
                    (mass[x] / density[x] + volume_gain(x), mass[x] + mass_gain(x));
                energy[x] = (energy[x] * mass[x] + energy_gain(x)) / next_mass;
                density[x] = next_mass / volume;
                mass[x] = next_mass;
            }
        });
    }

    fn find_node_mass_flux(&mut self, axis: Axis) {
        let [mass_flux, _, node_mass_flux, _] = &mut self.fluxes[axis as usize];
        let (faces, edges) = (self.grid.faces(axis), self.grid.faces(axis.other()));
        let (along, across) = (faces.stride(axis), faces.stride(axis.other()));
        real_rows(node_mass_flux, edges).for_each(|(y, flux)| {
            let (face, at) = (first(faces, y), |face| line(mass_flux, face, flux.len()));
            let (a, b, c, d) =
                (at(face), at(face - across), at(face + along), at(face + along - across));
            for x in 0..flux.len() {
                flux[x] = 0.25 * ((a[x] + b[x]) + (c[x] + d[x]));
            }
        });
    }

    fn find_momentum_flux(&mut self, axis: Axis, component: Axis) {
        let Flow { grid, node_mass, velocity, fluxes, .. } = self;
        let [.., mass_flux, momentum_flux] = &mut fluxes[axis as usize];
        let (nodes, edges) = (grid.nodes(), grid.faces(axis.other()));
        real_rows(momentum_flux, edges).for_each(|(y, momentum_flux)| {
            let (along, len) = (nodes.stride(axis), momentum_flux.len());
            let streams = |field| Streams::new(field, first(nodes, y) - along, along, len);
            let (mass, velocity) = (streams(node_mass), streams(velocity[component as usize]));
            let mass_flux = line(mass_flux, first(edges, y), len);
            for x in 0..len {
                let flux = mass_flux[x];
                let ([_, mass, _], [upwind, donor, downwind]) =
                    (mass.at(x, flux), velocity.at(x, flux));
                momentum_flux[x] = flux * carried(upwind, donor, downwind, flux.abs() / mass);
            }
        });
    }

    fn update_nodes(&mut self, axis: Axis, component: Axis) {
        let Flow { grid, node_mass, velocity, fluxes, .. } = self;
        let [.., mass_flux, momentum_flux] = &fluxes[axis as usize];
        let (nodes, edges) = (grid.nodes(), grid.faces(axis.other()));
        real_rows(velocity[component as usize], nodes).for_each(|(y, velocity)| {
            let (along, len) = (edges.stride(axis), velocity.len());
            let gain = |flux| gain(flux, first(edges, y) - along, along, len);
            let (mass_gain, momentum_gain) = (gain(mass_flux), gain(momentum_flux));
            let mass = line(node_mass, first(nodes, y), len);
            for x in 0..len {
                velocity[x] = (velocity[x] * mass[x] + momentum_gain(x)) / (mass[x] + mass_gain(x));
            }
        });
    }
}

/// What flows in at the points from `start` on, less what flows out `along` further.
#[inline(always)]
fn gain(flux: &[f64], start: usize, along: usize, len: usize) -> impl Fn(usize) -> f64 {
    let (inflow, outflow) = (line(flux, start, len), line(flux, start + along, len));
    move |x| inflow[x] - outflow[x]
}

/// A field at the two points on either side of a row of faces.
struct Streams<'a>([&'a [f64]; 4]);

impl<'a> Streams<'a> {
    #[inline(always)]
    fn new(field: &'a [f64], start: usize, along: usize, len: usize) -> Self {
        let at = |place| line(field, start + place * along, len);
        Streams([at(0), at(1), at(2), at(3)])
    }

    /// The upwind, the donor and the downwind value.
    #[inline(always)]
    fn at(&self, x: usize, flow: f64) -> [f64; 3] {
        let (a, b, c, d) = (self.0[0][x], self.0[1][x], self.0[2][x], self.0[3][x]);
        if flow > 0.0 { [a, b, c] } else { [d, c, b] }
    }
}
