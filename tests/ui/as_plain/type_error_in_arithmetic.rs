use jacc::acc;

#[acc::parallel]
fn run(y: &mut [f32], x: &[f64], a: f32) {
    for i in 0..y.len() {
        y[i] += a * x[i];
    }
}

fn main() {}
