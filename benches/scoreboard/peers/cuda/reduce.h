// A reduction's kernel leaves a partial result for each block, and a second kernel combines those.
#pragma once

#include <cmath>

#include "launch.h"

struct Sum {
    template <typename T> __device__ static T identity() { return 0; }
    template <typename T> __device__ static T combine(T a, T b) { return a + b; }
};

struct Min {
    template <typename T> __device__ static T identity() { return INFINITY; }
    template <typename T> __device__ static T combine(T a, T b) { return b < a ? b : a; }
};

// The first lane has the result.
template <typename Op, typename T>
__device__ T reduce_warp(T value) {
    for (int offset = WARP / 2; offset > 0; offset /= 2) {
        value = Op::combine(value, __shfl_down_sync(0xffffffff, value, offset));
    }
    return value;
}

// Every thread of a block of SIZE must call this, once.
template <typename Op, int SIZE = THREADS, typename T>
__device__ void reduce_block(T value, T *destination) {
    __shared__ T warps[SIZE / WARP];
    const int thread = threadIdx.y * blockDim.x + threadIdx.x;
    value = reduce_warp<Op>(value);
    if (thread % WARP == 0) warps[thread / WARP] = value;
    __syncthreads();
    if (thread < WARP) {
        value = reduce_warp<Op>(thread < SIZE / WARP ? warps[thread] : Op::template identity<T>());
        if (thread == 0) *destination = value;
    }
}

constexpr int FINAL_THREADS = 1024;
constexpr int MAX_PARTIALS = 1 << 16;

template <typename Op, typename T>
__global__ void __launch_bounds__(FINAL_THREADS)
combine_partials(const T *__restrict__ partials, int count, T *__restrict__ total) {
    T value = Op::template identity<T>();
    for (int i = threadIdx.x; i < count; i += FINAL_THREADS)
        value = Op::combine(value, partials[i]);
    reduce_block<Op, FINAL_THREADS>(value, total);
}

template <typename T>
struct Reduction {
    T *partials;
    // In the host's memory, which the last kernel writes directly.
    T *total;

    static const Reduction &shared() {
        static const Reduction only;
        return only;
    }

    // Launches a kernel whose first parameter takes the partial results, and the one that ends it.
    template <typename Op, typename Kernel, typename... Arguments>
    void start(Kernel kernel, dim3 blocks, dim3 threads, Arguments... arguments) const {
        const int count = blocks.x * blocks.y * blocks.z;
        CHECK(count <= MAX_PARTIALS ? cudaSuccess : cudaErrorInvalidConfiguration);
        launch(kernel, blocks, threads, partials, arguments...);
        launch(combine_partials<Op, T>, 1, FINAL_THREADS, partials, count, total);
    }

    T result() const {
        CHECK(cudaStreamSynchronize(cudaStreamPerThread));
        return *total;
    }

private:
    Reduction() {
        CHECK(cudaMalloc(&partials, MAX_PARTIALS * sizeof(T)));
        CHECK(cudaMallocHost(&total, sizeof(T)));
    }
};
