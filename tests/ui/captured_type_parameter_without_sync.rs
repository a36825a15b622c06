use jacc::acc;

#[acc::parallel]
fn run(a: &mut [f64], f: impl Fn(f64) -> f64) {
    for i in 0..a.len() {
        a[i] = f(a[i]);
    }
}

fn main() {}
