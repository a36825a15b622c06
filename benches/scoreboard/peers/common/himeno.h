// All of Himeno but the copy back, which the including file defines.
#include "peer.h"

#define OMEGA 0.8f

typedef const float *restrict Field;

// Returns the square of the residual.
POINT float relax(idx i, idx j, idx k, Field p, Field a0, Field a1, Field a2, Field a3, Field b0,
                  Field b1, Field b2, Field c0, Field c1, Field c2, Field bnd, Field wrk1,
                  float *restrict wrk2, idx plane, idx row) {
    const idx n = i * plane + j * row + k;
    const float *here = p + n, *next = here + plane, *previous = here - plane;
    const float s0 = a0[n] * next[0] + a1[n] * here[row] + a2[n] * here[1]
        + b0[n] * (next[row] - next[-row] - previous[row] + previous[-row])
        + b1[n] * (here[row + 1] - here[1 - row] - here[row - 1] + here[-row - 1])
        + b2[n] * (next[1] - previous[1] - next[-1] + previous[-1])
        + c0[n] * previous[0] + c1[n] * here[-row] + c2[n] * here[-1] + wrk1[n];
    const float ss = (s0 * a3[n] - here[0]) * bnd[n];
    wrk2[n] = here[0] + OMEGA * ss;
    return ss * ss;
}

static void copy_interior(float *p, const float *wrk2, idx imax, idx jmax, idx kmax);

WORKLOAD(himeno) {
    float *const *f = (float *const *)arrays;
    float *p = f[0], *a0 = f[1], *a1 = f[2], *a2 = f[3], *a3 = f[4];
    float *b0 = f[5], *b1 = f[6], *b2 = f[7], *c0 = f[8], *c1 = f[9], *c2 = f[10];
    float *bnd = f[11], *wrk1 = f[12], *wrk2 = f[13];
    const idx imax = sizes[0], jmax = sizes[1], kmax = sizes[2], plane = jmax * kmax;
    float gosa = 0;
    while (steps--) {
        SUM_3(gosa, relax, 1, imax - 1, 1, jmax - 1, 1, kmax - 1, p, a0, a1, a2, a3, b0, b1, b2,
              c0, c1, c2, bnd, wrk1, wrk2, plane, kmax);
        copy_interior(p, wrk2, imax, jmax, kmax);
    }
    return RESULT(gosa);
}
