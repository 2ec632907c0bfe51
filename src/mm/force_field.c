#include "mm/force_field.h"

#include "chem/extra_points.h"
#include "mm/bonded.h"
#include "mm/far_field.h"
#include "mm/hessian.h"
#include "mm/induction.h"

#include <omp.h>
#include <string.h>

struct ForceField {
    const Topology *topology;
    GArray *moving[N_TERM_KINDS]; /* terms with a movable atom */
    GArray *still[N_TERM_KINDS];
    CmapSpline **splines;
    Pairs *pairs;
    SinglePairs *single;
    FarField *far;
    GArray *ions; /* for induction_energy */
    const GArray *extra_points;
    double *x; /* the last positions, with the extra points in place */
    double frozen_energy;
    bool is_placed, far_is_stale;
    double *gradient, bonded; /* of the evaluation that is under way */
};

static bool *mask_or(const bool *mask, int n_atoms, bool fallback) {
    bool *copy = g_new(bool, n_atoms);
    for (int i = 0; i < n_atoms; i++)
        copy[i] = mask ? mask[i] : fallback;
    return copy;
}

/* Whatever the masks say of an extra point, it goes with its owner, and moves with any parent. */
static void follow_parents(const GArray *points, bool *only, bool *omitted, bool *movable) {
    for (guint i = 0; i < extra_points_count(points); i++) {
        const ExtraPoint *point = &g_array_index(points, ExtraPoint, i);
        const int *parents = point->parents;
        only[point->atom] = only[parents[0]];
        omitted[point->atom] = omitted[parents[0]];
        movable[point->atom] = false;
        for (int k = 0; k < point->n_parents; k++)
            movable[point->atom] |= movable[parents[k]];
    }
}

static int count_in(const Term *term, int n_atoms, const bool *mask) {
    int count = 0;
    for (int i = 0; i < n_atoms; i++)
        count += mask[term->atoms[i]];
    return count;
}

static void sort_terms(ForceField *field, TermKind kind, const ForceFieldOptions *options) {
    const GArray *terms = options->terms[kind];
    int n = term_n_atoms(kind);
    field->moving[kind] = g_array_new(FALSE, FALSE, sizeof(Term));
    field->still[kind] = g_array_new(FALSE, FALSE, sizeof(Term));
    if (kind == TERM_CMAP && options->without_cmap)
        return;
    for (guint i = 0; i < terms->len; i++) {
        const Term *term = &g_array_index(terms, Term, i);
        if (count_in(term, n, options->only) == n && count_in(term, n, options->omitted) < n)
            g_array_append_vals(count_in(term, n, options->movable) ? field->moving[kind]
                                                                    : field->still[kind],
                                term, 1);
    }
}

ForceField *force_field_new(const ForceFieldOptions *options) {
    const Topology *topology = options->topology;
    g_autofree bool *only = mask_or(options->only, topology->n_atoms, true);
    g_autofree bool *omitted = mask_or(options->omitted, topology->n_atoms, false);
    g_autofree bool *movable = mask_or(options->movable, topology->n_atoms, true);
    ForceFieldOptions whole = {topology,
                               only,
                               omitted,
                               movable,
                               options->without_cmap,
                               .terms = options->terms ? options->terms : topology->terms};
    ForceField *field = g_new0(ForceField, 1);
    field->topology = topology;
    field->extra_points = topology->names->extra_points;
    field->x = g_new(double, 3 * (size_t)topology->n_atoms);
    follow_parents(field->extra_points, only, omitted, movable);
    for (int kind = 0; kind < N_TERM_KINDS; kind++)
        sort_terms(field, (TermKind)kind, &whole);
    field->splines = g_new(CmapSpline *, topology->n_maps + 1);
    for (int i = 0; i < topology->n_maps; i++)
        field->splines[i] = cmap_new(&topology->maps[i]);
    int n_threads =
        MIN(omp_get_max_threads(), options->max_threads ? options->max_threads : G_MAXINT);
    field->pairs =
        pairs_new(topology, only, omitted, movable,
                  options->kernel ? options->kernel : kernel_for(instruction_set()), n_threads);
    field->single = single_pairs_new(field->pairs);
    field->far = far_field_new(field->pairs, field->single);
    field->ions = induction_sources(field->pairs);
    return field;
}

void force_field_free(ForceField *field) {
    if (!field)
        return;
    for (int kind = 0; kind < N_TERM_KINDS; kind++) {
        g_array_unref(field->moving[kind]);
        g_array_unref(field->still[kind]);
    }
    for (int i = 0; i < field->topology->n_maps; i++)
        cmap_free(field->splines[i]);
    g_free((void *)field->splines);
    far_field_free(field->far);
    single_pairs_free(field->single);
    pairs_free(field->pairs);
    g_array_unref(field->ions);
    g_free(field->x);
    g_free(field);
}

static void add_bonded(void *context) {
    ForceField *field = context;
    field->bonded = bonded_energy(field->moving, field->splines, field->x, field->gradient);
}

static void place(ForceField *field, const double *given, double *gradient) {
    size_t size = 3 * (size_t)field->topology->n_atoms * sizeof *gradient;
    memcpy(field->x, given, size);
    extra_points_place(field->extra_points, field->x);
    memset(gradient, 0, size);
    pairs_place_movable(field->pairs, field->x);
    field->bonded = 0;
}

