use jacc::acc;

#[acc::parallel]
fn run(a: &[f64]) -> usize {
    let mut found = 0;
    for i in 0..a.len() {
        if a[i] > 0.0 {
            found = i;
        }
    }
    found
}

fn main() {}
