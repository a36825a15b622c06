#include "peer.h"

#define VISCOSITY 0.05
#define FORCE 1e-6

// Of direction `q`.
POINT double cx(int q) { return q % 3 - 1; }
POINT double cy(int q) { return q / 3 - 1; }
POINT double weight(int q) { return q == 4 ? 4.0 / 9.0 : q % 2 ? 1.0 / 9.0 : 1.0 / 36.0; }

POINT void stream_and_collide(idx y, idx x, const uint8_t *restrict solid,
                              const double *restrict cells, double *restrict next, idx width) {
    const idx here = y * width + x;
    if (solid[here]) return;
    const idx columns[3] = {x + 1 == width ? 0 : x + 1, x, x == 0 ? width - 1 : x - 1};
    double cell[9], density = 0, along_x = 0, along_y = 0;
    UNROLL for (int q = 0; q < 9; q++) {
        const idx from = (y + 1 - q / 3) * width + columns[q % 3];
        cell[q] = cells[solid[from] ? 9 * here + 8 - q : 9 * from + q];
        density += cell[q];
        along_x += cell[q] * cx(q);
        along_y += cell[q] * cy(q);
    }
    const double rate = 1.0 / (3.0 * VISCOSITY + 0.5);
    const double ux = along_x / density, uy = along_y / density;
    UNROLL for (int q = 0; q < 9; q++) {
        const double along = cx(q) * ux + cy(q) * uy;
        const double target = weight(q) * density
            * (1.0 + 3.0 * along + 4.5 * along * along - 1.5 * (ux * ux + uy * uy));
        next[9 * here + q] = cell[q] + rate * (target - cell[q]) + 3.0 * weight(q) * cx(q) * FORCE;
    }
}

WORKLOAD(lattice_boltzmann) {
    const uint8_t *solid = (uint8_t *)arrays[2];
    const idx height = sizes[0], width = sizes[1];
    for (long sweep = 0; sweep < 2 * steps; sweep++) {
        double *cells = (double *)arrays[sweep % 2], *next = (double *)arrays[1 - sweep % 2];
        EACH_2(stream_and_collide, 1, height - 1, 0, width, solid, cells, next, width);
    }
    return 0;
}
