// A cube of side `n` has `n + 2` cells along each axis, and the next coarser one follows it.
#include "peer.h"

typedef const double *restrict In;
typedef double *restrict Out;

POINT idx at(idx n, idx i, idx j, idx k) { return (i * (n + 2) + j) * (n + 2) + k; }

POINT double stencil(In a, idx n, idx i, idx j, idx k, double centre, double face, double edge,
                     double corner) {
    double sums[4] = {0, 0, 0, 0};
    UNROLL for (int di = -1; di <= 1; di++) {
        UNROLL for (int dj = -1; dj <= 1; dj++) {
            const double *row = a + at(n, i + di, j + dj, k);
            UNROLL for (int dk = -1; dk <= 1; dk++) sums[di * di + dj * dj + dk * dk] += row[dk];
        }
    }
    return centre * sums[0] + face * sums[1] + edge * sums[2] + corner * sums[3];
}

#define LAPLACIAN -8.0 / 3.0, 0.0, 1.0 / 6.0, 1.0 / 12.0
#define RESTRICTION 0.5, 0.25, 0.125, 0.0625
#define SMOOTHER -3.0 / 8.0, 1.0 / 32.0, -1.0 / 64.0, 0.0

POINT void residual(idx i, idx j, idx k, idx n, In u, In v, Out r) {
    r[at(n, i, j, k)] = v[at(n, i, j, k)] - stencil(u, n, i, j, k, LAPLACIAN);
}

POINT void update_residual(idx i, idx j, idx k, idx n, In u, Out r) {
    r[at(n, i, j, k)] -= stencil(u, n, i, j, k, LAPLACIAN);
}

POINT void smooth(idx i, idx j, idx k, idx n, In r, Out u) {
    u[at(n, i, j, k)] += stencil(r, n, i, j, k, SMOOTHER);
}

POINT void restrict_from(idx i, idx j, idx k, idx n, In fine, Out r) {
    r[at(n, i, j, k)] = stencil(fine, 2 * n, 2 * i, 2 * j, 2 * k, RESTRICTION);
}

POINT double mean(In u, idx n, idx i, idx j, idx k, int di, int dj) {
    const double near = u[at(n, i, j, k)] + u[at(n, i, j + dj, k)];
    return 0.25 * (near + (u[at(n, i + di, j, k)] + u[at(n, i + di, j + dj, k)]));
}

POINT void prolong_to(idx i, idx j, idx k, idx n, In u, Out fine) {
    UNROLL for (int di = 0; di < 2; di++) {
        UNROLL for (int dj = 0; dj < 2; dj++) {
            const double here = mean(u, n, i, j, k, di, dj), next = mean(u, n, i, j, k + 1, di, dj);
            const idx even = at(2 * n, 2 * i + di, 2 * j + dj, 2 * k);
            fine[even] += here;
            fine[even + 1] += 0.5 * (here + next);
        }
    }
}

POINT void clear(idx cell, Out u) { u[cell] = 0; }

POINT double square(idx i, idx j, idx k, idx n, In r) {
    return r[at(n, i, j, k)] * r[at(n, i, j, k)];
}

// Fills the two ghosts of a line whose cells are `along` apart.
POINT void wrap_line(idx p, idx q, idx n, double *a, idx p_stride, idx q_stride, idx along) {
    double *line = a + p * p_stride + q * q_stride;
    const double first = line[along], last = line[n * along];
    line[0] = last;
    line[(n + 1) * along] = first;
}

static void wrap(idx n, double *a) {
    const idx row = n + 2, plane = row * row;
    EACH_2(wrap_line, 1, n + 1, 1, n + 1, n, a, plane, row, 1);
    EACH_2(wrap_line, 1, n + 1, 0, n + 2, n, a, plane, 1, row);
    EACH_2(wrap_line, 0, n + 2, 0, n + 2, n, a, row, 1, plane);
}

static idx cells(idx n) { return (n + 2) * (n + 2) * (n + 2); }

#define EACH_CELL(point, n, ...) EACH_3(point, 1, n + 1, 1, n + 1, 1, n + 1, n, __VA_ARGS__)

static void smooth_level(idx n, const double *r, double *u) {
    EACH_CELL(smooth, n, r, u);
    wrap(n, u);
}

static void find_residual(idx n, const double *u, const double *v, double *r) {
    EACH_CELL(residual, n, u, v, r);
    wrap(n, r);
}

// Takes `r` to the coarser levels, finds their corrections, and adds them to `u`.
static void correct(idx fine_n, double *fine_u, double *fine_r) {
    const idx n = fine_n / 2, count = cells(n);
    double *u = fine_u + cells(fine_n), *r = fine_r + cells(fine_n);
    EACH_CELL(restrict_from, n, fine_r, r);
    wrap(n, r);
    EACH_1(clear, 0, count, u);
    if (n > 2) {
        correct(n, u, r);
        EACH_CELL(update_residual, n, u, r);
        wrap(n, r);
    }
    smooth_level(n, r, u);
    EACH_3(prolong_to, 0, n + 1, 0, n + 1, 0, n + 1, n, u, fine_u);
}

WORKLOAD(nas_mg) {
    double *u = (double *)arrays[0], *r = (double *)arrays[1], *v = (double *)arrays[2];
    const idx n = sizes[0];
    double squares = 0, norm = 0;
    while (steps--) {
        correct(n, u, r);
        find_residual(n, u, v, r);
        smooth_level(n, r, u);
        find_residual(n, u, v, r);
        SUM_3(squares, square, 1, n + 1, 1, n + 1, 1, n + 1, n, r);
        norm = sqrt(RESULT(squares) / ((double)n * n * n));
    }
    return norm;
}
