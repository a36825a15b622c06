//! Maxwell's equations on a plane, in the manner of PolyBench's `fdtd-2d`.

use jacc::acc::{self, Array};

/// `source` is the field along one edge, at each step.
#[acc::offload]
pub fn propagate(
    fields: &mut [Array<f64>; 3],
    source: &Array<f64>,
    [nx, ny]: [usize; 2],
    steps: usize,
) {
    let [ex, ey, hz] = fields;
    for t in 0..steps {
        #[acc::parallel]
        for j in 0..ny {
            ey[j] = source[t];
        }
        #[acc::parallel]
        for i in 1..nx {
            for j in 0..ny {
                ey[i * ny + j] -= 0.5 * (hz[i * ny + j] - hz[(i - 1) * ny + j]);
            }
        }
        #[acc::parallel]
        for i in 0..nx {
            for j in 1..ny {
                ex[i * ny + j] -= 0.5 * (hz[i * ny + j] - hz[i * ny + j - 1]);
            }
        }
        #[acc::parallel]
        for i in 0..nx - 1 {
            for j in 0..ny - 1 {
                let c = i * ny + j;
                hz[c] -= 0.7 * (ex[c + 1] - ex[c] + ey[c + ny] - ey[c]);
            }
        }
    }
}
