use jacc::acc;

#[acc::data(present(a))]
fn first(a: &[f64]) -> f64 {
    macro_rules! first {
        () => {
            a[0]
        };
    }
    first!()
}

fn main() {}
