use jacc::acc;

#[acc::offload]
fn run(a: &mut [f64]) {
    #[acc::parallel(private(scratch))]
    for i in 0..a.len() {
        a[i] = 0.0;
    }
}

fn main() {}
