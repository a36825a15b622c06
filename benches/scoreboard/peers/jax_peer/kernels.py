"""The single kernels, and n-body."""

import jax.numpy as jnp
import numpy as np
from jax import lax

from workload import workload

SCALAR = 0.4


@workload()
def stream_copy(sizes, t, a, b, c):
    return (a, b, jnp.copy(a)), 0


@workload()
def stream_mul(sizes, t, a, b, c):
    return (a, SCALAR * c, c), 0


@workload()
def stream_add(sizes, t, a, b, c):
    return (a, b, a + b), 0


@workload()
def stream_triad(sizes, t, a, b, c):
    return (b + SCALAR * c, b, c), 0


@workload(waits=True)
def stream_dot(sizes, t, a, b, c):
    return (a, b, c), jnp.sum(a * b)


def normal_below(x):
    t = 1 / (1 + 0.2316419 * jnp.abs(x))
    series = t * (
        0.31938154 + t * (-0.35656378 + t * (1.7814779 + t * (-1.8212559 + t * 1.3302745)))
    )
    tail = 0.39894228 * jnp.exp(-0.5 * x * x) * series
    return jnp.where(x > 0, 1 - tail, tail)


@workload()
def black_scholes(sizes, t, calls, puts, spot, strike, years):
    rate, volatility = 0.02, 0.3
    deviation = volatility * jnp.sqrt(years)
    d1 = (jnp.log(spot / strike) + (rate + 0.5 * volatility**2) * years) / deviation
    n1, n2 = normal_below(d1), normal_below(d1 - deviation)
    discounted = strike * jnp.exp(-rate * years)
    calls, puts = spot * n1 - discounted * n2, discounted * (1 - n2) - spot * (1 - n1)
    return (calls, puts, spot, strike, years), 0


@workload()
def mandelbrot(sizes, t, pixels):
    """Whole arrays cannot stop early, so every point takes every iteration."""
    height, width = sizes
    size, limit = 3.2 / width, 1000
    # Otherwise XLA would work out the picture while it compiles.
    half = lax.optimization_barrier(jnp.float64(0.5))
    re = (jnp.arange(width)[None, :] + half) * size - 2.3
    im = (jnp.arange(height)[:, None] + half - height / 2) * size

    def iterate(_, state):
        x, y, count = state
        x, y = x * x - y * y + re, 2 * x * y + im
        # A point that has escaped only grows, or becomes NaN.
        return x, y, count + (x * x + y * y <= 4)

    zeros = jnp.zeros(sizes)
    *_, count = lax.fori_loop(0, limit, iterate, (zeros, zeros, zeros.astype(jnp.int32)), unroll=10)
    counts = np.arange(limit, dtype=np.float32)
    near = counts / (counts + 16)
    shades = np.stack([255 * near * np.sqrt(near), 240 * near, 70 + 90 * near], axis=-1)
    palette = np.vstack([shades, np.zeros(3)]).astype(np.uint8)
    return (jnp.asarray(palette)[count],), 0


@workload()
def histogram(sizes, t, counts, keys):
    return (counts.at[keys.astype(jnp.int32)].add(1, mode="promise_in_bounds"), keys), 0


@workload()
def transpose(sizes, t, a, b):
    return (a, a.reshape(sizes).T), 0


@workload()
def matrix_product(sizes, t, a, b, c):
    """XLA calls the vendor's library for this. The highest precision rules out TF32."""
    [n] = sizes
    return (a, b, jnp.matmul(a.reshape(n, n), b.reshape(n, n), precision="highest")), 0


@workload()
def nbody(sizes, t, bodies):
    dt, softening = 0.002, 0.01
    bodies = bodies.reshape(-1, 7).T
    velocity, mass = bodies[3:6], bodies[6]
    position = bodies[:3] + velocity * (dt / 2)

    def pull(own):
        x, y, z = (position[axis] - own[axis] for axis in range(3))
        squared = x * x + y * y + z * z + softening
        factor = mass / (squared * jnp.sqrt(squared))
        return jnp.stack([jnp.sum(offset * factor) for offset in (x, y, z)])

    # In batches, in case XLA stores a matrix of pairs.
    velocity += lax.map(pull, position.T, batch_size=4096).T * dt
    return (jnp.vstack([position + velocity * (dt / 2), velocity, mass]).T,), 0
