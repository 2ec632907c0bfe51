#include "report/methods.h"

#include "workflow/analysis/region_growth.h"
#include "workflow/ensemble.h"

static const struct {
    const char *method, *citation, *doi;
} sources[] = {
    {"ONIOM", "Dapprich et al., J. Mol. Struct. THEOCHEM 461, 1 (1999)",
     "10.1016/S0166-1280(98)00475-8"},
    {"GFN2-xTB", "Bannwarth et al., J. Chem. Theory Comput. 15, 1652 (2019)",
     "10.1021/acs.jctc.8b01176"},
    {"GFN1-xTB", "Grimme et al., J. Chem. Theory Comput. 13, 1989 (2017)",
     "10.1021/acs.jctc.7b00118"},
    {"spGFN", "Neugebauer et al., J. Comput. Chem. 44, 2120 (2023)", "10.1002/jcc.27185"},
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
    {"gradient-enhanced Gaussian process regression",
     "Denzel and Kästner, J. Chem. Phys. 148, 094114 (2018)", "10.1063/1.5017103"},
    {"the quasi-RRHO model", "Grimme, Chem. Eur. J. 18, 9955 (2012)", "10.1002/chem.201200497"},
    {"Langevin dynamics", "Leimkuhler and Matthews, J. Chem. Phys. 138, 174102 (2013)",
     "10.1063/1.4802990"},
    {"multiple time steps", "Tuckerman et al., J. Chem. Phys. 97, 1990 (1992)", "10.1063/1.463137"},
    {"MBAR", "Shirts and Chodera, J. Chem. Phys. 129, 124105 (2008)", "10.1063/1.2978177"},
    {"transition-state theory", "Dietschreit et al., J. Chem. Phys. 157, 084113 (2022)",
     "10.1063/5.0102075"},
};

void methods_cite(Methods *methods, const char *before, const char *method) {
    g_string_append_printf(methods->text, "%s%s", before, method);
    for (size_t i = 0; i < G_N_ELEMENTS(sources); i++) {
        if (methods->cited & 1U << i || !g_str_equal(sources[i].method, method))
            continue;
        methods->cited |= 1U << i;
        json_array_append_new(methods->references,
                              json_pack("{s:s, s:s, s:s}", "method", method, "citation",
                                        sources[i].citation, "doi", sources[i].doi));
        g_string_append_printf(methods->text, " [%zu]", json_array_size(methods->references));
    }
}

static void describe_level(Methods *methods, const Model *model) {
    const System *system = model->system;
    int counts[N_LAYERS];
    layers_count(system->layers, system->structure->n_atoms, counts);
    g_string_append(methods->text, "Calculations were run with Retort " RETORT_VERSION ".");
    if (!system->region) {
        g_string_append_printf(
            methods->text, " The Amber force field treats all %d atoms, of which %d are frozen.",
            system->structure->n_atoms, system->n_frozen);
        return;
    }
    if (model->embedding) {
        methods_cite(methods, " Energies are those of subtractive ", "ONIOM");
        g_string_append_printf(
            methods->text,
            " with %s embedding, in which the Amber force field treats %d movable "
            "and %d frozen atoms, and",
            model->embedding, counts[LAYER_MOVABLE], counts[LAYER_FROZEN]);
    }
    methods_cite(methods, " ", model->options.level.method);
    g_string_append_printf(methods->text,
                           " treats %d atoms (charge %d, multiplicity %d, %d link atom%s).",
                           counts[LAYER_ML], system->charge, system->multiplicity,
                           system->region->n_links, plural_ending(system->region->n_links));
    if (model->embedding && !model->charges)
        g_string_append(
            methods->text,
            " Mechanical embedding keeps the topology's charges along the whole path, so it "
            "misses any electrostatic stabilisation of a transition state.");
}

Methods methods_begin(const Model *model) {
    Methods methods = {g_string_new(""), json_array(), 0};
    describe_level(&methods, model);
    return methods;
}

void methods_end(Methods *methods, json_t *summary) {
    json_object_update_new(summary,
                           json_pack("{s:o, s:o}", "methods", json_text(methods->text->str),
                                     "references", methods->references));
    g_string_free(methods->text, TRUE);
}

static void describe_basin_test(GString *text, const ReactionStep *step) {
    if (!step->basin_tested || step->basin.status != BASIN_HOLDS)
        return;
    g_string_append_printf(text, " The search for step %d was repeated from its reactant",
                           step->index);
    g_string_append(text, step->basin.shift > BARRIER_TOLERANCE
                              ? ", and found only a higher transition state."
                              : " until the barrier held to 1 kcal/mol.");
}

static void describe_step(Methods *methods, const ReactionStep *step) {
    if (step->searched) {
        g_string_append_printf(methods->text, " The transition state of step %d was %s by the",
                               step->index, step->irc ? "optimised" : "searched for");
        methods_cite(methods, " ", ts_method_names[step->method]);
        g_string_append(methods->text, step->irc ? " method" : " method, but not verified.");
    }
    if (step->irc) {
        methods_cite(methods, " and followed down both sides by ", "the Euler predictor-corrector");
        g_string_append(methods->text,
                        "; the ends were minimised, and the barrier counts from that reactant.");
    }
    describe_basin_test(methods->text, step);
}

/* If an error ended the run, it was in the last stage. */
static bool has_finished(const Pipeline *pipeline, const char *stage) {
    const GArray *timings = pipeline->result->timings;
    for (guint i = 0; i + !pipeline->result->finished < timings->len; i++)
        if (g_str_equal(g_array_index(timings, StageTiming, i).stage, stage))
            return true;
    return false;
}

