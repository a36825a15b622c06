use jacc::acc;

#[acc::parallel]
fn run(a: &[f32]) -> f64 {
    let mut most = 0.0f64;
    for i in 0..a.len() {
        most = most.max(a[i]);
    }
    most
}

fn main() {}
