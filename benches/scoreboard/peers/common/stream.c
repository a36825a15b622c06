#include "peer.h"

#define SCALAR 0.4

POINT void copy(idx i, const double *restrict a, double *restrict c) { c[i] = a[i]; }

POINT void mul(idx i, double *restrict b, const double *restrict c) { b[i] = SCALAR * c[i]; }

POINT void add(idx i, const double *restrict a, const double *restrict b, double *restrict c) {
    c[i] = a[i] + b[i];
}

POINT void triad(idx i, double *restrict a, const double *restrict b, const double *restrict c) {
    a[i] = b[i] + SCALAR * c[i];
}

POINT double dot(idx i, const double *restrict a, const double *restrict b) { return a[i] * b[i]; }

WORKLOAD(stream_copy) {
    double *a = (double *)arrays[0], *c = (double *)arrays[2];
    const idx n = sizes[0];
    while (steps--) EACH_1(copy, 0, n, a, c);
    return 0;
}

WORKLOAD(stream_mul) {
    double *b = (double *)arrays[1], *c = (double *)arrays[2];
    const idx n = sizes[0];
    while (steps--) EACH_1(mul, 0, n, b, c);
    return 0;
}

WORKLOAD(stream_add) {
    double *a = (double *)arrays[0], *b = (double *)arrays[1], *c = (double *)arrays[2];
    const idx n = sizes[0];
    while (steps--) EACH_1(add, 0, n, a, b, c);
    return 0;
}

WORKLOAD(stream_triad) {
    double *a = (double *)arrays[0], *b = (double *)arrays[1], *c = (double *)arrays[2];
    const idx n = sizes[0];
    while (steps--) EACH_1(triad, 0, n, a, b, c);
    return 0;
}

WORKLOAD(stream_dot) {
    double *a = (double *)arrays[0], *b = (double *)arrays[1];
    const idx n = sizes[0];
    double sum = 0;
    while (steps--) SUM_1(sum, dot, 0, n, a, b);
    return sum;
}
