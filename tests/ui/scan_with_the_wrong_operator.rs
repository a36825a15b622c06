use jacc::acc;

#[acc::parallel(scan(*: sum))]
fn run(a: &mut [u32], mut sum: u32) {
    for i in 0..a.len() {
        sum += a[i];
        a[i] = sum;
    }
}

fn main() {}
