use jacc::acc;

#[acc::data(copy(a))]
fn run(a: &mut [f64]) {
    #[acc::update]
    {}
    #[acc::update(hots(a))]
    {}
    a[0] = 0.0;
}

fn main() {}
