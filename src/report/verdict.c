/* What `mlmm all` says of its result: the status, one sentence, and the methods with their sources.
 */
#include "workflow/pipeline/stage.h"

static const struct {
    const char *method, *citation, *doi;
} sources[] = {
    {"ONIOM", "Dapprich et al., J. Mol. Struct. THEOCHEM 461, 1 (1999)",
     "10.1016/S0166-1280(98)00475-8"},
    {"GFN2-xTB", "Bannwarth et al., J. Chem. Theory Comput. 15, 1652 (2019)",
     "10.1021/acs.jctc.8b01176"},
    {"GFN1-xTB", "Grimme et al., J. Chem. Theory Comput. 13, 1989 (2017)",
     "10.1021/acs.jctc.7b00118"},
    {"microiterations", "Vreven et al., J. Comput. Chem. 24, 760 (2003)", "10.1002/jcc.10156"},
    {"the growing string method", "Peters et al., J. Chem. Phys. 120, 7877 (2004)",
     "10.1063/1.1691018"},
    {"direct MaxFlux", "Koda and Saito, J. Chem. Theory Comput. 20, 2798 (2024)",
     "10.1021/acs.jctc.3c01246"},
    {"a climbing image", "Henkelman et al., J. Chem. Phys. 113, 9901 (2000)", "10.1063/1.1329672"},
    {"RS-P-RFO", "Besalú and Bofill, Theor. Chem. Acc. 100, 265 (1998)", "10.1007/s002140050387"},
    {"Dimer", "Henkelman and Jónsson, J. Chem. Phys. 111, 7010 (1999)", "10.1063/1.480097"},
    {"the Euler predictor-corrector", "Hratchian et al., J. Chem. Phys. 133, 224101 (2010)",
     "10.1063/1.3514202"},
    {"partial-Hessian analysis", "Li and Jensen, Theor. Chem. Acc. 107, 211 (2002)",
     "10.1007/s00214-001-0317-7"},
    {"the quasi-RRHO model", "Grimme, Chem. Eur. J. 18, 9955 (2012)", "10.1002/chem.201200497"},
};

typedef struct {
    GString *text;
    json_t *references;
} Methods;

/* Writes `before`, the method's name and its reference's number, if it has one that is new. */
static void cite(Methods *methods, const char *before, const char *method) {
    g_string_append_printf(methods->text, "%s%s", before, method);
    for (size_t i = 0; i < json_array_size(methods->references); i++)
        if (g_str_equal(json_get_string(json_array_get(methods->references, i), "method"), method))
            return;
    for (size_t i = 0; i < G_N_ELEMENTS(sources); i++) {
        if (!g_str_equal(sources[i].method, method))
            continue;
        json_array_append_new(methods->references,
                              json_pack("{s:s, s:s, s:s}", "method", method, "citation",
                                        sources[i].citation, "doi", sources[i].doi));
        g_string_append_printf(methods->text, " [%zu]", json_array_size(methods->references));
    }
}

static void describe_level(Methods *methods, const Calculator *level) {
    const System *system = level->system;
    int counts[N_LAYERS];
    layers_count(system->layers, system->structure->n_atoms, counts);
    g_string_append(methods->text, "Calculations were run with Retort " RETORT_VERSION ".");
    if (level->embedding) {
        cite(methods, " Energies are those of subtractive ", "ONIOM");
        g_string_append_printf(
            methods->text,
            " with %s embedding, in which the Amber force field treats %d movable "
            "and %d frozen atoms, and",
            level->embedding, counts[LAYER_MOVABLE], counts[LAYER_FROZEN]);
    }
    cite(methods, " ", level->method);
    g_string_append_printf(
        methods->text, " treats %d atoms (charge %d, multiplicity %d, %d link atoms).",
        counts[LAYER_ML], system->charge, system->multiplicity, system->model->n_links);
    if (level->embedding) {
        cite(methods, " The environment was relaxed by ", "microiterations");
        g_string_append(
            methods->text,
            level->charges
                ? "."
                : ". Mechanical embedding keeps the topology's charges along the whole path, so it "
                  "misses any electrostatic stabilisation of a transition state.");
    }
}

