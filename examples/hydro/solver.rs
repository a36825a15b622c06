//! The order of a time step.

use super::advection::Advection;
use super::gas::{Gas, find_pressure};
use super::grid::Axis;

pub struct Solver {
    pub gas: Gas,
    pub time: f64,
    /// In the order of the next step.
    advections: [Advection; 2],
}

impl Solver {
    pub fn new(gas: Gas) -> Self {
        let advections = Axis::BOTH.map(|axis| Advection::new(gas.grid, axis));
        Solver { gas, time: 0.0, advections }
    }

    /// Advances by the longest stable time up to `limit`.
    pub fn step(&mut self, limit: f64) {
        let Solver { gas, time, advections: [first, second] } = self;
        *time += gas.move_cells(limit);
        first.apply(gas);
        gas.weigh_nodes();
        second.apply(gas);
        find_pressure(gas.grid, &gas.density, &gas.energy, &mut gas.pressure);
        // Taking turns cancels the leading error of treating the axes one at a time.
        std::mem::swap(first, second);
    }
}
