use jacc::acc;

#[acc::parallel]
fn run(a: &mut [f64], b: &[f64], unused_parameter: f64) {
    for i in 0..a.len() {
        let unused = b[i];
        let mut constant = (b[i]);
        a[i] = constant;
    }
    for (i, a) in a.iter_mut().enumerate() {
        *a = 1.0;
    }
    a.iter_mut().zip(b).for_each(|(a, b)| *a = 2.0);
}

fn main() {}
