#include "chem/imaging.h"

#include "chem/element.h"
#include "chem/extra_points.h"
#include "chem/image_groups.h"
#include "chem/residue.h"
#include "chem/units.h"

#include <stdlib.h>

/* Distances between heavy atoms. */
#define OVERLAP (1.0 * BOHR_PER_ANGSTROM)
#define LONGEST_BOND (2.6 * BOHR_PER_ANGSTROM)
#define COORDINATION (2.9 * BOHR_PER_ANGSTROM)
#define CONTACT (4.0 * BOHR_PER_ANGSTROM)
#define VICINITY (NARROWEST_BOX * BOHR_PER_ANGSTROM)

#define BOND_FACTOR 1.2 /* times the sum of two covalent radii */
#define SAME_PLACE (1.0 * BOHR_PER_ANGSTROM)
#define SAME_SHARE 0.8
/* A molecule stays unless an image is nearer by more than a PDB file's rounding can explain. */
#define TIE (0.01 * BOHR_PER_ANGSTROM)
#define FAR_SHARE 0.25 /* of the box's shortest vector */

/* A contact that the file shows counts for more than one across the box, so that a complex that
 * touches its own images stays as it is. */
#define SHOWN_WEIGHT 4.0
#define DECISIVE_WEIGHT 1e6

/* Solvent is a small molecule, or one of many that are no larger than a lipid; by heavy atoms. */
enum { SMALL_MOLECULE = 5, LARGEST_SOLVENT = 100, MANY_COPIES = 20 };
enum { LATTICE_CONTACTS = 20 }; /* pairs of atoms; more than a chance touch in a simulation */
enum { MOST_REGION_POINTS = 256 };

typedef struct {
    const Structure *structure;
    const ImagingOptions *options;
    const PeriodicBox *box;
    int n_atoms;
    ImageGroups groups;
    int *numbers;
    bool *heavy, *solvent;
    int *molecule; /* by atom, one atom of its molecule */
    int anchor;    /* an atom of the group that the others gather around */
    Vec centre;    /* of the region, with the distance to its farthest point */
    double radius;
    Vec points[MOST_REGION_POINTS];
    int n_points;
} Imager;

static void imager_clear(Imager *imager) {
    image_groups_clear(&imager->groups);
    g_free(imager->numbers);
    g_free(imager->heavy);
    g_free(imager->solvent);
    g_free(imager->molecule);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Imager, imager_clear)

static int number_of(const Atom *atom) {
    return atom->number || residue_is_extra_point(atom) ? atom->number
                                                        : residue_guess_element(atom);
}

static bool *heavy_atoms(const Structure *structure) {
    bool *heavy = g_new(bool, structure->n_atoms);
    for (int i = 0; i < structure->n_atoms; i++)
        heavy[i] = number_of(&structure->atoms[i]) > HYDROGEN && !structure->atoms[i].mm_only;
    return heavy;
}

static bool is_shown(const PeriodicPair *pair) {
    return same_image(pair->image, (Vec){0});
}

static Vec position_of(const Imager *imager, int atom) {
    return vec_add(vec_at(imager->structure->x, atom),
                   box_vector(imager->box, group_image(&imager->groups, atom)));
}

static bool in_region(const Imager *imager, int atom) {
    return imager->options->region && imager->options->region[atom];
}

static void join_nearest(Imager *imager, int a, int b) {
    groups_join(&imager->groups, a, b,
                box_nearest_image(imager->box, vec_between(imager->structure->x, a, b)));
}

static void join_given_bonds(Imager *imager, const Graph *bonds) {
    const GArray *points = imager->structure->extra_points;
    for (int atom = 0; atom < imager->n_atoms; atom++)
        for (int i = 0; i < graph_degree(bonds, atom); i++)
            join_nearest(imager, atom, graph_neighbours(bonds, atom)[i]);
    for (guint i = 0; i < extra_points_count(points); i++) {
        const ExtraPoint *point = &g_array_index(points, ExtraPoint, i);
        join_nearest(imager, point->parents[0], point->atom);
    }
}

/* An extra point is given the size of hydrogen. */
static bool is_bond(const Imager *imager, const PeriodicPair *pair) {
    int a = MAX(imager->numbers[pair->a], HYDROGEN);
    int b = MAX(imager->numbers[pair->b], HYDROGEN);
    return pair->distance < BOND_FACTOR * (element_radius(a) + element_radius(b));
}

