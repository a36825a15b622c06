use jacc::acc;

fn half(x: f64) -> f64 {
    x / 2.0
}

#[acc::parallel]
fn run(a: &mut [f64], b: &[f64]) {
    for (a, b) in a.iter_mut().zip(b) {
        *a = half(b);
    }
}

fn main() {}
