use jacc::acc;

#[acc::parallel]
fn run(a: &mut [f64], b: std::collections::VecDeque<f64>) {
    for i in 0..a.len() {
        a[i] = b[i];
    }
}

fn main() {}
