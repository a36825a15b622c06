use jacc::acc;

#[acc::parallel]
fn run(a: &mut [f64], b: &[f64]) {
    for (b, a) in b.iter().map(|b| b * 2.0).zip(a.iter_mut()) {
        *a = b;
    }
}

fn main() {}
