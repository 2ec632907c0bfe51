#include "report/pipeline.h"

#include "report/ensemble.h"
#include "report/frequencies.h"
#include "report/methods.h"
#include "report/model.h"
#include "report/page.h"
#include "report/paths.h"
#include "report/reaction_step.h"
#include "report/refinement.h"
#include "report/regions.h"
#include "workflow/bond_changes.h"
#include "workflow/pipeline/checks.h"

const char *const pipeline_status_names[PIPELINE_SUCCESS + 1] = {"failed", "partial", "success"};

static const struct {
    const char *key;  /* in a summary */
    const char *name; /* in the names of files */
    const char *axis, *title;
} kinds[N_ENERGY_KINDS] = {
    [ENERGY_POTENTIAL] = {"mlip", "MLIP", "ΔE (kcal/mol)", "Potential energy"},
    [ENERGY_GIBBS] = {"gibbs_mlip", "G_MLIP", "ΔG (kcal/mol)", "Free energy"},
    [ENERGY_DFT] = {"dft", "DFT", "ΔE, DFT (kcal/mol)", "Potential energy"},
    [ENERGY_GIBBS_DFT] = {"gibbs_dft_mlip", "G_DFT_plus_MLIP", "ΔG, DFT (kcal/mol)", "Free energy"},
    [ENERGY_REFINED] = {"refined", "REFINED", "ΔE, refined (kcal/mol)", "Potential energy"},
    [ENERGY_GIBBS_REFINED] = {"gibbs_refined", "G_REFINED", "ΔG, refined (kcal/mol)",
                              "Free energy"}};

void report_progress(const PipelineResult *result, json_t *summary) {
    json_t *checks = json_array();
    json_t *timings = json_array();
    for (guint i = 0; i < result->checks->len; i++) {
        const PipelineCheck *check = &g_array_index(result->checks, PipelineCheck, i);
        json_array_append_new(checks,
                              json_check(check->name, check->passed, json_text(check->detail)));
    }
    for (guint i = 0; i < result->timings->len; i++) {
        const StageTiming *timing = &g_array_index(result->timings, StageTiming, i);
        json_array_append_new(timings, json_pack("{s:s, s:o, s:i, s:o*}", "stage", timing->stage,
                                                 "seconds", json_rounded(timing->seconds, 2),
                                                 "gradients", timing->n_gradients, "restored",
                                                 timing->restored ? json_true() : NULL));
    }
    json_object_update_new(summary, json_pack("{s:o, s:o}", "checks", checks, "timings", timings));
}

static double step_kcal(const ReactionStep *step, EnergyKind kind, ReactionState state) {
    return (step->energies[kind][state] - step->energies[kind][STATE_REACTANT]) * KCAL_PER_HARTREE;
}

/* Are its states still those of a path that did not converge? */
static bool is_unconverged(const PipelineResult *result, const ReactionStep *step) {
    return step->segment && !step->irc && !step->basin.moved && !result->path.converged;
}

static bool report_energies(const Pipeline *pipeline, const ReactionStep *step, EnergyKind kind,
                            json_t *entry, Error *error) {
    const Task *task = &pipeline->task;
    Diagram diagram = {step->directory,  kinds[kind].name,
                       kinds[kind].axis, step->energies[kind],
                       N_STATES,         is_unconverged(pipeline->result, step)};
    g_autofree char *path = diagram_path(&diagram);
    json_t *structures = json_object();
    json_t *energies = diagram_describe_states(&diagram);
    for (int state = 0; state < N_STATES; state++)
        json_object_set_new(structures, state_labels[state],
                            json_sprintf("%s%s.%s", kind >= ENERGY_REFINED ? "refined/" : "",
                                         state_stems[state], task->place.with_pdb ? "pdb" : "xyz"));
    json_object_update_new(energies, json_pack("{s:f, s:f, s:o, s:o}", "barrier_kcal",
                                               step_kcal(step, kind, STATE_TS), "delta_kcal",
                                               step_kcal(step, kind, STATE_PRODUCT), "diagram",
                                               json_text(path), "structures", structures));
    if (!step->segment) /* where neither end is known for the reactant */
        json_object_set_new(
            energies, "reverse_barrier_kcal",
            json_real(step_kcal(step, kind, STATE_TS) - step_kcal(step, kind, STATE_PRODUCT)));
    if (energy_is_gibbs(kind))
        report_activation(step, kind, energies);
    json_object_set_new(entry, kinds[kind].key, energies);
    return diagram_draw(&diagram, error);
}

