use jacc::acc;

#[acc::parallel]
fn run(a: &[f32]) -> Vec<f64> {
    a.iter().map(|x| x * x).collect()
}

fn main() {}
