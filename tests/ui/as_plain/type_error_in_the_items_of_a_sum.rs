use jacc::acc;

#[acc::parallel]
fn run(a: &[f32]) -> f64 {
    a.iter().map(|x| x * x).sum()
}

fn main() {}
