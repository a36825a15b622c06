use jacc::acc;

#[acc::offload]
fn run(a: &[f64]) {
    #[acc::host_data(use_device(a))]
    {
        println!("{}", a[0]);
    }
}

fn main() {}
