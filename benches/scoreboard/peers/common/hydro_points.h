// The bodies of the loops in `examples/hydro`, under the same names. `cells`, `nodes`, `faces` and
// `edges` are the widths of those layouts.
#include "peer.h"

#define GAMMA 1.4
#define COURANT_NUMBER 0.5
#define LINEAR_VISCOSITY 0.1
#define QUADRATIC_VISCOSITY 1.0

enum { GHOSTS = 2 };

typedef const double *restrict In;
typedef double *restrict Out;

// Unlike `fmax`, this is vectorised.
POINT double larger(double a, double b) { return a > b ? a : b; }

POINT double sound_speed(double density, double pressure) {
    return sqrt(GAMMA * pressure / density);
}

// Fills the ghosts at both ends of a line, whose real points end at `end`.
POINT void reflect_line(idx line, double *field, idx along, idx across, idx on_wall, idx end,
                        double sign) {
    double *points = field + line * across;
    UNROLL for (int layer = 0; layer < GHOSTS; layer++) {
        points[(GHOSTS - 1 - layer) * along] = sign * points[(GHOSTS + on_wall + layer) * along];
        points[(end + layer) * along] = sign * points[(end - 1 - on_wall - layer) * along];
    }
}

POINT void weigh_nodes(idx y, idx x, In mass, Out node_mass, idx cells, idx nodes) {
    const idx above = y * cells + x, below = above - cells;
    node_mass[y * nodes + x] =
        0.25 * ((mass[below - 1] + mass[below]) + (mass[above - 1] + mass[above]));
}

POINT void find_pressure(idx y, idx x, In density, In energy, Out pressure, idx cells) {
    pressure[y * cells + x] = (GAMMA - 1.0) * density[y * cells + x] * energy[y * cells + x];
}

POINT void find_viscosity(idx y, idx x, In u, In v, In density, In pressure, Out viscosity,
                          idx cells, idx nodes) {
    const idx cell = y * cells + x, low = y * nodes + x, high = low + nodes;
    const double along_x = (u[low] - u[low + 1]) + (u[high] - u[high + 1]);
    const double along_y = (v[low] - v[high]) + (v[low + 1] - v[high + 1]);
    const double closing = larger(0.5 * (along_x + along_y), 0.0);
    const double sound = sound_speed(density[cell], pressure[cell]);
    viscosity[cell] =
        density[cell] * (LINEAR_VISCOSITY * sound + QUADRATIC_VISCOSITY * closing) * closing;
}

POINT double faster_of_two(In u, In v, idx node) {
    return larger(fabs(u[node]) + fabs(v[node]), fabs(u[node + 1]) + fabs(v[node + 1]));
}

POINT double stable_time_step(idx y, idx x, In u, In v, In density, In pressure, In viscosity,
                              idx cells, idx nodes, double reach) {
    const idx cell = y * cells + x, low = y * nodes + x;
    const double flow = larger(faster_of_two(u, v, low), faster_of_two(u, v, low + nodes));
    return reach / (flow + sound_speed(density[cell], pressure[cell] + 2.0 * viscosity[cell]));
}

POINT void sweep_faces(idx y, idx x, In first, In last, Out swept, idx faces, idx nodes, idx across,
                       double area, double dt) {
    const idx node = y * nodes + x;
    const double sum = (first[node] + first[node + across]) + (last[node] + last[node + across]);
    swept[y * faces + x] = 0.25 * sum * area * dt;
}

POINT void expand_cells(idx y, idx x, In swept_x, In swept_y, In pressure, In viscosity, In mass,
                        In energy, Out next_energy, Out density, idx cells, double volume) {
    const idx cell = y * cells + x, left = y * (cells + 1) + x;
    const double growth =
        (swept_x[left + 1] - swept_x[left]) + (swept_y[cell + cells] - swept_y[cell]);
    next_energy[cell] = energy[cell] - (pressure[cell] + viscosity[cell]) * growth / mass[cell];
    density[cell] = mass[cell] / (volume + growth);
}

