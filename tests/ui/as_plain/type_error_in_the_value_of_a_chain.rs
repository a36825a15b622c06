use jacc::acc;

#[acc::parallel]
fn run(a: &[f32]) -> f64 {
    a.iter().sum::<f32>()
}

fn main() {}
