use jacc::acc;

#[acc::parallel]
fn run(mut a: [usize; 8]) -> [usize; 8] {
    for i in 0..8 {
        let old = move || a[i];
        a[i] = 0;
        a[i] += old();
    }
    a
}

fn main() {}
