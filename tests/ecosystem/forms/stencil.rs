use std::convert::identity;
use std::hint::black_box;
use std::mem::swap;

use jacc::acc::{self, Array};
use ndarray::Array2;
use num_traits::Float;

use super::{Form, WIDTH, values};
use crate::race::{Answer, Contender};

/// How many sweeps one step makes.
const SWEEPS: usize = 4;

struct Grid<A> {
    u: A,
    next: A,
    rows: usize,
    n: usize,
}

type Flat = Grid<Array<f64>>;

/// A grid, and a way to sweep it once.
struct Sweeper<A>(Grid<A>, fn(&mut Grid<A>), fn(&A) -> Vec<f64>);

impl<A> Contender for Sweeper<A> {
    fn step(&mut self) {
        (self.1)(&mut self.0);
    }

    fn answer(&self) -> Answer {
        let cells = [&self.0.u, &self.0.next].into_iter().flat_map(self.2);
        Answer { elements: cells.map(f64::to_bits).collect(), sum: 0.0 }
    }
}

fn sweeper<A: 'static>(
    rows: usize,
    from: fn(Vec<f64>) -> A,
    sweeps: fn(&mut Grid<A>),
    to: fn(&A) -> Vec<f64>,
) -> Box<dyn Contender> {
    let grid = Grid { u: from(values(rows)), next: from(values(rows)), rows, n: black_box(WIDTH) };
    Box::new(Sweeper(grid, sweeps, to))
}

macro_rules! flat {
    ($name:literal, $sweep:path) => {
        Form {
            name: $name,
            with_rows: |rows| {
                let sweeps = |grid: &mut Flat| {
                    for _ in 0..SWEEPS {
                        $sweep(grid);
                        swap(&mut grid.u, &mut grid.next);
                    }
                };
                sweeper(rows, Array::from, sweeps, |u| u.to_vec())
            },
        }
    };
}

pub const STENCILS: &[Form] = &[
    flat!("indices", indices),
    flat!("indices again", indices),
    flat!("rev", backwards),
    flat!("chunks, windows", iterators),
    flat!("for_each", for_each),
    flat!("row slices", row_slices),
    flat!("closure", closure),
    flat!("method", Flat::method),
    flat!("get_unchecked", unchecked),
    flat!("generic", generic),
    flat!("kernels", kernels),
    flat!("struct fields", Flat::fields),
    Form { name: "region", with_rows: |rows| sweeper(rows, identity, region, Vec::clone) },
    Form {
        name: "[[T; N]]",
        with_rows: |rows| {
            sweeper(rows, |cells| cells.as_chunks().0.to_vec().into(), nested, |u| u.concat())
        },
    },
    Form {
        name: "ndarray",
        with_rows: |rows| {
            let from = |cells: Vec<_>| {
                Array2::from_shape_vec((cells.len() / WIDTH, WIDTH), cells).unwrap()
            };
            sweeper(rows, from, strided, |u| u.iter().copied().collect())
        },
    },
];

/// The one form whose arrays go to a device and back in every sweep.
pub const SLICES: Form = Form {
    name: "slices",
    with_rows: |rows| {
        let sweeps = |Grid { u, next, rows, n }: &mut Grid<Vec<f64>>| {
            for _ in 0..SWEEPS {
                slices(u, next, *rows, *n);
                swap(u, next);
            }
        };
        sweeper(rows, identity, sweeps, Vec::clone)
    },
};

#[acc::parallel]
fn slices(u: &[f64], next: &mut [f64], rows: usize, n: usize) {
    for i in 1..rows - 1 {
        for j in 1..n - 1 {
            let c = i * n + j;
            next[c] = 0.25 * (u[c - n] + u[c + n] + u[c - 1] + u[c + 1]);
        }
    }
}

#[acc::data(copy(u, next))]
fn region(&mut Grid { ref mut u, ref mut next, rows, n }: &mut Grid<Vec<f64>>) {
    for _ in 0..SWEEPS {
        #[acc::parallel]
        for i in 1..rows - 1 {
            for j in 1..n - 1 {
                let c = i * n + j;
                next[c] = 0.25 * (u[c - n] + u[c + n] + u[c - 1] + u[c + 1]);
            }
        }
        std::mem::swap(u, next);
    }
}

#[acc::parallel]
fn indices(&mut Grid { ref u, ref mut next, rows, n }: &mut Flat) {
    for i in 1..rows - 1 {
        for j in 1..n - 1 {
            let c = i * n + j;
            next[c] = 0.25 * (u[c - n] + u[c + n] + u[c - 1] + u[c + 1]);
        }
    }
}

#[acc::parallel]
fn backwards(&mut Grid { ref u, ref mut next, rows, n }: &mut Flat) {
    for i in (1..rows - 1).rev() {
        for j in (1..n - 1).rev() {
            let c = i * n + j;
            next[c] = 0.25 * (u[c - n] + u[c + n] + u[c - 1] + u[c + 1]);
        }
    }
}