static void join_apparent_bonds(Imager *imager) {
    g_autofree bool *covalent = g_new(bool, imager->n_atoms);
    for (int atom = 0; atom < imager->n_atoms; atom++)
        covalent[atom] = !imager->numbers[atom] || !element_is_metal(imager->numbers[atom]);
    g_autoptr(GArray) pairs =
        periodic_pairs(imager->structure, imager->box, covalent, LONGEST_BOND);
    for (int across = 0; across < 2; across++)
        for (guint i = 0; i < pairs->len; i++) {
            const PeriodicPair *pair = &g_array_index(pairs, PeriodicPair, i);
            if ((across || is_shown(pair)) && is_bond(imager, pair))
                groups_join(&imager->groups, pair->a, pair->b, pair->image);
        }
}

static void find_molecules(Imager *imager) {
    if (imager->options->bonds)
        join_given_bonds(imager, imager->options->bonds);
    else
        join_apparent_bonds(imager);
    g_autofree int *n_heavy = g_new0(int, imager->n_atoms);
    int n_copies[LARGEST_SOLVENT + 1] = {0};
    for (int atom = 0; atom < imager->n_atoms; atom++) {
        imager->molecule[atom] = group_root(&imager->groups, atom);
        n_heavy[imager->molecule[atom]] += imager->heavy[atom];
    }
    for (int atom = 0; atom < imager->n_atoms; atom++)
        if (imager->molecule[atom] == atom && n_heavy[atom] <= LARGEST_SOLVENT)
            n_copies[n_heavy[atom]]++;
    for (int atom = 0; atom < imager->n_atoms; atom++) {
        int size = n_heavy[imager->molecule[atom]];
        imager->solvent[atom] =
            size <= SMALL_MOLECULE || (size <= LARGEST_SOLVENT && n_copies[size] >= MANY_COPIES);
    }
}

/* A crystal's cell is full too, but not of solvent. */
static bool is_solution(const Imager *imager) {
    int excess = 0;
    for (int atom = 0; atom < imager->n_atoms; atom++)
        excess += imager->solvent[atom] ? 1 : -1;
    return excess > 0 && box_is_full(imager->structure, imager->box);
}

typedef double (*Weight)(const Imager *imager, const PeriodicPair *pair);

static bool is_of_solute(const Imager *imager, int atom, double distance) {
    return !imager->solvent[atom] ||
           (distance < COORDINATION && element_is_metal(imager->numbers[atom]));
}

static double weight_in_solute(const Imager *imager, const PeriodicPair *pair) {
    double weight = is_shown(pair) ? SHOWN_WEIGHT : 1;
    if (in_region(imager, pair->a) && in_region(imager, pair->b))
        return DECISIVE_WEIGHT * weight;
    bool counts = is_of_solute(imager, pair->a, pair->distance) &&
                  is_of_solute(imager, pair->b, pair->distance);
    return counts ? weight : 0;
}

static double weight_in_cluster(const Imager *imager, const PeriodicPair *pair) {
    (void)imager;
    return is_shown(pair) ? DECISIVE_WEIGHT : 1;
}

static void join_contacts(Imager *imager, double reach, Weight weight) {
    if (imager->groups.size[group_root(&imager->groups, 0)] == imager->n_atoms)
        return;
    g_autoptr(GArray) pairs = periodic_pairs(imager->structure, imager->box, imager->heavy, reach);
    g_autofree double *weights = g_new(double, pairs->len + 1);
    for (guint i = 0; i < pairs->len; i++)
        weights[i] = weight(imager, &g_array_index(pairs, PeriodicPair, i));
    groups_join_by_weight(&imager->groups, pairs, weights);
}

/* The group with the most atoms of the region, or else the largest. */
static void choose_anchor(Imager *imager) {
    g_autofree int *counts = g_new0(int, imager->n_atoms);
    int most = 0;
    for (int atom = 0; atom < imager->n_atoms; atom++) {
        int *count = &counts[group_root(&imager->groups, atom)];
        if ((!imager->options->region || in_region(imager, atom)) && ++*count > most) {
            most = *count;
            imager->anchor = atom;
        }
    }
    group_move(&imager->groups, imager->anchor,
               vec_scale(-1, group_image(&imager->groups, imager->anchor)));
}

/* The region's atoms in the anchor's group. Without a region, the middle of that group. */
static void outline_region(Imager *imager) {
    g_autoptr(GArray) positions = g_array_new(FALSE, FALSE, sizeof(Vec));
    int root = group_root(&imager->groups, imager->anchor);
    Vec sum = {0};
    for (int atom = 0; atom < imager->n_atoms; atom++)
        if ((!imager->options->region || in_region(imager, atom)) &&
            group_root(&imager->groups, atom) == root) {
            Vec position = position_of(imager, atom);
            g_array_append_val(positions, position);
            sum = vec_add(sum, position);
        }
    imager->points[0] = imager->centre = vec_scale(1.0 / positions->len, sum);
    imager->radius = 0;
    imager->n_points = imager->options->region ? (int)MIN(positions->len, MOST_REGION_POINTS) : 1;
    for (int i = 0; imager->options->region && i < imager->n_points; i++) {
        imager->points[i] =
            g_array_index(positions, Vec, (size_t)i * positions->len / (size_t)imager->n_points);
        imager->radius = fmax(imager->radius, vec_norm(vec_sub(imager->points[i], imager->centre)));
    }
}

