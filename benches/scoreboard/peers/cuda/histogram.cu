#include "peer.h"

constexpr int BINS = 256;
static_assert(BINS == THREADS, "each thread clears and merges one bin");

// A block counts in shared memory, and a thread loads 16 keys at a time.
KERNEL count(const uint8_t *restrict keys, idx n, uint32_t *restrict counts) {
    __shared__ uint32_t own[BINS];
    own[threadIdx.x] = 0;
    __syncthreads();
    const idx thread = blockIdx.x * THREADS + threadIdx.x, groups = n / 16;
    for (idx i = thread; i < groups; i += gridDim.x * THREADS) {
        const uint4 group = reinterpret_cast<const uint4 *>(keys)[i];
        const uint32_t words[] = {group.x, group.y, group.z, group.w};
        UNROLL for (int key = 0; key < 16; key++)
            atomicAdd(&own[words[key / 4] >> key % 4 * 8 & 255], 1);
    }
    if (16 * groups + thread < n) atomicAdd(&own[keys[16 * groups + thread]], 1);
    __syncthreads();
    atomicAdd(&counts[threadIdx.x], own[threadIdx.x]);
}

WORKLOAD(histogram) {
    const idx n = sizes[0];
    const int blocks = std::min(divide_up(n, 16 * THREADS), resident_blocks());
    while (steps--) launch(count, blocks, THREADS, (uint8_t *)arrays[1], n, (uint32_t *)arrays[0]);
    return 0;
}
