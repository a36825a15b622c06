use jacc::acc;

#[acc::offload]
fn run(a: &[u32]) -> Option<u32> {
    #[acc::parallel]
    let total = a.iter().map(|a| a.checked_sub(1)).sum::<Option<u32>>();
    total
}

fn main() {}
