use jacc::acc;

#[acc::parallel]
fn run(x: &mut [f64], upper: &[f64], n: usize) {
    for i in (0..n).rev() {
        let mut rest = x[i];
        for j in i + 1..n {
            rest -= upper[i * n + j] * x[j];
        }
        x[i] = rest / upper[i * n + i];
    }
}

fn main() {}
