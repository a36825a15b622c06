#include "peer.h"

enum { MAX_ITERATIONS = 1000 };

POINT void colour(idx row, idx column, uint8_t *restrict pixels, idx height, idx width,
                  double size) {
    const double re = (column + 0.5) * size - 2.3, im = (row + 0.5 - height / 2.0) * size;
    double x = 0, y = 0;
    int iterations = 0;
    for (; iterations < MAX_ITERATIONS; iterations++) {
        const double next_x = x * x - y * y + re;
        y = 2.0 * x * y + im;
        x = next_x;
        if (x * x + y * y > 4.0) break;
    }
    const float near = iterations / (iterations + 16.0f);
    const int escapes = iterations < MAX_ITERATIONS;
    uint8_t *pixel = pixels + 3 * (row * width + column);
    pixel[0] = escapes ? (uint8_t)(255.0f * near * sqrtf(near)) : 0;
    pixel[1] = escapes ? (uint8_t)(240.0f * near) : 0;
    pixel[2] = escapes ? (uint8_t)(70.0f + 90.0f * near) : 0;
}
