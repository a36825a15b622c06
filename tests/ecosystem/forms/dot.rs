use jacc::acc::{self, Array};
use num_traits::Float;

use super::{Form, values};
use crate::race::{Answer, Contender};

struct Dot {
    x: Array<f64>,
    y: Array<f64>,
    dot: fn(&Array<f64>, &Array<f64>) -> f64,
    sum: f64,
}

impl Contender for Dot {
    fn step(&mut self) {
        self.sum = (self.dot)(&self.x, &self.y);
    }

    fn answer(&self) -> Answer {
        Answer { sum: self.sum, ..Answer::default() }
    }
}

macro_rules! forms {
    ($($name:literal: $dot:path,)*) => {
        &[$(Form {
            name: $name,
            with_rows: |rows| Box::new(Dot { x: values(rows).into(), y: values(rows).into(), dot: $dot, sum: 0.0 }),
        }),*]
    };
}

pub const DOTS: &[Form] = forms! {
    "indices": indices,
    "zip": zip,
    "sum": sum,
    "generic": generic,
    "generic, clause": generic_with_a_clause,
};

#[acc::parallel]
fn indices(x: &Array<f64>, y: &Array<f64>) -> f64 {
    let mut sum = 0.0;
    for i in 0..x.len() {
        sum += x[i] * y[i];
    }
    sum
}

#[acc::parallel]
fn zip(x: &Array<f64>, y: &Array<f64>) -> f64 {
    let mut sum = 0.0;
    for (x, y) in x.iter().zip(y) {
        sum += x * y;
    }
    sum
}

#[acc::parallel]
fn sum(x: &Array<f64>, y: &Array<f64>) -> f64 {
    x.iter().zip(y).map(|(x, y)| x * y).sum()
}

#[acc::parallel]
fn generic<T: Float + Send + Sync>(x: &Array<T>, y: &Array<T>) -> T {
    let mut sum = T::zero();
    for i in 0..x.len() {
        sum = sum + x[i] * y[i];
    }
    sum
}

#[acc::parallel(reduction(+: sum))]
fn generic_with_a_clause<T: Float + Send + Sync>(x: &Array<T>, y: &Array<T>) -> T {
    let mut sum = T::zero();
    for i in 0..x.len() {
        sum = sum + x[i] * y[i];
    }
    sum
}
