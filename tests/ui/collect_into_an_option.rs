use jacc::acc;

#[acc::offload]
fn run(a: &[u32]) -> Option<Vec<u32>> {
    #[acc::parallel]
    let lower = a.iter().map(|a| a.checked_sub(1)).collect();
    lower
}

fn main() {}
