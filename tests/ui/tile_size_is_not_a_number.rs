use jacc::acc;

#[acc::offload]
fn row_sums(a: &[f64], n: usize, sums: &mut [f64]) {
    #[acc::parallel(tile((8, 8)))]
    for i in 0..sums.len() {
        let mut s = 0.0;
        #[acc::parallel]
        for k in 0..n {
            s += a[i * n + k];
        }
        sums[i] = s;
    }
}

fn main() {
    row_sums(&[1.0; 4], 2, &mut [0.0; 2]);
}
