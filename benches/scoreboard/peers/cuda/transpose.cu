#include "peer.h"

// A tile goes through shared memory, so that both the loads and the stores are coalesced.
KERNEL transpose_tile(const float *restrict a, float *restrict b, idx rows, idx columns) {
    // The padding puts a column's elements in different banks.
    __shared__ float square[TILE_X][TILE_X + 1];
    const idx top = blockIdx.y * TILE_X, left = blockIdx.x * TILE_X, x = threadIdx.x;
    UNROLL for (int band = 0; band < TILE_X; band += TILE_Y) {
        const idx y = band + threadIdx.y;
        if (top + y < rows && left + x < columns) square[y][x] = a[(top + y) * columns + left + x];
    }
    __syncthreads();
    UNROLL for (int band = 0; band < TILE_X; band += TILE_Y) {
        const idx y = band + threadIdx.y;
        if (left + y < columns && top + x < rows) b[(left + y) * rows + top + x] = square[x][y];
    }
}

WORKLOAD(transpose) {
    const idx rows = sizes[0], columns = sizes[1];
    const dim3 blocks(divide_up(columns, TILE_X), divide_up(rows, TILE_X));
    while (steps--)
        launch(transpose_tile, blocks, tile(), (float *)arrays[0], (float *)arrays[1], rows,
               columns);
    return 0;
}
