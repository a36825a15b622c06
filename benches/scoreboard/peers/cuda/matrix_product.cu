#include "peer.h"

// A block works out SIDE x SIDE elements, DEPTH terms at a time, and each thread OWN x OWN of them.
constexpr int SIDE = 64, DEPTH = 16, OWN = 4, ACROSS = SIDE / OWN;
static_assert(ACROSS * ACROSS == THREADS);

// Each element's terms are added in order. Those beyond the matrices are zero.
KERNEL multiply_tile(const float *restrict a, const float *restrict b, float *restrict c, idx n) {
    // `a`'s tile is transposed, so that a thread reads its part of each with one wide load.
    __shared__ __align__(16) float a_tile[DEPTH][SIDE + OWN], b_tile[DEPTH][SIDE];
    const idx top = blockIdx.y * SIDE, left = blockIdx.x * SIDE;
    const int y = threadIdx.x / ACROSS * OWN, x = threadIdx.x % ACROSS * OWN;
    const auto element = [n](const float *matrix, idx i, idx j) {
        return i < n && j < n ? matrix[i * n + j] : 0.0f;
    };
    float sums[OWN][OWN] = {};
    for (idx first = 0; first < n; first += DEPTH) {
        UNROLL for (int part = 0; part < SIDE * DEPTH; part += THREADS) {
            const unsigned at = part + threadIdx.x;
            a_tile[at % DEPTH][at / DEPTH] = element(a, top + at / DEPTH, first + at % DEPTH);
            b_tile[at / SIDE][at % SIDE] = element(b, first + at / SIDE, left + at % SIDE);
        }
        __syncthreads();
        UNROLL for (int k = 0; k < DEPTH; k++) {
            UNROLL for (int i = 0; i < OWN; i++) {
                UNROLL for (int j = 0; j < OWN; j++) {
                    sums[i][j] += a_tile[k][y + i] * b_tile[k][x + j];
                }
            }
        }
        __syncthreads();
    }
    UNROLL for (int i = 0; i < OWN; i++) {
        UNROLL for (int j = 0; j < OWN; j++) {
            if (top + y + i < n && left + x + j < n)
                c[(top + y + i) * n + left + x + j] = sums[i][j];
        }
    }
}

WORKLOAD(matrix_product) {
    float *a = (float *)arrays[0], *b = (float *)arrays[1], *c = (float *)arrays[2];
    const idx n = sizes[0];
    const dim3 blocks(divide_up(n, SIDE), divide_up(n, SIDE));
    while (steps--) launch(multiply_tile, blocks, THREADS, a, b, c, n);
    return 0;
}