#[acc::parallel]
fn iterators(&mut Grid { ref u, ref mut next, n, .. }: &mut Flat) {
    let neighbours = 2 * n;
    for (((row, above), middle), below) in next
        .chunks_mut(n)
        .skip(1)
        .zip(u.chunks(n))
        .zip(u[n..].chunks(n))
        .zip(u[neighbours..].chunks(n))
    {
        for (((cell, above), w), below) in
            row[1..].iter_mut().zip(&above[1..]).zip(middle.windows(3)).zip(&below[1..])
        {
            *cell = 0.25 * (above + below + w[0] + w[2]);
        }
    }
}

#[acc::parallel]
fn for_each(&mut Grid { ref u, ref mut next, rows, n }: &mut Flat) {
    next.chunks_exact_mut(n).enumerate().take(rows - 1).skip(1).for_each(|(i, row)| {
        row.iter_mut().enumerate().take(n - 1).skip(1).for_each(|(j, cell)| {
            let c = i * n + j;
            *cell = 0.25 * (u[c - n] + u[c + n] + u[c - 1] + u[c + 1]);
        });
    });
}

#[acc::parallel]
fn row_slices(&mut Grid { ref u, ref mut next, rows, n }: &mut Flat) {
    for i in 1..rows - 1 {
        let above = &u[(i - 1) * n..i * n];
        let middle = &u[i * n..][..n];
        let below = &u[(i + 1) * n..(i + 2) * n];
        let row = &mut next[i * n..(i + 1) * n];
        for j in 1..row.len() - 1 {
            row[j] = 0.25 * (above[j] + below[j] + middle[j - 1] + middle[j + 1]);
        }
    }
}

#[acc::parallel]
fn closure(&mut Grid { ref u, ref mut next, rows, n }: &mut Flat) {
    let at = |i, j| i * n + j;
    for i in 1..rows - 1 {
        for j in 1..n - 1 {
            next[at(i, j)] =
                0.25 * (u[at(i - 1, j)] + u[at(i + 1, j)] + u[at(i, j - 1)] + u[at(i, j + 1)]);
        }
    }
}

#[acc::offload]
impl Flat {
    fn at(&self, i: usize, j: usize) -> usize {
        i * self.n + j
    }

    fn old(&self, i: usize, j: usize) -> f64 {
        self.u[self.at(i, j)]
    }

    #[acc::parallel]
    fn fields(&mut self) {
        for i in 1..self.rows - 1 {
            for j in 1..self.n - 1 {
                let c = i * self.n + j;
                self.next[c] = 0.25
                    * (self.u[c - self.n] + self.u[c + self.n] + self.u[c - 1] + self.u[c + 1]);
            }
        }
    }

    #[acc::parallel]
    fn method(&mut self) {
        for i in 1..self.rows - 1 {
            for j in 1..self.n - 1 {
                let c = self.at(i, j);
                self.next[c] = 0.25
                    * (self.old(i - 1, j)
                        + self.old(i + 1, j)
                        + self.old(i, j - 1)
                        + self.old(i, j + 1));
            }
        }
    }
}

#[acc::parallel]
fn unchecked(&mut Grid { ref u, ref mut next, rows, n }: &mut Flat) {
    for i in 1..rows - 1 {
        for j in 1..n - 1 {
            let c = i * n + j;
            // SAFETY: the cell is in the interior.
            unsafe {
                let sum = u.get_unchecked(c - n) + u.get_unchecked(c + n) + u.get_unchecked(c - 1);
                *next.get_unchecked_mut(c) = 0.25 * (sum + u.get_unchecked(c + 1));
            }
        }
    }
}

#[acc::parallel]
fn generic<T: Float + Send + Sync>(
    &mut Grid { ref u, ref mut next, rows, n }: &mut Grid<Array<T>>,
) {
    let quarter = T::from(0.25).unwrap();
    for i in 1..rows - 1 {
        for j in 1..n - 1 {
            let c = i * n + j;
            next[c] = quarter * (u[c - n] + u[c + n] + u[c - 1] + u[c + 1]);
        }
    }
}

#[acc::kernels]
fn kernels(&mut Grid { ref u, ref mut next, rows, n }: &mut Flat) {
    for i in 1..rows - 1 {
        for j in 1..n - 1 {
            let c = i * n + j;
            next[c] = 0.25 * (u[c - n] + u[c + n] + u[c - 1] + u[c + 1]);
        }
    }
}

#[acc::offload]
fn nested(Grid { u, next, rows, .. }: &mut Grid<Array<[f64; WIDTH]>>) {
    for _ in 0..SWEEPS {
        #[acc::parallel]
        for i in 1..*rows - 1 {
            for j in 1..WIDTH - 1 {
                next[i][j] = 0.25 * (u[i - 1][j] + u[i + 1][j] + u[i][j - 1] + u[i][j + 1]);
            }
        }
        swap(u, next);
    }
}

#[acc::data(copy(grid.u, grid.next))]
fn strided(grid: &mut Grid<Array2<f64>>) {
    for _ in 0..SWEEPS {
        #[acc::parallel]
        for i in 1..grid.u.nrows() - 1 {
            for j in 1..grid.u.ncols() - 1 {
                grid.next[[i, j]] = 0.25
                    * (grid.u[[i - 1, j]]
                        + grid.u[[i + 1, j]]
                        + grid.u[[i, j - 1]]
                        + grid.u[[i, j + 1]]);
            }
        }
        swap(&mut grid.u, &mut grid.next);
    }
}
