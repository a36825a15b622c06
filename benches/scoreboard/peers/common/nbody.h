// All of n-body but the loop over pairs, which the including file defines.
#include "peer.h"

#define DT 0.002
#define SOFTENING 0.01

typedef struct {
    double x, y, z, u, v, w, mass;
} Body;

static void kick(Body *bodies, idx n);

// Adds to a velocity the pull of a `mass` at the offset `x`, `y`, `z`.
POINT void pull(double x, double y, double z, double mass, double *u, double *v, double *w) {
    const double squared = x * x + y * y + z * z + SOFTENING;
    const double factor = mass / (squared * sqrt(squared));
    *u += x * factor * DT;
    *v += y * factor * DT;
    *w += z * factor * DT;
}

POINT void drift(idx i, Body *restrict bodies) {
    bodies[i].x += bodies[i].u * (DT / 2);
    bodies[i].y += bodies[i].v * (DT / 2);
    bodies[i].z += bodies[i].w * (DT / 2);
}

WORKLOAD(nbody) {
    Body *bodies = (Body *)arrays[0];
    const idx n = sizes[0];
    while (steps--) {
        EACH_1(drift, 0, n, bodies);
        kick(bodies, n);
        EACH_1(drift, 0, n, bodies);
    }
    return 0;
}
