use jacc::acc;

#[acc::parallel]
fn run(a: &[f64]) {
    for i in 0..a.len() {
        a[i] = 0.0;
    }
}

fn main() {}
