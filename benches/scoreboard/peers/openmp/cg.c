#include "cg.h"

static void multiply(Matrix a, const double *x, double *y) {
#pragma omp parallel for
    FOR(i, 0, a.rows) {
        const idx start = a.starts[i], end = a.starts[i + 1];
        double sum = 0;
#pragma omp simd reduction(+ : sum)
        FOR(k, start, end) sum += a.values[k] * x[a.columns[k]];
        y[i] = sum;
    }
}
