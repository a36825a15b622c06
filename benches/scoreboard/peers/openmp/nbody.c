#include "nbody.h"

enum { LANES = 16 };

// Each lane has a body, and so adds its terms in the loop's order.
static void kick(Body *bodies, idx n) {
#pragma omp parallel for
    for (idx first = 0; first < n; first += LANES) {
        const idx count = n - first < LANES ? n - first : LANES;
        double x[LANES] = {0}, y[LANES] = {0}, z[LANES] = {0};
        double u[LANES] = {0}, v[LANES] = {0}, w[LANES] = {0};
        Body *own = bodies + first;
        FOR(i, 0, count) {
            x[i] = own[i].x, y[i] = own[i].y, z[i] = own[i].z;
            u[i] = own[i].u, v[i] = own[i].v, w[i] = own[i].w;
        }
        for (const Body *other = bodies; other < bodies + n; other++) {
#pragma omp simd
            FOR(i, 0, LANES)
                pull(other->x - x[i], other->y - y[i], other->z - z[i], other->mass, u + i, v + i,
                     w + i);
        }
        FOR(i, 0, count) own[i].u = u[i], own[i].v = v[i], own[i].w = w[i];
    }
}
