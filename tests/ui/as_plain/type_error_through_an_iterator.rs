use jacc::acc;

#[acc::parallel]
fn run(y: &mut [f32], x: &[f64]) {
    for (y, x) in y.iter_mut().zip(x) {
        *y = *x;
    }
}

fn main() {}
