#include "peer.h"

POINT void add_one(idx i, double *restrict x) { x[i] += 1.0; }

WORKLOAD(increment) {
    const idx n = sizes[0];
    while (steps--) EACH_1(add_one, 0, n, (double *)arrays[0]);
    return 0;
}

// What `stream_copy` does, by the driver.
WORKLOAD(copy_within) {
    const size_t bytes = sizes[0] * sizeof(double);
    while (steps--) CHECK(cudaMemcpyAsync(arrays[2], arrays[0], bytes, cudaMemcpyDeviceToDevice));
    return 0;
}
