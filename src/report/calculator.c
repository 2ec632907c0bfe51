/* What results say of their level. */
#include "workflow/model/calculator.h"

#include <math.h>

#define SMALL_GAP_EV 0.5

static bool is_polarised(const Calculator *level) {
    return level->potential != level->oniom;
}

EnergyTerms calculator_energy_terms(const Calculator *level, const Point *point) {
    EnergyTerms terms = {0, oniom_model_mm_energy(&level->plan, point->x),
                         oniom_last_high_energy(level->oniom)};
    if (is_polarised(level)) {
        EmbeddingReport report = embedding_report(level->potential);
        terms.model_mm += report.coulomb;
        terms.model_high += report.xtb;
    }
    terms.real_mm = point->energy - terms.model_high + terms.model_mm;
    return terms;
}

/* Energies can be compared only if their digests agree. */
static void describe_charges(const EmbeddingCharges *set, json_t *summary) {
    g_autofree char *digest = g_compute_checksum_for_data(
        G_CHECKSUM_SHA256, (const guchar *)set->atoms, (size_t)set->size * sizeof *set->atoms);
    json_object_update_new(summary, json_pack("{s:i, s:s#}", "n_embedding_charges", set->size,
                                              "embedding_set", digest, 12));
}

static void describe_worker(const Potential *remote, json_t *summary) {
    const json_t *facts = remote_facts(remote);
    RemoteSeconds seconds = remote_seconds(remote);
    json_object_update_new(summary, json_pack("{s:O?, s:O?, s:f, s:f}", "mlip_precision",
                                              json_object_get(facts, "precision"), "mlip_package",
                                              json_object_get(facts, "package"), "model_seconds",
                                              seconds.model, "worker_seconds", seconds.whole));
    backend_describe_gpu(facts, summary);
}

void level_describe(const Calculator *level, json_t *summary) {
    const System *system = level->system;
    const QmRegion *model = system->model;
    const char *link_method = model && model->method == LINK_FIXED ? "fixed" : "scaled";
    const char *engine = level->with_openmm ? "openmm" : "hessian_ff";
    json_object_update_new(
        summary,
        json_pack("{s:o, s:s?, s:o, s:o, s:s?, s:s?, s:o, s:s, s:s?, s:s, s:b, s:i, s:i, s:i}",
                  "level", json_text(level->name), "embedding", level->embedding, "charge",
                  model ? json_integer(system->charge) : json_null(), "spin",
                  model ? json_integer(system->multiplicity) : json_null(), "backend",
                  level->backend, "mlip_backend", level->backend, "mlip_model",
                  json_text(level->method), "mlip_precision", "fp64", "mm_backend",
                  system->topology ? engine : NULL, "link_atom_method", link_method, "use_cmap",
                  !level->plan.without_cmap, "n_link_atoms", model ? model->n_links : 0,
                  "n_gradient_calls", (int)level->tally.n_gradients, "n_hessian_gradient_calls",
                  (int)level->tally.n_hessian_gradients));
    if (level->charges)
        describe_charges(level->charges, summary);
    if (level->high && level->choice.in_worker)
        describe_worker(level->high, summary);
}

void calculator_review_gap(double gap, Log *log, json_t *summary) {
    gap *= EV_PER_HARTREE;
    json_object_set_new(summary, "homo_lumo_gap_ev", isfinite(gap) ? json_real(gap) : json_null());
    if (gap < SMALL_GAP_EV)
        log_warning(
            log,
            "the HOMO-LUMO gap is only %.2f eV, so electrons may spread where they should not: "
            "check the QM region's charge, multiplicity and extent",
            gap);
}

void calculator_review(const Calculator *level, Log *log, json_t *summary) {
    if (is_polarised(level))
        calculator_review_gap(embedding_report(level->potential).gap, log, summary);
    else if (level->high && !level->choice.in_worker)
        calculator_review_gap(xtb_last_gap(level->high), log, summary);
    if (level->tally.n_retried)
        log_warning(log, "%d SCF calculations converged only when retried",
                    (int)level->tally.n_retried);
}
