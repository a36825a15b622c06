use jacc::acc;

#[acc::parallel]
fn run(a: &mut [f64]) {
    for x in a.iter_mut() {
        x += 1.0;
    }
}

fn main() {}
