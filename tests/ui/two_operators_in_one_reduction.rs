use jacc::acc;

#[acc::parallel]
fn run(a: &[u32]) -> u32 {
    let mut x = 0;
    for i in 0..a.len() {
        x += a[i];
        x *= 2;
    }
    x
}

fn main() {}
