#include "workflow/endpoints.h"

#include "chem/element.h"
#include "math/superposition.h"
#include "math/vector.h"
#include "opt/microiteration.h"
#include "path/interpolate.h"
#include "workflow/driver.h"

/* Frozen atoms that are off by more than the first are worth a warning. Beyond the second the
 * surroundings are another conformer, and moving only the frozen ones would tear bonds. */
#define FROZEN_DRIFT (0.01 * BOHR_PER_ANGSTROM)
#define FROZEN_MISFIT (0.5 * BOHR_PER_ANGSTROM)

GPtrArray *endpoints_new(void) {
    return g_ptr_array_new_with_free_func(g_free);
}

static const char *role_of(const System *system, int atom) {
    if (system->in_qm[atom])
        return "ML";
    return system->movable[atom] ? "movable MM" : "frozen MM";
}

static bool check_alike(const System *first, const System *other, Log *log, Error *error) {
    const char *hint = "give structures with the same atoms in the same order";
    int n_atoms = first->structure->n_atoms;
    int n_unlike = 0;
    if (other->structure->n_atoms != n_atoms)
        return fail(error, ERROR_INPUT, hint, "%s has %d atoms, but %s has %d", first->input_path,
                    n_atoms, other->input_path, other->structure->n_atoms);
    for (int atom = 0; atom < n_atoms; atom++) {
        if (first->numbers[atom] != other->numbers[atom])
            return fail(error, ERROR_INPUT, hint, "atom %d is %s in %s, but %s in %s", atom + 1,
                        element_symbol(first->numbers[atom]), first->input_path,
                        element_symbol(other->numbers[atom]), other->input_path);
        if (first->in_qm[atom] != other->in_qm[atom])
            return fail(error, ERROR_INPUT,
                        "give both the same layers with `mlmm define-layer`, or name the region "
                        "with --model-pdb",
                        "the QM regions differ: %s is %s in %s, but %s in %s",
                        atom_label(first->structure, atom).text, role_of(first, atom),
                        first->input_path, role_of(other, atom), other->input_path);
        n_unlike += first->movable[atom] != other->movable[atom];
    }
    if (n_unlike)
        log_warning(log, "%d atoms are frozen in only one of %s and %s; the first decides",
                    n_unlike, first->input_path, other->input_path);
    return true;
}

System *endpoints_load(const Settings *settings, const json_t *inputs, const json_t *references,
                       GPtrArray *ends, Log *log, Error *error) {
    size_t n_references = json_array_size(references);
    g_autoptr(System) first = NULL;
    json_auto_t *repeated = json_array(); /* the others' warnings are the first one's */
    if (n_references > 1 && n_references != json_array_size(inputs)) {
        error_set(error, ERROR_USAGE, "give one, or one for each input",
                  "--ref-pdb has %zu files for %zu inputs", n_references, json_array_size(inputs));
        return NULL;
    }
    for (size_t i = 0; i < json_array_size(inputs); i++) {
        const char *reference =
            json_string_value(json_array_get(references, n_references > 1 ? i : 0));
        g_autoptr(System) system =
            system_load_file(settings, json_string_value(json_array_get(inputs, i)), reference,
                             false, i ? &(Log){.warnings = repeated} : log, error);
        if (!system || (first && !check_alike(first, system, log, error)))
            return NULL;
        g_ptr_array_add(ends,
                        vector_copy(3 * (size_t)system->structure->n_atoms, system->structure->x));
        if (!first)
            first = g_steal_pointer(&system);
    }
    return g_steal_pointer(&first);
}

void superpose_if_free(const Potential *potential, double *x, const double *target) {
    g_autoptr(Metric) metric = metric_new(potential);
    if (metric->floats)
        placement_apply(superpose(x, target, metric->core->atoms, metric->core->size),
                        potential->n_atoms, x);
}

double core_distance(const Potential *potential, const double *a, const double *b) {
    g_autoptr(Metric) metric = metric_new(potential);
    return metric_rms(metric, a, b);
}

/* Returns how far off the worst of them was. */
static double fit_frozen(const Potential *potential, double *x, const double *first, bool turn) {
    g_autofree bool *held = g_new(bool, potential->n_atoms);
    for (int atom = 0; atom < potential->n_atoms; atom++)
        held[atom] = !potential->movable[atom] && potential->numbers[atom];
    g_autoptr(AtomSet) frozen = atom_set_new(potential->n_atoms, held, held);
    if (turn && frozen->size)
        placement_apply(superpose(x, first, frozen->atoms, frozen->size), potential->n_atoms, x);
    double worst = 0;
    for (const int *atom = frozen->atoms; atom < frozen->atoms + frozen->size; atom++)
        worst = fmax(worst, vec_norm(vec_sub(vec_at(x, *atom), vec_at(first, *atom))));
    for (int atom = 0; atom < potential->n_atoms; atom++)
        if (!potential->movable[atom] || (worst > FROZEN_MISFIT && !potential->core[atom]))
            vec_put(x, atom, vec_at(first, atom));
    return worst;
}

static void fit_surroundings(const Task *task, GPtrArray *ends, guint index,
                             const EndpointOptions *settings) {
    Potential *potential = task->level->potential;
    double worst = fit_frozen(potential, ends->pdata[index], ends->pdata[0], settings->superpose);
    if (worst <= FROZEN_DRIFT)
        return;
    log_warning(task->log,
                "the frozen atoms of structure %u lie up to %.2f Å from those of the "
                "first, so it is given the first one's %s",
                index + 1, worst * ANGSTROM_PER_BOHR,
                worst > FROZEN_MISFIT ? "whole MM environment" : "frozen atoms");
    if (potential_has_low_level(potential))
        microiterate_environment(potential, ends->pdata[index],
                                 settings->search.preset->limits.rms_force, &settings->search);
}

static bool minimise(const Task *task, double *x, guint index, const EndpointOptions *settings,
                     bool *all_converged, Error *error) {
    g_autofree double *before = vector_copy(task_dimension(task), x);
    double energy = 0;
    bool converged = false;
    if (!driver_minimise(task, &settings->search, x, &energy, &converged, error)) {
        error_prefix(error, "minimising structure %u: ", index + 1);
        return false;
    }
    log_line(task->log, LOG_MILESTONE, "Structure %u minimised: %.9f hartree", index + 1, energy);
    if (!converged)
        log_warning(task->log, "the minimisation of structure %u did not converge", index + 1);
    if (task_bonds_differ(task, before, x))
        log_warning(task->log,
                    "bonds changed while structure %u was minimised, so the path does "
                    "not pass through what was given",
                    index + 1);
    *all_converged &= converged;
    return true;
}

bool endpoints_prepare(const Task *task, GPtrArray *ends, const EndpointOptions *settings,
                       bool *converged, Error *error) {
    for (guint i = 0; i < ends->len; i++) {
        if (i)
            fit_surroundings(task, ends, i, settings);
        if (settings->minimise && !minimise(task, ends->pdata[i], i, settings, converged, error))
            return false;
        if (i && settings->superpose)
            superpose_if_free(task->level->potential, ends->pdata[i], ends->pdata[i - 1]);
    }
    return true;
}
