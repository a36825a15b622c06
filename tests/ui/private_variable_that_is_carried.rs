use jacc::acc;

#[acc::parallel(private(previous))]
fn run(a: &mut [f64], b: &[f64], mut previous: f64) {
    for i in 0..a.len() {
        a[i] = previous;
        previous = b[i];
    }
}

fn main() {}
