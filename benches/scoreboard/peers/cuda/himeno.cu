#include "himeno.h"

// One 4-byte load a thread is too little in flight to fill the memory bus, so each takes several.
constexpr int DEPTH = 4;

KERNEL copy_back(float *restrict p, Field wrk2, Range z, Range y, Range x, idx plane, idx row) {
    if (tile_y(y) >= y.end || !x.contains(tile_x())) return;
    const idx first = z.start + blockIdx.z * DEPTH, n = first * plane + tile_y(y) * row + tile_x();
    float values[DEPTH];
    UNROLL for (int d = 0; d < DEPTH; d++) {
        if (first + d < z.end) values[d] = wrk2[n + d * plane];
    }
    UNROLL for (int d = 0; d < DEPTH; d++) {
        if (first + d < z.end) p[n + d * plane] = values[d];
    }
}

static void copy_interior(float *p, const float *wrk2, idx imax, idx jmax, idx kmax) {
    const Range z{1, imax - 1}, y{1, jmax - 1}, x{1, kmax - 1};
    launch(copy_back, tiles(y, x, divide_up(imax - 2, DEPTH)), tile(), p, wrk2, z, y, x,
           jmax * kmax, kmax);
}
