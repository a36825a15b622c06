// Each library has a copy of CUDA's runtime. They share the context, and the thread's stream.
#include "runtime.h"

#include "check.h"

const char *peer_obstacle(bool on_gpu) {
    if (!on_gpu) return "it runs on a GPU";
    const cudaError_t status = cudaSetDevice(0);
    return status == cudaSuccess ? nullptr : cudaGetErrorString(status);
}

void *peer_allocate(size_t bytes) {
    void *address;
    CHECK(cudaMalloc(&address, bytes));
    return address;
}

void peer_free(void *address) { CHECK(cudaFree(address)); }

void peer_upload(void *to, const void *from, size_t bytes) {
    CHECK(cudaMemcpy(to, from, bytes, cudaMemcpyHostToDevice));
}

void peer_download(void *to, const void *from, size_t bytes) {
    CHECK(cudaMemcpy(to, from, bytes, cudaMemcpyDeviceToHost));
}

void peer_wait(void) { CHECK(cudaStreamSynchronize(cudaStreamPerThread)); }
