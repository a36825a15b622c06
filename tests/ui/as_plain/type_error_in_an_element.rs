use jacc::acc;

#[acc::parallel]
fn run(y: &mut [f32], x: &[f64]) {
    for i in 0..y.len() {
        y[i] = x[i];
    }
}

fn main() {}
