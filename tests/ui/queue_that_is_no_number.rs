use jacc::acc;

#[acc::parallel(async("first"))]
fn run(a: &mut [f64]) {
    for i in 0..a.len() {
        a[i] = 0.0;
    }
}

fn main() {}
