#include "peer.h"

enum { BATCH = 256, RINGS = 10 };

#define SEED 271828183ull
#define MULTIPLIER 1220703125ull
#define MODULUS (1ull << 46)

POINT uint64_t state_after(uint64_t skipped) {
    uint64_t state = SEED;
    for (uint64_t power = MULTIPLIER; skipped > 0; skipped /= 2, power = power * power % MODULUS) {
        if (skipped % 2) state = state * power % MODULUS;
    }
    return state;
}

// From -1 to 1.
POINT double draw(uint64_t *state) {
    *state = *state * MULTIPLIER % MODULUS;
    return 2.0 * ((double)(int64_t)*state / MODULUS) - 1.0;
}

// Draws a pair. If it is accepted, adds it to the sums and returns its ring, and otherwise -1.
POINT int tally_pair(uint64_t *state, double *sum_x, double *sum_y) {
    const double u = draw(state), v = draw(state), t = u * u + v * v;
    if (t > 1.0) return -1;
    const double scale = sqrt(-2.0 * log(t) / t), x = u * scale, y = v * scale;
    *sum_x += x;
    *sum_y += y;
    return (int)(fabs(x) > fabs(y) ? fabs(x) : fabs(y));
}
