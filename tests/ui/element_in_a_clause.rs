use jacc::acc;

#[acc::data(copy(a[2]))]
fn literal(a: &mut [f64]) {
    a[0] = 0.0;
}

#[acc::data(copy(a[n]))]
fn variable(a: &mut [f64], n: usize) {
    a[n] = 0.0;
}

fn main() {}