/* The caller frees it. */
static char *irc_changes(const Task *task, const ReactionStep *step) {
    return step->irc ? bond_changes_line(step->bond_changes, task_system(task)) : g_strdup("");
}

static json_t *describe_step_head(const Task *task, const ReactionStep *step) {
    g_autofree char *changes = irc_changes(task, step);
    return step->segment ? describe_segment_head(task, step->segment, step->index)
                         : json_pack("{s:i, s:s, s:s, s:o}", "index", step->index, "tag", step->tag,
                                     "kind", "tsopt", "bond_changes", json_text(changes));
}

static void report_search(const Pipeline *pipeline, const ReactionStep *step, json_t *entry) {
    const char *prefix = pipeline->options->irc.prefix;
    g_autofree char *changes = irc_changes(&pipeline->task, step);
    json_object_update_new(
        entry,
        json_pack("{s:s, s:{s:o?, s:o}}", "optimizer", ts_method_names[step->method], "ts_imag",
                  "n_imag", step->imaginary ? json_integer(step->imaginary->len) : NULL,
                  "frequencies_cm", report_wavenumbers(step->imaginary, G_MAXUINT)));
    if (!step->irc)
        return;
    json_object_update_new(
        entry,
        json_pack("{s:o, s:o, s:o}", "irc_plot",
                  json_text_printf("%s/%sirc_plot.png", step->irc_directory, prefix), "irc_traj",
                  json_text_printf("%s/%sfinished_irc_trj.xyz", step->irc_directory, prefix),
                  "irc_bond_changes", json_text(changes)));
    if (step->segment)
        json_object_set_new(
            entry, "environment_drift",
            json_pack("{s:o, s:o, s:o}", "reactant_shift_kcal",
                      json_rounded(step->drift.energy * KCAL_PER_HARTREE, 2), "rms_angstrom",
                      json_rounded(step->drift.rms * ANGSTROM_PER_BOHR, 3), "max_angstrom",
                      json_rounded(step->drift.max * ANGSTROM_PER_BOHR, 3)));
}

static bool report_steps(const Pipeline *pipeline, json_t *summary, Error *error) {
    json_t *entries = json_array();
    json_object_set_new(summary, "post_segments", entries);
    for (guint i = 0; i < pipeline->result->steps->len; i++) {
        const ReactionStep *step = pipeline->result->steps->pdata[i];
        const Frames *path = step->segment ? step->segment->mep.frames : NULL;
        json_t *entry = describe_step_head(&pipeline->task, step);
        json_array_append_new(entries, entry);
        json_object_update_new(
            entry, json_pack("{s:o, s:o}", "mep_barrier_kcal",
                             json_finite(path ? frames_kcal(path, frames_top(path)) : NAN),
                             "mep_delta_kcal", json_finite(path ? frames_kcal(path, -1) : NAN)));
        if (step->searched)
            report_search(pipeline, step, entry);
        if (step->basin_tested)
            json_object_set_new(entry, "basin", describe_basin(&step->basin));
        if (step->states)
            json_object_set_new(entry, "reacting_distances",
                                describe_distances(&pipeline->task, step));
        if (step->directory)
            json_object_set_new(entry, "post_dir", json_text(step->directory));
        for (EnergyKind kind = 0; kind < N_ENERGY_KINDS; kind++)
            if (step_has_energies(step, kind) &&
                !report_energies(pipeline, step, kind, entry, error))
                return false;
        if (step->refined)
            report_refinement(pipeline, step, json_object_get(entry, "refined"));
    }
    return true;
}

/* A guess of the transition state is one segment without images. */
static void report_guess(const Task *task, const ReactionStep *step, json_t *summary,
                         GString *text) {
    double barrier = step_kcal(step, ENERGY_POTENTIAL, STATE_TS);
    double change = step_kcal(step, ENERGY_POTENTIAL, STATE_PRODUCT);
    g_autofree char *changes = irc_changes(task, step);
    json_t *segment = describe_step_head(task, step);
    json_object_update_new(segment, json_pack("{s:o, s:o}", "barrier_kcal", json_finite(barrier),
                                              "delta_kcal", json_finite(change)));
    json_object_update_new(summary, json_pack("{s:[o], s:i, s:i}", "segments", segment,
                                              "n_segments", 1, "n_images", 0));
    if (!isnan(barrier))
        g_string_append_printf(text,
                               "\nSegment 1 (tsopt): barrier %.2f, change %+.2f kcal/mol\n%s\n",
                               barrier, change, changes);
}

