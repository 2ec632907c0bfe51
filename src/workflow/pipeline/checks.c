#include "workflow/pipeline/checks.h"

static const struct {
    const char *name, *hint;
} kinds[N_CHECK_KINDS] = {
    [CHECK_ELECTRONS] = {"electrons", "check the QM region's charge, multiplicity and protonation; "
                                      "give its charged groups their partners, in the region or as "
                                      "solvent; or leave out a charged group that does not react"},
    [CHECK_STRUCTURES] = {"structures",
                          "check the protonation and the charge there; if the change is real, "
                          "start from the minimised structure, and if not, leave the group that "
                          "takes or gives the atom out of the QM region"},
    [CHECK_PRODUCT] = {"product", "drive that bond further, or add the other bonds of the step to "
                                  "the scan: alone it leads to no minimum"},
    [CHECK_REACTION] = {"reaction",
                        "drive the bonds that form and break to their lengths in the product; for "
                        "a change of shape, give the path's highest image alone with --tsopt"},
    [CHECK_RUN] = {"run", "read the error"},
    [CHECK_TS] = {"saddle", "give the path more --max-nodes or the other --mep-mode, or start from "
                            "a better guess with --tsopt alone"},
    [CHECK_IRC] = {"IRC", "the reaction may have several steps, so add --refine-path; or start "
                          "from the minima that the IRC reached"},
    [CHECK_STEREOCHEMISTRY] =
        {"stereochemistry",
         "start from a conformer that faces the intended way, or give an intermediate structure"},
    [CHECK_MINIMA] =
        {"minima",
         "minimise the step's reactant and product with `mlmm opt --flatten`, and give those two"},
    [CHECK_BASIN] = {"basin",
                     "run it again from the step's reactant.xyz, where the environment has settled "
                     "further, or let less of it move with a smaller --movable-cutoff"},
    [CHECK_FREQUENCIES] = {"frequencies", "add --flatten, or a tighter --thresh-post"},
    [CHECK_DFT] = {"DFT",
                   "raise --dft-max-cycle, and check the QM region's charge and multiplicity"},
    [CHECK_REFINEMENT] = {"refinement", "run it again, which carries on from the training points, "
                                        "or raise --refine-max-gradients"},
    [CHECK_BARRIER] =
        {"barrier",
         "minimise both ends, or give more --max-nodes: a barrier may hide beside an end"},
    [CHECK_PATH] = {"path", "try the other --mep-mode, more --max-nodes, or more --max-cycles"},
    [CHECK_SCAN] = {"scan", "take a shorter --scan-max-step-size, or give the reactant and the "
                            "scan's product as two structures"},
    [CHECK_CONFORMERS] = {"conformers",
                          "read why each failed in the summary's ensemble; where the mechanism "
                          "differs among them, run `mlmm all` on such a snapshot by itself"},
    [CHECK_REGION] =
        {"region", "raise --max-region-atoms, or read in the summary's failed_regions why a larger "
                   "region failed, and go on from the last selection of region_convergence"},
    [CHECK_SITE] = {"site",
                    "add water with `mlmm droplet` (make_droplet), and run again on its files"}};

const char *check_hint(CheckKind kind, const Model *model) {
    if (kind == CHECK_ELECTRONS && model->embedding && !model->charges)
        return "leave out --no-embedcharge: with mechanical embedding the QM region lies in "
               "vacuum, and electrostatic embedding holds its electrons";
    if (kind == CHECK_ELECTRONS && model->charges && model->options.level.kind == LEVEL_ML)
        return "take -b gfn2, or a QM region with less negative charge: an ML potential's "
               "embedding energy needs xTB's electrons to hold in vacuum too";
    return kinds[kind].hint;
}

const PipelineCheck *first_failure(const PipelineResult *result) {
    const PipelineCheck *first = NULL;
    for (guint i = 0; i < result->checks->len; i++) {
        const PipelineCheck *check = &g_array_index(result->checks, PipelineCheck, i);
        if (!check->passed && (!first || check->kind < first->kind))
            first = check;
    }
    return first;
}

bool pipeline_check(Pipeline *pipeline, const ReactionStep *step, CheckKind kind, bool passed,
                    const char *format, ...) {
    va_list args;
    va_start(args, format);
    const char *name = kinds[kind].name;
    PipelineCheck check = {kind, step ? g_strjoin(" ", step->tag, name, NULL) : g_strdup(name),
                           g_strdup_vprintf(format, args), passed};
    va_end(args);
    g_array_append_val(pipeline->result->checks, check);
    log_line(pipeline->task.log, LOG_MILESTONE, "%s %s: %s", passed ? "Passed" : "FAILED",
             check.name, check.detail);
    return passed;
}

bool pipeline_may_go_on(const Error *error) {
    return error->kind != ERROR_INTERRUPTED && error->kind != ERROR_SYSTEM;
}

bool pipeline_tolerate(Pipeline *pipeline, const ReactionStep *step, CheckKind kind,
                       const Error *error) {
    if (!pipeline_may_go_on(error))
        return false;
    g_autofree char *text = error_text(error);
    pipeline_check(pipeline, step, kind, false, "%s", text);
    return true;
}
