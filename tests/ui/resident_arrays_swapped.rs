use jacc::acc;

fn exchange<T>(_: &mut T, _: &mut T) {}

#[acc::data(copy(a, b))]
fn run(mut a: Vec<f64>, mut b: Vec<f64>) {
    exchange(acc::resident!(a), acc::resident!(b));
}

fn main() {}
