use jacc::acc;

fn store(a: &mut [f64], i: usize) {
    a[i] = 0.0;
}

#[acc::parallel]
fn run(a: &mut [f64]) {
    for i in 0..a.len() {
        store(a, i);
    }
}

fn main() {}
