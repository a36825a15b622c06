// The loops of `peer.h`, as a kernel each. Neighbouring threads take the innermost loop.
#pragma once

#include "reduce.h"

// Enough for every array that is timed.
typedef int idx;

#define POINT static __device__ __forceinline__
#define UNROLL _Pragma("unroll")

struct Range {
    idx start, end;

    Range(idx start, idx end) : start(start), end(end) {}
    __device__ bool contains(idx i) const { return start <= i && i < end; }
};

// A block covers this much of the two innermost loops. Its threads count from 0 in the innermost,
// whatever the loop's start, which keeps a warp's accesses as aligned as the rows are.
constexpr int TILE_X = 64, TILE_Y = THREADS / TILE_X;

static inline dim3 tile() { return dim3(TILE_X, TILE_Y); }

static inline dim3 tiles(Range y, Range x, int depth = 1) {
    return dim3(divide_up(x.end, TILE_X), divide_up(y.end - y.start, TILE_Y), depth);
}

POINT idx tile_x() { return blockIdx.x * TILE_X + threadIdx.x; }
POINT idx tile_y(Range y) { return y.start + blockIdx.y * TILE_Y + threadIdx.y; }
POINT int block_number() { return (blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x; }

// How many of `count` slices each block takes. Several waves of blocks make the last cost little.
static inline int depth_for(dim3 blocks, int count) {
    return divide_up(count, divide_up(8 * resident_blocks(), blocks.x * blocks.y));
}

// A function's type loses `restrict`, which a kernel needs for the read-only cache. The host's
// pass does without, since g++ then cannot take the kernel's address.
template <typename T> struct Restricted { using Type = T; };
#ifdef __CUDA_ARCH__
template <typename T> struct Restricted<T *> { using Type = T *__restrict__; };
#endif

#define KERNEL __global__ void __launch_bounds__(THREADS)
#define ARGUMENTS typename Restricted<A>::Type... arguments

template <auto point, typename... A>
KERNEL each_1(Range x, ARGUMENTS) {
    const idx i = x.start + blockIdx.x * THREADS + threadIdx.x;
    if (i < x.end) point(i, arguments...);
}

template <auto point, typename... A>
KERNEL each_2(Range y, Range x, ARGUMENTS) {
    if (tile_y(y) < y.end && x.contains(tile_x())) point(tile_y(y), tile_x(), arguments...);
}

template <auto point, typename... A>
KERNEL each_3(Range z, Range y, Range x, ARGUMENTS) {
    const idx i = z.start + blockIdx.z;
    if (tile_y(y) < y.end && x.contains(tile_x())) point(i, tile_y(y), tile_x(), arguments...);
}

template <auto point, typename T, typename... A>
KERNEL sum_1(T *__restrict__ partials, Range x, ARGUMENTS) {
    const idx stride = gridDim.x * THREADS;
    T sum = 0;
    idx i = x.start + blockIdx.x * THREADS + threadIdx.x;
    // `#pragma unroll` would keep a test between the loads, and so only two of them in flight.
    for (; i + 3 * stride < x.end; i += 4 * stride) {
        sum += (point(i, arguments...) + point(i + stride, arguments...))
            + (point(i + 2 * stride, arguments...) + point(i + 3 * stride, arguments...));
    }
    for (; i < x.end; i += stride) sum += point(i, arguments...);
    reduce_block<Sum>(sum, &partials[blockIdx.x]);
}

// Each thread walks `depth` planes, so that what a stencil reads again is still in L1. Asking for
// eight blocks on a multiprocessor keeps Himeno within the registers of full occupancy.
template <auto point, typename T, typename... A>
__global__ void __launch_bounds__(THREADS, 8)
sum_3(T *__restrict__ partials, int depth, Range z, Range y, Range x, ARGUMENTS) {
    const idx first = z.start + blockIdx.z * depth, end = min(first + depth, z.end);
    T sum = 0;
    if (tile_y(y) < y.end && x.contains(tile_x())) {
        for (idx i = first; i < end; i++) sum += point(i, tile_y(y), tile_x(), arguments...);
    }
    reduce_block<Sum>(sum, &partials[block_number()]);
}

template <auto point, typename T, typename... A>
KERNEL min_2(T *__restrict__ partials, Range y, Range x, ARGUMENTS) {
    const bool is_inside = tile_y(y) < y.end && x.contains(tile_x());
    const T value = is_inside ? point(tile_y(y), tile_x(), arguments...) : Min::identity<T>();
    reduce_block<Min>(value, &partials[block_number()]);
}

// The launches of a point with one, two or three variables, a result `T`, and other parameters `A`.
template <auto point, typename = decltype(point)> struct Loop1;
template <auto point, typename = decltype(point)> struct Loop2;
template <auto point, typename = decltype(point)> struct Loop3;

template <auto point, typename T, typename... A>
struct Loop1<point, T (*)(idx, A...)> {
    static void each(Range x, A... a) {
        launch(each_1<point, A...>, divide_up(x.end - x.start, THREADS), THREADS, x, a...);
    }

    static T sum(Range x, A... a) {
        const int blocks = std::min(divide_up(x.end - x.start, THREADS), resident_blocks());
        Reduction<T>::shared().template start<Sum>(sum_1<point, T, A...>, blocks, THREADS, x, a...);
        return Reduction<T>::shared().result();
    }
};

template <auto point, typename T, typename... A>
struct Loop2<point, T (*)(idx, idx, A...)> {
    static void each(Range y, Range x, A... a) {
        launch(each_2<point, A...>, tiles(y, x), tile(), y, x, a...);
    }

    static T least(Range y, Range x, A... a) {
        Reduction<T>::shared().template start<Min>(min_2<point, T, A...>, tiles(y, x), tile(), y, x,
                                                   a...);
        return Reduction<T>::shared().result();
    }
};

template <auto point, typename T, typename... A>
struct Loop3<point, T (*)(idx, idx, idx, A...)> {
    static void each(Range z, Range y, Range x, A... a) {
        launch(each_3<point, A...>, tiles(y, x, z.end - z.start), tile(), z, y, x, a...);
    }

    static void start_sum(Range z, Range y, Range x, A... a) {
        const int depth = depth_for(tiles(y, x), z.end - z.start);
        const dim3 blocks = tiles(y, x, divide_up(z.end - z.start, depth));
        Reduction<T>::shared().template start<Sum>(sum_3<point, T, A...>, blocks, tile(), depth, z,
                                                   y, x, a...);
    }
};

template <typename T>
static T result_of(T) { return Reduction<T>::shared().result(); }

#define EACH_1(point, i0, i1, ...) Loop1<point>::each({i0, i1}, __VA_ARGS__)
#define EACH_2(point, i0, i1, j0, j1, ...) Loop2<point>::each({i0, i1}, {j0, j1}, __VA_ARGS__)
#define EACH_3(point, i0, i1, j0, j1, k0, k1, ...) \
    Loop3<point>::each({i0, i1}, {j0, j1}, {k0, k1}, __VA_ARGS__)
#define SUM_1(total, point, i0, i1, ...) total = Loop1<point>::sum({i0, i1}, __VA_ARGS__)
#define MIN_2(value, point, i0, i1, j0, j1, ...) \
    value = Loop2<point>::least({i0, i1}, {j0, j1}, __VA_ARGS__)
#define SUM_3(total, point, i0, i1, j0, j1, k0, k1, ...) \
    Loop3<point>::start_sum({i0, i1}, {j0, j1}, {k0, k1}, __VA_ARGS__)
#define RESULT(total) result_of(total)
