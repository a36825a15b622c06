use jacc::acc;

#[acc::parallel]
fn run(y: &mut [f32], a: f64) {
    for i in 0..y.len() {
        y[i] = a;
    }
}

fn main() {}
