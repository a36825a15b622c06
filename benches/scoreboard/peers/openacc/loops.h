// Those loops of `peer.h` that the workloads for OpenACC use. The arrays are in the device's memory
// already, and GCC passes a pointer that no clause names by value.
#pragma once

typedef int idx;

#define PRAGMA(...) _Pragma(#__VA_ARGS__)
#define POINT PRAGMA(acc routine seq) static inline __attribute__((always_inline))
#define FOR(variable, start, end) for (idx variable = (start); variable < (end); variable++)

#define EACH_1(point, i0, i1, ...)                     \
    PRAGMA(acc parallel loop gang worker vector async) \
    FOR(i_, i0, i1) point(i_, __VA_ARGS__)

#define EACH_2(point, i0, i1, j0, j1, ...)      \
    PRAGMA(acc parallel loop gang async)        \
    FOR(i_, i0, i1) PRAGMA(acc loop worker vector) FOR(j_, j0, j1) point(i_, j_, __VA_ARGS__)

#define EACH_3(point, i0, i1, j0, j1, k0, k1, ...)          \
    PRAGMA(acc parallel loop gang worker collapse(2) async) \
    FOR(i_, i0, i1) FOR(j_, j0, j1)                         \
    PRAGMA(acc loop vector) FOR(k_, k0, k1) point(i_, j_, k_, __VA_ARGS__)

#define SUM_1(total, point, i0, i1, ...)                                      \
    do {                                                                      \
        double sum_ = 0;                                                      \
        PRAGMA(acc parallel loop gang worker vector reduction(+ : sum_) wait) \
        FOR(i_, i0, i1) sum_ += point(i_, __VA_ARGS__);                       \
        total = sum_;                                                         \
    } while (0)

#define SUM_3(total, point, i0, i1, j0, j1, k0, k1, ...)                           \
    do {                                                                           \
        double sum_ = 0;                                                           \
        PRAGMA(acc parallel loop gang worker collapse(2) reduction(+ : sum_) wait) \
        FOR(i_, i0, i1) FOR(j_, j0, j1)                                            \
        PRAGMA(acc loop vector reduction(+ : sum_))                                \
        FOR(k_, k0, k1) sum_ += point(i_, j_, k_, __VA_ARGS__);                    \
        total = sum_;                                                              \
    } while (0)

#define RESULT(total) (total)
