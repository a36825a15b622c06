//! Sod's shock tube: sets it up, and checks a run against the exact solution.

use super::cli::{check, check_all};
use super::gas::{Gas, State};
use super::grid::{Axis, GHOSTS, Grid, Layout};
use super::riemann::Riemann;

const DENSE: State = State { density: 1.0, velocity: 0.0, pressure: 1.0 };
const THIN: State = State { density: 0.125, velocity: 0.0, pressure: 0.1 };

/// The usual end of the experiment, before any wave reaches a wall.
pub const DURATION: f64 = 0.2;

/// The places in a cell over which the exact solution is averaged.
const SAMPLES: usize = 32;

/// The whole grid, with dense gas in the first half along `axis`, and thin gas in the rest.
#[derive(Clone, Copy)]
pub struct Tube {
    pub grid: Grid,
    pub axis: Axis,
}

impl Tube {
    pub fn gas(self) -> Gas {
        let state = |place| if self.beyond_diaphragm(place) < 0.0 { DENSE } else { THIN };
        Gas::at_rest(self.grid, |x, y| state([x, y][self.axis as usize]))
    }

    /// How many cells lie between the diaphragm and the nodes whose x or y is `place`.
    fn beyond_diaphragm(self, place: usize) -> f64 {
        place as f64 - (GHOSTS + self.grid.n / 2) as f64
    }

    /// Checks the mean errors along the tube, and that nothing varies or flows across it.
    pub fn check_profiles(self, gas: &Gas, time: f64) -> Result<(), String> {
        let (cells, nodes) = (self.grid.cells(), self.grid.nodes());
        let riemann = Riemann::solve(DENSE, THIN);
        let exact = |cells: f64| riemann.at(cells * self.grid.spacing() / time);
        // A second-order scheme smears the contact over the cube root of the cells that it has
        // crossed. A gas that had stayed at rest would be beyond these bounds after one step.
        let smear = self.grid.spacing() * (time / self.grid.spacing()).cbrt();

        let density = self.mean_error(&gas.density, cells, |at| exact(at).density);
        check("density", density, 0.35 * smear)?;
        let pressure = self.mean_error(&gas.pressure, cells, |at| exact(at).pressure);
        check("pressure", pressure, 0.35 * smear)?;
        let [along, across] =
            [self.axis, self.axis.other()].map(|axis| &gas.velocity[axis as usize]);
        check("velocity", self.mean_error(along, nodes, |at| exact(at).velocity), 0.9 * smear)?;

        let errors = [(&gas.density, cells), (&gas.pressure, cells), (along, nodes)]
            .into_iter()
            .flat_map(|(field, layout)| self.lines(field, layout))
            .map(|line| line.windows(2).map(|pair| (pair[1] - pair[0]).abs()).sum());
        check_all("symmetry", errors.chain(self.lines(across, nodes).flatten()), 0.0)
    }

    /// Checks that the mass is what it was, and that the momentum is what the two ends have given.
    pub fn check_totals(self, gas: &Gas, time: f64) -> Result<(), String> {
        let (cells, nodes, n) = (self.grid.cells(), self.grid.nodes(), self.grid.n);
        let density: Vec<f64> = self.lines(&gas.density, cells).map(|line| mean(&line)).collect();
        let dense_part = (n / 2) as f64 / n as f64;
        let mass = dense_part * DENSE.density + (1.0 - dense_part) * THIN.density;
        check("mass", mean(&density) / mass - 1.0, 1e-10)?;

        let along = &gas.velocity[self.axis as usize];
        let velocity: Vec<f64> = self.lines(along, nodes).map(|line| mean(&line)).collect();
        let momentum: Vec<f64> = density
            .iter()
            .zip(velocity.windows(2))
            .map(|(density, ends)| density * mean(ends))
            .collect();
        // On the coarsest grids, the feet of the waves reach the ends and change their pressure.
        let impulse = (DENSE.pressure - THIN.pressure) * time;
        check("momentum", mean(&momentum) / impulse - 1.0, 1e-3)
    }

    /// `exact` takes a distance in cells from the diaphragm.
    fn mean_error(self, field: &[f64], layout: Layout, exact: impl Fn(f64) -> f64) -> f64 {
        // A node stands for half a cell on either side.
        let offset = if layout.on_walls(self.axis) { -0.5 } else { 0.0 };
        let error = |(place, line): (usize, Vec<f64>)| {
            let start = self.beyond_diaphragm(place) + offset;
            let samples: [f64; SAMPLES] =
                std::array::from_fn(|k| exact(start + (k as f64 + 0.5) / SAMPLES as f64));
            (mean(&line) - mean(&samples)).abs()
        };
        (GHOSTS..).zip(self.lines(field, layout)).map(error).sum::<f64>() * self.grid.spacing()
    }

    /// The real values on each line across the tube, from the dense end to the thin one.
    fn lines(self, field: &[f64], layout: Layout) -> impl Iterator<Item = Vec<f64>> {
        let indices = move |axis| {
            (GHOSTS..layout.extent(axis) - GHOSTS).map(move |place| place * layout.stride(axis))
        };
        indices(self.axis).map(move |along| {
            indices(self.axis.other()).map(|across| field[along + across]).collect()
        })
    }
}

fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len() as f64
}
