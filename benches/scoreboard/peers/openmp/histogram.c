#include "peer.h"

WORKLOAD(histogram) {
    uint32_t *counts = arrays[0];
    const uint8_t *keys = arrays[1];
    const idx n = sizes[0];
    while (steps--) {
#pragma omp parallel for reduction(+ : counts[:256])
        FOR(i, 0, n) counts[keys[i]]++;
    }
    return 0;
}
