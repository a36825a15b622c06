//! The NAS CG example, on the matrices of classes S, A and B. A step is one of inverse iteration,
//! with its 26 sparse products.

#[expect(dead_code, reason = "the example checks its own answers")]
#[path = "../../../../examples/nas_cg/class.rs"]
mod class;
#[path = "../../../../examples/nas_cg/generate.rs"]
mod generate;
#[expect(dead_code, reason = "the residual is only rounding error, and is not compared")]
#[path = "../../../../examples/nas_cg/solver.rs"]
mod solver;
#[expect(dead_code, reason = "the example prints the rest")]
#[path = "../../../../examples/nas_cg/sparse.rs"]
mod sparse;
#[path = "../../../../examples/nas_cg/vector.rs"]
mod vector;

use class::{CLASSES, INNER_ITERATIONS};
use rayon::prelude::*;
use solver::Solver;
use sparse::Matrix;

use super::nas_random as random;
use crate::answer::Tolerance;
use crate::buffer::Buffer;
use crate::contender::{self, last_of};
use crate::row::Work;
use crate::section::Group;
use crate::workload::{Problem, Workload};

/// So many elements of a vector are worth a task.
const CHUNK: usize = 4096;

pub const CG: Workload = Workload {
    name: "nas cg",
    group: Group::Programs,
    sizes: [&[CLASSES[0].rows], &[CLASSES[1].rows], &[CLASSES[2].rows], &[CLASSES[2].rows]],
    arrays,
    results: &[3],
    tolerance: Tolerance::within(1e-9),
    relaxed_tolerance: Tolerance::within(1e-9),
    work: |problem| {
        Work::of(problem.arrays[2].view::<f64>().len() * (INNER_ITERATIONS + 1), "Gentry/s")
    },
    jacc: |problem| {
        let matrix = Rows::of(&problem.arrays);
        let rows = (0..problem.sizes[0]).map(|i| matrix.row(i));
        contender::jacc(
            Solver::new(Matrix::from_rows(rows)),
            |solver, steps| last_of(steps, || solver.step().eigenvalue),
            |solver| vec![Buffer::copy_of(&solver.x)],
        )
    },
    rayon: |problem, steps| last_of(steps, || step_with_rayon(problem)),
    source: "cg",
    entry: "nas_cg",
    fast_math: false,
};

/// The matrix's starts of rows, columns and values, and then the solver's x, z, r, p and q.
fn arrays(sizes: &[usize]) -> Vec<Buffer> {
    let class = CLASSES.iter().find(|class| class.rows == sizes[0]).expect("it is a class's size");
    let matrix = generate::matrix(class.rows, class.nonzer, class.shift);
    let (mut starts, mut entries) = (vec![0], (Vec::new(), Vec::new()));
    for i in 0..class.rows {
        entries.extend(matrix.row(i).map(|(column, value)| (column as u32, value)));
        starts.push(entries.0.len() as u64);
    }
    let vectors = [1.0f64, 0.0, 0.0, 0.0, 0.0].map(|fill| vec![fill; class.rows].into());
    [starts.into(), entries.0.into(), entries.1.into()].into_iter().chain(vectors).collect()
}

struct Rows<'a> {
    starts: &'a [usize],
    columns: &'a [u32],
    values: &'a [f64],
}

impl<'a> Rows<'a> {
    fn of(arrays: &'a [Buffer]) -> Self {
        Rows { starts: arrays[0].view(), columns: arrays[1].view(), values: arrays[2].view() }
    }

    fn row(&self, i: usize) -> impl Iterator<Item = (usize, f64)> {
        let entries = self.starts[i]..self.starts[i + 1];
        let columns = self.columns[entries.clone()].iter().map(|&column| column as usize);
        columns.zip(self.values[entries].iter().copied())
    }

    fn multiply(&self, x: &[f64], y: &mut [f64]) {
        y.par_iter_mut()
            .enumerate()
            .for_each(|(i, y)| *y = self.row(i).map(|(j, a)| a * x[j]).sum());
    }
}

fn step_with_rayon(problem: &mut Problem) -> f64 {
    let [matrix @ .., x, z, r, p, q] = problem.buffers::<8>();
    let (a, [x, z, r, p, q]) = (Rows::of(matrix), [x, z, r, p, q].map(Buffer::view_mut::<f64>));
    z.fill(0.0);
    r.copy_from_slice(x);
    p.copy_from_slice(x);
    let mut rho = dot(r, r);
    for _ in 0..INNER_ITERATIONS {
        a.multiply(p, q);
        let alpha = rho / dot(p, q);
        update(z, p, |z, p| z + alpha * p);
        update(r, q, |r, q| r - alpha * q);
        let previous = std::mem::replace(&mut rho, dot(r, r));
        let beta = rho / previous;
        update(p, r, |p, r| r + beta * p);
    }
    a.multiply(z, q);
    std::hint::black_box(sum(x, q, |x, q| (x - q) * (x - q)));
    let (eigenvalue, scale) = (1.0 / dot(x, z), 1.0 / dot(z, z).sqrt());
    update(x, z, |_, z| scale * z);
    eigenvalue
}

fn dot(x: &[f64], y: &[f64]) -> f64 {
    sum(x, y, |x, y| x * y)
}

fn sum(x: &[f64], y: &[f64], term: impl Fn(f64, f64) -> f64 + Sync) -> f64 {
    (x, y).into_par_iter().with_min_len(CHUNK).map(|(&x, &y)| term(x, y)).sum()
}

fn update(y: &mut [f64], x: &[f64], next: impl Fn(f64, f64) -> f64 + Sync) {
    (y, x).into_par_iter().with_min_len(CHUNK).for_each(|(y, &x)| *y = next(*y, x));
}
