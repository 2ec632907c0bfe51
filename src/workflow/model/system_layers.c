/* Decides which atoms are QM, movable and frozen. */
#include "workflow/model/system_steps.h"

#include "base/text.h"
#include "chem/selection.h"
#include "chem/selection_language.h"
#include "io/structure_file.h"
#include "prep/structures.h"

#include <string.h>

enum { MOST_WITHOUT_LAYERS = 1500 }; /* atoms: about what the usual movable layer holds */

bool select_listed(const char *list, const char *option, int base, int n_atoms, bool *mask,
                   Error *error) {
    if (!list || select_list(list, base, n_atoms, mask, error))
        return true;
    error_prefix(error, "%s: ", option);
    return false;
}

/* Distances may select other atoms in another structure, so the first one's choice holds for all.
 */
static bool select_region(System *system, Log *log, Error *error) {
    const SystemOptions *options = &system->options;
    const Structure *structure = system->structure;
    g_autoptr(Graph) bonds = topology_bonds(system->topology);
    if (options->qm_pdb || options->qm_atoms)
        return fail(error, ERROR_USAGE, "leave one of them out",
                    "--model names the QM region, and so does --model-pdb or --model-indices");
    if (options->region_alike && options->alike->n_atoms == structure->n_atoms) {
        memcpy(system->in_qm, options->region_alike, (size_t)structure->n_atoms);
    } else if (!select_by_names((SelectionScope){structure, bonds, false, options->find_reacting,
                                                 options->reacting_context},
                                options->qm_selection, system->in_qm, error)) {
        error_prefix(error, "--model: ");
        return false;
    }
    system->region_text = selection_text(structure, bonds, system->in_qm);
    log_line(log, LOG_MILESTONE, "QM region: %s", system->region_text);
    return true;
}

/* Without layers, a list or a file of QM atoms leaves all other atoms free. */
static void warn_of_missing_layers(const System *system, Log *log) {
    int n = system->structure->n_atoms;
    if (!system->has_environment && !system->options.mm_only && n > MOST_WITHOUT_LAYERS &&
        !system->options.held_atoms && !system->options.held_atoms_of_config)
        log_warning(
            log,
            "the layers are missing, so all %d atoms move, which is slow and lets distant parts "
            "spoil a barrier: write layers with `mlmm define-layer`, or give --movable-cutoff 8",
            n);
}

/* A trajectory without a box comes from a droplet or a cluster, which had layers of its own. */
static void warn_of_lost_layers(const System *system, bool layered, Log *log) {
    const SystemOptions *options = &system->options;
    if (!layered && system->structure->n_frames > 1 && !system->structure->box.exists &&
        !options->reference && isnan(options->movable_cutoff) && path_lacks_names(options->input) &&
        system->structure->n_atoms > MOST_WITHOUT_LAYERS && options->redrawn_radius <= 0)
        log_warning(log,
                    "%s does not record which atoms were frozen: give the layered structure that "
                    "it began from with --ref-pdb",
                    options->input);
}

/* A region that is named wins over the B-factors, which then only say what is frozen. */
static bool choose_qm_atoms(System *system, bool layered, Log *log, Error *error) {
    int n = system->structure->n_atoms;
    const SystemOptions *options = &system->options;
    const char *path = options->qm_pdb;
    if (options->qm_selection && !select_region(system, log, error))
        return false;
    if (path && options->qm_atoms)
        log_warning(log, "--model-pdb wins over --model-indices");
    if (path ? !select_by_file(path, system->structure, system->in_qm, error)
             : !select_listed(options->qm_atoms, "--model-indices", options->qm_atoms_base, n,
                              system->in_qm, error))
        return false;
    bool named = path || options->qm_atoms || options->qm_selection;
    for (int i = 0; !named && i < n; i++)
        system->in_qm[i] = layered && system->layers[i] == LAYER_ML;
    if (!system_make_whole(system, log, error))
        return false;
    if (layered) /* which may have redrawn them */
        layers_from_b_factors(system->structure, system->layers);
    for (int i = 0; i < n; i++) {
        bool frozen = layered && system->layers[i] == LAYER_FROZEN;
        Layer outside = frozen ? LAYER_FROZEN : LAYER_MOVABLE;
        system->layers[i] = system->in_qm[i] ? LAYER_ML : outside;
    }
    double usual = options->qm_selection && !layered ? USUAL_MOVABLE_RADIUS * BOHR_PER_ANGSTROM : 0;
    double radius = options->redrawn_radius > 0 ? options->redrawn_radius : usual;
    if (radius > 0) {
        layers_around_model(system->structure, system->in_qm, radius, system->layers);
        system->has_environment = true;
    }
    return true;
}

