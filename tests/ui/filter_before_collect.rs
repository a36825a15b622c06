use jacc::acc;

#[acc::parallel]
fn run(a: &[f64]) -> Vec<f64> {
    a.iter().copied().filter(|x| *x > 0.0).collect()
}

fn main() {}
