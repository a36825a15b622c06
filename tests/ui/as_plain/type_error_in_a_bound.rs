use jacc::acc;

#[acc::parallel]
fn run(a: &mut [f64], n: u32) {
    for i in 0usize..n {
        a[i] = 0.0;
    }
}

fn main() {}
