use jacc::acc;

#[acc::parallel]
fn run(a: &mut [f64]) {
    for i in 0..a.len() {
        a[i] = 1.0;
        #[cfg(test)]
        {
            a[i] = 0.0;
        }
    }
}

fn main() {}
