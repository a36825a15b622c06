// What the kernels and their launches share.
#pragma once

#include <algorithm>

#include "check.h"

constexpr int WARP = 32;
constexpr int THREADS = 256;

static inline int divide_up(long count, long part) { return (count + part - 1) / part; }

// How many blocks of THREADS the GPU holds at once.
static inline int resident_blocks() {
    static const int blocks = [] {
        int multiprocessors, threads;
        CHECK(cudaDeviceGetAttribute(&multiprocessors, cudaDevAttrMultiProcessorCount, 0));
        CHECK(cudaDeviceGetAttribute(&threads, cudaDevAttrMaxThreadsPerMultiProcessor, 0));
        return multiprocessors * (threads / THREADS);
    }();
    return blocks;
}

template <typename... Parameters, typename... Arguments>
static void launch(void (*kernel)(Parameters...), dim3 blocks, dim3 threads,
                   Arguments... arguments) {
    kernel<<<blocks, threads>>>(arguments...);
    CHECK(cudaGetLastError());
}
