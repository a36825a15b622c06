#include "ep.h"

typedef unsigned long long Count;

// A thread takes a batch, and counts in its own column of shared memory.
KERNEL tally(idx batches, double *restrict sums, Count *restrict counts) {
    __shared__ uint32_t own[RINGS][THREADS];
    UNROLL for (int ring = 0; ring < RINGS; ring++) own[ring][threadIdx.x] = 0;
    double sum_x = 0, sum_y = 0;
    const idx batch = blockIdx.x * THREADS + threadIdx.x;
    if (batch < batches) {
        uint64_t state = state_after(2ull * batch * BATCH);
        for (int pair = 0; pair < BATCH; pair++) {
            const int ring = tally_pair(&state, &sum_x, &sum_y);
            if (ring >= 0) own[ring][threadIdx.x]++;
        }
    }
    const bool is_first_lane = threadIdx.x % WARP == 0;
    sum_x = reduce_warp<Sum>(sum_x);
    sum_y = reduce_warp<Sum>(sum_y);
    if (is_first_lane) atomicAdd(&sums[0], sum_x), atomicAdd(&sums[1], sum_y);
    for (int ring = 0; ring < RINGS; ring++) {
        const uint32_t count = reduce_warp<Sum>(own[ring][threadIdx.x]);
        if (is_first_lane && count > 0) atomicAdd(&counts[ring], Count(count));
    }
}

WORKLOAD(nas_ep) {
    const idx batches = sizes[0] / BATCH;
    while (steps--) {
        CHECK(cudaMemsetAsync(arrays[0], 0, 2 * sizeof(double)));
        CHECK(cudaMemsetAsync(arrays[1], 0, RINGS * sizeof(Count)));
        launch(tally, divide_up(batches, THREADS), THREADS, batches, (double *)arrays[0],
               (Count *)arrays[1]);
        // jacc's version returns each step's tally to the host.
        CHECK(cudaStreamSynchronize(cudaStreamPerThread));
    }
    return 0;
}
