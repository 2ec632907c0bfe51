#include "workflow/hessian_file.h"

#include "io/hessian_npz.h"
#include "math/vector.h"

#include <string.h>

#define HINT "write it again with --dump-hess, from the same input and options"
#define SAME_GEOMETRY (1e-3 * BOHR_PER_ANGSTROM) /* allows for a PDB file's rounding */
#define SAME_ENERGY 2e-5                         /* hartree; allows for single precision */

/* For the eye, and all that a file of version 1 has to tell its model by, beside its energy. */
static char *describe_level(const Model *model) {
    const System *system = model->system;
    json_auto_t *level = json_pack(
        "{s:o, s:o, s:s?, s:i, s:i, s:b, s:s}", "level", json_text(model->name), "mlip_model",
        json_text(model->options.level.method), "embedding", model->embedding, "charge",
        system->charge, "spin", system->multiplicity, "use_cmap", !model->options.without_cmap,
        "link_atom_method", system->region->method == LINK_FIXED ? "fixed" : "scaled");
    return g_strchomp(g_string_free(json_to_line(level), FALSE));
}

bool hessian_file_write(const char *path, const Model *model, const Point *point,
                        const Hessian *hessian, Error *error) {
    const System *system = model->system;
    g_autofree char *level = describe_level(model);
    StoredHessian stored = {.n_atoms = system->structure->n_atoms,
                            .n_model = system->region->n_real,
                            .n_active = hessian->set->size,
                            .numbers = system->numbers,
                            .x = (double *)point->x,
                            .model = system->region->real,
                            .active = hessian->set->atoms,
                            .values = hessian->values,
                            .energy = point->energy,
                            .level = level,
                            .model_hash = (char *)model->hash};
    return stored_hessian_write(path, &stored, error);
}

static bool same_list(const int *a, int n_a, const int *b, int n_b) {
    return n_a == n_b && memcmp(a, b, (size_t)n_a * sizeof *a) == 0;
}

static bool check_atoms(const StoredHessian *stored, const System *system, const double *x,
                        Error *error) {
    if (!same_list(stored->numbers, stored->n_atoms, system->numbers, system->structure->n_atoms))
        return fail(error, ERROR_INPUT, HINT, "it belongs to other atoms");
    if (!same_list(stored->model, stored->n_model, system->region->real, system->region->n_real))
        return fail(error, ERROR_INPUT, HINT, "it belongs to another QM region");
    for (int i = 0; i < 3 * stored->n_atoms; i++) {
        double off = fabs(stored->x[i] - x[i]);
        if (system->numbers[i / 3] && off > SAME_GEOMETRY)
            return fail(error, ERROR_INPUT, HINT,
                        "it belongs to another geometry: %s is %.3f Å away",
                        atom_label(system->structure, i / 3).text, off * ANGSTROM_PER_BOHR);
    }
    return true;
}

static bool check_model(const StoredHessian *stored, Calculator *calculator, Error *error) {
    const Model *model = calculator->model;
    g_autofree char *level = describe_level(model);
    bool same_hash = g_strcmp0(stored->model_hash, model->hash) == 0;
    if (!same_hash && !g_str_equal(stored->level, level))
        return fail(error, ERROR_INPUT, HINT, "it belongs to another level: %.300s, and not %s",
                    stored->level, level);
    if (!same_hash && stored->model_hash)
        return fail(error, ERROR_INPUT, HINT,
                    "it belongs to another level or topology: the models' hashes differ");
    g_autofree double *gradient = vector_new(3 * (size_t)stored->n_atoms);
    Point point = {stored->x, 0, gradient};
    if (!potential_evaluate(calculator->potential, &point, 1, error))
        return false;
    double off = point.energy - stored->energy;
    return fabs(off) <= SAME_ENERGY ||
           fail(error, ERROR_INPUT, HINT,
                "it belongs to another level or topology: the energy differs by %.1e hartree", off);
}

static Hessian *assemble(const StoredHessian *stored, const Calculator *calculator,
                         const bool *wanted, Error *error) {
    const Potential *potential = calculator->potential;
    const bool *needed = wanted ? wanted : potential->core;
    g_autofree bool *active = g_new0(bool, potential->n_atoms);
    for (int i = 0; i < stored->n_active; i++)
        active[stored->active[i]] = true;
    for (int atom = 0; atom < potential->n_atoms; atom++)
        if (needed[atom] && potential->movable[atom] && !active[atom]) {
            error_set(
                error, ERROR_INPUT,
                wanted ? "give the --hess-cutoff and --active-dof-mode that it was written with"
                       : "write it again with a --hess-cutoff of 2 Å or more",
                "it lacks %s, %s", atom_label(calculator->model->system->structure, atom).text,
                wanted ? "which is among the Hessian's atoms" : "on which the high level depends");
            return NULL;
        }
    g_autoptr(AtomSet) set = atom_set_new(potential->n_atoms, active, active);
    Hessian *hessian =
        hessian_new(potential->n_atoms, wanted ? wanted : active, potential->movable);
    hessian_add(hessian, 1, &(Hessian){set, stored->values});
    return hessian;
}

Hessian *hessian_file_read(const char *path, Calculator *calculator, const double *x,
                           const bool *wanted, Error *error) {
    g_autoptr(StoredHessian) stored = stored_hessian_read(path, HESSIAN_MAX_ATOMS, error);
    if (!stored) {
        g_strlcpy(error->hint, HINT, sizeof error->hint);
        return NULL;
    }
    bool fits = check_atoms(stored, calculator->model->system, x, error) &&
                check_model(stored, calculator, error);
    Hessian *hessian = fits ? assemble(stored, calculator, wanted, error) : NULL;
    if (!hessian)
        error_prefix(error, "%s: ", path);
    return hessian;
}
