use jacc::acc;

struct Samples(Vec<f64>);

impl std::ops::Deref for Samples {
    type Target = [f64];

    fn deref(&self) -> &[f64] {
        &self.0
    }
}

#[acc::data(present(a))]
fn first(a: &[f64]) -> f64 {
    a[0]
}

fn main() {
    first(&Samples(vec![1.0]));
}
