//! The five kernels, on arrays that stay on the devices from one call to the next.

use std::ops::{Add, AddAssign, Mul};

use jacc::acc::{self, Array};

/// `f32` or `f64`.
pub trait Real:
    Copy + Send + Sync + From<f32> + Into<f64> + Add<Output = Self> + Mul<Output = Self> + AddAssign
{
    const EPSILON: Self;
}

impl Real for f32 {
    const EPSILON: f32 = f32::EPSILON;
}

impl Real for f64 {
    const EPSILON: f64 = f64::EPSILON;
}

pub struct Stream<T: Real> {
    pub a: Array<T>,
    pub b: Array<T>,
    pub c: Array<T>,
    pub scalar: T,
}

impl<T: Real> Stream<T> {
    #[acc::parallel]
    pub fn copy(&mut self) {
        for i in 0..self.a.len() {
            self.c[i] = self.a[i];
        }
    }

    #[acc::parallel]
    pub fn mul(&mut self) {
        for i in 0..self.a.len() {
            self.b[i] = self.scalar * self.c[i];
        }
    }

    #[acc::parallel]
    pub fn add(&mut self) {
        for i in 0..self.a.len() {
            self.c[i] = self.a[i] + self.b[i];
        }
    }

    #[acc::parallel]
    pub fn triad(&mut self) {
        for i in 0..self.a.len() {
            self.a[i] = self.b[i] + self.scalar * self.c[i];
        }
    }

    #[acc::parallel]
    pub fn dot(&self) -> T {
        let mut sum = T::from(0.0);
        for i in 0..self.a.len() {
            sum += self.a[i] * self.b[i];
        }
        sum
    }
}
