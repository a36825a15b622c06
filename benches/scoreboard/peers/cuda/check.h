#pragma once

#include <cstdio>
#include <cstdlib>
#include <cuda_runtime.h>

#define CHECK(call) check((call), #call)

static inline void check(cudaError_t status, const char *call) {
    if (status != cudaSuccess) {
        fprintf(stderr, "the CUDA peer: %s: %s\n", call, cudaGetErrorString(status));
        exit(EXIT_FAILURE);
    }
}
