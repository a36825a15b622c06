//! The same iteration with no attributes, to check small sizes against.

use std::iter::zip;

use super::class::INNER_ITERATIONS;
use super::sparse::Matrix;

/// The estimate of the eigenvalue at each step.
pub fn eigenvalues(a: &Matrix) -> impl Iterator<Item = f64> + use<> {
    let rows: Vec<Vec<_>> = (0..a.rows()).map(|i| a.row(i).collect()).collect();
    let mut x = vec![1.0; rows.len()];
    std::iter::repeat_with(move || {
        let z = solve(&rows, &x);
        let (eigenvalue, length) = (1.0 / dot(&x, &z), dot(&z, &z).sqrt());
        x = z.iter().map(|z| z / length).collect();
        eigenvalue
    })
}

fn solve(rows: &[Vec<(usize, f64)>], x: &[f64]) -> Vec<f64> {
    let (mut z, mut r, mut p) = (vec![0.0; x.len()], x.to_vec(), x.to_vec());
    for _ in 0..INNER_ITERATIONS {
        let q: Vec<f64> = rows.iter().map(|row| row.iter().map(|&(j, a)| a * p[j]).sum()).collect();
        let rho = dot(&r, &r);
        let alpha = rho / dot(&p, &q);
        z = plus_multiple(&z, alpha, &p);
        r = plus_multiple(&r, -alpha, &q);
        p = plus_multiple(&r, dot(&r, &r) / rho, &p);
    }
    z
}

fn dot(x: &[f64], y: &[f64]) -> f64 {
    zip(x, y).map(|(x, y)| x * y).sum()
}

fn plus_multiple(x: &[f64], factor: f64, y: &[f64]) -> Vec<f64> {
    zip(x, y).map(|(x, y)| x + factor * y).collect()
}
