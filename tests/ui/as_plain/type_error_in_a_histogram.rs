use jacc::acc;

#[acc::parallel]
fn run(bins: &mut [u32], a: &[u8]) {
    for i in 0..a.len() {
        bins[a[i] as usize] += 1u64;
    }
}

fn main() {}
