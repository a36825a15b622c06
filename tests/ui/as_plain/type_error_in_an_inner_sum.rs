use jacc::acc;

#[acc::parallel]
fn run(y: &mut [f64], a: &[f32], n: usize) {
    for i in 0..n {
        let mut sum = 0.0f64;
        for j in 0..n {
            sum += a[i * n + j];
        }
        y[i] = sum;
    }
}

fn main() {}
