// The loops of `peer.h`: threads share the outermost, and the innermost is vectorised.
#pragma once

typedef long idx;

#define PRAGMA(...) _Pragma(#__VA_ARGS__)
#define POINT static inline __attribute__((always_inline))
#define UNROLL PRAGMA(GCC unroll 9)

// A shorter loop is not worth waking the other threads for.
enum { LEAST_SHARED = 2048 };

#if defined(__x86_64__) && defined(__GLIBC__)
// glibc has vector versions, but declares them only under -ffast-math.
#pragma omp declare simd notinbranch
float expf(float) __attribute__((const));
#pragma omp declare simd notinbranch
float logf(float) __attribute__((const));
#endif

#define FOR(variable, start, end) for (idx variable = (start); variable < (end); variable++)
#define IF_LONG(points) if (parallel : (points) >= LEAST_SHARED)
#define AREA(i0, i1, j0, j1) (((i1) - (i0)) * ((j1) - (j0)))
// Expands the macros in its argument first.
#define OMP(...) PRAGMA(omp __VA_ARGS__)

#define EACH_1(point, i0, i1, ...)              \
    OMP(parallel for simd IF_LONG((i1) - (i0))) \
    FOR(i_, i0, i1) point(i_, __VA_ARGS__)

#define EACH_2(point, i0, i1, j0, j1, ...)          \
    OMP(parallel for IF_LONG(AREA(i0, i1, j0, j1))) \
    FOR(i_, i0, i1) OMP(simd) FOR(j_, j0, j1) point(i_, j_, __VA_ARGS__)

#define EACH_3(point, i0, i1, j0, j1, k0, k1, ...)                  \
    OMP(parallel for IF_LONG(AREA(i0, i1, j0, j1) * ((k1) - (k0)))) \
    FOR(i_, i0, i1) FOR(j_, j0, j1) OMP(simd) FOR(k_, k0, k1) point(i_, j_, k_, __VA_ARGS__)

#define SUM_1(total, point, i0, i1, ...)                                \
    do {                                                                \
        __typeof__(total) sum_ = 0;                                     \
        OMP(parallel for simd reduction(+ : sum_) IF_LONG((i1) - (i0))) \
        FOR(i_, i0, i1) sum_ += point(i_, __VA_ARGS__);                 \
        total = sum_;                                                   \
    } while (0)

// The rows are added in `double`, since a `float` would lose the later ones.
#define SUM_3(total, point, i0, i1, j0, j1, k0, k1, ...)                                    \
    do {                                                                                    \
        double sum_ = 0;                                                                    \
        OMP(parallel for reduction(+ : sum_) IF_LONG(AREA(i0, i1, j0, j1) * ((k1) - (k0)))) \
        FOR(i_, i0, i1) FOR(j_, j0, j1) {                                                   \
            __typeof__(total) row_ = 0;                                                     \
            OMP(simd reduction(+ : row_))                                                   \
            FOR(k_, k0, k1) row_ += point(i_, j_, k_, __VA_ARGS__);                         \
            sum_ += row_;                                                                   \
        }                                                                                   \
        total = sum_;                                                                       \
    } while (0)

#define RESULT(total) (total)

#define MIN_2(least, point, i0, i1, j0, j1, ...)                                \
    do {                                                                        \
        __typeof__(least) least_ = INFINITY;                                    \
        OMP(parallel for reduction(min : least_) IF_LONG(AREA(i0, i1, j0, j1))) \
        FOR(i_, i0, i1) OMP(simd reduction(min : least_)) FOR(j_, j0, j1) {     \
            const __typeof__(least) value_ = point(i_, j_, __VA_ARGS__);        \
            least_ = value_ < least_ ? value_ : least_;                         \
        }                                                                       \
        least = least_;                                                         \
    } while (0)
