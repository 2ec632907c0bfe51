#include "workflow/path/endpoints.h"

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
        return "QM";
    return system->movable[atom] ? "movable MM" : "frozen MM";
}

static bool check_alike(const System *first, const System *other, Log *log, Error *error) {
    const char *hint = "give structures with the same atoms in the same order";
    int n_atoms = first->structure->n_atoms;
    int n_unlike = 0;
    if (other->structure->n_atoms != n_atoms)
        return fail(error, ERROR_INPUT, hint, "%s has %d atoms, but %s has %d",
                    first->options.input, n_atoms, other->options.input, other->structure->n_atoms);
    for (int atom = 0; atom < n_atoms; atom++) {
        if (first->numbers[atom] != other->numbers[atom])
            return fail(error, ERROR_INPUT, hint, "atom %d is %s in %s, but %s in %s", atom + 1,
                        element_symbol(first->numbers[atom]), first->options.input,
                        element_symbol(other->numbers[atom]), other->options.input);
        if (first->in_qm[atom] != other->in_qm[atom])
            return fail(error, ERROR_INPUT,
                        "give both the same layers with `mlmm define-layer`, or name the region "
                        "with --model-pdb",
                        "the QM regions differ: %s is %s in %s, but %s in %s",
                        atom_label(first->structure, atom).text, role_of(first, atom),
                        first->options.input, role_of(other, atom), other->options.input);
        n_unlike += first->movable[atom] != other->movable[atom];
    }
    if (n_unlike)
        log_warning(log, "%d atoms are frozen in only one of %s and %s; the first decides",
                    n_unlike, first->options.input, other->options.input);
    return true;
}

System *endpoints_load(const SystemOptions *options, const char *const *inputs,
                       const char *const *references, GPtrArray *ends, Log *log, Error *error) {
    guint n_references = strings_count(references);
    g_autoptr(System) first = NULL;
    if (n_references > 1 && n_references != strings_count(inputs)) {
        error_set(error, ERROR_USAGE, "give one, or one for each input",
                  "--ref-pdb has %u files for %u inputs", n_references, strings_count(inputs));
        return NULL;
    }
    for (size_t i = 0; inputs[i]; i++) {
        SystemOptions own = *options;
        double *x = NULL;
        Structure whole = first ? system_at(first, ends->pdata[0]) : (Structure){0};
        own.alike = first ? &whole : NULL;
        own.region_alike = first ? first->in_qm : NULL;
        own.input = inputs[i];
        own.reference = references[n_references > 1 ? i : 0];
        /* The others' warnings are the first one's. */
        g_autoptr(System) system = system_load(&own, i ? &(Log){0} : log, &x, error);
        if (!system)
            return NULL;
        g_ptr_array_add(ends, x);
        if (first && !check_alike(first, system, log, error))
            return NULL;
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

static bool fit_surroundings(const Task *task, GPtrArray *ends, guint index,
                             const EndpointOptions *options, Error *error) {
    Potential *potential = task_potential(task);
    double worst = fit_frozen(potential, ends->pdata[index], ends->pdata[0], options->superpose);
    if (worst <= FROZEN_DRIFT)
        return true;
    log_warning(task->log,
                "the frozen atoms of structure %u lie up to %.2f Å from those of the "
                "first, so it is given the first one's %s",
                index + 1, worst * ANGSTROM_PER_BOHR,
                worst > FROZEN_MISFIT ? "whole MM environment" : "frozen atoms");
    if (!potential_refresh(potential, ends->pdata[index], error))
        return false;
    if (potential_has_low_level(potential))
        microiterate_environment(potential, ends->pdata[index],
                                 options->search.preset->limits.rms_force, NULL, &options->search);
    return true;
}

static bool minimise(const Task *task, double *x, guint index, const EndpointOptions *options,
                     bool *all_converged, Error *error) {
    g_autofree double *before = vector_copy(task_dimension(task), x);
    double energy = 0;
    bool converged = false;
    if (!driver_minimise(task, &options->search, x, &energy, &converged, error)) {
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

bool endpoints_prepare(const Task *task, GPtrArray *ends, const EndpointOptions *options,
                       bool *converged, Error *error) {
    for (guint i = 0; i < ends->len; i++) {
        if (i && !fit_surroundings(task, ends, i, options, error))
            return false;
        if (options->minimise && !minimise(task, ends->pdata[i], i, options, converged, error))
            return false;
        if (i && options->superpose)
            superpose_if_free(task_potential(task), ends->pdata[i], ends->pdata[i - 1]);
    }
    return true;
}