POINT double push(In pressure, In viscosity, idx ahead, idx along) {
    return (pressure[ahead - along] + viscosity[ahead - along])
        - (pressure[ahead] + viscosity[ahead]);
}

POINT void accelerate(idx y, idx x, In pressure, In viscosity, In node_mass, In velocity, Out next,
                      idx cells, idx nodes, idx along, idx across, double half_face, double dt) {
    const idx cell = y * cells + x, node = y * nodes + x;
    const double pushes =
        push(pressure, viscosity, cell, along) + push(pressure, viscosity, cell - across, along);
    next[node] = velocity[node] + dt * (half_face * pushes) / node_mass[node];
}

// A field in the point before `ahead` or in `ahead`, whichever the flow leaves.
POINT double donor(In field, idx ahead, idx along, double flow) {
    const double before = field[ahead - along], after = field[ahead];
    return flow > 0 ? before : after;
}

POINT double carried(In field, idx ahead, idx along, double flow, double part) {
    const double a = field[ahead - 2 * along], b = field[ahead - along];
    const double c = field[ahead], d = field[ahead + along];
    const double own = flow > 0 ? b : c;
    const double behind = own - (flow > 0 ? a : d), front = (flow > 0 ? c : b) - own;
    const double half_slope = behind * front > 0 ? behind * front / (behind + front) : 0.0;
    return own + (1.0 - part) * half_slope;
}

POINT void find_cell_fluxes(idx y, idx x, In swept, In mass, In density, In energy, Out mass_flux,
                            Out energy_flux, idx cells, idx faces, idx along) {
    const idx cell = y * cells + x, face = y * faces + x;
    const double volume = swept[face], donor_mass = donor(mass, cell, along, volume);
    const double part = fabs(volume) * donor(density, cell, along, volume) / donor_mass;
    const double flux = volume * carried(density, cell, along, volume, part);
    mass_flux[face] = flux;
    energy_flux[face] = flux * carried(energy, cell, along, volume, fabs(flux) / donor_mass);
}

POINT double gain(In flux, idx face, idx along) { return flux[face] - flux[face + along]; }

POINT void update_cells(idx y, idx x, In swept, In mass_flux, In energy_flux, Out mass, Out density,
                        Out energy, idx cells, idx faces, idx along) {
    const idx cell = y * cells + x, face = y * faces + x;
    const double volume = mass[cell] / density[cell] + gain(swept, face, along);
    const double next_mass = mass[cell] + gain(mass_flux, face, along);
    energy[cell] = (energy[cell] * mass[cell] + gain(energy_flux, face, along)) / next_mass;
    density[cell] = next_mass / volume;
    mass[cell] = next_mass;
}

POINT void find_node_mass_flux(idx y, idx x, In flux, Out node_flux, idx faces, idx edges,
                               idx along, idx across) {
    const idx near = y * faces + x, far = near + along;
    node_flux[y * edges + x] =
        0.25 * ((flux[near] + flux[near - across]) + (flux[far] + flux[far - across]));
}

POINT void find_momentum_flux(idx y, idx x, In mass_flux, In node_mass, In velocity,
                              Out momentum_flux, idx nodes, idx edges, idx along) {
    const idx edge = y * edges + x, ahead = y * nodes + x + along;
    const double flux = mass_flux[edge], part = fabs(flux) / donor(node_mass, ahead, along, flux);
    momentum_flux[edge] = flux * carried(velocity, ahead, along, flux, part);
}

POINT void update_nodes(idx y, idx x, In mass_flux, In momentum_flux, In node_mass, Out velocity,
                        idx nodes, idx edges, idx along) {
    const idx node = y * nodes + x, behind = y * edges + x - along;
    const double momentum = velocity[node] * node_mass[node] + gain(momentum_flux, behind, along);
    velocity[node] = momentum / (node_mass[node] + gain(mass_flux, behind, along));
}
