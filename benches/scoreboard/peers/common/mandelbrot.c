#include "mandelbrot.h"

WORKLOAD(mandelbrot) {
    uint8_t *pixels = (uint8_t *)arrays[0];
    const idx height = sizes[0], width = sizes[1];
    while (steps--) EACH_2(colour, 0, height, 0, width, pixels, height, width, 3.2 / width);
    return 0;
}
