use jacc::acc;

#[acc::parallel]
fn run(a: &mut [f64]) {
    a.iter_mut().for_each(|x| *x = 1);
}

fn main() {}
