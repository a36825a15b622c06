//! One grid of the hierarchy, and the loops over it.

use jacc::acc::{self, Array};

use super::class::{LAPLACIAN, RESTRICTION, Weights};

/// Where a periodic cube lies in an array that holds every level.
///
/// Along each axis, cells 1 to `n` are real. Cell 0 is a ghost of cell `n`, and `n + 1` of cell 1.
#[derive(Clone, Copy)]
pub struct Level {
    pub n: usize,
    offset: usize,
}

#[acc::offload]
impl Level {
    pub fn finest(n: usize) -> Level {
        Level { n, offset: 0 }
    }

    /// The level after this one, with half its side. The last has a side of 2.
    pub fn coarser(&self) -> Option<Level> {
        (self.n > 2).then(|| Level { n: self.n / 2, offset: self.end() })
    }

    /// The index after its last cell.
    pub fn end(&self) -> usize {
        self.offset + (self.n + 2).pow(3)
    }

    pub fn at(&self, i: usize, j: usize, k: usize) -> usize {
        self.offset + (i * (self.n + 2) + j) * (self.n + 2) + k
    }

    /// The weighted sum of the 27 cells around one.
    #[inline(always)]
    fn stencil(&self, weights: Weights, a: &Array<f64>, i: usize, j: usize, k: usize) -> f64 {
        let mut sums = [0.0; 4];
        for di in 0..3 {
            for dj in 0..3 {
                for dk in 0..3 {
                    let distance =
                        usize::from(di != 1) + usize::from(dj != 1) + usize::from(dk != 1);
                    sums[distance] += a[self.at(i + di - 1, j + dj - 1, k + dk - 1)];
                }
            }
        }
        weights[0] * sums[0] + weights[1] * sums[1] + weights[2] * sums[2] + weights[3] * sums[3]
    }

    /// Brings the ghosts up to date. Each axis takes along those of the ones before it.
    #[acc::parallel]
    fn wrap(&self, a: &mut Array<f64>) {
        let n = self.n;
        for i in 1..=n {
            for j in 1..=n {
                a[self.at(i, j, 0)] = a[self.at(i, j, n)];
                a[self.at(i, j, n + 1)] = a[self.at(i, j, 1)];
            }
        }
        for i in 1..=n {
            for k in 0..n + 2 {
                a[self.at(i, 0, k)] = a[self.at(i, n, k)];
                a[self.at(i, n + 1, k)] = a[self.at(i, 1, k)];
            }
        }
        for j in 0..n + 2 {
            for k in 0..n + 2 {
                a[self.at(0, j, k)] = a[self.at(n, j, k)];
                a[self.at(n + 1, j, k)] = a[self.at(1, j, k)];
            }
        }
    }

    #[acc::parallel]
    pub fn clear(&self, u: &mut Array<f64>) {
        for i in 0..self.n + 2 {
            for j in 0..self.n + 2 {
                for k in 0..self.n + 2 {
                    u[self.at(i, j, k)] = 0.0;
                }
            }
        }
    }

    /// r = v − ∇²u.
    #[acc::parallel]
    pub fn residual(&self, u: &Array<f64>, v: &Array<f64>, r: &mut Array<f64>) {
        for i in 1..=self.n {
            for j in 1..=self.n {
                for k in 1..=self.n {
                    let here = self.at(i, j, k);
                    r[here] = v[here] - self.stencil(LAPLACIAN, u, i, j, k);
                }
            }
        }
        self.wrap(r);
    }

    /// The same in place, for a level whose right-hand side is its residual.
    #[acc::parallel]
    pub fn update_residual(&self, u: &Array<f64>, r: &mut Array<f64>) {
        for i in 1..=self.n {
            for j in 1..=self.n {
                for k in 1..=self.n {
                    r[self.at(i, j, k)] -= self.stencil(LAPLACIAN, u, i, j, k);
                }
            }
        }
        self.wrap(r);
    }

    /// Corrects `u` by `smoother`, a rough inverse of the Laplacian.
    #[acc::parallel]
    pub fn smooth(&self, smoother: Weights, r: &Array<f64>, u: &mut Array<f64>) {
        for i in 1..=self.n {
            for j in 1..=self.n {
                for k in 1..=self.n {
                    u[self.at(i, j, k)] += self.stencil(smoother, r, i, j, k);
                }
            }
        }
        self.wrap(u);
    }

    /// Takes this level's residual from that of `fine`, on whose even cells its own lie.
    #[acc::parallel]
    pub fn restrict_from(&self, fine: Level, r: &mut Array<f64>) {
        for i in 1..=self.n {
            for j in 1..=self.n {
                for k in 1..=self.n {
                    r[self.at(i, j, k)] = fine.stencil(RESTRICTION, r, 2 * i, 2 * j, 2 * k);
                }
            }
        }
        self.wrap(r);
    }

    /// Adds this level's correction to `fine`, ghosts included, by trilinear interpolation.
    #[acc::parallel]
    pub fn prolong_to(&self, fine: Level, u: &mut Array<f64>) {
        for i in 0..=self.n {
            for j in 0..=self.n {
                for k in 0..=self.n {
                    for di in 0..2 {
                        for dj in 0..2 {
                            let mean = |k| {
                                let near = u[self.at(i, j, k)] + u[self.at(i, j + dj, k)];
                                let far = u[self.at(i + di, j, k)] + u[self.at(i + di, j + dj, k)];
                                0.25 * (near + far)
                            };
                            let (here, next) = (mean(k), mean(k + 1));
                            let even = fine.at(2 * i + di, 2 * j + dj, 2 * k);
                            u[even] += here;
                            u[even + 1] += 0.5 * (here + next);
                        }
                    }
                }
            }
        }
    }

    /// The root mean square of the real cells.
    #[acc::parallel]
    pub fn norm(&self, r: &Array<f64>) -> f64 {
        let mut squares = 0.0;
        for i in 1..=self.n {
            for j in 1..=self.n {
                for k in 1..=self.n {
                    let residual = r[self.at(i, j, k)];
                    squares += residual * residual;
                }
            }
        }
        (squares / self.n.pow(3) as f64).sqrt()
    }
}
