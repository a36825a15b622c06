use jacc::acc;

#[acc::data(present(a))]
fn clear(a: &mut [f64]) {
    a.fill(0.0);
}

#[acc::data(copyin(x))]
fn run(x: &[f64]) {
    clear(acc::resident!(x));
}

fn main() {}