static void report_all_segments(const Pipeline *pipeline, json_t *summary, GString *text) {
    const PipelineResult *result = pipeline->result;
    int n_reactive = 0;
    if (result->path.whole) {
        report_segments(&pipeline->task, &result->path, summary, text);
        for (guint i = 0; i < result->path.segments->len; i++)
            n_reactive += segment_reacts(&g_array_index(result->path.segments, Segment, i));
    } else if (result->steps->len) {
        report_guess(&pipeline->task, result->steps->pdata[0], summary, text);
        n_reactive = 1;
    }
    json_object_set_new(summary, "n_segments_reactive", json_integer(n_reactive));
}

/* The diagrams over all steps, for each kind of energy that every step has. The last is that of the
 * headline. */
static bool report_diagrams(const Pipeline *pipeline, json_t *summary, GString *text,
                            Error *error) {
    const PipelineResult *result = pipeline->result;
    bool unconverged = false;
    for (guint i = 0; i < result->steps->len; i++)
        unconverged |= is_unconverged(result, result->steps->pdata[i]);
    json_t *entries = json_array();
    json_object_set_new(summary, "energy_diagrams", entries);
    if (result->path.whole) {
        g_autoptr(GArray) profile = segments_profile(&result->path);
        Diagram diagram = segments_diagram(&pipeline->task, &result->path, profile);
        json_array_append_new(entries, diagram_describe(&diagram));
    }
    for (EnergyKind kind = 0; kind < N_ENERGY_KINDS; kind++) {
        g_autoptr(GArray) profile = pipeline_profile(result, kind);
        if (!profile)
            continue;
        g_autofree char *name = g_strconcat(kinds[kind].name, "_all", NULL);
        Diagram diagram = {pipeline->task.place.directory, name,         kinds[kind].axis,
                           (const double *)profile->data,  profile->len, unconverged};
        if (!diagram_draw(&diagram, error))
            return false;
        json_array_append_new(entries, diagram_describe(&diagram));
        diagram_print(&diagram, kinds[kind].title, text);
    }
    json_object_set(
        summary, "image",
        json_object_get(json_array_get(entries, json_array_size(entries) - 1), "image"));
    return true;
}

static bool draw_whole_irc(const Pipeline *pipeline, Error *error) {
    g_autoptr(Frames) whole = frames_new(task_potential(&pipeline->task), pipeline->x);
    for (guint i = 0; i < pipeline->result->steps->len; i++) {
        const ReactionStep *step = pipeline->result->steps->pdata[i];
        if (step->irc)
            frames_append(whole, step->irc, 0, frames_count(step->irc) - 1);
    }
    return !frames_count(whole) ||
           draw_profile(&pipeline->task, "irc_plot_all.png", "IRC frame", whole, error);
}

static GPtrArray *list_shortfalls(const PipelineResult *result) {
    GPtrArray *reasons = strings_new();
    for (guint i = 0; i < result->checks->len; i++) {
        const PipelineCheck *check = &g_array_index(result->checks, PipelineCheck, i);
        if (!check->passed)
            g_ptr_array_insert(reasons, check == first_failure(result) ? 0 : -1,
                               g_strjoin(": ", check->name, check->detail, NULL));
    }
    if (!result->headline.found && !reasons->len)
        g_ptr_array_add(reasons, g_strdup("no barrier was found"));
    return reasons;
}

static const char *success_caveat(const Pipeline *pipeline) {
    const GPtrArray *steps = pipeline->result->steps;
    if (pipeline->options->with_ts)
        return "That describes the transition state, and not the accuracy of the level.";
    for (guint i = 0; i < steps->len; i++)
        if (((const ReactionStep *)steps->pdata[i])->basin.moved)
            return "The barrier is that of a search from the path's highest image, once the "
                   "environment had settled; --tsopt would verify it.";
    return "The barrier is that of the path's highest image; --tsopt would verify it.";
}

