/* Decides which atoms are ML, movable and frozen. */
#include "workflow/model/system.h"

#include "chem/selection.h"
#include "io/structure_file.h"
#include "prep/structures.h"

#include <string.h>

bool select_by_option(const Settings *settings, const char *key, int base, int n_atoms, bool *mask,
                      Error *error) {
    const char *list = settings_text(settings, key);
    if (!list || select_list(list, base, n_atoms, mask, error))
        return true;
    g_autofree char *name = option_name(option_by_key(settings->command, key), false);
    error_prefix(error, "%s: ", name);
    return false;
}

bool select_by_file(const char *path, const Structure *structure, bool *mask, Error *error) {
    g_autoptr(Structure) part = structure_read_pdb(path, error);
    if (!part)
        return false;
    if (select_part(structure, part, mask, error))
        return true;
    error_prefix(error, "%s: ", path);
    return false;
}

static bool names_a_region(const Settings *settings) {
    return settings_given(settings, "model_pdb") || settings_given(settings, "model_indices");
}

/* A region that is named wins over the B-factors, which then only say what is frozen. */
static bool choose_model(System *system, const Settings *settings, bool layered, Log *log,
                         Error *error) {
    int n = system->structure->n_atoms;
    const char *path = settings_text(settings, "model_pdb");
    if (path && settings_given(settings, "model_indices"))
        log_warning(log, "--model-pdb wins over --model-indices");
    if (path ? !select_by_file(path, system->structure, system->in_qm, error)
             : !select_by_option(settings, "model_indices",
                                 settings_bool(settings, "model_one_based"), n, system->in_qm,
                                 error))
        return false;
    bool named = names_a_region(settings);
    for (int i = 0; i < n; i++) {
        if (!named)
            system->in_qm[i] = layered && system->layers[i] == LAYER_ML;
        bool frozen = layered && system->layers[i] == LAYER_FROZEN;
        Layer outside = frozen ? LAYER_FROZEN : LAYER_MOVABLE;
        system->layers[i] = system->in_qm[i] ? LAYER_ML : outside;
    }
    return true;
}

static void warn_of_model_atoms(const System *system, const bool *still, Log *log) {
    Examples listed = {0};
    for (int i = 0; i < system->structure->n_atoms; i++)
        if (still[i] && system->in_qm[i])
            examples_add(&listed, "%d", i + 1);
    if (listed.count)
        log_warning(log, "calc.frozen_mm_atoms does not hold the QM atoms %s; --freeze-atoms does",
                    listed.text);
}

static bool choose_environment(System *system, const Settings *settings, Log *log, Error *error) {
    int n = system->structure->n_atoms;
    g_autofree bool *near = g_new0(bool, n);
    g_autofree bool *moving = g_new0(bool, n);
    g_autofree bool *still = g_new0(bool, n);
    if (!select_by_option(settings, "movable_mm_atoms", 1, n, moving, error) ||
        !select_by_option(settings, "hess_mm_atoms", 1, n, moving, error) ||
        !select_by_option(settings, "frozen_mm_atoms", 1, n, still, error))
        return false;
    bool by_cutoff = settings_given(settings, "movable_cutoff");
    bool only_listed = settings_given(settings, "movable_mm_atoms") &&
                       !settings_given(settings, "frozen_mm_atoms");
    system->has_environment |= by_cutoff || settings_given(settings, "movable_mm_atoms") ||
                               settings_given(settings, "frozen_mm_atoms");
    warn_of_model_atoms(system, still, log);
    if (by_cutoff)
        select_near(system->structure, system->in_qm,
                    settings_real(settings, "movable_cutoff") * BOHR_PER_ANGSTROM, near);
    for (int i = 0; i < n; i++) {
        if (moving[i] && still[i])
            return fail(error, ERROR_USAGE, "take it off one list",
                        "atom %d is listed as both movable and frozen", i + 1);
        bool moves = by_cutoff ? near[i] : system->layers[i] == LAYER_MOVABLE;
        if (!system->in_qm[i])
            system->layers[i] =
                moving[i] || (moves && !still[i] && !only_listed) ? LAYER_MOVABLE : LAYER_FROZEN;
        system->structure->atoms[i].b_factor = layer_b_factor(system->layers[i]);
    }
    return true;
}

