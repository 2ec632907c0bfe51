#include "report/screen.h"

#include "report/methods.h"
#include "report/model.h"
#include "report/pipeline.h"

#define SIGNIFICANT 2.0 /* standard errors */
#define FAILED_HINT                                                                                \
    "read why in each variant's conformers; its directory has built.pdb, a guess of the "          \
    "transition state, and system.parm7 for `mlmm all --tsopt`, whose barrier then counts from "   \
    "the higher end"

static const Variant *variant_at(const Screen *screen, int variant) {
    return &g_array_index(screen->variants, Variant, variant);
}

static const char *effect_of(PairedMean difference) {
    if (isnan(difference.mean))
        return NULL;
    if (fabs(difference.mean) <= SIGNIFICANT * difference.error)
        return fabs(difference.mean) <= difference.error ? "within_error" : "not_significant";
    return difference.mean > 0 ? "higher" : "lower";
}

static const char *first_problem(const Screen *screen, int variant) {
    for (int i = 0; i < screen->n_conformers; i++)
        if (screen_run(screen, variant, i)->problem)
            return screen_run(screen, variant, i)->problem;
    return "the wild type failed in the same conformers";
}

static json_t *variant_verdict(const Screen *screen, int variant, Comparison comparison) {
    const char *effect = effect_of(comparison.barrier);
    if (!effect)
        return json_text_printf("No barrier was verified: %s", first_problem(screen, variant));
    const char *meaning = g_str_equal(effect, "within_error") ? "which is within its error"
                          : g_str_equal(effect, "not_significant")
                              ? "which is within twice its error"
                          : comparison.barrier.mean > 0 ? "so it is higher"
                                                        : "so it is lower";
    return json_text_printf(
        "%s barrier changes by %+.1f ± %.1f kcal/mol, %s (%d of %d conformer%s).",
        comparison.status == PIPELINE_SUCCESS ? "The"
                                              : "Not verified, for too many conformers failed. The",
        comparison.barrier.mean * KCAL_PER_HARTREE, comparison.barrier.error * KCAL_PER_HARTREE,
        meaning, comparison.n_pairs, screen->n_conformers, plural_ending(screen->n_conformers));
}

static json_t *describe_runs(const Screen *screen, int variant) {
    json_t *list = json_array();
    for (int i = 0; i < screen->n_conformers; i++) {
        const VariantRun *run = screen_run(screen, variant, i);
        const MutantChanges *changes = &run->changes;
        g_autofree char *folder = screen_folder(variant_at(screen, variant), screen->numbers[i]);
        json_t *entry = json_pack("{s:i, s:o, s:o, s:s, s:o*}", "number", screen->numbers[i],
                                  "barrier_kcal", json_kcal(run->barrier), "delta_kcal",
                                  json_kcal(run->reaction_energy), "directory", folder, "problem",
                                  run->problem ? json_text(run->problem) : NULL);
        if (variant)
            json_object_update_new(entry, json_pack("{s:i, s:i, s:i, s:i}", "n_waters_removed",
                                                    changes->n_waters_removed, "n_waters_added",
                                                    changes->n_waters_added, "n_ions_added",
                                                    changes->n_ions_added, "n_rotamers_changed",
                                                    changes->n_rotamers_changed));
        json_array_append_new(list, entry);
    }
    return list;
}

static json_t *describe_variant(const Screen *screen, int variant) {
    Comparison comparison = screen_compare(screen, variant);
    return json_pack("{s:o, s:s, s:o, s:o, s:s?, s:o, s:o, s:o, s:i, s:i, s:o}", "name",
                     json_text(variant_at(screen, variant)->name), "status",
                     pipeline_status_names[comparison.status], "delta_barrier_kcal",
                     json_kcal(comparison.barrier.mean), "error_kcal",
                     json_kcal(comparison.barrier.error), "effect", effect_of(comparison.barrier),
                     "verdict", variant_verdict(screen, variant, comparison), "delta_reaction_kcal",
                     json_kcal(comparison.reaction_energy.mean), "reaction_error_kcal",
                     json_kcal(comparison.reaction_energy.error), "n_pairs", comparison.n_pairs,
                     "charge_change", screen_run(screen, variant, 0)->changes.charge_change,
                     "conformers", describe_runs(screen, variant));
}

static json_t *describe_wild_type(const Screen *screen) {
    double sum = 0;
    int n = 0;
    for (int i = 0; i < screen->n_conformers; i++) {
        const VariantRun *run = screen_run(screen, 0, i);
        sum += run->verified ? run->barrier : 0;
        n += run->verified;
    }
    return json_pack("{s:o, s:o}", "barrier_kcal", json_kcal(n ? sum / n : NAN), "conformers",
                     describe_runs(screen, 0));
}

/* Where the model cannot answer a change of charge, the effect is overstated. */
static void warn_of_charges(const Screen *screen) {
    const System *system = task_system(screen->task);
    g_autofree int *starts = structure_residue_starts(system->structure, &(int){0});
    Examples unscreened = {0};
    Examples uncancelled = {0};
    for (int i = 1; i < (int)screen->variants->len; i++) {
        const MutantChanges *changes = &screen_run(screen, i, 0)->changes;
        const GArray *mutations = variant_at(screen, i)->mutations;
        bool is_frozen = false;
        for (guint k = 0; k < mutations->len; k++)
            is_frozen |= system->layers[starts[g_array_index(mutations, Mutation, k).residue]] ==
                         LAYER_FROZEN;
        if (changes->charge_change && is_frozen)
            examples_add(&unscreened, "%s", variant_at(screen, i)->name);
        if (changes->n_ions_added != abs(changes->charge_change))
            examples_add(&uncancelled, "%s", variant_at(screen, i)->name);
    }
    if (unscreened.count)
        log_warning(screen->task->log,
                    "a charge changes in the frozen layer, where nothing can move to screen it, so "
                    "the effect is an upper bound: %s",
                    unscreened.text);
    if (uncancelled.count)
        log_warning(screen->task->log,
                    "no distant water could make way for a counter-ion, so the net charge differs "
                    "from the wild type's: %s",
                    uncancelled.text);
}

