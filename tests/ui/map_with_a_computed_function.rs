use jacc::acc;

fn plus(k: u32) -> impl Fn(&u32) -> u32 {
    move |x| x + k
}

#[acc::offload]
fn run(a: &[u32]) -> u32 {
    #[acc::parallel]
    let total = a.iter().map(plus(1)).sum();
    total
}

fn main() {}
