"""The time loops over one grid."""

import itertools

import jax.numpy as jnp
from jax import lax

from workload import workload

STEPS = 16


def shifted(field, *offsets):
    """The interior's neighbours at these offsets."""
    return field[tuple(slice(1 + by, n - 1 + by) for by, n in zip(offsets, field.shape))]


def with_interior(field, interior):
    """Unlike an update in place, this fuses with the stencil that reads the field."""
    return jnp.where(jnp.pad(jnp.ones(interior.shape, bool), 1), jnp.pad(interior, 1), field)


@workload(steps_in_a_call=STEPS)
def jacobi(sizes, t, u, unused):
    u = u.reshape(sizes)
    mean = 0.25 * (shifted(u, -1, 0) + shifted(u, 1, 0) + shifted(u, 0, -1) + shifted(u, 0, 1))
    return (with_interior(u, mean), unused), 0


@workload(steps_in_a_call=STEPS)
def himeno(sizes, t, *fields):
    pressure = fields[0].reshape(sizes)
    a0, a1, a2, a3, b0, b1, b2, c0, c1, c2, bnd, wrk1 = (
        shifted(field.reshape(sizes), 0, 0, 0) for field in fields[1:13]
    )

    def p(*offsets):
        return shifted(pressure, *offsets)

    s0 = (
        a0 * p(1, 0, 0)
        + a1 * p(0, 1, 0)
        + a2 * p(0, 0, 1)
        + b0 * (p(1, 1, 0) - p(1, -1, 0) - p(-1, 1, 0) + p(-1, -1, 0))
        + b1 * (p(0, 1, 1) - p(0, -1, 1) - p(0, 1, -1) + p(0, -1, -1))
        + b2 * (p(1, 0, 1) - p(-1, 0, 1) - p(1, 0, -1) + p(-1, 0, -1))
        + c0 * p(-1, 0, 0)
        + c1 * p(0, -1, 0)
        + c2 * p(0, 0, -1)
        + wrk1
    )
    ss = (s0 * a3 - p(0, 0, 0)) * bnd
    return (with_interior(pressure, p(0, 0, 0) + 0.8 * ss), *fields[1:]), jnp.sum(ss * ss)


@workload(steps_in_a_call=STEPS)
def fdtd(sizes, t, ex, ey, hz, source):
    ex, ey, hz = (field.reshape(sizes) for field in (ex, ey, hz))
    ey = jnp.vstack([jnp.full(sizes[1], source[t]), ey[1:] - 0.5 * (hz[1:] - hz[:-1])])
    ex -= jnp.pad(0.5 * (hz[:, 1:] - hz[:, :-1]), ((0, 0), (1, 0)))
    hz -= jnp.pad(0.7 * (ex[:-1, 1:] - ex[:-1, :-1] + ey[1:, :-1] - ey[:-1, :-1]), (0, 1))
    return (ex, ey, hz, source), 0


DIRECTIONS = list(itertools.product((-1, 0, 1), repeat=2))
WEIGHTS = [(4 / 9, 1 / 9, 1 / 36)[abs(cy) + abs(cx)] for cy, cx in DIRECTIONS]


def stream_and_collide(cells, solid):
    viscosity, force = 0.05, 1e-6
    arrived = [
        jnp.where(jnp.roll(solid, c, (0, 1)), cells[..., 8 - q], jnp.roll(cells[..., q], c, (0, 1)))
        for q, c in enumerate(DIRECTIONS)
    ]
    density = sum(arrived)
    uy, ux = (sum(f * c[axis] for f, c in zip(arrived, DIRECTIONS)) / density for axis in (0, 1))

    def collide(f, weight, direction):
        along = direction[1] * ux + direction[0] * uy
        target = (
            weight * density * (1 + 3 * along + 4.5 * along * along - 1.5 * (ux * ux + uy * uy))
        )
        return f + (target - f) / (3 * viscosity + 0.5) + 3 * weight * direction[1] * force

    collided = jnp.stack(list(map(collide, arrived, WEIGHTS, DIRECTIONS)), axis=-1)
    return jnp.where(solid[..., None], cells, collided)


@workload(steps_in_a_call=STEPS // 2)
def lattice_boltzmann(sizes, t, cells, unused, solid):
    cells, is_solid = cells.reshape(*sizes, 9), solid.reshape(sizes) != 0
    for _ in range(2):
        # Fusing the two would work out each cell of the first nine times.
        cells = lax.optimization_barrier(stream_and_collide(cells, is_solid))
    return (cells, unused, solid), 0