static bool has_searched(const Pipeline *pipeline) {
    const PipelineResult *result = pipeline->result;
    return has_finished(pipeline, "scan") || has_finished(pipeline, "ends") ||
           (result->steps->len && ((const ReactionStep *)result->steps->pdata[0])->searched);
}

static void describe_searches(Methods *methods, const Pipeline *pipeline) {
    const PipelineOptions *options = pipeline->options;
    const PathOptions *path = &options->split.mep.path;
    const GPtrArray *steps = pipeline->result->steps;
    const SegmentsResult *found = &pipeline->result->path;
    if (options->mode == MODE_SCAN && has_finished(pipeline, "scan"))
        g_string_append(methods->text, found->whole
                                           ? " A relaxed scan gave the product."
                                           : " A relaxed scan was run, but no path was found.");
    if (found->whole) {
        methods_cite(methods,
                     found->converged ? " The path was found by " : " A path was sought by ",
                     path->method == PATH_MAXFLUX ? "direct MaxFlux" : "the growing string method");
        if (path->climb && found->converged)
            methods_cite(methods, " with ", "a climbing image");
        g_string_append(methods->text, found->converged ? "." : ", but did not converge.");
    }
    for (guint i = 0; i < steps->len; i++)
        describe_step(methods, steps->pdata[i]);
}

static bool any_step_has(const Pipeline *pipeline, EnergyKind kind) {
    for (guint i = 0; i < pipeline->result->steps->len; i++)
        if (step_has_energies(pipeline->result->steps->pdata[i], kind))
            return true;
    return false;
}

void methods_describe_training(Methods *methods, const Trainer *trainer, guint n_points) {
    g_string_append_printf(methods->text,
                           " The difference to %s was learnt from %u of its gradients",
                           trainer->upper_model->name, n_points);
    methods_cite(methods, " by ", "gradient-enhanced Gaussian process regression");
    g_string_append(methods->text, ".");
}

static void describe_conformers(GString *text, const GArray *conformers) {
    g_string_append_printf(
        text,
        " The calculation was repeated for %u further conformers, %s. Each was minimised, driven "
        "to the reacting distances of the first transition state, and checked in the same way.",
        conformers->len - 1,
        g_array_index(conformers, Conformer, 0).frame
            ? "which were evenly spaced frames of the input"
            : "each the end of its own Langevin trajectory from the first reactant");
}

static void describe_regions(GString *text, const GArray *trials) {
    int n_verified = 0;
    while (region_last_verified(trials, n_verified + 1))
        n_verified++;
    if (trials->len > 1)
        g_string_append_printf(text,
                               " The transition state was searched for again in %u larger QM "
                               "region%s, and verified in %d. Each took in the neighbouring groups "
                               "whose electrostatic interaction with the last changed most between "
                               "the reactant and the transition state.",
                               trials->len - 1, trials->len > 2 ? "s" : "", n_verified);
}

/* So that the paragraph claims no more than the verdict when it is quoted alone. */
static void describe_failures(GString *text, const GArray *checks) {
    for (guint i = 0; i < checks->len; i++) {
        const PipelineCheck *check = &g_array_index(checks, PipelineCheck, i);
        if (!check->passed && check->kind != CHECK_RUN)
            g_string_append_printf(text, " The check “%s” failed: %s.", check->name, check->detail);
    }
}

void report_methods(const Pipeline *pipeline, json_t *summary) {
    const PipelineOptions *options = pipeline->options;
    const Model *model = pipeline->task.calculator->model;
    Methods methods = methods_begin(model);
    GString *text = methods.text;
    if (!has_searched(pipeline)) {
        g_string_append(text, " The run stopped before any search had finished.");
    } else if (has_movable_environment(task_potential(&pipeline->task)) &&
               (options->mode != MODE_TS_GUESS || options->tsopt.search.base.microiterations)) {
        methods_cite(&methods, " The environment was relaxed by ", "microiterations");
        g_string_append(text, ".");
    }
    describe_searches(&methods, pipeline);
    if (any_step_has(pipeline, ENERGY_GIBBS)) {
        g_string_append_printf(text, " Free energies at %g K come from ",
                               options->freq.thermo.temperature);
        if (model->system->n_frozen)
            methods_cite(&methods, "", "partial-Hessian analysis");
        methods_cite(&methods, model->system->n_frozen ? " and " : "", "the quasi-RRHO model");
        g_string_append(text, pipeline->result->conformers ? "." : ", for one conformer.");
    }
    if (any_step_has(pipeline, ENERGY_DFT))
        g_string_append_printf(
            text, " Single points with %s in the place of the high level were computed by PySCF.",
            options->dft.method);
    if (any_step_has(pipeline, ENERGY_REFINED)) {
        methods_describe_training(&methods, pipeline->trainer, pipeline->trainer->set->points->len);
        g_string_append(text, " The refined stationary points were searched for on the corrected "
                              "surface, and judged by that level's own forces; their frequencies "
                              "and their IRC are those of the corrected surface.");
    }
    if (pipeline->result->conformers)
        describe_conformers(text, pipeline->result->conformers);
    if (pipeline->result->regions)
        describe_regions(text, pipeline->result->regions);
    describe_failures(text, pipeline->result->checks);
    methods_end(&methods, summary);
}
