#include "mandelbrot.h"

WORKLOAD(mandelbrot) {
    const idx height = sizes[0], width = sizes[1];
    while (steps--) {
#pragma omp parallel for schedule(dynamic)
        FOR(y, 0, height) FOR(x, 0, width) colour(y, x, arrays[0], height, width, 3.2 / width);
    }
    return 0;
}
