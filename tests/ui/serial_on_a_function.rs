use jacc::acc;

#[acc::serial]
fn run(a: &mut [f64]) {
    a[0] = 0.0;
}

fn main() {}
