use jacc::acc;

#[acc::parallel]
fn run(x: &mut [f64], lower: &[f64], n: usize) {
    for i in 0..n {
        for j in 0..i {
            x[i] -= lower[i * n + j] * x[j];
        }
    }
}

fn main() {}
