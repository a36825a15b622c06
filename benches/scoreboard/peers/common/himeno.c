#include "himeno.h"

POINT void copy_back(idx i, idx j, idx k, float *restrict p, Field wrk2, idx plane, idx row) {
    p[i * plane + j * row + k] = wrk2[i * plane + j * row + k];
}

static void copy_interior(float *p, const float *wrk2, idx imax, idx jmax, idx kmax) {
    const idx plane = jmax * kmax;
    EACH_3(copy_back, 1, imax - 1, 1, jmax - 1, 1, kmax - 1, p, wrk2, plane, kmax);
}
