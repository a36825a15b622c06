use jacc::acc;

#[acc::parallel]
fn run(a: &[u32]) {
    for i in 0..a.len() {
        #[acc::atomic]
        std::hint::black_box(a[i]);
    }
}

fn main() {}
