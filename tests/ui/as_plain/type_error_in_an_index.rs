use jacc::acc;

#[acc::parallel]
fn run(a: &mut [f64], n: i32) {
    for i in 0..n {
        a[i] = 0.0;
    }
}

fn main() {}
