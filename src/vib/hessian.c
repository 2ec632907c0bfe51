#include "vib/hessian.h"

#include "base/checkpoint.h"
#include "chem/geometry.h"
#include "math/matrix.h"
#include "math/vector.h"
#include "opt/bofill.h"
#include "vib/polarisation.h"

/* In bohr. Each balances the error of its formula against the noise that an SCF leaves. */
#define CENTRAL_STEP 0.005
#define ONE_SIDED_STEP 0.002

enum { PER_ATOM = 6, BATCH = 8 * PER_ATOM }; /* geometries */

Hessian *hessian_new(int n_atoms, const bool *first, const bool *second) {
    Hessian *hessian = g_new(Hessian, 1);
    hessian->set = atom_set_new(n_atoms, first, second);
    size_t n = atom_set_dimension(hessian->set);
    hessian->values = matrix_new(n, n);
    return hessian;
}

void hessian_free(Hessian *hessian) {
    if (!hessian)
        return;
    atom_set_free(hessian->set);
    g_free(hessian->values);
    g_free(hessian);
}

void hessian_add(Hessian *hessian, double factor, const Hessian *part) {
    size_t n = atom_set_dimension(hessian->set);
    size_t m = atom_set_dimension(part->set);
    for (size_t row = 0; row < m; row++) {
        int slot = hessian->set->slot[part->set->atoms[row / 3]];
        if (slot < 0)
            continue;
        double *into = hessian->values + (3 * (size_t)slot + row % 3) * n;
        for (int j = 0; j < part->set->size; j++)
            if (hessian->set->slot[part->set->atoms[j]] >= 0)
                vec_accumulate(into, hessian->set->slot[part->set->atoms[j]], factor,
                               vec_at(part->values + row * m, j));
    }
}

typedef struct {
    Potential *potential;
    const double *x;
    Hessian *hessian;
    size_t sides;
    double step;
    size_t done; /* displacements */
    /* The movable atoms outside the core that feel the high level, usually none, and the core's
     * rows of the Hessian for them. */
    AtomSet *outside;
    double *coupling;
} Differences;

static void differences_clear(Differences *d) {
    hessian_free(d->hessian);
    atom_set_free(d->outside);
    g_free(d->coupling);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Differences, differences_clear)

static void archive_differences(Archive *archive, void *state) {
    Differences *d = state;
    size_t n = atom_set_dimension(d->hessian->set);
    d->done = (size_t)archive_int(archive, (int)d->done);
    archive_doubles(archive, d->hessian->values, n * n);
    archive_doubles(archive, d->coupling, n * atom_set_dimension(d->outside));
}

static void add_to_row(const Differences *d, size_t row, double weight, const double *gradient) {
    const AtomSet *sets[] = {d->hessian->set, d->outside};
    double *matrices[] = {d->hessian->values, d->coupling};
    for (int k = 0; k < 2; k++)
        for (int i = 0; i < sets[k]->size; i++)
            vec_accumulate(matrices[k] + row * atom_set_dimension(sets[k]), i, weight,
                           vec_at(gradient, sets[k]->atoms[i]));
}

/* Displacement k moves coordinate k / sides, forwards and then backwards. */
static bool add_batch(const Differences *d, size_t first, size_t count, Error *error) {
    const AtomSet *set = d->hessian->set;
    size_t size = 3 * (size_t)d->potential->n_atoms;
    g_autofree double *storage = matrix_new(2 * count, size);
    Point points[BATCH];
    for (size_t i = 0; i < count; i++) {
        size_t row = (first + i) / d->sides;
        double *x = storage + 2 * i * size;
        vector_assign(size, x, d->x);
        x[3 * (size_t)set->atoms[row / 3] + row % 3] += (first + i) % d->sides ? -d->step : d->step;
        points[i] = (Point){x, 0, x + size};
    }
    if (!potential_high_level(d->potential, points, count, error))
        return false;
    for (size_t i = 0; i < count; i++) {
        double weight = ((first + i) % d->sides ? -1 : 1) / (d->step * (double)d->sides);
        add_to_row(d, (first + i) / d->sides, weight, points[i].gradient);
    }
    return true;
}

