use jacc::acc;

#[acc::parallel]
fn weighted(a: &[u32], n: usize, sums: &mut [u32]) {
    for i in 0..sums.len() {
        let (mut s, mut weights) = (0, 1..);
        #[acc::parallel(vector, reduction(+: s))]
        for k in 0..n {
            s += a[i * n + k] * weights.next().unwrap_or(0u32);
        }
        sums[i] = s;
    }
}

fn main() {
    weighted(&[1; 4], 2, &mut [0; 2]);
}
