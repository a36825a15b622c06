#include "peer.h"

POINT void drive_edge(idx j, double *restrict ey, const double *restrict source) {
    ey[j] = *source;
}

POINT void update_ey(idx i, idx j, double *restrict ey, const double *restrict hz, idx ny) {
    ey[i * ny + j] -= 0.5 * (hz[i * ny + j] - hz[(i - 1) * ny + j]);
}

POINT void update_ex(idx i, idx j, double *restrict ex, const double *restrict hz, idx ny) {
    ex[i * ny + j] -= 0.5 * (hz[i * ny + j] - hz[i * ny + j - 1]);
}

POINT void update_hz(idx i, idx j, const double *restrict ex, const double *restrict ey,
                     double *restrict hz, idx ny) {
    const idx c = i * ny + j;
    hz[c] -= 0.7 * (ex[c + 1] - ex[c] + ey[c + ny] - ey[c]);
}

WORKLOAD(fdtd) {
    double *ex = (double *)arrays[0], *ey = (double *)arrays[1], *hz = (double *)arrays[2];
    const idx nx = sizes[0], ny = sizes[1];
    for (const double *source = (double *)arrays[3]; steps--; source++) {
        EACH_1(drive_edge, 0, ny, ey, source);
        EACH_2(update_ey, 1, nx, 0, ny, ey, hz, ny);
        EACH_2(update_ex, 0, nx, 1, ny, ex, hz, ny);
        EACH_2(update_hz, 0, nx - 1, 0, ny - 1, ex, ey, hz, ny);
    }
    return 0;
}