static bool subtract_centre(const Differences *d, Error *error) {
    size_t n = atom_set_dimension(d->hessian->set);
    g_autofree double *gradient = vector_new(3 * (size_t)d->potential->n_atoms);
    if (!potential_high_level(d->potential, &(Point){d->x, 0, gradient}, 1, error))
        return false;
    for (size_t row = 0; row < n; row++)
        add_to_row(d, row, -1 / d->step, gradient);
    return true;
}

/* The three rows of one atom: the piece in which tasks of a job array hand their work on. */
typedef struct {
    const Differences *d;
    size_t atom; /* its place in the set */
} Rows;

static void archive_rows(Archive *archive, void *state) {
    const Rows *rows = state;
    size_t n = atom_set_dimension(rows->d->hessian->set);
    archive_doubles(archive, rows->d->hessian->values + 3 * rows->atom * n, 3 * n);
    size_t m = atom_set_dimension(rows->d->outside);
    if (m)
        archive_doubles(archive, rows->d->coupling + 3 * rows->atom * m, 3 * m);
}

static void depend_on_inputs(Checkpoint *kept, const Differences *d) {
    const AtomSet *set = d->hessian->set;
    checkpoint_depend(kept, d->x, 3 * (size_t)d->potential->n_atoms * sizeof *d->x);
    checkpoint_depend(kept, set->atoms, (size_t)set->size * sizeof *set->atoms);
}

static Checkpoint *checkpoint_of(Rows *rows, const HessianOptions *options) {
    Checkpoint *kept = checkpoint_new(options->one_sided ? NULL : options->checkpoints,
                                      "hessian-rows", archive_rows, rows);
    depend_on_inputs(kept, rows->d);
    checkpoint_depend(kept, &rows->atom, sizeof rows->atom);
    return kept;
}

static Checkpoint *checkpoint_of_all(Differences *d, const HessianOptions *options) {
    Checkpoint *kept =
        checkpoint_new(options->checkpoints, options->one_sided ? "rough-hessian" : "hessian",
                       archive_differences, d);
    depend_on_inputs(kept, d);
    return kept;
}

/* Moves on, up to displacement `end`, past the atoms whose rows a task has left. */
static bool take_up_rows(Differences *d, size_t end, const HessianOptions *options, Error *error) {
    for (bool found = true; found && d->done < end; d->done += found ? PER_ATOM : 0) {
        Rows rows = {d, d->done / PER_ATOM};
        g_autoptr(Checkpoint) kept = checkpoint_of(&rows, options);
        if (!checkpoint_load(kept, &found, error))
            return false;
    }
    return true;
}

/* Takes up what there is, and then computes one batch, if any is left before `end`. */
static bool advance(Differences *d, size_t end, const HessianOptions *options, size_t *count,
                    Error *error) {
    if (!take_up_rows(d, end, options, error))
        return false;
    *count = MIN(BATCH, end - d->done);
    bool centre = options->one_sided && !d->done;
    if (!carry_on(options->cancelled, error) || (centre && !subtract_centre(d, error)) ||
        (*count && !add_batch(d, d->done, *count, error)))
        return false;
    d->done += *count;
    if (options->n_gradients)
        *options->n_gradients += (int)*count + centre;
    return true;
}

static bool take_differences(Differences *d, const HessianOptions *options, Error *error) {
    const AtomSet *set = d->hessian->set;
    size_t all = d->sides * atom_set_dimension(set);
    g_autoptr(Checkpoint) kept = checkpoint_of_all(d, options);
    if (!checkpoint_load(kept, NULL, error))
        return false;
    while (d->done < all) {
        size_t count = 0;
        if (!advance(d, all, options, &count, error) ||
            !checkpoint_save(kept, d->done == all, error))
            return false;
        if (options->progress)
            options->progress((int)d->done, (int)all, options->context);
    }
    return true;
}

