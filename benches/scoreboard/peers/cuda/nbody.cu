#include "nbody.h"

// Small blocks, since there are few bodies to fill a GPU with.
constexpr int GROUP = 128;

// A thread has a body, and the others pass through shared memory a group at a time.
__global__ void __launch_bounds__(GROUP) add_pulls(Body *bodies, idx n) {
    __shared__ struct __align__(16) { double x, y, z, mass; } others[GROUP];
    const idx i = blockIdx.x * GROUP + threadIdx.x;
    Body own = i < n ? bodies[i] : Body{};
    for (idx first = 0; first < n; first += GROUP) {
        const int count = min(GROUP, n - first);
        if (threadIdx.x < count) {
            const Body &other = bodies[first + threadIdx.x];
            others[threadIdx.x] = {other.x, other.y, other.z, other.mass};
        }
        __syncthreads();
#pragma unroll 4
        for (int j = 0; j < count; j++) {
            const auto other = others[j];
            pull(other.x - own.x, other.y - own.y, other.z - own.z, other.mass, &own.u, &own.v,
                 &own.w);
        }
        __syncthreads();
    }
    if (i < n) bodies[i].u = own.u, bodies[i].v = own.v, bodies[i].w = own.w;
}

static void kick(Body *bodies, idx n) { launch(add_pulls, divide_up(n, GROUP), GROUP, bodies, n); }