static void warn_of_qm_atoms(const System *system, const bool *still, Log *log) {
    Examples listed = {0};
    for (int i = 0; i < system->structure->n_atoms; i++)
        if (still[i] && system->in_qm[i])
            examples_add(&listed, "%d", i + 1);
    if (listed.count)
        log_warning(log, "calc.frozen_mm_atoms does not hold the QM atoms %s; --freeze-atoms does",
                    listed.text);
}

static bool choose_environment(System *system, Log *log, Error *error) {
    int n = system->structure->n_atoms;
    const SystemOptions *options = &system->options;
    g_autofree bool *near = g_new0(bool, n);
    g_autofree bool *moving = g_new0(bool, n);
    g_autofree bool *still = g_new0(bool, n);
    if (!select_listed(options->movable_mm_atoms, "calc.movable_mm_atoms", 1, n, moving, error) ||
        !select_listed(options->hessian_mm_atoms, "calc.hess_mm_atoms", 1, n, moving, error) ||
        !select_listed(options->frozen_mm_atoms, "calc.frozen_mm_atoms", 1, n, still, error))
        return false;
    bool by_cutoff = !isnan(system->options.movable_cutoff);
    bool only_listed = options->movable_mm_atoms && !options->frozen_mm_atoms;
    system->has_environment |= by_cutoff || options->movable_mm_atoms || options->frozen_mm_atoms;
    warn_of_qm_atoms(system, still, log);
    if (by_cutoff)
        select_near(system->structure, system->in_qm, options->movable_cutoff, near);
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

static bool choose_with_topology(System *system, bool layered, Log *log, Error *error) {
    if (!choose_qm_atoms(system, layered, log, error))
        return false;
    set_extra_points_aside(system);
    bool needs_qm = !system->options.mm_only || !isnan(system->options.movable_cutoff);
    if (needs_qm && !memchr(system->in_qm, true, (size_t)system->structure->n_atoms))
        return fail(error, ERROR_USAGE,
                    "write layers with `mlmm define-layer`, or give --model, --model-indices or "
                    "--model-pdb; an XYZ or restart input takes its layers from --ref-pdb",
                    "%s: no QM region is given, and no layers were read from B-factors",
                    system->options.input);
    if (!choose_environment(system, log, error))
        return false;
    set_extra_points_aside(system);
    warn_of_missing_layers(system, log);
    warn_of_lost_layers(system, layered, log);
    return true;
}

static bool choose_without_topology(System *system, bool layered, Log *log, Error *error) {
    const SystemOptions *options = &system->options;
    const struct {
        bool given;
        const char *name;
    } need_mm[] = {{options->qm_selection, "--model"},
                   {options->qm_pdb, "--model-pdb"},
                   {options->qm_atoms, "--model-indices"},
                   {!isnan(options->movable_cutoff), "--movable-cutoff"},
                   {options->movable_mm_atoms, "calc.movable_mm_atoms"},
                   {options->hessian_mm_atoms, "calc.hess_mm_atoms"},
                   {options->frozen_mm_atoms, "calc.frozen_mm_atoms"}};
    const char *hint = "give the Amber topology with --parm";
    if (system->options.mm_only)
        return fail(error, ERROR_USAGE, hint, "--mm-only and -b none need a force field");
    for (size_t i = 0; i < G_N_ELEMENTS(need_mm); i++)
        if (need_mm[i].given)
            return fail(error, ERROR_USAGE, hint, "%s needs a force field for the other atoms",
                        need_mm[i].name);
    if (layered)
        return fail(error, ERROR_USAGE,
                    "give the Amber topology with --parm, or --no-detect-layer to treat every atom "
                    "at the high level",
                    "%s has MM layers, but there is no topology", system->options.input);
    for (int i = 0; i < system->structure->n_atoms; i++) {
        system->layers[i] = LAYER_ML;
        system->in_qm[i] = true;
    }
    return system_make_whole(system, log, error);
}

static bool choose_movable(System *system, Error *error) {
    int n = system->structure->n_atoms;
    g_autofree bool *held = g_new0(bool, n);
    if (!select_listed(system->options.held_atoms, "--freeze-atoms", 1, n, held, error) ||
        !select_listed(system->options.held_atoms_of_config, "geom.freeze_atoms", 1, n, held,
                       error))
        return false;
    for (int i = 0; i < n; i++) {
        held[i] |= system->structure->held && system->structure->held[i];
        system->movable[i] = !held[i] && system->layers[i] != LAYER_FROZEN;
        system->n_frozen += !system->movable[i];
    }
    return true;
}

bool system_choose_layers(System *system, Log *log, Error *error) {
    int n = system->structure->n_atoms;
    system->layers = g_new0(Layer, n);
    system->in_qm = g_new0(bool, n);
    system->movable = g_new0(bool, n);
    bool layered =
        system->options.detect_layers && layers_from_b_factors(system->structure, system->layers);
    system->has_environment = layered;
    return (system->topology ? choose_with_topology(system, layered, log, error)
                             : choose_without_topology(system, layered, log, error)) &&
           choose_movable(system, error);
}
