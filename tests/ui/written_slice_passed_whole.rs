use jacc::acc;

fn first(a: &[f64]) -> f64 {
    a[0]
}

#[acc::parallel]
fn run(a: &mut [f64]) {
    for i in 0..a.len() {
        a[i] += first(a);
    }
}

fn main() {}
