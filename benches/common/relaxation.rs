//! Jacobi iteration on a plane, with a loop that copies back.

use jacc::acc::{self, Array};

#[acc::data(create(next))]
pub fn relax(u: &mut Array<f64>, next: &mut [f64], [rows, n]: [usize; 2], steps: usize) {
    for _ in 0..steps {
        #[acc::parallel]
        for i in 1..rows - 1 {
            for j in 1..n - 1 {
                let c = i * n + j;
                next[c] = 0.25 * (u[c - n] + u[c + n] + u[c - 1] + u[c + 1]);
            }
        }
        #[acc::parallel]
        for i in 1..rows - 1 {
            for j in 1..n - 1 {
                u[i * n + j] = next[i * n + j];
            }
        }
    }
}
