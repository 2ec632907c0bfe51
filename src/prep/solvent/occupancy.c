#include "prep/solvent/occupancy.h"

#include "chem/element.h"

/* Hydrogens are left out, so this is larger by what those of carbon take up. */
#define APOLAR_CONTACT (3.0 * BOHR_PER_ANGSTROM)
#define CELL (APOLAR_CONTACT + MOST_CLEARANCE)
#define PROBE_SPACING (1.0 * BOHR_PER_ANGSTROM)

typedef struct {
    Vec position;
    double contact;
} Occupant;

struct Occupancy {
    Vec corner;
    int n_cells;    /* along an edge */
    GArray **cells; /* of Occupant; NULL where there is none */
};

Occupancy *occupancy_new(Vec centre, double radius) {
    double half = radius + 2 * CELL;
    int n = (int)(2 * half / CELL) + 1;
    return g_memdup2(&(Occupancy){vec_sub(centre, (Vec){half, half, half}), n,
                                  g_new0(GArray *, (size_t)n * (size_t)n * (size_t)n)},
                     sizeof(Occupancy));
}

void occupancy_free(Occupancy *occupancy) {
    for (int i = 0; i < occupancy->n_cells * occupancy->n_cells * occupancy->n_cells; i++)
        g_clear_pointer(&occupancy->cells[i], g_array_unref);
    g_free((void *)occupancy->cells);
    g_free(occupancy);
}

/* The cell that lies whole `steps` from that of a position; NULL outside. */
static GArray **cell_at(const Occupancy *occupancy, Vec position, Vec steps) {
    Vec own = vec_scale(1 / CELL, vec_sub(position, occupancy->corner));
    Vec place = vec_add((Vec){floor(own.x), floor(own.y), floor(own.z)}, steps);
    int n = occupancy->n_cells;
    if (MIN(place.x, MIN(place.y, place.z)) < 0 || MAX(place.x, MAX(place.y, place.z)) >= n)
        return NULL;
    return &occupancy->cells[((int)place.x * n + (int)place.y) * n + (int)place.z];
}

void occupancy_add(Occupancy *occupancy, Vec position, int number) {
    GArray **cell = number > HYDROGEN ? cell_at(occupancy, position, (Vec){0, 0, 0}) : NULL;
    bool is_polar = number == NITROGEN || number == OXYGEN || element_is_metal(number);
    if (cell && !*cell)
        *cell = g_array_new(FALSE, FALSE, sizeof(Occupant));
    if (cell)
        g_array_append_vals(*cell, &(Occupant){position, is_polar ? POLAR_CONTACT : APOLAR_CONTACT},
                            1);
}

void occupancy_add_atoms(Occupancy *occupancy, const Structure *structure, const double *x,
                         const bool *mask) {
    for (int atom = 0; atom < structure->n_atoms; atom++)
        if (!mask || mask[atom])
            occupancy_add(occupancy, vec_at(x, atom), structure->atoms[atom].number);
}

double occupancy_clearance(const Occupancy *occupancy, Vec position) {
    double least = MOST_CLEARANCE;
    for (int i = 0; i < N_ADJACENT_IMAGES; i++) {
        GArray **cell = cell_at(occupancy, position, adjacent_image(i));
        for (guint k = 0; cell && *cell && k < (*cell)->len; k++) {
            const Occupant *other = &g_array_index(*cell, Occupant, k);
            Vec d = vec_sub(position, other->position);
            double reach = MAX(least + other->contact, 0);
            if (vec_dot(d, d) < reach * reach)
                least = vec_norm(d) - other->contact;
        }
    }
    return least;
}

Vec centroid_of(const Structure *structure, const bool *mask) {
    Vec sum = {0, 0, 0};
    int count = 0;
    for (int atom = 0; atom < structure->n_atoms; atom++)
        if (mask[atom]) {
            sum = vec_add(sum, vec_at(structure->x, atom));
            count++;
        }
    return vec_scale(1.0 / MAX(count, 1), sum);
}

double extent_from(const Structure *structure, const bool *mask, Vec centre) {
    double extent = 0;
    for (int atom = 0; atom < structure->n_atoms; atom++)
        if (mask[atom])
            extent = fmax(extent, vec_norm(vec_sub(vec_at(structure->x, atom), centre)));
    return extent;
}

static bool is_within(const GArray *positions, Vec point, double reach) {
    for (guint i = 0; i < positions->len; i++) {
        Vec d = vec_sub(g_array_index(positions, Vec, i), point);
        if (vec_dot(d, d) < reach * reach)
            return true;
    }
    return false;
}

/* A region of any size is probed at about as many points as one of usual size. */
double empty_volume_near(const Structure *structure, const bool *region, double reach) {
    Vec centre = centroid_of(structure, region);
    double radius = fmin(extent_from(structure, region, centre) + reach, 100 * CELL);
    double spacing = fmax(PROBE_SPACING, radius / 25);
    int n = 2 * (int)(radius / spacing) + 1;
    g_autoptr(Occupancy) occupancy = occupancy_new(centre, radius);
    g_autoptr(GArray) positions = g_array_new(FALSE, FALSE, sizeof(Vec));
    occupancy_add_atoms(occupancy, structure, structure->x, NULL);
    for (int atom = 0; atom < structure->n_atoms; atom++)
        if (region[atom])
            g_array_append_vals(positions, structure->x + 3 * (size_t)atom, 1);
    int n_empty = 0;
    for (int i = 0; i < n * n * n; i++) {
        Vec point = vec_add(centre, vec_scale(spacing, grid_point(i, n)));
        n_empty += is_within(positions, point, reach) &&
                   occupancy_clearance(occupancy, point) > CAVITY_CLEARANCE;
    }
    return n_empty * pow(spacing, 3);
}
