use jacc::acc;

#[acc::offload]
fn run(a: &[f64]) {
    #[acc::host_data(use_device(a))]
    {
        println!("{:p}", a.as_mut_ptr());
    }
}

fn main() {}
