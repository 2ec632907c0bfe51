#include "report/ensemble.h"

#include "workflow/ensemble.h"

static json_t *kcal(double hartree) {
    return json_finite(hartree * KCAL_PER_HARTREE);
}

static json_t *describe_conformer(const Conformer *conformer, GString *text) {
    g_autofree char *folder = conformer_folder(conformer);
    if (conformer->verified)
        g_string_append_printf(text, "%4d  barrier %6.2f, change %+7.2f kcal/mol\n",
                               conformer->number, conformer->barrier * KCAL_PER_HARTREE,
                               conformer->reaction_energy * KCAL_PER_HARTREE);
    else
        g_string_append_printf(text, "%4d  failed: %s\n", conformer->number,
                               conformer->problem->str);
    return json_pack("{s:i, s:o*, s:s, s:o, s:o, s:i, s:s*, s:o*}", "number", conformer->number,
                     "frame", conformer->frame ? json_integer(conformer->frame) : NULL, "status",
                     conformer->verified ? "success" : "failed", "barrier_kcal",
                     kcal(conformer->barrier), "delta_kcal", kcal(conformer->reaction_energy),
                     "n_gradient_calls", conformer->n_gradients, "directory",
                     conformer->verified ? folder : NULL, "problem",
                     conformer->verified ? NULL : json_text(conformer->problem->str));
}

void report_ensemble(const Pipeline *pipeline, json_t *summary, GString *text) {
    const GArray *conformers = pipeline->result->conformers;
    double kt = ensemble_kt(pipeline->options);
    EnsembleStatistics statistics = ensemble_statistics(conformers, kt);
    json_t *barriers = json_array();
    json_t *list = json_array();
    g_string_append(text, "\nConformers\n");
    for (guint i = 0; i < conformers->len; i++) {
        const Conformer *conformer = &g_array_index(conformers, Conformer, i);
        json_array_append_new(list, describe_conformer(conformer, text));
        if (conformer->verified && !conformer_is_repeat(conformers, i))
            json_array_append_new(barriers, kcal(conformer->barrier));
    }
    json_object_set_new(
        summary, "ensemble",
        json_pack("{s:o, s:o, s:o, s:o, s:o, s:o, s:o, s:o, s:o, s:i, s:i, s:s, s:o}",
                  "barriers_kcal", barriers, "mean_kcal", kcal(statistics.mean),
                  "standard_error_kcal", kcal(statistics.standard_error), "standard_deviation_kcal",
                  kcal(statistics.deviation), "exponential_average_kcal",
                  kcal(statistics.exponential), "exponential_average_error_kcal",
                  kcal(statistics.exponential_error), "effective_conformers",
                  json_rounded(statistics.effective_n, 1), "mean_delta_kcal",
                  kcal(statistics.mean_reaction_energy), "temperature_k",
                  json_rounded(kt / HARTREE_PER_KELVIN, 2), "n_conformers", (int)conformers->len,
                  "n_failed", (int)conformers->len - statistics.n_verified, "source",
                  g_array_index(conformers, Conformer, 0).frame ? "trajectory" : "dynamics",
                  "conformers", list));
}

char *ensemble_phrase(const Pipeline *pipeline) {
    const GArray *conformers = pipeline->result->conformers;
    EnsembleStatistics statistics = ensemble_statistics(conformers, ensemble_kt(pipeline->options));
    const char *origin = pipeline->options->mode == MODE_TS_GUESS ? " from the higher end" : "";
    if (statistics.n < 2)
        return g_strdup_printf("%.1f kcal/mol%s (with no error, for the %u conformers that were "
                               "tried gave one minimum), and %+.1f overall",
                               statistics.mean * KCAL_PER_HARTREE, origin, conformers->len,
                               statistics.mean_reaction_energy * KCAL_PER_HARTREE);
    return g_strdup_printf(
        "%.1f ± %.1f kcal/mol%s (mean and standard error of %d conformers, out of "
        "%u tried; exponential average %.1f), and %+.1f overall",
        statistics.mean * KCAL_PER_HARTREE, statistics.standard_error * KCAL_PER_HARTREE, origin,
        statistics.n, conformers->len, statistics.exponential * KCAL_PER_HARTREE,
        statistics.mean_reaction_energy * KCAL_PER_HARTREE);
}