static double distance_to_region(const Imager *imager, Vec position) {
    double least = INFINITY;
    for (int i = 0; i < imager->n_points; i++) {
        Vec difference = vec_sub(position, imager->points[i]);
        least = fmin(least, vec_dot(difference, difference));
    }
    return sqrt(least);
}

/* The move that brings a position nearest to the region, and in *gain how much nearer. */
static Vec move_to_region(const Imager *imager, Vec position, double *gain) {
    Vec central = box_nearest_image(imager->box, vec_sub(position, imager->centre));
    Vec best = {0};
    double before = distance_to_region(imager, position);
    double least = before - TIE;
    *gain = 0;
    for (int i = 0; i < N_ADJACENT_IMAGES; i++) {
        Vec move = vec_add(central, adjacent_image(i));
        Vec moved = vec_add(position, box_vector(imager->box, move));
        if (vec_norm(vec_sub(moved, imager->centre)) - imager->radius >= least)
            continue;
        double distance = distance_to_region(imager, moved);
        if (distance < least) {
            least = distance;
            best = move;
            *gain = before - distance;
        }
    }
    return best;
}

static double far_distance(const Imager *imager) {
    return FAR_SHARE * vec_norm(imager->box->axes[0]);
}

/* Brings the groups that hold atoms of `mask` (NULL: all) to the region, each by the middle of
 * those atoms, and joins them to the anchor's. Without a region there is no reason to move the
 * solvent of a solute that lies about in the middle. */
static void gather(Imager *imager, const bool *mask) {
    ImageGroups *groups = &imager->groups;
    g_autofree Vec *sums = g_new0(Vec, imager->n_atoms);
    g_autofree Vec *moves = g_new0(Vec, imager->n_atoms);
    g_autofree int *counts = g_new0(int, imager->n_atoms);
    outline_region(imager);
    for (int atom = 0; atom < imager->n_atoms; atom++) {
        int root = group_root(groups, atom);
        /* An extra point may have been placed from the pieces of its molecule. */
        if ((!mask || mask[atom]) && imager->numbers[atom] &&
            root != group_root(groups, imager->anchor)) {
            sums[root] = vec_add(sums[root], position_of(imager, atom));
            counts[root]++;
        }
    }
    bool worthwhile = imager->options->region != NULL;
    for (int root = 0; root < imager->n_atoms; root++) {
        double gain = 0;
        if (counts[root])
            moves[root] = move_to_region(imager, vec_scale(1.0 / counts[root], sums[root]), &gain);
        worthwhile |= gain > far_distance(imager);
    }
    for (int root = 0; worthwhile && root < imager->n_atoms; root++)
        if (counts[root]) {
            groups_join(groups, imager->anchor, root,
                        vec_add(group_image(groups, root), moves[root]));
            group_move(groups, imager->anchor, vec_scale(-1, group_image(groups, imager->anchor)));
        }
}

/* Does the solute, however it is put together, pack against its own images? Then the box is a
 * crystal's cell, although the file does not say so. */
static bool is_packed(const Imager *imager) {
    Imager trial = *imager;
    trial.groups = image_groups_copy(&imager->groups, imager->n_atoms);
    join_contacts(&trial, CONTACT, weight_in_solute);
    g_autoptr(GArray) pairs =
        periodic_pairs(imager->structure, imager->box, imager->heavy, CONTACT);
    int n_across = 0;
    for (guint i = 0; i < pairs->len; i++) {
        const PeriodicPair *pair = &g_array_index(pairs, PeriodicPair, i);
        Vec image =
            vec_sub(group_image(&trial.groups, pair->b), group_image(&trial.groups, pair->a));
        n_across += weight_in_solute(imager, pair) > 0 && !same_image(image, pair->image);
    }
    image_groups_clear(&trial.groups);
    return n_across >= LATTICE_CONTACTS;
}

static void assemble(Imager *imager) {
    if (is_solution(imager)) {
        join_contacts(imager, CONTACT, weight_in_solute);
    } else {
        if (!is_packed(imager)) {
            join_contacts(imager, CONTACT, weight_in_solute);
            join_contacts(imager, CONTACT, weight_in_cluster);
        }
        join_contacts(imager, VICINITY, weight_in_cluster);
    }
    choose_anchor(imager);
    if (imager->options->region)
        gather(imager, imager->options->region);
    gather(imager, NULL);
}

