use jacc::acc;

#[acc::parallel]
fn run(a: &mut [f64], n: usize) {
    let at = |i: usize| i * n + 1u32;
    for i in 0..n {
        a[at(i)] = 0.0;
    }
}

fn main() {}
