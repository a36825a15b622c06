// The order of the loops in `examples/hydro`.
#include "hydro_points.h"

#include <string.h>

enum { X, Y };

#define EVEN 1.0
#define ODD (-1.0)

typedef struct {
    idx end[2], on_walls[2], stride[2];
} Layout;

typedef struct {
    double *mass, *energy, *node_mass, *momentum;
} Fluxes;

// The pointers are in the order of the workload's arrays.
typedef struct {
    double *mass, *density, *energy, *next_energy, *pressure, *viscosity, *node_mass;
    double *velocity[2], *next_velocity[2], *swept[2];
    Fluxes fluxes[2];
} Fields;

typedef struct {
    Layout cells, nodes, faces[2];
    double spacing;
} Grid;

#define WIDTH(layout) (layout).stride[Y]
#define REAL_POINTS(layout) GHOSTS, (layout).end[Y], GHOSTS, (layout).end[X]
#define EXPANDED(macro, ...) macro(__VA_ARGS__)
#define EACH_POINT(point, layout, ...) EXPANDED(EACH_2, point, REAL_POINTS(layout), __VA_ARGS__)

static Layout layout(idx n, idx on_x, idx on_y) {
    const Layout made = {
        {GHOSTS + n + on_x, GHOSTS + n + on_y}, {on_x, on_y}, {1, n + on_x + 2 * GHOSTS}};
    return made;
}

static void reflect(double *field, Layout l, int axis, double sign) {
    EACH_1(reflect_line, 0, l.end[!axis] + GHOSTS, field, l.stride[axis], l.stride[!axis],
           l.on_walls[axis], l.end[axis], sign);
}

static void reflect_scalar(double *field, Layout l) {
    reflect(field, l, X, EVEN);
    reflect(field, l, Y, EVEN);
}

static void weigh(Grid g, Fields f) {
    reflect_scalar(f.mass, g.cells);
    EACH_POINT(weigh_nodes, g.nodes, f.mass, f.node_mass, WIDTH(g.cells), WIDTH(g.nodes));
}

static void sweep(Grid g, Fields f, int axis, const double *last, double dt) {
    EACH_POINT(sweep_faces, g.faces[axis], f.velocity[axis], last, f.swept[axis],
               WIDTH(g.faces[axis]), WIDTH(g.nodes), g.nodes.stride[!axis], g.spacing, dt);
}

static void expand(Grid g, Fields f) {
    EACH_POINT(expand_cells, g.cells, f.swept[X], f.swept[Y], f.pressure, f.viscosity, f.mass,
               f.energy, f.next_energy, f.density, WIDTH(g.cells), g.spacing * g.spacing);
}

// Leaves the new energy and velocity in the next ones.
static void move_cells(Grid g, Fields f) {
    const idx cells = WIDTH(g.cells), nodes = WIDTH(g.nodes);
    double *u = f.velocity[X], *v = f.velocity[Y], dt;
    EACH_POINT(find_viscosity, g.cells, u, v, f.density, f.pressure, f.viscosity, cells, nodes);
    EXPANDED(MIN_2, dt, stable_time_step, REAL_POINTS(g.cells), u, v, f.density, f.pressure,
             f.viscosity, cells, nodes, COURANT_NUMBER * g.spacing);

    for (int axis = X; axis <= Y; axis++) sweep(g, f, axis, f.velocity[axis], 0.5 * dt);
    expand(g, f);
    EACH_POINT(find_pressure, g.cells, f.density, f.next_energy, f.pressure, cells);

    reflect_scalar(f.pressure, g.cells);
    reflect_scalar(f.viscosity, g.cells);
    weigh(g, f);
    for (int axis = X; axis <= Y; axis++) {
        EACH_POINT(accelerate, g.nodes, f.pressure, f.viscosity, f.node_mass, f.velocity[axis],
                   f.next_velocity[axis], cells, nodes, g.cells.stride[axis], g.cells.stride[!axis],
                   0.5 * g.spacing, dt);
        sweep(g, f, axis, f.next_velocity[axis], dt);
    }
    expand(g, f);
}

static void advect(Grid g, Fields f, int axis) {
    const Layout cells = g.cells, nodes = g.nodes, faces = g.faces[axis], edges = g.faces[!axis];
    const Fluxes flux = f.fluxes[axis];
    reflect(f.density, cells, axis, EVEN);
    reflect(f.energy, cells, axis, EVEN);
    EACH_POINT(find_cell_fluxes, faces, f.swept[axis], f.mass, f.density, f.energy, flux.mass,
               flux.energy, WIDTH(cells), WIDTH(faces), cells.stride[axis]);
    EACH_POINT(update_cells, cells, f.swept[axis], flux.mass, flux.energy, f.mass, f.density,
               f.energy, WIDTH(cells), WIDTH(faces), faces.stride[axis]);

    reflect(flux.mass, faces, !axis, EVEN);
    EACH_POINT(find_node_mass_flux, edges, flux.mass, flux.node_mass, WIDTH(faces), WIDTH(edges),
               faces.stride[axis], faces.stride[!axis]);
    reflect(flux.node_mass, edges, axis, ODD);
    for (int component = X; component <= Y; component++) {
        double *velocity = f.velocity[component];
        const double sign = component == axis ? ODD : EVEN;
        reflect(velocity, nodes, axis, sign);
        EACH_POINT(find_momentum_flux, edges, flux.node_mass, f.node_mass, velocity, flux.momentum,
                   WIDTH(nodes), WIDTH(edges), nodes.stride[axis]);
        reflect(flux.momentum, edges, axis, -sign);
        EACH_POINT(update_nodes, nodes, flux.node_mass, flux.momentum, f.node_mass, velocity,
                   WIDTH(nodes), WIDTH(edges), edges.stride[axis]);
    }
}

static void swap(double **a, double **b) {
    double *first = *a;
    *a = *b;
    *b = first;
}

WORKLOAD(hydro) {
    const idx n = sizes[0];
    const Grid g = {layout(n, 0, 0), layout(n, 1, 1), {layout(n, 1, 0), layout(n, 0, 1)}, 1.0 / n};
    Fields f;
    memcpy(&f, arrays, sizeof f);
    for (long step = 0; step < 2 * steps; step++) {
        move_cells(g, f);
        swap(&f.energy, &f.next_energy);
        for (int axis = X; axis <= Y; axis++) swap(&f.velocity[axis], &f.next_velocity[axis]);
        advect(g, f, step % 2);
        weigh(g, f);
        advect(g, f, 1 - step % 2);
        EACH_POINT(find_pressure, g.cells, f.density, f.energy, f.pressure, WIDTH(g.cells));
    }
    return 0;
}
