use jacc::acc;

#[derive(Clone, Copy)]
struct Core {
    mass: f64,
}

#[derive(Clone, Copy)]
struct Star {
    core: Core,
    mass: f64,
}

impl std::ops::Deref for Star {
    type Target = Core;

    fn deref(&self) -> &Core {
        &self.core
    }
}

#[acc::parallel]
fn run(stars: &[Star], out: &mut [f64]) {
    fn mass(core: &Core) -> f64 {
        core.mass
    }
    for i in 0..out.len() {
        out[i] = stars[i].mass - mass(&stars[i]);
    }
}

fn main() {}
