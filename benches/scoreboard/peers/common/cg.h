// All of NAS CG but the sparse product, which the including file defines.
#include "peer.h"

enum { INNER_ITERATIONS = 25 };

typedef struct {
    const uint64_t *starts;
    const uint32_t *columns;
    const double *values;
    idx rows;
} Matrix;

typedef const double *restrict In;
typedef double *restrict Out;

static void multiply(Matrix a, const double *x, double *y);

POINT void clear(idx i, Out y) { y[i] = 0; }
POINT void scale(idx i, double a, In x, Out y) { y[i] = a * x[i]; }
POINT void axpy(idx i, double a, In x, Out y) { y[i] += a * x[i]; }
POINT void xpay(idx i, In x, double a, Out y) { y[i] = x[i] + a * y[i]; }
POINT double product(idx i, In x, In y) { return x[i] * y[i]; }
POINT double squared_difference(idx i, In x, In y) { return (x[i] - y[i]) * (x[i] - y[i]); }

static double dot(const double *x, const double *y, idx n) {
    double sum;
    SUM_1(sum, product, 0, n, x, y);
    return sum;
}

// Solves A·z = x, and returns the norm of the residual.
static double solve(Matrix a, const double *x, double *z, double *r, double *p, double *q) {
    const idx n = a.rows;
    EACH_1(clear, 0, n, z);
    EACH_1(scale, 0, n, 1.0, x, r);
    EACH_1(scale, 0, n, 1.0, x, p);
    double rho = dot(r, r, n), squares;
    for (int iteration = 0; iteration < INNER_ITERATIONS; iteration++) {
        multiply(a, p, q);
        const double alpha = rho / dot(p, q, n), previous = rho;
        EACH_1(axpy, 0, n, alpha, p, z);
        EACH_1(axpy, 0, n, -alpha, q, r);
        rho = dot(r, r, n);
        const double beta = rho / previous;
        EACH_1(xpay, 0, n, r, beta, p);
    }
    multiply(a, z, q);
    SUM_1(squares, squared_difference, 0, n, x, q);
    return sqrt(squares);
}

WORKLOAD(nas_cg) {
    const idx n = sizes[0];
    const Matrix a = {(uint64_t *)arrays[0], (uint32_t *)arrays[1], (double *)arrays[2], n};
    double *const *vectors = (double *const *)arrays + 3;
    double *x = vectors[0], *z = vectors[1], eigenvalue = 0;
    while (steps--) {
        if (!isfinite(solve(a, x, z, vectors[2], vectors[3], vectors[4]))) return NAN;
        eigenvalue = 1.0 / dot(x, z, n);
        const double factor = 1.0 / sqrt(dot(z, z, n));
        EACH_1(scale, 0, n, factor, z, x);
    }
    return eigenvalue;
}
