#include "ep.h"

WORKLOAD(nas_ep) {
    double *sums = arrays[0];
    uint64_t *counts = arrays[1];
    while (steps--) {
        double sum_x = 0, sum_y = 0;
        FOR(ring, 0, RINGS) counts[ring] = 0;
#pragma omp parallel for reduction(+ : sum_x, sum_y, counts[:RINGS])
        FOR(batch, 0, sizes[0] / BATCH) {
            uint64_t state = state_after(2 * batch * BATCH);
            FOR(pair, 0, BATCH) {
                const int ring = tally_pair(&state, &sum_x, &sum_y);
                if (ring >= 0) counts[ring]++;
            }
        }
        sums[0] = sum_x;
        sums[1] = sum_y;
    }
    return 0;
}
