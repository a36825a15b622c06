use jacc::acc;

#[acc::parallel]
fn run(a: &[f64]) -> f64 {
    a.iter().map(|x| x * 2).sum()
}

fn main() {}
