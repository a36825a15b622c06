//! Finds the eigenvalue nearest to zero by inverse iteration, solving by conjugate gradients.

use jacc::acc::Array;

use super::class::INNER_ITERATIONS;
use super::sparse::Matrix;
use super::vector::{axpy, clear, distance, dot, scale, xpay};

/// What one step found.
pub struct Estimate {
    pub eigenvalue: f64,
    /// ‖x − A·z‖, which conjugate gradients should have brought near to zero.
    pub residual: f64,
}

pub struct Solver {
    pub a: Matrix,
    /// The estimate of the eigenvector.
    pub x: Array<f64>,
    /// The solution of A·z = x.
    z: Array<f64>,
    /// Its residual.
    r: Array<f64>,
    /// The direction of the search.
    p: Array<f64>,
    /// The latest product with A.
    q: Array<f64>,
}

impl Solver {
    pub fn new(a: Matrix) -> Self {
        let [x, z, r, p, q] = [1.0, 0.0, 0.0, 0.0, 0.0].map(|fill| vec![fill; a.rows()].into());
        Solver { a, x, z, r, p, q }
    }

    pub fn step(&mut self) -> Estimate {
        let residual = self.solve();
        let Solver { x, z, .. } = self;
        let eigenvalue = 1.0 / dot(x, z);
        scale(1.0 / dot(z, z).sqrt(), z, x);
        Estimate { eigenvalue, residual }
    }

    /// Solves A·z = x, and returns the norm of the residual.
    fn solve(&mut self) -> f64 {
        let Solver { a, x, z, r, p, q } = self;
        clear(z);
        scale(1.0, x, r);
        scale(1.0, x, p);
        let mut rho = dot(r, r);
        for _ in 0..INNER_ITERATIONS {
            a.multiply(p, q);
            let alpha = rho / dot(p, q);
            axpy(alpha, p, z);
            axpy(-alpha, q, r);
            let previous = std::mem::replace(&mut rho, dot(r, r));
            xpay(r, rho / previous, p);
        }
        a.multiply(z, q);
        distance(x, q)
    }
}
