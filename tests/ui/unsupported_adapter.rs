use jacc::acc;

#[acc::parallel]
fn run(a: &mut [f64]) {
    for x in a.iter_mut().take_while(|x| **x > 0.0) {
        *x = 0.0;
    }
}

fn main() {}
