use jacc::acc;

#[acc::offload]
fn run(mut a: [i64; 4]) -> [i64; 4] {
    #[acc::serial]
    for (i, x) in a.into_iter().enumerate() {
        a[3 - i] = x;
    }
    a
}

fn main() {}
