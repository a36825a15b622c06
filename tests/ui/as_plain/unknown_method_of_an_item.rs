use jacc::acc;

#[acc::parallel]
fn run(a: &mut [f64], b: &[f64]) {
    for (a, b) in a.iter_mut().zip(b) {
        *a = b.squared();
    }
}

fn main() {}
