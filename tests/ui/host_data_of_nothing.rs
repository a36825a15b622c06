use jacc::acc;

#[acc::offload]
fn run() {
    #[acc::host_data]
    {}
}

fn main() {}
