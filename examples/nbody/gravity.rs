//! Bodies under their own gravity, with G = 1: every pair is summed, and time goes by leapfrog.

use jacc::acc;

use super::vector::Vector;

/// Added to each squared distance. It tames close passes, and makes a body's pull on itself zero.
const SOFTENING: f64 = 0.01;

#[derive(Clone, Copy)]
pub struct Body {
    pub pos: Vector,
    pub vel: Vector,
    pub mass: f64,
}

impl Body {
    pub fn step(&mut self, dt: f64) {
        self.pos += self.vel * dt;
    }
}

/// The acceleration towards a `mass` that lies at `offset`.
pub fn pull(offset: Vector, mass: f64) -> Vector {
    let squared = offset.length_squared() + SOFTENING;
    offset * (mass / (squared * squared.sqrt()))
}

#[acc::data(copy(p))]
pub fn simulate(p: &mut [Body], dt: f64, steps: usize) {
    for _ in 0..steps {
        #[acc::parallel]
        for i in 0..p.len() {
            p[i].step(dt / 2.0);
        }
        // Each iteration writes `vel` and reads the others' `pos` and `mass`, so none conflict.
        #[acc::parallel]
        for i in 0..p.len() {
            for j in 0..p.len() {
                p[i].vel += pull(p[j].pos - p[i].pos, p[j].mass) * dt;
            }
        }
        #[acc::parallel]
        for i in 0..p.len() {
            p[i].step(dt / 2.0);
        }
    }
}

/// Kinetic and potential energy together.
#[acc::parallel]
pub fn energy(p: &[Body]) -> f64 {
    let mut energy = 0.0;
    for (i, body) in p.iter().enumerate() {
        energy += 0.5 * body.mass * body.vel.length_squared();
        for other in &p[..i] {
            let distance = ((other.pos - body.pos).length_squared() + SOFTENING).sqrt();
            energy -= body.mass * other.mass / distance;
        }
    }
    energy
}

pub fn momentum(p: &[Body]) -> Vector {
    p.iter().map(|body| body.vel * body.mass).sum()
}
