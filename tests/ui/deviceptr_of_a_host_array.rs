use jacc::acc;

#[acc::parallel(deviceptr(a))]
fn run(a: &mut Vec<f64>) {
    for i in 0..a.len() {
        a[i] = 0.0;
    }
}

fn main() {}
