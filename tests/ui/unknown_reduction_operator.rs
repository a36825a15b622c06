use jacc::acc;

#[acc::offload]
fn run(a: &[f64]) -> f64 {
    let mut x = 1.0;
    #[acc::parallel(reduction(/: x))]
    for i in 0..a.len() {
        x /= a[i];
    }
    x
}

fn main() {}
