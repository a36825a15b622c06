use jacc::acc;

#[acc::offload]
fn run(sum: f64) {
    #[acc::update(host(sum))]
    println!("{sum}");
}

fn main() {}
