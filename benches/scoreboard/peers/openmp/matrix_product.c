#include "peer.h"

// In the order i, k, j, which adds each element's terms in the same order.
static void multiply_row(const float *restrict a, const float *restrict b, float *restrict c,
                         idx n) {
    FOR(j, 0, n) c[j] = 0;
    FOR(k, 0, n) FOR(j, 0, n) c[j] += a[k] * b[k * n + j];
}

WORKLOAD(matrix_product) {
    float *a = arrays[0], *b = arrays[1], *c = arrays[2];
    const idx n = sizes[0];
    while (steps--) {
#pragma omp parallel for
        FOR(i, 0, n) multiply_row(a + i * n, b, c + i * n, n);
    }
    return 0;
}
