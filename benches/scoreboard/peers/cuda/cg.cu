#include "cg.h"

// A warp takes a row.
KERNEL multiply_rows(const uint64_t *restrict starts, const uint32_t *restrict columns, In values,
                     In x, Out y, idx rows) {
    const idx i = (blockIdx.x * THREADS + threadIdx.x) / WARP, lane = threadIdx.x % WARP;
    if (i >= rows) return;
    double sum = 0;
    // A lane has only a few entries.
#pragma unroll 4
    for (idx k = starts[i] + lane, end = starts[i + 1]; k < end; k += WARP)
        sum += values[k] * x[columns[k]];
    sum = reduce_warp<Sum>(sum);
    if (lane == 0) y[i] = sum;
}

static void multiply(Matrix a, const double *x, double *y) {
    launch(multiply_rows, divide_up(a.rows, THREADS / WARP), THREADS, a.starts, a.columns, a.values,
           x, y, a.rows);
}