static json_t *verdict_of(const Screen *screen, const json_t *variants, bool verified) {
    static const char *const groups[][2] = {
        {"lower", "The barrier falls in"},
        {"higher", "The barrier rises in"},
        {"within_error not_significant", "The change is within twice its error in"},
        {"", "Not verified:"}};
    g_autoptr(GString) verdict =
        g_string_new(verified ? "" : "Not verified, for the wild type's own run is not. ");
    for (size_t g = 0; g < G_N_ELEMENTS(groups); g++) {
        Examples names = {0};
        for (size_t k = 0, n = json_array_size(variants); k < n; k++) {
            const json_t *variant = json_array_get(variants, g == 1 ? n - 1 - k : k);
            bool holds = g_str_equal(json_get_string(variant, "status"), "success");
            if (holds && groups[g][0][0] &&
                words_contain(groups[g][0], json_get_string(variant, "effect")))
                examples_add(&names, "%s (%+.1f ± %.1f)", json_get_string(variant, "name"),
                             json_get_number(variant, "delta_barrier_kcal"),
                             json_get_number(variant, "error_kcal"));
            else if (!holds && !groups[g][0][0])
                examples_add(&names, "%s", json_get_string(variant, "name"));
        }
        if (names.count)
            g_string_append_printf(verdict, "%s %s. ", groups[g][1], names.text);
    }
    g_string_append_printf(verdict,
                           "These are potential-energy barriers of the chemical step, in kcal/mol "
                           "at %s; they say nothing of binding or folding.",
                           screen->task->calculator->model->name);
    return json_text(verdict->str);
}

static void describe_methods(const Screen *screen, json_t *summary) {
    Methods methods = methods_begin(screen->task->calculator->model);
    g_string_append_printf(
        methods.text,
        " Mutants were built in the wild type's transition state of %d conformer%s, with side "
        "chains of %s and all other parameters unchanged. "
        "A side chain kept the wild type's torsions unless a search of its rotamers found a "
        "clearly better one. Water that it displaced was removed, "
        "room that it left was refilled, and a change of charge was cancelled by a distant ion. In "
        "each mutant and in the wild type the "
        "transition state was searched for again by ",
        screen->n_conformers, plural_ending(screen->n_conformers), screen->force_field);
    methods_cite(&methods, "", "RS-P-RFO");
    methods_cite(&methods, " with ", "microiterations");
    g_string_append(methods.text,
                    ", and verified by its frequencies, its IRC and a new search from its "
                    "reactant. Differences from the wild type were taken within "
                    "each conformer and averaged. Their standard errors pool the observed variance "
                    "with one degree of freedom of a prior variance of 2 (kcal/mol)².");
    methods_end(&methods, summary);
}

bool report_screen(const Screen *screen, bool verified, json_t *summary, GString *text,
                   Error *error) {
    g_autoptr(GArray) order = screen_ranked(screen);
    json_t *variants = json_array();
    guint counts[PIPELINE_SUCCESS + 1] = {0};
    gsize table = text->len;
    for (guint i = 0; i < order->len; i++) {
        json_t *variant = describe_variant(screen, g_array_index(order, int, i));
        counts[screen_compare(screen, g_array_index(order, int, i)).status]++;
        g_string_append_printf(text, "\n%-16s %s", json_get_string(variant, "name"),
                               json_get_string(variant, "verdict"));
        json_array_append_new(variants, variant);
    }
    bool whole = counts[PIPELINE_SUCCESS] == order->len;
    PipelineStatus shortfall =
        counts[PIPELINE_FAILED] == order->len ? PIPELINE_FAILED : PIPELINE_PARTIAL;
    const char *status = pipeline_status_names[whole && verified ? PIPELINE_SUCCESS : shortfall];
    const char *hint = whole ? NULL : FAILED_HINT;
    warn_of_charges(screen);
    json_object_update_new(
        summary,
        json_pack("{s:s, s:o, s:s*, s:i, s:s, s:o, s:o, s:[o, o]}", "status", status, "verdict",
                  verdict_of(screen, variants, verified), "hint",
                  verified ? hint : UNVERIFIED_SOURCE_HINT, "n_conformers", screen->n_conformers,
                  "force_field", screen->force_field, "variants", variants, "wild_type",
                  describe_wild_type(screen), "checks", json_source_check(verified),
                  json_check("variants", whole,
                             json_sprintf("%u of %u are verified in most conformers",
                                          counts[PIPELINE_SUCCESS], order->len))));
    describe_methods(screen, summary);
    report_model(screen->task->calculator, summary);
    log_line(screen->task->log, LOG_MILESTONE, "%s\n\nResult: %s. %s", text->str + table, status,
             json_get_string(summary, "verdict"));
    g_string_append_printf(text, "\n\nVerdict: %s\n", json_get_string(summary, "verdict"));
    return screen_write_files(screen->task, summary, error);
}
