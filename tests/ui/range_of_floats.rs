use jacc::acc;

#[acc::parallel]
fn run(mut sum: f64) -> f64 {
    for x in 0.0..1.0 {
        sum += x;
    }
    sum
}

fn main() {}
