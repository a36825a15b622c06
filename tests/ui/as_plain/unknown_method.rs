use jacc::acc;

#[acc::parallel]
fn run(a: &mut [f64], b: &[f64], c: f64) {
    for i in 0..a.len() {
        a[i] = b[i].squared() + c.cubed();
    }
}

fn main() {}
