//! The eigenmodes of the discrete scheme, which are its exact solutions.

use std::f64::consts::PI;

/// A sine wave along x times one along y, both zero at the plate's edges.
pub struct Mode {
    /// The change of phase from one point to the next, along each axis.
    angles: [f64; 2],
}

impl Mode {
    /// The mode with these numbers of half waves, from 1 to `n`, on `n` by `n` inner points.
    pub fn new(n: usize, along_x: usize, along_y: usize) -> Self {
        Mode { angles: [along_x, along_y].map(|waves| PI * waves as f64 / (n + 1) as f64) }
    }

    /// Its value at a point after so many steps, from an amplitude of 1.
    pub fn after(&self, steps: usize, ratio: f64, x: usize, y: usize) -> f64 {
        // A second difference multiplies a wave by -4 sin²(angle / 2). A step takes it along each
        // axis once explicitly and once implicitly.
        let factors = self.angles.map(|angle| {
            let loss = 4.0 * ratio * (angle / 2.0).sin().powi(2);
            (1.0 - loss) / (1.0 + loss)
        });
        let amplitude = (factors[0] * factors[1]).powf(steps as f64);
        amplitude * (self.angles[0] * x as f64).sin() * (self.angles[1] * y as f64).sin()
    }
}
