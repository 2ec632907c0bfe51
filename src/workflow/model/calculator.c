#include "workflow/model/calculator.h"

#include "math/threads.h"
#include "math/vector.h"
#include "qmmm/embedding.h"

#define SMALL_GAP_EV 0.5

static bool start_openmm(Calculator *calculator, bool dry_run, const Log *log, Error *error) {
    const System *system = calculator->model->system;
    WorkerOptions worker = {"openmm", NULL, threads_available(), *log};
    if (dry_run)
        return worker_check(&worker, error);
    json_t *omitted = json_array();
    for (int i = 0; system->region && i < system->region->n_real; i++)
        json_array_append_new(omitted, json_integer(system->region->real[i]));
    json_t *links = json_array();
    for (int i = 0; system->region && i < system->region->n_links; i++) {
        const LinkAtom *link = &system->region->links[i];
        json_array_append_new(links, json_pack("[iiff]", link->q1, link->m1, link->k, link->rest));
    }
    json_auto_t *opening = json_pack("{s:o, s:o, s:b}", "omitted", omitted, "links", links, "cmap",
                                     !calculator->oniom.without_cmap);
    worker_opening_add_path(opening, "topology", system->options.topology);
    calculator->oniom.openmm =
        worker_pool_new(&worker, opening, 1, system->structure->n_atoms, error);
    return calculator->oniom.openmm != NULL;
}

static bool has_gradient(const Calculator *calculator) {
    return calculator->engine && calculator->engine->traits & QM_HAS_GRADIENT;
}

static bool start_state(Calculator *calculator, const double *x, Error *error) {
    g_autofree double *sites = model_sites(calculator->model, x);
    calculator->state = qm_state_new(calculator->engine, model_point_charges(calculator->model),
                                     &calculator->counts, sites, error);
    return calculator->state != NULL;
}

static bool start_potential(Calculator *calculator, const double *x, Error *error) {
    const EmbeddingCharges *charges = calculator->model->charges;
    if (calculator->engine && !start_state(calculator, x, error))
        return false;
    QmState *high = has_gradient(calculator) ? calculator->state : NULL;
    calculator->potential = high && charges ? embedding_new(&calculator->oniom, charges, high, x)
                                            : oniom_new(&calculator->oniom, high);
    return true;
}

Calculator *calculator_new(const Model *model, const bool *movable, const double *x, bool dry_run,
                           const Log *log, Error *error) {
    const System *system = model->system;
    const ModelOptions *options = &model->options;
    g_autoptr(Calculator) calculator = g_new0(Calculator, 1);
    calculator->model = model;
    calculator->oniom =
        (OniomOptions){system->structure->n_atoms, system->numbers, movable,
                       system->topology,           system->region,  options->without_cmap,
                       options->max_mm_threads,    .openmm = NULL};
    if (options->with_openmm && !start_openmm(calculator, dry_run, log, error))
        return NULL;
    if (system->region && !dry_run) {
        calculator->engine = level_start_engine(&options->level, model_molecule(model),
                                                model->charges != NULL, log, error);
        if (!calculator->engine)
            return NULL;
    }
    return start_potential(calculator, x, error) ? g_steal_pointer(&calculator) : NULL;
}

Calculator *calculator_with_engine(const Calculator *calculator, const Model *model,
                                   QmEngine *engine, const double *x, Error *error) {
    g_autoptr(Calculator) twin = g_new(Calculator, 1);
    *twin = (Calculator){model, calculator->oniom, engine, .is_twin = true};
    return start_potential(twin, x, error) ? g_steal_pointer(&twin) : NULL;
}

Calculator *calculator_twin(const Calculator *calculator, const double *x, Error *error) {
    return calculator_with_engine(calculator, calculator->model, calculator->engine, x, error);
}

void calculator_absorb(Calculator *calculator, Calculator *twin) {
    calculator->counts.n_gradients += twin->counts.n_gradients;
    calculator->counts.n_hessian_gradients += twin->counts.n_hessian_gradients;
    calculator->counts.n_retried += twin->counts.n_retried;
    calculator_free(twin);
}

void calculator_free(Calculator *calculator) {
    if (!calculator)
        return;
    potential_free(calculator->potential);
    if (!has_gradient(calculator))
        qm_state_free(calculator->state);
    if (!calculator->is_twin) {
        qm_engine_free(calculator->engine);
        worker_pool_free(calculator->oniom.openmm);
    }
    g_free(calculator);
}

int calculator_concurrency(const Calculator *calculator) {
    bool in_worker = calculator->engine && calculator->engine->traits & QM_IN_WORKER;
    int n_workers = MAX(calculator->model->options.level.ml.n_workers, 1);
    return in_worker ? MIN(n_workers, threads_available()) : threads_available();
}

/* Adds the high level's energy to the low level's. */
static bool add_energy_alone(Calculator *calculator, double coulomb, Point *point, Error *error) {
    g_autofree double *sites = model_sites(calculator->model, point->x);
    QmPoint high = {.x = sites};
    if (!qm_evaluate(calculator->state, &high, 1, error))
        return false;
    point->energy += high.energy - coulomb;
    return true;
}

bool calculator_energy(Calculator *calculator, const double *x, double *gradient,
                       EnergyTerms *terms, Error *error) {
    const EmbeddingCharges *charges = calculator->model->charges;
    double coulomb = charges ? embedding_coulomb_energy(&calculator->oniom, charges, x) : 0;
    Point point = {x, 0, gradient};
    if (!potential_evaluate(calculator->potential, &point, 1, error) ||
        (calculator->engine && !has_gradient(calculator) &&
         !add_energy_alone(calculator, coulomb, &point, error)))
        return false;
    *terms = (EnergyTerms){point.energy, 0, oniom_model_mm_energy(&calculator->oniom, x) + coulomb,
                           calculator->state ? qm_last_energy(calculator->state) : 0};
    terms->real_mm = terms->total - terms->model_high + terms->model_mm;
    return true;
}

double calculator_review(const Calculator *calculator, Log *log) {
    g_auto(QmAnalysis) analysis =
        calculator->state ? qm_analyse(calculator->state) : (QmAnalysis){.gap = NAN};
    if (analysis.gap * EV_PER_HARTREE < SMALL_GAP_EV)
        log_warning(
            log,
            "the HOMO-LUMO gap is only %.2f eV, so electrons may spread where they should not: "
            "check the QM region's charge, multiplicity and extent",
            analysis.gap * EV_PER_HARTREE);
    if (calculator->counts.n_retried)
        log_warning(log, "%d SCF calculations converged only when retried",
                    (int)calculator->counts.n_retried);
    return analysis.gap;
}
