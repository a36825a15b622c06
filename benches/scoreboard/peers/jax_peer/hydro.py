"""The hydrodynamics example. A field holds only its real points, as [y, x], and gains ghosts by
padding where a stencil needs them."""

import jax.numpy as jnp
from jax import lax

from workload import workload

GAMMA, COURANT_NUMBER, LINEAR_VISCOSITY, QUADRATIC_VISCOSITY = 1.4, 0.5, 0.1, 1.0
GHOSTS = 2
X, Y = 1, 0


def part(field, axis, start, end):
    return lax.slice_in_dim(field, start, field.shape[axis] + end, axis=axis)


def pairs(field, axis):
    """The sums of neighbours."""
    return part(field, axis, 0, -1) + part(field, axis, 1, 0)


def gain(flux, axis):
    return -jnp.diff(flux, axis=axis)


def reflected(field, axis, layers, sign=1, on_walls=False):
    skip, n = int(on_walls), field.shape[axis]
    ends = [lax.slice_in_dim(field, at, at + layers, axis=axis) for at in (skip, n - skip - layers)]
    low, high = (sign * jnp.flip(end, axis) for end in ends)
    return jnp.concatenate([low, field, high], axis)


def surrounded(cells):
    return reflected(reflected(cells, X, 1), Y, 1)


def weigh_nodes(mass):
    return 0.25 * pairs(pairs(surrounded(mass), X), Y)


def sound_speed(density, pressure):
    return jnp.sqrt(GAMMA * pressure / density)


def move_cells(mass, density, energy, pressure, velocity):
    """Returns the new density, energy and velocity, and the volumes that the faces swept."""
    spacing = 1 / len(mass)
    closing = jnp.maximum(0.5 * sum(pairs(gain(velocity[a], a), 1 - a) for a in (X, Y)), 0)
    speed = LINEAR_VISCOSITY * sound_speed(density, pressure) + QUADRATIC_VISCOSITY * closing
    viscosity = density * speed * closing
    flow = lax.reduce_window(
        abs(velocity[X]) + abs(velocity[Y]), -jnp.inf, lax.max, (2, 2), (1, 1), "VALID"
    )
    dt = jnp.min(COURANT_NUMBER * spacing / (flow + sound_speed(density, pressure + 2 * viscosity)))

    def expand(last, dt, stress):
        swept = {a: 0.25 * pairs(velocity[a] + last[a], 1 - a) * spacing * dt for a in (X, Y)}
        growth = -sum(gain(swept[a], a) for a in (X, Y))
        return mass / (spacing**2 + growth), energy - stress * growth / mass, swept

    half_density, half_energy, _ = expand(velocity, 0.5 * dt, pressure + viscosity)
    stress = (GAMMA - 1) * half_density * half_energy + viscosity
    force = {a: 0.5 * spacing * pairs(gain(surrounded(stress), a), 1 - a) for a in (X, Y)}
    next_velocity = {a: velocity[a] + dt * force[a] / weigh_nodes(mass) for a in (X, Y)}
    return *expand(next_velocity, dt, stress), next_velocity


def streams(padded, axis, flow):
    """The upwind, donor and downwind values, from the two points on either side of each face."""
    a, b, c, d = (part(padded, axis, start, start - 3) for start in range(4))
    return jnp.where(flow > 0, a, d), jnp.where(flow > 0, b, c), jnp.where(flow > 0, c, b)


def carried(upwind, donor, downwind, share):
    behind, ahead = donor - upwind, downwind - donor
    return donor + (1 - share) * jnp.where(behind * ahead > 0, behind * ahead / (behind + ahead), 0)


def advect(axis, swept, mass, density, energy, velocity):
    node_mass = weigh_nodes(mass)
    masses, densities, energies = (
        streams(reflected(field, axis, GHOSTS), axis, swept) for field in (mass, density, energy)
    )
    flux = swept * carried(*densities, abs(swept) * densities[1] / masses[1])
    energy_flux = flux * carried(*energies, abs(flux) / masses[1])
    volume, next_mass = mass / density + gain(swept, axis), mass + gain(flux, axis)
    energy = (energy * mass + gain(energy_flux, axis)) / next_mass

    node_flux = 0.25 * pairs(pairs(reflected(flux, 1 - axis, 1), 1 - axis), axis)
    donor_mass = jnp.where(node_flux > 0, part(node_mass, axis, 0, -1), part(node_mass, axis, 1, 0))
    next_node_mass = node_mass + gain(reflected(node_flux, axis, 1, -1), axis)

    def moved(component):
        sign, speed = -1 if component == axis else 1, velocity[component]
        speeds = streams(reflected(speed, axis, 1, sign, on_walls=True), axis, node_flux)
        momentum_flux = node_flux * carried(*speeds, abs(node_flux) / donor_mass)
        return (
            speed * node_mass + gain(reflected(momentum_flux, axis, 1, -sign), axis)
        ) / next_node_mass

    return next_mass, next_mass / volume, energy, {a: moved(a) for a in (X, Y)}


@workload()
def hydro(sizes, t, *fields):
    fields = list(fields)

    def square(position):
        return fields[position].reshape(2 * [round(fields[position].size ** 0.5)])

    positions = (0, 1, 2, 4, 7, 8)
    mass, density, energy, pressure, u, v = (
        square(at)[GHOSTS:-GHOSTS, GHOSTS:-GHOSTS] for at in positions
    )
    velocity = {X: u, Y: v}
    for axes in ((X, Y), (Y, X)):
        # The barriers keep XLA from working out one phase again for each point of the next.
        density, energy, swept, velocity = lax.optimization_barrier(
            move_cells(mass, density, energy, pressure, velocity)
        )
        for axis in axes:
            mass, density, energy, velocity = lax.optimization_barrier(
                advect(axis, swept[axis], mass, density, energy, velocity)
            )
        pressure = (GAMMA - 1) * density * energy
    for at, real in zip(positions, (mass, density, energy, pressure, velocity[X], velocity[Y])):
        fields[at] = square(at).at[GHOSTS:-GHOSTS, GHOSTS:-GHOSTS].set(real)
    return fields, 0
