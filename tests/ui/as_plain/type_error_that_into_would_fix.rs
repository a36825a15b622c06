use jacc::acc;

#[acc::parallel]
fn run(y: &mut [f64], x: &[f32]) {
    for (y, x) in y.iter_mut().zip(x) {
        *y = *x;
    }
    for i in 0..y.len() {
        y[i] = x[i];
    }
    for (y, &x) in y.iter_mut().zip(x) {
        *y = x;
    }
}

fn main() {}
