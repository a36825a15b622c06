use jacc::acc;

#[acc::parallel]
fn run(a: &mut [f64], scale: f64) {
    for i in 0..a.len() {
        a[i] *= scale + scael;
    }
}

fn main() {}
