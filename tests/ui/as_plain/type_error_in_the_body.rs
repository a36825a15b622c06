use jacc::acc;

#[acc::parallel]
fn run(a: &mut [f64]) {
    for i in 0..a.len() {
        let x: u8 = a[i];
    }
}

fn main() {}