static void note_what_was_away(const Imager *imager, Imaging *result) {
    for (int atom = 0; atom < imager->n_atoms; atom++) {
        if (same_image(group_image(&imager->groups, atom), (Vec){0}))
            continue;
        double after = distance_to_region(imager, position_of(imager, atom));
        double before = distance_to_region(imager, vec_at(imager->structure->x, atom));
        if (before - after < far_distance(imager))
            continue;
        if (!imager->solvent[atom] || in_region(imager, atom))
            result->solute_was_away = true;
        else if (after < VICINITY)
            result->solvent_was_away = true;
    }
}

static int by_image(const void *first, const void *second) {
    Vec difference = vec_sub(*(const Vec *)first, *(const Vec *)second);
    double leading = difference.x != 0   ? difference.x
                     : difference.y != 0 ? difference.y
                                         : difference.z;
    return (leading > 0) - (leading < 0);
}

/* The image that most of the solute has, and which therefore stays where it is. */
static Vec commonest_image(const Imager *imager) {
    g_autofree Vec *images = g_new(Vec, imager->n_atoms);
    size_t count = 0;
    for (int atom = 0; atom < imager->n_atoms; atom++)
        if (!imager->solvent[atom])
            images[count++] = group_image(&imager->groups, atom);
    qsort(images, count, sizeof *images, by_image);
    Vec commonest = {0};
    for (size_t start = 0, end = 0, most = 0; start < count; start = end) {
        while (end < count && same_image(images[start], images[end]))
            end++;
        if (end - start > most) {
            most = end - start;
            commonest = images[start];
        }
    }
    return commonest;
}

static void follow_target(Imager *imager, const double *target) {
    for (int atom = 0; atom < imager->n_atoms; atom++)
        if (imager->molecule[atom] == atom)
            group_move(&imager->groups, atom,
                       box_nearest_image(imager->box,
                                         vec_sub(position_of(imager, atom), vec_at(target, atom))));
}

static void write_positions(const Imager *imager, Vec staying, double *x, Imaging *result) {
    g_autofree bool *moved = g_new0(bool, imager->n_atoms);
    g_autofree bool *split = g_new0(bool, imager->n_atoms);
    for (int atom = 0; atom < imager->n_atoms; atom++) {
        int molecule = imager->molecule[atom];
        Vec image = group_image(&imager->groups, atom);
        vec_put(x, atom, vec_at(imager->structure->x, atom));
        if (!same_image(image, staying)) {
            vec_accumulate(x, atom, 1, box_vector(imager->box, vec_sub(image, staying)));
            result->n_atoms++;
            result->n_molecules += !moved[molecule];
            moved[molecule] = true;
        }
        if (!same_image(image, group_image(&imager->groups, molecule))) {
            result->n_split += !split[molecule];
            split[molecule] = true;
        }
    }
}

Imaging imaging_apply(const Structure *structure, const ImagingOptions *options, double *x) {
    int n = structure->n_atoms;
    g_auto(Imager) imager = {.structure = structure,
                             .options = options,
                             .box = options->box,
                             .n_atoms = n,
                             .groups = image_groups_new(n),
                             .numbers = g_new0(int, n),
                             .heavy = heavy_atoms(structure),
                             .solvent = g_new0(bool, n),
                             .molecule = g_new0(int, n)};
    Imaging result = {0};
    for (int atom = 0; atom < n; atom++)
        imager.numbers[atom] = number_of(&structure->atoms[atom]);
    find_molecules(&imager);
    if (options->target) {
        follow_target(&imager, options->target);
    } else {
        assemble(&imager);
        note_what_was_away(&imager, &result);
    }
    write_positions(&imager, options->target ? (Vec){0} : commonest_image(&imager), x, &result);
    return result;
}

bool imaging_box_fits(const Structure *structure, const PeriodicBox *box) {
    g_autofree bool *heavy = heavy_atoms(structure);
    g_autoptr(GArray) pairs = periodic_pairs(structure, box, heavy, OVERLAP);
    for (guint i = 0; i < pairs->len; i++)
        if (!is_shown(&g_array_index(pairs, PeriodicPair, i)))
            return false;
    return true;
}

bool imaging_same_snapshot(const Structure *structure, const PeriodicBox *box,
                           const double *other) {
    int n_same = 0;
    for (int atom = 0; atom < structure->n_atoms; atom++)
        n_same += box_distance(box, vec_sub(vec_at(structure->x, atom), vec_at(other, atom))) <
                  SAME_PLACE;
    return n_same >= SAME_SHARE * structure->n_atoms;
}
