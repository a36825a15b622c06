use jacc::acc;

#[acc::parallel]
fn run(a: &[f32]) -> f64 {
    let mut sum = 0.0f64;
    for i in 0..a.len() {
        sum += a[i];
    }
    sum
}

fn main() {}
