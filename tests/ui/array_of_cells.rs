use jacc::acc;

#[acc::parallel]
fn run(a: &[std::cell::Cell<f64>]) {
    for i in 0..a.len() {
        a[i].set(0.0);
    }
}

fn main() {}
