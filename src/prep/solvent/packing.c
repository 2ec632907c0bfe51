#include "prep/solvent/packing.h"

#include "chem/element.h"
#include "prep/solvent/occupancy.h"

/* Of the liquid at 298 K, 0.997 g / cm^3. */
#define VOLUME_OF_A_WATER (30.00 * BOHR_PER_ANGSTROM * BOHR_PER_ANGSTROM * BOHR_PER_ANGSTROM)
#define HYDROGEN_BOND (3.6 * BOHR_PER_ANGSTROM)
#define BEST_CLEARANCE (0.3 * BOHR_PER_ANGSTROM) /* of a hydrogen bond */
#define REFILL_SPACING (0.4 * BOHR_PER_ANGSTROM)
#define CAVITY_SPACING (0.7 * BOHR_PER_ANGSTROM)
/* The liquid has 13 waters this near to any point. Where half of them are, none is missing. */
#define NEIGHBOURHOOD (4.5 * BOHR_PER_ANGSTROM)
enum { HALF_A_NEIGHBOURHOOD = 6, REFILL_EDGE = 7 /* points */ };

/* What is in the sphere. */
typedef struct {
    Occupancy *all, *polar;
    GArray *own_water; /* of Vec */
} Contents;

static void contents_add(Contents *contents, Vec position, int number) {
    occupancy_add(contents->all, position, number);
    if (number == NITROGEN || number == OXYGEN || element_is_metal(number))
        occupancy_add(contents->polar, position, number);
}

static Contents contents_of(const Mixture *mixture) {
    const Structure *structure = mixture->structure;
    Contents contents = {occupancy_new(mixture->centre, mixture->radius),
                         occupancy_new(mixture->centre, mixture->radius),
                         g_array_new(FALSE, FALSE, sizeof(Vec))};
    for (int i = 0; i < structure->n_atoms; i++) {
        Vec position = vec_at(structure->x, i);
        if (!mixture->kept[i] ||
            mixture_distance(mixture, position) > mixture->radius + NEIGHBOURHOOD)
            continue;
        contents_add(&contents, position, structure->atoms[i].number);
        if (structure->atoms[i].number == OXYGEN && atom_is_in_water(&structure->atoms[i]))
            g_array_append_val(contents.own_water, position);
    }
    for (guint i = 0; i < mixture->ions->len; i++)
        contents_add(&contents, g_array_index(mixture->ions, Vec, i), OXYGEN);
    for (guint i = 0; i < mixture->waters->len; i++)
        contents_add(&contents, g_array_index(mixture->waters, Water, i).oxygen, OXYGEN);
    return contents;
}

static void contents_clear(Contents *contents) {
    occupancy_free(contents->all);
    occupancy_free(contents->polar);
    g_array_unref(contents->own_water);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Contents, contents_clear)

/* Of an array whose elements begin with a Vec. */
static int count_near(GArray *places, Vec point, double reach) {
    int count = 0;
    for (size_t i = 0, size = g_array_get_element_size(places); i < places->len; i++) {
        Vec d = vec_sub(*(const Vec *)(places->data + i * size), point);
        count += vec_dot(d, d) < reach * reach;
    }
    return count;
}

static double volume_of(const PeriodicBox *box) {
    return fabs(vec_dot(box->axes[0], vec_cross(box->axes[1], box->axes[2])));
}

/* A trajectory keeps its box when its water is stripped. */
static bool fills_its_cell(const Structure *structure) {
    return structure->box.exists &&
           structure->n_atoms > 0.85 * 3 * volume_of(&structure->box) / VOLUME_OF_A_WATER;
}

/* The room in the sphere that the next cells' solute takes, and leaves empty; NULL if none. */
static Occupancy *find_solute_images(const Mixture *mixture) {
    const Structure *structure = mixture->structure;
    Occupancy *images = NULL;
    for (int atom = 0; atom < structure->n_atoms; atom++) {
        const Atom *own = &structure->atoms[atom];
        bool is_solute =
            !atom_is_in_water(own) && residue_classify(own->residue_name, &(int){0}) != RESIDUE_ION;
        for (int i = 1; is_solute && i < N_ADJACENT_IMAGES; i++) {
            Vec image =
                vec_add(vec_at(structure->x, atom), box_vector(&structure->box, adjacent_image(i)));
            if (mixture_distance(mixture, image) > mixture->radius)
                continue;
            images = images ? images : occupancy_new(mixture->centre, mixture->radius);
            occupancy_add(images, image, own->number);
        }
    }
    return images;
}

bool packing_is_needless(const Mixture *mixture) {
    if (!fills_its_cell(mixture->structure) ||
        vec_norm(mixture->structure->box.axes[0]) < 2 * mixture->radius)
        return false;
    g_autoptr(Occupancy) images = find_solute_images(mixture);
    return !images;
}

static Water water_moved(Water water, Vec oxygen) {
    Vec shift = vec_sub(oxygen, water.oxygen);
    return (Water){oxygen,
                   {vec_add(water.hydrogens[0], shift), vec_add(water.hydrogens[1], shift)}};
}

static Water library_water(const Mixture *mixture, int index) {
    const Structure *box = mixture->library.box;
    int first = 3 * (index % (box->n_atoms / 3));
    return (Water){vec_at(box->x, first), {vec_at(box->x, first + 1), vec_at(box->x, first + 2)}};
}

static bool find_room(const Occupancy *occupancy, Vec *position) {
    if (occupancy_clearance(occupancy, *position) < -MOST_SHIFT)
        return false;
    for (int step = 0; step <= 3; step++)
        for (int i = 1; i < N_ADJACENT_IMAGES; i++) {
            Vec moved =
                vec_add(*position, vec_scale(step * MOST_SHIFT / 3, vec_unit(adjacent_image(i))));
            if (occupancy_clearance(occupancy, moved) >= 0) {
                *position = moved;
                return true;
            }
        }
    return false;
}

