use jacc::acc;

#[acc::data(copy(a[0:n]))]
fn run(a: &mut [f64], n: usize) {
    a[n - 1] = 0.0;
}

fn main() {}
