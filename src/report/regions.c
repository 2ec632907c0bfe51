#include "report/regions.h"

#include "report/model.h"
#include "workflow/analysis/region_growth.h"

static json_t *describe_trial(const Pipeline *pipeline, const RegionTrial *trial) {
    const Conformer *run = &trial->run;
    g_autofree char *directory =
        g_canonicalize_filename(trial->folder, pipeline->task.place.directory);
    return json_pack("{s:i, s:o*, s:o*, s:i, s:o, s:o*, s:o*, s:o*}", "n_atoms", trial->n_atoms,
                     "barrier_kcal", run->verified ? json_kcal(run->barrier) : NULL, "delta_kcal",
                     run->verified ? json_kcal(run->reaction_energy) : NULL, "charge",
                     trial->charge, "model", json_text(trial->selection), "added",
                     trial->added ? json_text(trial->added) : NULL, "directory",
                     run->verified ? json_text(directory) : NULL, "problem",
                     run->verified ? NULL : json_text(run->problem->str));
}

void report_regions(const Pipeline *pipeline, json_t *summary, GString *text) {
    const GArray *trials = pipeline->result->regions;
    json_t *series = json_array();
    json_t *failed = json_array();
    g_string_append(text, "\nQM regions\n");
    for (guint i = 0; i < trials->len; i++) {
        const RegionTrial *trial = &g_array_index(trials, RegionTrial, i);
        json_array_append_new(trial->run.verified ? series : failed,
                              describe_trial(pipeline, trial));
        if (trial->run.verified)
            g_string_append_printf(
                text, "%4d atoms, barrier %6.2f kcal/mol: --model \"%s\" -q %d\n", trial->n_atoms,
                trial->run.barrier * KCAL_PER_HARTREE, trial->selection, trial->charge);
        else
            g_string_append_printf(text, "%4d atoms, failed: %s\n", trial->n_atoms,
                                   trial->run.problem->str);
    }
    json_object_update_new(summary,
                           json_pack("{s:o, s:o, s:o?}", "region_convergence", series,
                                     "failed_regions", failed, "converged_region",
                                     region_converged(trials)
                                         ? describe_trial(pipeline, region_converged(trials))
                                         : NULL));
}

static char *describe_convergence(const GArray *trials) {
    const RegionTrial *first = &g_array_index(trials, RegionTrial, 0);
    const RegionTrial *enough = region_converged(trials);
    const RegionTrial *last = region_last_verified(trials, 0);
    if (enough == first)
        return g_strdup_printf(" Its QM region is large enough: with %d atoms in the place of %d, "
                               "the barrier moves by %+.1f kcal/mol.",
                               last->n_atoms, first->n_atoms,
                               (last->run.barrier - first->run.barrier) * KCAL_PER_HARTREE);
    return g_strdup_printf(
        " But its QM region of %d atoms is too small. The potential-energy barrier goes from %.1f "
        "to %.1f kcal/mol with %d atoms, and is %.1f with %d; "
        "go on from converged_region.",
        first->n_atoms, first->run.barrier * KCAL_PER_HARTREE,
        enough->run.barrier * KCAL_PER_HARTREE, enough->n_atoms,
        last->run.barrier * KCAL_PER_HARTREE, last->n_atoms);
}

char *regions_sentence(const Pipeline *pipeline) {
    const GArray *trials = pipeline->result->regions;
    g_autofree char *sentence = describe_convergence(trials);
    bool all_verified = region_last_verified(trials, (int)trials->len - 1) != NULL;
    return g_strconcat(sentence,
                       all_verified ? NULL
                                    : " That leaves out the groups of failed_regions, whose effect "
                                      "is not known.",
                       NULL);
}
