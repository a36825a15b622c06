use jacc::acc;

#[acc::parallel]
fn run(a: &[f64], kept: &mut Vec<f64>) {
    for i in 0..a.len() {
        kept.push(a[i]);
    }
}

fn main() {}
