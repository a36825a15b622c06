use jacc::acc;

#[acc::offload]
fn run(a: &[u32]) -> u32 {
    #[acc::parallel]
    let hash = a.iter().fold(0, |hash, a| hash * 31 + a);
    hash
}

fn main() {}