static void describe_searches(Methods *methods, const Pipeline *pipeline) {
    const PipelineOptions *plan = &pipeline->plan;
    const PathOptions *path = &plan->split.mep.path;
    const json_t *steps = json_object_get(pipeline->job->summary, "post_segments");
    if (plan->mode == MODE_SCAN)
        g_string_append(methods->text, " A relaxed scan gave the product.");
    if (plan->mode != MODE_SADDLE) {
        cite(methods, " The path was found by ",
             path->method == PATH_MAXFLUX ? "direct MaxFlux" : "the growing string method");
        if (path->climb)
            cite(methods, " with ", "a climbing image");
        g_string_append(methods->text, ".");
    }
    for (size_t i = 0; i < json_array_size(steps); i++) {
        const json_t *step = json_array_get(steps, i);
        if (!json_object_get(step, "irc_traj"))
            continue;
        g_string_append_printf(methods->text,
                               " The transition state of step %zu was refined by the", i + 1);
        cite(methods, " ", json_get_string(step, "optimizer"));
        cite(methods, " method and followed down both sides by ", "the Euler predictor-corrector");
        g_string_append(methods->text,
                        "; the ends were minimised, and the barrier counts from that reactant.");
    }
}

static bool has_level(const Pipeline *pipeline, const char *key) {
    const json_t *steps = json_object_get(pipeline->job->summary, "post_segments");
    for (size_t i = 0; i < json_array_size(steps); i++)
        if (json_object_get(json_array_get(steps, i), key))
            return true;
    return false;
}

static void describe_methods(const Pipeline *pipeline) {
    const PipelineOptions *plan = &pipeline->plan;
    const Calculator *level = pipeline->task.level;
    g_autoptr(GString) text = g_string_new("");
    Methods methods = {text, json_array()};
    describe_level(&methods, level);
    describe_searches(&methods, pipeline);
    if (has_level(pipeline, "gibbs_mlip")) {
        g_string_append_printf(text, " Free energies at %g K come from ",
                               plan->freq.thermo.temperature);
        if (level->system->n_frozen)
            cite(&methods, "", "partial-Hessian analysis");
        cite(&methods, level->system->n_frozen ? " and " : "", "the quasi-RRHO model");
        g_string_append(text, ", for one conformer.");
    }
    if (has_level(pipeline, "dft"))
        g_string_append_printf(
            text, " Single points with %s in the place of the high level were computed by PySCF.",
            settings_text(&pipeline->job->settings, "dft_func_basis"));
    json_object_update_new(
        pipeline->job->summary,
        json_pack("{s:o, s:o}", "methods", json_text(text->str), "references", methods.references));
}

static char *sentence_for(const Pipeline *pipeline, const json_t *reasons) {
    const json_t *summary = pipeline->job->summary;
    const json_t *slowest = json_object_get(summary, "rate_limiting_step");
    const char *method = json_get_string(slowest, "method");
    if (json_array_size(reasons))
        return g_strconcat("Not verified. ", json_string_value(json_array_get(reasons, 0)), NULL);
    const char *level = strstr(method, "DFT")
                            ? settings_text(&pipeline->job->settings, "dft_func_basis")
                            : pipeline->task.level->name;
    return g_strdup_printf(
        "%s: a %s barrier of %.1f kcal/mol, and %+.1f overall, at %s. %s",
        pipeline->plan.with_saddle ? "Verified" : "Path converged",
        method[0] == 'G' ? "free-energy" : "potential-energy",
        json_get_number(slowest, "barrier_kcal"),
        json_get_number(summary, "overall_reaction_energy_kcal"), level,
        pipeline->plan.with_saddle
            ? "That describes the transition state, and not the accuracy of the level."
            : "The barrier is that of the path's highest image; --tsopt would verify it.");
}

void pipeline_judge(const Pipeline *pipeline, bool finished) {
    json_t *summary = pipeline->job->summary;
    json_t *reasons = json_array();
    for (size_t i = 0; i < json_array_size(pipeline->checks); i++) {
        const json_t *check = json_array_get(pipeline->checks, i);
        if (json_is_false(json_object_get(check, "passed")))
            json_array_append_new(reasons, json_sprintf("%s: %s", json_get_string(check, "name"),
                                                        json_get_string(check, "detail")));
    }
    bool has_result = json_is_object(json_object_get(summary, "rate_limiting_step"));
    if (!has_result && !json_array_size(reasons))
        json_array_append_new(reasons, json_string("no barrier was found"));
    const char *shortfall = has_result ? "partial" : "failed";
    const char *status = json_array_size(reasons) ? shortfall : "success";
    g_autofree char *verdict = sentence_for(pipeline, reasons);
    json_object_update_new(summary,
                           json_pack("{s:s, s:o, s:s, s:s, s:o}", "status", status, "verdict",
                                     json_text(verdict), "execution_status",
                                     finished ? "completed" : "failed", "scientific_status", status,
                                     "scientific_status_reasons", reasons));
    describe_methods(pipeline);
    log_line(&pipeline->job->log, LOG_MILESTONE, "\nResult: %s. %s", status, verdict);
}