/* Everything but the bonded, Coulomb and 12-6 terms that have a movable atom. The first of those
 * are left as a side task to the sum over pairs that must follow, and `finish` returns them. */
static double begin(ForceField *field, const double *given, double *gradient) {
    Pairs *pairs = field->pairs;
    const double *x = field->x;
    place(field, given, gradient);
    if (pairs_place_frozen(pairs, x) || !field->is_placed) {
        field->is_placed = true;
        single_pairs_place_frozen(field->single);
        field->frozen_energy = bonded_energy(field->still, field->splines, x, gradient) +
                               pairs_frozen_energy(pairs) +
                               induction_energy(pairs, field->ions, NULL);
        field->far_is_stale = true;
    }
    field->gradient = gradient;
    pairs->side_task = add_bonded;
    pairs->side_task_context = field;
    return field->frozen_energy + induction_energy(pairs, field->ions, gradient);
}

static double finish(const ForceField *field, double *gradient) {
    const Pairs *pairs = field->pairs;
    extra_points_spread(field->extra_points, field->x, gradient);
    for (int site = pairs->n_movable; site < pairs->n_sites; site++)
        vec_put(gradient, pairs->atom_of[site], (Vec){0, 0, 0});
    return field->bonded;
}

double force_field_evaluate(ForceField *field, const double *x, double *gradient) {
    double energy = begin(field, x, gradient);
    energy += far_field_exact(field->far, gradient);
    return energy + finish(field, gradient);
}

static double recentre(ForceField *field, const double *x, bool rough, double *gradient) {
    double energy = begin(field, x, gradient);
    energy += far_field_expand(field->far, field->far_is_stale, rough, gradient);
    field->far_is_stale = false;
    return energy + finish(field, gradient);
}

double force_field_exact(ForceField *field, const double *x, double *gradient) {
    return recentre(field, x, false, gradient);
}

double force_field_rough(ForceField *field, const double *x, double *gradient) {
    return recentre(field, x, true, gradient);
}

double force_field_approximate(ForceField *field, const double *x, double *gradient) {
    double energy = begin(field, x, gradient);
    if (field->far_is_stale)
        return recentre(field, x, false, gradient);
    energy += far_field_energy(field->far, gradient);
    return energy + finish(field, gradient);
}

void force_field_divide(ForceField *field, PairGroup fast, const double *x) {
    g_autofree double *gradient = g_new(double, 3 * (size_t)field->topology->n_atoms);
    begin(field, x, gradient);
    field->pairs->side_task = NULL;
    single_pairs_place_frozen(field->single);
    (fast == PAIRS_NEAR ? single_pairs_divide : single_pairs_split)(field->single);
    field->far_is_stale = true;
}

double force_field_group(ForceField *field, PairGroup group, const double *x, double *gradient) {
    double energy = 0;
    if (group == PAIRS_NEAR || group == PAIRS_SHORT_RANGE)
        energy = begin(field, x, gradient);
    else
        place(field, x, gradient);
    energy += single_pairs_energy(field->single, group, gradient);
    return energy + finish(field, gradient);
}

static void add_terms(const ForceField *field, const HessianView *hessian) {
    bonded_add_hessian(field->moving, field->splines, field->x, hessian);
    pairs_add_hessian(field->pairs, hessian);
}

/* In a wider matrix, where the extra points have slots of their own. */
static void add_through_extra_points(const ForceField *field, const double *gradient,
                                     const HessianView *hessian) {
    g_autofree int *slot =
        g_memdup2(hessian->slot, (size_t)field->topology->n_atoms * sizeof *slot);
    size_t n = hessian->dimension;
    for (guint i = 0; i < field->extra_points->len; i++) {
        const ExtraPoint *point = &g_array_index(field->extra_points, ExtraPoint, i);
        bool wanted = false;
        for (int k = 0; k < point->n_parents; k++)
            wanted |= slot[point->parents[k]] >= 0;
        slot[point->atom] = wanted ? (int)(n / 3) : -1;
        n += wanted ? 3 : 0;
    }
    g_autofree double *values = g_new0(double, n *n + 1);
    HessianView wide = {slot, n, values};
    add_terms(field, &wide);
    hessian_fold_extra_points(field->extra_points, field->x, gradient, &wide);
    for (size_t row = 0; row < hessian->dimension; row++)
        for (size_t column = 0; column < hessian->dimension; column++)
            hessian->values[row * hessian->dimension + column] += values[row * n + column];
}

void force_field_add_hessian(ForceField *field, const double *x, const int *slot, size_t dimension,
                             double *hessian) {
    g_autofree double *gradient = g_new(double, 3 * (size_t)field->topology->n_atoms);
    HessianView view = {.slot = slot, .dimension = dimension};
    view.values = hessian;
    begin(field, x, gradient);
    if (extra_points_count(field->extra_points)) {
        pairs_movable_energy(field->pairs, NULL, gradient);
        add_through_extra_points(field, gradient, &view);
    } else {
        field->pairs->side_task = NULL;
        add_terms(field, &view);
    }
}

void force_field_primitives(const ForceField *field, const double *x, GArray *primitives) {
    bonded_primitives(field->moving, x, primitives);
}