static void lay_out(Differences *d, const bool *wanted, const HessianOptions *options) {
    Potential *potential = d->potential;
    g_autofree bool *moving = g_new(bool, potential->n_atoms);
    g_autofree bool *reached = g_new(bool, potential->n_atoms);
    for (int atom = 0; atom < potential->n_atoms; atom++) {
        moving[atom] = wanted[atom] && potential->movable[atom];
        reached[atom] = potential->traits & POTENTIAL_REACHES_OUT && !potential->core[atom];
    }
    d->hessian = hessian_new(potential->n_atoms, moving, potential->core);
    size_t n = atom_set_dimension(d->hessian->set);
    d->outside = atom_set_new(potential->n_atoms, reached, potential->movable);
    d->coupling = matrix_new(n, atom_set_dimension(d->outside));
    d->sides = options->one_sided ? 1 : 2;
    d->step = options->one_sided ? ONE_SIDED_STEP : CENTRAL_STEP;
}

static bool is_analytic(Differences *d, const HessianOptions *options) {
    if (options->method != HESSIAN_BY_DEFAULT)
        return options->method == HESSIAN_ANALYTIC && d->potential->traits & POTENTIAL_HAS_HESSIAN;
    g_autoptr(Checkpoint) all = checkpoint_of_all(d, options);
    g_autoptr(Checkpoint) first = checkpoint_of(&(Rows){d, 0}, options);
    return d->potential->traits & POTENTIAL_PREFERS_HESSIAN && !checkpoint_exists(all) &&
           !checkpoint_exists(first);
}

static bool add_analytic(const Differences *d, Hessian *hessian, const HessianOptions *options,
                         Error *error) {
    HessianView view = {hessian->set->slot, atom_set_dimension(hessian->set), hessian->values};
    QmHessianControl control = {options->checkpoints, options->cancelled};
    if (view.dimension &&
        !d->potential->ops->add_high_level_hessian(d->potential, d->x, &view, control, error))
        return false;
    matrix_symmetrise(view.dimension, view.values);
    return true;
}

bool hessian_array_task(Potential *potential, const double *x, const bool *wanted,
                        const HessianOptions *options, ArrayTask share, Error *error) {
    g_auto(Differences) d = {.potential = potential, .x = x};
    lay_out(&d, wanted, options);
    bool analytic = options->method == HESSIAN_ANALYTIC && is_analytic(&d, options);
    size_t n_atoms = analytic ? 0 : (size_t)d.hessian->set->size;
    size_t first = PER_ATOM * (n_atoms * (size_t)(share.task - 1) / (size_t)share.n_tasks);
    size_t end = PER_ATOM * (n_atoms * (size_t)share.task / (size_t)share.n_tasks);
    if (!potential_refresh(potential, x, error))
        return false;
    for (d.done = first; d.done < end;) {
        size_t count = 0;
        if (!advance(&d, end, options, &count, error))
            return false;
        for (Rows rows = {&d, (d.done - count) / PER_ATOM}; rows.atom < d.done / PER_ATOM;
             rows.atom++) {
            g_autoptr(Checkpoint) kept = checkpoint_of(&rows, options);
            if (!checkpoint_save(kept, true, error))
                return false;
        }
        if (options->progress)
            options->progress((int)(d.done - first), (int)(end - first), options->context);
    }
    return true;
}

static bool differentiate(Differences *d, const HessianOptions *options, Error *error) {
    size_t n = atom_set_dimension(d->hessian->set);
    if (n && !take_differences(d, options, error))
        return false;
    matrix_symmetrise(n, d->hessian->values);
    return true;
}

