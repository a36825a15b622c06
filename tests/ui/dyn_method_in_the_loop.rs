use jacc::acc;

trait Shape: Sync {
    fn area(&self, scale: f64) -> f64;
}

struct Square;

impl Shape for Square {
    fn area(&self, scale: f64) -> f64 {
        scale * scale
    }
}

#[acc::parallel]
fn run(a: &mut [f64], shape: &dyn Shape) {
    for i in 0..a.len() {
        a[i] = shape.area(a[i]);
    }
}

fn main() {
    run(&mut [0.0; 4], &Square);
}
