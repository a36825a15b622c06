use jacc::acc;

#[acc::parallel]
fn run<T: Copy>(a: &mut [T]) {
    for i in 0..a.len() / 2 {
        a[2 * i] = a[2 * i + 1];
    }
}

fn main() {}
