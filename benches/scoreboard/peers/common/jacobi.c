#include "peer.h"

POINT void relax(idx i, idx j, const double *restrict u, double *restrict next, idx n) {
    const idx c = i * n + j;
    next[c] = 0.25 * (u[c - n] + u[c + n] + u[c - 1] + u[c + 1]);
}

POINT void copy_back(idx i, idx j, double *restrict u, const double *restrict next, idx n) {
    u[i * n + j] = next[i * n + j];
}

WORKLOAD(jacobi) {
    double *u = (double *)arrays[0], *next = (double *)arrays[1];
    const idx rows = sizes[0], n = sizes[1];
    while (steps--) {
        EACH_2(relax, 1, rows - 1, 1, n - 1, u, next, n);
        EACH_2(copy_back, 1, rows - 1, 1, n - 1, u, next, n);
    }
    return 0;
}
