use jacc::acc;

#[acc::offload]
fn run(a: &mut [u32]) {
    for step in 0..4 {
        #[acc::serial]
        {
            if step == 1 {
                continue;
            }
            a[0] += 1;
        }
    }
}

fn main() {}
