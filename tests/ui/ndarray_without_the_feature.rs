use jacc::acc;

/// Stands for `ndarray`'s, which is a type like any other without the feature.
struct Array2(Vec<f64>);

impl std::ops::Index<[usize; 2]> for Array2 {
    type Output = f64;
    fn index(&self, [i, j]: [usize; 2]) -> &f64 {
        &self.0[i * 4 + j]
    }
}

impl std::ops::IndexMut<[usize; 2]> for Array2 {
    fn index_mut(&mut self, [i, j]: [usize; 2]) -> &mut f64 {
        &mut self.0[i * 4 + j]
    }
}

#[acc::parallel]
fn run(a: &mut Array2) {
    for i in 0..4 {
        a[[i, 0]] = 1.0;
    }
}

fn main() {}