static const char *headline_level(const Pipeline *pipeline) {
    EnergyKind kind = pipeline->result->headline.kind;
    if (kind >= ENERGY_REFINED)
        return pipeline->trainer->upper_model->name;
    return kind >= ENERGY_DFT ? pipeline->options->dft.method
                              : pipeline->task.calculator->model->name;
}

/* A transition state alone does not say which of its ends is the reactant. */
static char *success_sentence(const Pipeline *pipeline) {
    const Headline *headline = &pipeline->result->headline;
    double barrier = headline->barrier * KCAL_PER_HARTREE;
    double change = headline->reaction_energy * KCAL_PER_HARTREE;
    g_autofree char *figures =
        pipeline->result->conformers ? ensemble_phrase(pipeline)
        : pipeline->options->mode == MODE_TS_GUESS
            ? g_strdup_printf("%.1f kcal/mol from the higher end, and of %.1f from the lower",
                              barrier, barrier - change)
            : g_strdup_printf("%.1f kcal/mol, and %+.1f overall", barrier, change);
    g_autofree char *regions =
        pipeline->result->regions ? regions_sentence(pipeline) : g_strdup("");
    return g_strdup_printf("%s: a %s barrier of %s, at %s.%s %s",
                           pipeline->options->with_ts ? "Verified" : "Path converged",
                           energy_is_gibbs(headline->kind) ? "free-energy" : "potential-energy",
                           figures, headline_level(pipeline), regions, success_caveat(pipeline));
}

static void report_verdict(const Pipeline *pipeline, const GPtrArray *reasons, json_t *summary,
                           GString *text) {
    const PipelineResult *result = pipeline->result;
    const Headline *headline = &result->headline;
    const char *status = pipeline_status_names[result->status];
    g_autofree char *verdict = reasons->len ? g_strconcat("Not verified. ", reasons->pdata[0], NULL)
                                            : success_sentence(pipeline);
    json_object_update_new(
        summary, json_pack("{s:s, s:o, s:s, s:o}", "status", status, "verdict", json_text(verdict),
                           "execution_status", result->finished ? "completed" : "failed",
                           "scientific_status_reasons", json_text_array(reasons)));
    if (headline->found)
        json_object_update_new(
            summary,
            json_pack("{s:{s:i, s:f, s:s, s:o}, s:f}", "rate_limiting_step", "segment",
                      headline->segment, "barrier_kcal", headline->barrier * KCAL_PER_HARTREE,
                      "method", headline->of_path ? "MEP" : kinds[headline->kind].name, "level",
                      json_text(headline_level(pipeline)), "overall_reaction_energy_kcal",
                      headline->reaction_energy * KCAL_PER_HARTREE));
    if (result->hint)
        json_object_set_new(summary, "hint", json_text(result->hint));
    g_string_append_printf(text, "Verdict: %s\n", verdict);
    log_line(pipeline->task.log, LOG_MILESTONE, "\nResult: %s. %s", status, verdict);
}

bool report_pipeline(const Pipeline *pipeline, json_t *summary, GString *text, Error *error) {
    g_autoptr(GPtrArray) reasons = list_shortfalls(pipeline->result);
    report_verdict(pipeline, reasons, summary, text);
    report_progress(pipeline->result, summary);
    report_all_segments(pipeline, summary, text);
    report_methods(pipeline, summary);
    report_model(pipeline->task.calculator, summary);
    if (pipeline->result->conformers)
        report_ensemble(pipeline, summary, text);
    if (pipeline->result->regions)
        report_regions(pipeline, summary, text);
    if (pipeline->trainer)
        report_trainer(pipeline->trainer, pipeline->result->conformers, summary, text);
    if (!report_steps(pipeline, summary, error) ||
        !report_diagrams(pipeline, summary, text, error) || !draw_whole_irc(pipeline, error))
        return false;
    for (guint i = 0; i < pipeline->result->steps->len; i++)
        print_step(&pipeline->task, pipeline->result->steps->pdata[i], text);
    text_append_list(text, "Checks that failed", reasons);
    if (!report_page(pipeline, summary, error))
        return false;
    json_object_set_new(summary, "key_output_files",
                        json_pack("{s:s, s:s, s:s}", "report.html", "the result, as one page",
                                  "summary.log", "the same in text", "segments",
                                  "each step's structures and stages"));
    return true;
}
