//! Sets up flows between two walls. Lengths are in cells, and times in steps.

use crate::lattice::{Fluid, Lattice, equilibrium};

/// The speed in the middle of an empty channel. It must be well below that of sound, 1/√3.
pub const PEAK_SPEED: f64 = 0.1;

#[derive(Clone, Copy)]
pub struct Channel {
    pub width: usize,
    pub height: usize,
    pub viscosity: f64,
}

impl Channel {
    /// The distance between the walls, each of which lies halfway between a solid and a fluid row.
    pub fn gap(&self) -> f64 {
        (self.height - 2) as f64
    }

    /// The steady speed in row `y` of the empty channel: Poiseuille's parabola.
    pub fn steady_speed(&self, y: usize) -> f64 {
        let across = (y as f64 - 0.5) / self.gap();
        (4.0 * PEAK_SPEED * across * (1.0 - across)).max(0.0)
    }

    /// A fluid under the force that keeps that flow going.
    pub fn fluid(&self) -> Fluid {
        let force = 8.0 * self.viscosity * PEAK_SPEED / self.gap().powi(2);
        Fluid { viscosity: self.viscosity, force }
    }

    /// The empty channel, at rest.
    pub fn at_rest(&self) -> Lattice {
        self.lattice(|_, _| false, |_| 0.0)
    }

    /// The steady flow, with a cylinder just put in it. That is off centre, so that it sheds vortices.
    pub fn with_cylinder(&self, diameter: f64) -> Lattice {
        let (centre_x, centre_y) = (0.8 * self.gap(), 0.47 * self.gap());
        let covers = |x, y| (x as f64 - centre_x).hypot(y as f64 - centre_y) < diameter / 2.0;
        self.lattice(covers, |y| self.steady_speed(y))
    }

    fn lattice(
        &self,
        is_obstacle: impl Fn(usize, usize) -> bool,
        speed: impl Fn(usize) -> f64,
    ) -> Lattice {
        let Channel { width, height, .. } = *self;
        let cell = |at| {
            let (x, y) = (at % width, at / width);
            let solid = y == 0 || y == height - 1 || is_obstacle(x, y);
            (solid, equilibrium(1.0, [if solid { 0.0 } else { speed(y) }, 0.0]))
        };
        let (solid, cells) = (0..width * height).map(cell).unzip();
        Lattice { width, height, solid, cells }
    }
}