Hessian *hessian_high_level(Potential *potential, const double *x, const bool *wanted,
                            const HessianOptions *options, Error *error) {
    g_auto(Differences) d = {.potential = potential, .x = x};
    lay_out(&d, wanted, options);
    bool ok = potential_refresh(potential, x, error) &&
              (is_analytic(&d, options) ? add_analytic(&d, d.hessian, options, error)
                                        : differentiate(&d, options, error));
    return ok ? g_steal_pointer(&d.hessian) : NULL;
}

Hessian *hessian_low_level(Potential *potential, const double *x, const bool *wanted) {
    Hessian *hessian = hessian_new(potential->n_atoms, wanted, potential->movable);
    if (potential_has_low_level(potential))
        potential->ops->add_low_level_hessian(potential, x, hessian->set->slot,
                                              atom_set_dimension(hessian->set), hessian->values);
    return hessian;
}

static void add_coupling(Hessian *whole, const Differences *d) {
    const AtomSet *core = d->hessian->set;
    HessianView view = {whole->set->slot, atom_set_dimension(whole->set), whole->values};
    for (int i = 0; i < core->size; i++)
        for (int j = 0; j < d->outside->size; j++) {
            Tensor block = tensor_at(d->coupling, atom_set_dimension(d->outside), i, j);
            hessian_view_add(&view, core->atoms[i], d->outside->atoms[j], block);
            hessian_view_add(&view, d->outside->atoms[j], core->atoms[i], tensor_transpose(block));
        }
}

static bool add_differences(Differences *d, Hessian *whole, const HessianOptions *options,
                            Error *error) {
    if (!differentiate(d, options, error))
        return false;
    hessian_add(whole, 1, d->hessian);
    add_coupling(whole, d);
    PolarisationOptions response = {options->checkpoints, options->n_gradients};
    return polarisation_add_hessian(d->potential, d->x, whole->set, whole->values, response, error);
}

Hessian *hessian_whole(Potential *potential, const double *x, const bool *wanted,
                       const HessianOptions *options, Error *error) {
    g_auto(Differences) d = {.potential = potential, .x = x};
    lay_out(&d, wanted, options);
    if (!potential_refresh(potential, x, error))
        return NULL;
    g_autoptr(Hessian) whole = hessian_low_level(potential, x, wanted);
    bool ok = is_analytic(&d, options) ? add_analytic(&d, whole, options, error)
                                       : add_differences(&d, whole, options, error);
    return ok ? g_steal_pointer(&whole) : NULL;
}

Hessian *hessian_extract_high_level(Potential *potential, const double *x, const Hessian *whole) {
    g_autoptr(Hessian) low_level = hessian_low_level(potential, x, potential->core);
    Hessian *high_level = hessian_new(potential->n_atoms, potential->movable, potential->core);
    hessian_add(high_level, 1, whole);
    hessian_add(high_level, -1, low_level);
    return high_level;
}

bool hessian_check_size(int n_atoms, const bool *wanted, Error *error) {
    int count = 0;
    for (int atom = 0; atom < n_atoms; atom++)
        count += wanted[atom];
    if (!count)
        return fail(error, ERROR_USAGE, "freeze fewer atoms", "no atom is left for the Hessian");
    return count <= HESSIAN_MAX_ATOMS ||
           fail(error, ERROR_USAGE, "give a --hess-cutoff, or freeze more atoms",
                "the Hessian would hold %d atoms, and the limit is %d", count, HESSIAN_MAX_ATOMS);
}

void hessian_update(Hessian *hessian, const double *s, const double *y) {
    size_t n = atom_set_dimension(hessian->set);
    g_autofree double *residual = vector_new(n);
    matrix_apply(n, hessian->values, s, residual);
    vector_subtract(n, residual, y, residual);
    Bofill weights = bofill_weights(vector_dot(n, s, s), vector_dot(n, residual, s),
                                    vector_dot(n, residual, residual));
    matrix_add_outer(n, hessian->values, weights.residual_residual, residual, residual);
    matrix_add_outer(n, hessian->values, weights.residual_step, residual, s);
    matrix_add_outer(n, hessian->values, weights.step_step, s, s);
}