/* A lone water in a greasy pocket would be bound by nothing. */
static void keep_bonded(Mixture *mixture, const Contents *contents, GArray *placed) {
    for (guint i = 0; i < placed->len; i++) {
        const Water *water = &g_array_index(placed, Water, i);
        if (occupancy_clearance(contents->polar, water->oxygen) < HYDROGEN_BOND - POLAR_CONTACT ||
            count_near(placed, water->oxygen, HYDROGEN_BOND) > 1)
            g_array_append_vals(mixture->waters, water, 1);
    }
}

static Water own_water(const Structure *structure, int start) {
    Water water = {0};
    int n_hydrogens = 0;
    for (int atom = start; atom < structure_residue_end(structure, start); atom++)
        if (structure->atoms[atom].number)
            *water_place(&water, &structure->atoms[atom], &n_hydrogens) =
                vec_at(structure->x, atom);
    return water;
}

/* Where the sphere reaches beyond a snapshot's cell, the water is that of the next cell. */
static void add_images(Mixture *mixture) {
    const Structure *structure = mixture->structure;
    g_auto(Contents) contents = contents_of(mixture);
    for (int start = 0; start < structure->n_atoms; start = structure_residue_end(structure, start))
        for (int i = 1; atom_is_in_water(&structure->atoms[start]) && i < N_ADJACENT_IMAGES; i++) {
            Water water = own_water(structure, start);
            water = water_moved(
                water, vec_add(water.oxygen, box_vector(&structure->box, adjacent_image(i))));
            if (mixture_distance(mixture, water.oxygen) <= mixture->radius &&
                occupancy_clearance(contents.all, water.oxygen) > -MOST_SHIFT)
                g_array_append_val(mixture->waters, water);
        }
}

/* With `vacated`, only the room that it marks is filled. */
static void add_library_water(Mixture *mixture, const Occupancy *vacated) {
    const Structure *box = mixture->library.box;
    g_auto(Contents) contents = contents_of(mixture);
    g_autoptr(GArray) placed = g_array_new(FALSE, FALSE, sizeof(Water));
    int n_waters = box->n_atoms / 3;
    double scale = cbrt(n_waters * VOLUME_OF_A_WATER / volume_of(&box->box));
    int n = 2 * (int)(mixture->radius / vec_norm(box->box.axes[0]) + 2) + 1;
    for (int i = 0; i < n * n * n * n_waters; i++) {
        Water water = library_water(mixture, i);
        Vec oxygen =
            vec_add(mixture->centre,
                    vec_scale(scale, vec_add(water.oxygen,
                                             box_vector(&box->box, grid_point(i / n_waters, n)))));
        if (mixture_distance(mixture, oxygen) <= mixture->radius &&
            (vacated
                 ? occupancy_clearance(vacated, oxygen) < 0
                 : count_near(contents.own_water, oxygen, NEIGHBOURHOOD) < HALF_A_NEIGHBOURHOOD) &&
            find_room(contents.all, &oxygen)) {
            water = water_moved(water, oxygen);
            g_array_append_val(placed, water);
        }
    }
    keep_bonded(mixture, &contents, placed);
}

void packing_tile(Mixture *mixture) {
    if (!fills_its_cell(mixture->structure)) {
        add_library_water(mixture, NULL);
        return;
    }
    add_images(mixture);
    g_autoptr(Occupancy) vacated = find_solute_images(mixture);
    if (vacated)
        add_library_water(mixture, vacated);
}

int packing_fill_cavities(Mixture *mixture) {
    g_auto(Contents) contents = contents_of(mixture);
    guint before = mixture->waters->len;
    double reach = (mixture->rim + mixture->radius) / 2;
    int n = 2 * (int)(reach / CAVITY_SPACING) + 1;
    for (int i = 0; i < n * n * n; i++) {
        Vec point = vec_add(mixture->centre, vec_scale(CAVITY_SPACING, grid_point(i, n)));
        if (mixture_distance(mixture, point) > reach ||
            occupancy_clearance(contents.all, point) <= CAVITY_CLEARANCE ||
            occupancy_clearance(contents.polar, point) >= MOST_CLEARANCE)
            continue;
        Water water = water_moved(library_water(mixture, (int)mixture->waters->len), point);
        g_array_append_val(mixture->waters, water);
        contents_add(&contents, point, OXYGEN);
    }
    return (int)(mixture->waters->len - before);
}

void packing_refill(Mixture *mixture, const GArray *vacated, int most) {
    g_auto(Contents) contents = contents_of(mixture);
    int n_points = REFILL_EDGE * REFILL_EDGE * REFILL_EDGE;
    for (int count = 0; count < most; count++) {
        double least = HYDROGEN_BOND - POLAR_CONTACT - BEST_CLEARANCE;
        Vec best = {NAN, NAN, NAN};
        for (int i = 0; i < (int)vacated->len * n_points; i++) {
            Vec point = vec_add(g_array_index(vacated, Vec, i / n_points),
                                vec_scale(REFILL_SPACING, grid_point(i % n_points, REFILL_EDGE)));
            double misfit = fabs(occupancy_clearance(contents.polar, point) - BEST_CLEARANCE);
            if (misfit < least && occupancy_clearance(contents.all, point) >= BEST_CLEARANCE / 2) {
                least = misfit;
                best = point;
            }
        }
        if (isnan(best.x))
            return;
        Water water = water_moved(library_water(mixture, count), best);
        g_array_append_val(mixture->waters, water);
        contents_add(&contents, best, OXYGEN);
    }
}
