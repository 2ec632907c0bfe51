#include "workflow/model/model.h"

#include "base/text.h"
#include "mm/kernel.h"
#include "workflow/model/model_hash.h"

enum { LONGEST_METHOD = 100 }; /* bytes */

/* With a cutoff, a reference PDB chooses them if there is one, so that runs on several geometries
 * share them. */
static bool choose_charges(Model *model, const double *x, Log *log, Error *error) {
    const System *system = model->system;
    bool limited = isfinite(model->options.embedding_cutoff);
    const Structure *reference = limited ? system->reference : NULL;
    if (!system->region || !system->topology)
        return !(model->options.embedding_asked_for || limited) ||
               fail(error, ERROR_USAGE, "leave it out, or give a topology and a QM region",
                    "--embedcharge needs both a QM region and a force field");
    model->charges =
        embedding_charges_new(system->topology, system->region, reference ? reference->x : x,
                              model->options.embedding_cutoff);
    if (limited && !model->charges->size)
        log_warning(log, "no MM charge lies within --embedcharge-cutoff of the QM region");
    return true;
}

static bool polarises_spin(const Model *model) {
    return level_polarises_spin(&model->options.level, model->system->multiplicity,
                                model->charges != NULL);
}

static void resolve_level(Model *model) {
    Level *level = &model->options.level;
    if (model->system->region)
        level_suit_elements(level, model_molecule(model));
    g_autofree char *method =
        level->method_is_file
            ? g_path_get_basename(level->method)
            : g_strconcat(level->kind == LEVEL_XTB && polarises_spin(model) ? "sp" : "",
                          level->method ? level->method : "Amber", NULL);
    if (model->system->region && model->system->topology)
        model->embedding = model->charges ? "electrostatic" : "mechanical";
    g_snprintf(model->name, sizeof model->name,
               !model->embedding ? "%.*s"
               : model->charges  ? "ONIOM-EE(%.*s:Amber)"
                                 : "ONIOM(%.*s:Amber)",
               LONGEST_METHOD, method);
    model_compute_hash(model->system, &model->options.level, model->charges,
                       model->options.without_cmap, model->hash);
}

Model *model_new(const System *system, const ModelOptions *options, const double *x, Log *log,
                 Error *error) {
    g_autoptr(Model) model = g_new(Model, 1);
    *model = (Model){.system = system, .options = *options};
    if (options->electrostatic && !choose_charges(model, x, log, error))
        return NULL;
    if (options->with_openmm && !system->topology) {
        error_set(error, ERROR_USAGE, "leave it out, or give a topology with --parm",
                  "--mm-backend openmm needs a force field");
        return NULL;
    }
    if (system->region &&
        !level_check(&options->level, model_molecule(model), model->charges != NULL, error))
        return NULL;
    resolve_level(model);
    Level polarised = options->level;
    polarised.unpolarised = false;
    if (options->level.unpolarised &&
        !level_polarises_spin(&polarised, system->multiplicity, model->charges != NULL))
        log_warning(log, "--no-spin-polarisation has no effect without xTB and an open shell");
    return g_steal_pointer(&model);
}

Model *model_at_level(const Model *model, const Level *level) {
    Model *other = g_memdup2(model, sizeof *model);
    other->options.level = *level;
    other->charges = model->charges ? g_atomic_rc_box_acquire(model->charges) : NULL;
    resolve_level(other);
    return other;
}

void model_free(Model *model) {
    if (model)
        embedding_charges_free(model->charges);
    g_free(model);
}

QmMolecule model_molecule(const Model *model) {
    const System *system = model->system;
    return (QmMolecule){qm_region_size(system->region), system->region->numbers, system->charge,
                        system->multiplicity};
}

PointCharges model_point_charges(const Model *model) {
    const EmbeddingCharges *set = model->charges;
    return set ? (PointCharges){set->size, set->charges, set->numbers} : (PointCharges){0};
}

size_t model_site_dimension(const Model *model) {
    return 3 * (size_t)(qm_region_size(model->system->region) + model_point_charges(model).size);
}

double *model_sites(const Model *model, const double *x) {
    const System *system = model->system;
    double *sites = g_new(double, model_site_dimension(model));
    qm_region_place(system->region, x, sites);
    if (model->charges) {
        g_autofree double *settled = embedding_charges_settle(system->topology, x);
        embedding_charges_place(model->charges, system->region, settled, sites);
    }
    return sites;
}

bool model_differs_from_first_release(const Model *model) {
    const char *method = model->options.level.method;
    return model->charges || polarises_spin(model) ||
           (method && words_contain("uma-s-1p2p1 orbmol-v2", method)) ||
           (model->system->region && model->system->region->n_links);
}

void model_announce(const Model *model, const Log *log) {
    if (model->charges)
        log_line(log, LOG_MILESTONE, "Level: %s, electrostatic embedding in %d charges",
                 model->name, model->charges->size);
    else
        log_line(log, LOG_MILESTONE, "Level: %s%s", model->name,
                 model->embedding ? ", mechanical embedding" : "");
    log_line(log, LOG_DETAIL, "Kernels: %s", instruction_set_names[instruction_set()]);
}
