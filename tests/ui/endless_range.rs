use jacc::acc;

#[acc::parallel]
fn run(a: &mut [usize]) {
    for i in 0.. {
        a[i] = i;
    }
}

fn main() {}
