#include "peer.h"

// Larger tiles thrash the cache when a row's length is a power of two.
enum { TILE = 16 };

static idx tile_end(idx start, idx end) { return start + TILE < end ? start + TILE : end; }

WORKLOAD(transpose) {
    const float *restrict a = arrays[0];
    float *restrict b = arrays[1];
    const idx rows = sizes[0], columns = sizes[1];
    while (steps--) {
#pragma omp parallel for
        for (idx left = 0; left < columns; left += TILE)
            for (idx top = 0; top < rows; top += TILE)
                FOR(j, left, tile_end(left, columns)) FOR(i, top, tile_end(top, rows))
                    b[j * rows + i] = a[i * columns + j];
    }
    return 0;
}
