use jacc::acc;

#[acc::offload]
fn run() -> [usize; 8] {
    let mut a = [0; 8];
    #[acc::parallel]
    (0..8).for_each(move |i| a[i] = i);
    a
}

fn main() {}
