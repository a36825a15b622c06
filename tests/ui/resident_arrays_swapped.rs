use jacc::acc;

#[acc::data(copy(a, b))]
fn run(mut a: Vec<f64>, mut b: Vec<f64>) {
    std::mem::swap(acc::resident!(a), acc::resident!(b));
}

fn main() {}