/* An extra point follows its parents inside the force field, so nothing else may move or count it.
 */
static void set_extra_points_aside(System *system) {
    for (int i = 0; i < system->structure->n_atoms; i++)
        if (system->numbers[i] == 0) {
            system->in_qm[i] = false;
            system->layers[i] = LAYER_FROZEN;
        }
}

static bool choose_with_topology(System *system, const Settings *settings, bool layered,
                                 bool mm_only, Log *log, Error *error) {
    if (!choose_model(system, settings, layered, log, error))
        return false;
    set_extra_points_aside(system);
    bool needs_model = !mm_only || settings_given(settings, "movable_cutoff");
    if (needs_model && !memchr(system->in_qm, true, (size_t)system->structure->n_atoms))
        return fail(error, ERROR_USAGE,
                    "write layers with `mlmm define-layer`, or give --model-indices or "
                    "--model-pdb; an XYZ or restart input takes its layers from --ref-pdb",
                    "%s: no QM region is given, and no layers were read from B-factors",
                    system->input_path);
    if (!choose_environment(system, settings, log, error))
        return false;
    set_extra_points_aside(system);
    return true;
}

static bool choose_without_topology(System *system, const Settings *settings, bool layered,
                                    bool mm_only, Error *error) {
    static const char *const need_mm[] = {"model_pdb",        "model_indices", "movable_cutoff",
                                          "movable_mm_atoms", "hess_mm_atoms", "frozen_mm_atoms"};
    const char *hint = "give the Amber topology with --parm";
    if (mm_only)
        return fail(error, ERROR_USAGE, hint, "--mm-only needs a force field");
    for (size_t i = 0; i < G_N_ELEMENTS(need_mm); i++)
        if (settings_given(settings, need_mm[i])) {
            g_autofree char *name =
                option_name(option_by_key(settings->command, need_mm[i]), false);
            return fail(error, ERROR_USAGE, hint, "%s needs a force field for the other atoms",
                        name);
        }
    if (layered)
        return fail(error, ERROR_USAGE,
                    "give the Amber topology with --parm, or --no-detect-layer to treat every atom "
                    "at the high level",
                    "%s has MM layers, but there is no topology", system->input_path);
    for (int i = 0; i < system->structure->n_atoms; i++) {
        system->layers[i] = LAYER_ML;
        system->in_qm[i] = true;
    }
    return true;
}

static bool choose_movable(System *system, const Settings *settings, Error *error) {
    int n = system->structure->n_atoms;
    g_autofree bool *held = g_new0(bool, n);
    if (!select_by_option(settings, "freeze_atoms", 1, n, held, error) ||
        !select_by_option(settings, "config_freeze_atoms", 1, n, held, error))
        return false;
    for (int i = 0; i < n; i++) {
        held[i] |= system->structure->held && system->structure->held[i];
        system->movable[i] = !held[i] && system->layers[i] != LAYER_FROZEN;
        system->n_frozen += !system->movable[i];
    }
    return true;
}

bool system_choose_layers(System *system, const Settings *settings, bool mm_only, Log *log,
                          Error *error) {
    int n = system->structure->n_atoms;
    system->layers = g_new0(Layer, n);
    system->in_qm = g_new0(bool, n);
    system->movable = g_new0(bool, n);
    bool layered = settings_bool(settings, "detect_layer") &&
                   layers_from_b_factors(system->structure, system->layers);
    system->has_environment = layered;
    return (system->topology
                ? choose_with_topology(system, settings, layered, mm_only, log, error)
                : choose_without_topology(system, settings, layered, mm_only, error)) &&
           choose_movable(system, settings, error);
}
