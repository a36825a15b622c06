"""NAS EP, CG and MG."""

import itertools

import jax.numpy as jnp
import numpy as np
from jax import lax, ops

from stencils import shifted
from workload import workload

MULTIPLIER, MODULUS = 5**13, 1 << 46


@workload(waits=True)
def nas_ep(sizes, t, sums, counts):
    batch = 256
    batches = jnp.arange(sizes[0] // batch, dtype=jnp.uint64)[:, None]
    # Otherwise XLA would draw the numbers while it compiles.
    state = lax.optimization_barrier(jnp.uint64(271_828_183))
    for bit in range(batches.size.bit_length()):
        jump = np.uint64(pow(MULTIPLIER, 2 * batch << bit, MODULUS))
        state = jnp.where(batches >> bit & 1, state * jump, state)

    def draw(first):
        powers = np.array(
            [pow(MULTIPLIER, first + 2 * k, MODULUS) for k in range(batch)], np.uint64
        )
        return 2 * ((state * powers % MODULUS).astype(jnp.float64) / MODULUS) - 1

    u, v = draw(1), draw(2)
    squared = u * u + v * v
    scale = jnp.where(squared <= 1, jnp.sqrt(-2 * jnp.log(squared) / squared), 0)
    x, y = u * scale, v * scale
    ring = jnp.where(squared <= 1, jnp.maximum(abs(x), abs(y)).astype(jnp.int32), -1)
    counts = jnp.stack([jnp.sum(ring == number, dtype=jnp.uint64) for number in range(counts.size)])
    return (jnp.stack([x.sum(), y.sum()]), counts), 0


def with_row_numbers(arrays):
    starts, *rest = arrays
    return [
        np.repeat(np.arange(starts.size - 1, dtype=np.int32), np.diff(starts.astype(int))),
        *rest,
    ]


@workload(prepare=with_row_numbers)
def nas_cg(sizes, t, rows, columns, values, x, *unused):
    def multiply(p):
        terms = values * p.at[columns].get(mode="promise_in_bounds")
        return ops.segment_sum(terms, rows, x.size, indices_are_sorted=True)

    def iterate(_, state):
        z, r, p, rho = state
        q = multiply(p)
        alpha = rho / jnp.sum(p * q)
        z, r = z + alpha * p, r - alpha * q
        next_rho = jnp.sum(r * r)
        return z, r, r + next_rho / rho * p, next_rho

    z, *_ = lax.fori_loop(0, 25, iterate, (jnp.zeros_like(x), x, x, jnp.sum(x * x)))
    residual = jnp.linalg.norm(x - multiply(z))
    eigenvalue = jnp.where(jnp.isfinite(residual), 1 / jnp.sum(x * z), jnp.nan)
    return (rows, columns, values, z / jnp.linalg.norm(z), *unused), eigenvalue


LAPLACIAN = (-8 / 3, 0, 1 / 6, 1 / 12)
RESTRICTION = (0.5, 0.25, 0.125, 0.0625)
SMOOTHER = (-3 / 8, 1 / 32, -1 / 64, 0)


def stencil(weights, cube):
    """Of the real cells of a cube with ghosts."""
    sums = [0] * 4
    for offsets in itertools.product((-1, 0, 1), repeat=3):
        sums[np.count_nonzero(offsets)] += shifted(cube, *offsets)
    return sum(weight * part for weight, part in zip(weights, sums))


def real(cube):
    return shifted(cube, 0, 0, 0)


def wrapped(cells):
    # The barrier keeps one stencil from being worked out again for each point of the next.
    return lax.optimization_barrier(jnp.pad(lax.optimization_barrier(cells), 1, mode="wrap"))


def prolonged(cube):
    for axis in range(3):
        here, next = (
            lax.slice_in_dim(cube, 0, -1, axis=axis),
            lax.slice_in_dim(cube, 1, None, axis=axis),
        )
        cube = lax.collapse(jnp.stack([here, 0.5 * (here + next)], axis + 1), axis, axis + 2)
    return cube


def corrections(fine_r):
    """Those of each coarser level, from the finest on."""
    r = wrapped(stencil(RESTRICTION, fine_r)[1::2, 1::2, 1::2])
    if len(r) == 4:
        return [wrapped(stencil(SMOOTHER, r))]
    coarser = corrections(r)
    u = lax.optimization_barrier(prolonged(coarser[0]))
    r = wrapped(real(r) - stencil(LAPLACIAN, u))
    return [wrapped(real(u) + stencil(SMOOTHER, r)), *coarser]


@workload()
def nas_mg(sizes, t, all_u, all_r, all_v):
    shape = (sizes[0] + 2,) * 3
    u, r, v = (levels[: all_v.size].reshape(shape) for levels in (all_u, all_r, all_v))
    coarser = corrections(r)
    u = lax.optimization_barrier(u + prolonged(coarser[0]))
    r = wrapped(real(v) - stencil(LAPLACIAN, u))
    u = wrapped(real(u) + stencil(SMOOTHER, r))
    r = wrapped(real(v) - stencil(LAPLACIAN, u))
    all_u = jnp.concatenate([level.ravel() for level in (u, *coarser)])
    return (all_u, all_r.at[: r.size].set(r.ravel()), all_v), jnp.sqrt(jnp.mean(real(r) ** 2))
