//! The loops over dense vectors.

use jacc::acc::{self, Array};

#[acc::parallel]
pub fn dot(x: &Array<f64>, y: &Array<f64>) -> f64 {
    let mut sum = 0.0;
    for i in 0..x.len() {
        sum += x[i] * y[i];
    }
    sum
}

/// ‖x − y‖.
#[acc::parallel]
pub fn distance(x: &Array<f64>, y: &Array<f64>) -> f64 {
    let mut squares = 0.0f64;
    for i in 0..x.len() {
        let difference = x[i] - y[i];
        squares += difference * difference;
    }
    squares.sqrt()
}

#[acc::parallel]
pub fn clear(y: &mut Array<f64>) {
    for i in 0..y.len() {
        y[i] = 0.0;
    }
}

/// y = a·x.
#[acc::parallel]
pub fn scale(a: f64, x: &Array<f64>, y: &mut Array<f64>) {
    for i in 0..y.len() {
        y[i] = a * x[i];
    }
}

/// y = a·x + y.
#[acc::parallel]
pub fn axpy(a: f64, x: &Array<f64>, y: &mut Array<f64>) {
    for i in 0..y.len() {
        y[i] += a * x[i];
    }
}

/// y = x + a·y.
#[acc::parallel]
pub fn xpay(x: &Array<f64>, a: f64, y: &mut Array<f64>) {
    for i in 0..y.len() {
        y[i] = x[i] + a * y[i];
    }
}
