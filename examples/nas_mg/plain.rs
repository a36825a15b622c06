//! The same method with no attributes, offsets or ghosts, to check small sizes against.

use super::charges::Charge;
use super::class::{LAPLACIAN, RESTRICTION, Weights};

/// Trilinear interpolation, when the cells between the coarse ones hold zero.
const INTERPOLATION: Weights = [1.0, 0.5, 0.25, 0.125];

/// A periodic cube.
pub struct Cube {
    n: usize,
    values: Vec<f64>,
}

/// Every cell of a cube, in the order of memory.
pub fn cells(n: usize) -> impl Iterator<Item = [usize; 3]> {
    (0..n.pow(3)).map(move |at| [at / (n * n), at / n % n, at % n])
}

impl Cube {
    fn from_fn(n: usize, value: impl Fn([usize; 3]) -> f64) -> Cube {
        Cube { n, values: cells(n).map(value).collect() }
    }

    pub fn get(&self, [i, j, k]: [usize; 3]) -> f64 {
        let n = self.n;
        self.values[(i % n * n + j % n) * n + k % n]
    }

    pub fn norm(&self) -> f64 {
        (self.values.iter().map(|x| x * x).sum::<f64>() / self.values.len() as f64).sqrt()
    }

    fn stencil(&self, weights: Weights, [i, j, k]: [usize; 3]) -> f64 {
        let around = [(self.n - 1, 1), (0, 0), (1, 1)];
        let mut sum = 0.0;
        for &(di, a) in &around {
            for &(dj, b) in &around {
                for &(dk, c) in &around {
                    sum += weights[a + b + c] * self.get([i + di, j + dj, k + dk]);
                }
            }
        }
        sum
    }
}

/// The solution and its residual after `steps` V-cycles.
pub fn solve(n: usize, smoother: Weights, charges: &[Charge], steps: usize) -> (Cube, Cube) {
    let charge = |cell| charges.iter().find(|charge| charge.cell == cell);
    let v = Cube::from_fn(n, |cell| charge(cell).map_or(0.0, |charge| charge.value));
    let mut u = Cube::from_fn(n, |_| 0.0);
    for _ in 0..steps {
        let correction = v_cycle(&residual(&u, &v), smoother);
        u = Cube::from_fn(n, |cell| u.get(cell) + correction.get(cell));
    }
    let r = residual(&u, &v);
    (u, r)
}

fn residual(u: &Cube, v: &Cube) -> Cube {
    Cube::from_fn(u.n, |cell| v.get(cell) - u.stencil(LAPLACIAN, cell))
}

/// A rough solution of ∇²u = `v`. The coarse cells lie on the odd ones.
fn v_cycle(v: &Cube, smoother: Weights) -> Cube {
    let n = v.n;
    if n == 2 {
        return Cube::from_fn(n, |cell| v.stencil(smoother, cell));
    }
    let restricted = Cube::from_fn(n / 2, |cell| v.stencil(RESTRICTION, cell.map(|x| 2 * x + 1)));
    let coarse = v_cycle(&restricted, smoother);
    let spread = Cube::from_fn(n, |cell| {
        if cell.iter().all(|x| x % 2 == 1) { coarse.get(cell.map(|x| x / 2)) } else { 0.0 }
    });
    let u = Cube::from_fn(n, |cell| spread.stencil(INTERPOLATION, cell));
    let r = residual(&u, v);
    Cube::from_fn(n, |cell| u.get(cell) + r.stencil(smoother, cell))
}
