use jacc::acc;

fn either(a: u32, b: u32) -> u32 {
    a | b
}

#[acc::parallel(reduction(either: bits))]
fn run(a: &[u32], mut bits: u32) -> u32 {
    for i in 0..a.len() {
        bits = either(bits * 2, a[i]);
    }
    bits
}

fn main() {}
