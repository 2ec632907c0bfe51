/* The energies of reactants, transition states and products at each level, and their diagrams. */
#include "workflow/pipeline/stage.h"

#include "report/diagram.h"
#include "workflow/dft.h"

#include <math.h>

typedef enum { PLAIN, GIBBS, DFT, GIBBS_DFT, N_KINDS } Kind;

static const struct {
    const char *key, *old_key; /* in a summary */
    const char *diagram, *axis;
} kinds[] = {
    [PLAIN] = {"mlip", "uma", "MLIP", "ΔE (kcal/mol)"},
    [GIBBS] = {"gibbs_mlip", "gibbs_uma", "G_MLIP", "ΔG (kcal/mol)"},
    [DFT] = {"dft", NULL, "DFT", "ΔE, DFT (kcal/mol)"},
    [GIBBS_DFT] = {"gibbs_dft_mlip", "gibbs_dft_uma", "G_DFT_plus_MLIP", "ΔG, DFT (kcal/mol)"}};

static const char *const labels[] = {"R", "TS", "P"};
static const char *const stems[] = {"reactant", "ts", "product"};

static bool vibrate(const Pipeline *pipeline, const Task *task, const void *x, Frames *frames,
                    Error *error) {
    (void)frames;
    return stage_freq(task, x, &pipeline->plan.freq, error);
}

static bool recompute(const Pipeline *pipeline, const Task *task, const void *x, Frames *frames,
                      Error *error) {
    DftEnergies energies;
    if (!stage_dft(task_system(task), &pipeline->job->settings, x, task->place.directory, task->log,
                   &energies, task->summary, error))
        return false;
    frames_add(frames, x, energies.total);
    return true;
}

/* A stage at each of the three states. */
typedef struct {
    double *x[3];
    Step steps[3];
    Outcome outcomes[3];
} Trio;

static void trio_clear(Trio *trio) {
    for (int state = 0; state < 3; state++) {
        g_free(trio->x[state]);
        step_clear(&trio->steps[state]);
        outcome_clear(&trio->outcomes[state]);
    }
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Trio, trio_clear)

/* `part` is "freq" or "dft". */
static Trio trio_of(const Pipeline *pipeline, const Reaction *reaction, const char *part,
                    const Frames *states) {
    g_autofree char *key = g_strconcat(part, "_out_dir", NULL);
    Trio trio = {0};
    for (int state = 0; state < 3; state++) {
        trio.x[state] = frames_geometry(states, state);
        trio.steps[state] = (Step){.run = g_str_equal(part, "freq") ? vibrate : recompute,
                                   .input = trio.x[state],
                                   .start = trio.x[state]};
        step_place(&trio.steps[state], pipeline, key, "%s/%s/%s",
                   json_get_string(reaction->entry, "tag"), part, labels[state]);
    }
    return trio;
}

/* A correction stays NAN unless all three states have the modes that they should. */
static bool find_corrections(Pipeline *pipeline, const Reaction *reaction, const Frames *states,
                             double corrections[3], Error *error) {
    g_autofree char *name =
        g_strconcat(json_get_string(reaction->entry, "tag"), " frequencies", NULL);
    g_auto(Trio) trio = trio_of(pipeline, reaction, "freq", states);
    if (!pipeline_two_steps(pipeline, trio.steps, trio.outcomes, error) ||
        !pipeline_step(pipeline, &trio.steps[2], &trio.outcomes[2], error))
        return pipeline_tolerate(pipeline, name, error);
    double found[3] = {NAN, NAN, NAN};
    int counts[3] = {0, 0, 0};
    for (int state = 0; state < 3; state++)
        json_unpack(trio.outcomes[state].summary, "{s:i, s:{s:F}}", "n_imaginary", &counts[state],
                    "thermochemistry", "thermal_correction_free_energy_ha", &found[state]);
    if (pipeline_check(pipeline, counts[0] == 0 && counts[1] == 1 && counts[2] == 0, name,
                       "R, TS and P have %d, %d and %d imaginary modes", counts[0], counts[1],
                       counts[2]))
        memcpy(corrections, found, sizeof found);
    return true;
}

static bool find_dft(Pipeline *pipeline, const Reaction *reaction, const Frames *states,
                     double energies[3], Error *error) {
    g_autofree char *name = g_strconcat(json_get_string(reaction->entry, "tag"), " DFT", NULL);
    g_auto(Trio) trio = trio_of(pipeline, reaction, "dft", states);
    for (int state = 0; state < 3; state++) {
        if (!pipeline_step(pipeline, &trio.steps[state], &trio.outcomes[state], error))
            return pipeline_tolerate(pipeline, name, error);
        energies[state] = frames_energy(trio.outcomes[state].frames, 0);
    }
    pipeline_check(pipeline, true, name, "the SCF converged at R, TS and P");
    if (energies[1] < energies[0])
        log_warning(&pipeline->job->log, "%s: the transition state lies below its reactant", name);
    return true;
}

static json_t *write_structures(const Task *task, const Frames *states, Error *error) {
    g_autofree char *inner = task_path(task, "structures");
    json_auto_t *paths = json_object();
    if (!directory_create(inner, error))
        return NULL;
    for (int state = 0; state < 3; state++) {
        g_autofree char *copy = g_build_filename("structures", stems[state], NULL);
        if (!task_write_frame(task, stems[state], states, state, error) ||
            !task_write_frame(task, copy, states, state, error))
            return NULL;
        json_object_set_new(
            paths, labels[state],
            json_sprintf("%s.%s", stems[state], task->place.with_pdb ? "pdb" : "xyz"));
    }
    return json_incref(paths);
}

static bool add_level(const Task *task, const Reaction *reaction, Kind kind,
                      const double energies[3], json_t *structures, Error *error) {
    if (isnan(energies[0] + energies[1] + energies[2]))
        return true;
    g_autoptr(GArray) step = g_array_new(FALSE, FALSE, sizeof(double));
    diagram_add_step(step, energies);
    json_auto_t *diagram = diagram_write(task, kinds[kind].diagram, kinds[kind].axis, step, error);
    if (!diagram)
        return false;
    json_t *kcal = json_object_get(diagram, "energies_kcal");
    json_auto_t *level = json_pack(
        "{s:O, s:O, s:O, s:O, s:O, s:O, s:O}", "labels", json_object_get(diagram, "labels"),
        "energies_au", json_object_get(diagram, "energies_au"), "energies_kcal", kcal,
        "barrier_kcal", json_array_get(kcal, 1), "delta_kcal", json_array_get(kcal, 2), "diagram",
        json_object_get(diagram, "image"), "structures", structures);
    json_object_set(reaction->entry, kinds[kind].key, level);
    if (kinds[kind].old_key)
        json_object_set(reaction->entry, kinds[kind].old_key, level);
    return true;
}

bool pipeline_levels(Pipeline *pipeline, const Reaction *reaction, const Frames *states,
                     Error *error) {
    double energies[N_KINDS][3] = {[DFT] = {NAN, NAN, NAN}};
    double corrections[3] = {NAN, NAN, NAN};
    g_autofree char *directory = g_build_filename(pipeline->job->out_dir, "segments",
                                                  json_get_string(reaction->entry, "tag"), NULL);
    json_auto_t *unlisted = json_object();
    Task task = pipeline->task;
    task.place.directory = directory;
    task.summary = unlisted;
    json_object_set_new(reaction->entry, "post_dir", json_text(directory));
    json_auto_t *structures = write_structures(&task, states, error);
    for (int state = 0; state < 3; state++)
        energies[PLAIN][state] = frames_energy(states, state);
    if (!structures || !add_level(&task, reaction, PLAIN, energies[PLAIN], structures, error) ||
        (pipeline->plan.with_thermo &&
         !find_corrections(pipeline, reaction, states, corrections, error)) ||
        (pipeline->plan.with_dft && !find_dft(pipeline, reaction, states, energies[DFT], error)))
        return false;
    for (int state = 0; state < 3; state++) {
        energies[GIBBS][state] = energies[PLAIN][state] + corrections[state];
        energies[GIBBS_DFT][state] = energies[DFT][state] + corrections[state];
    }
    for (Kind kind = GIBBS; kind < N_KINDS; kind++)
        if (!add_level(&task, reaction, kind, energies[kind], structures, error))
            return false;
    return true;
}

/* The entry of `segments` whose `barrier_kcal`, inside `key` unless that is NULL, is highest. If
 * any `reacts`, only those count. */
static json_t *highest_barrier(const json_t *segments, const char *key, const char *method,
                               bool reacts) {
    json_t *best = NULL;
    for (size_t i = 0; i < json_array_size(segments); i++) {
        json_t *segment = json_array_get(segments, i);
        double barrier =
            json_get_number(key ? json_object_get(segment, key) : segment, "barrier_kcal");
        bool idle = reacts && !key && !json_get_string(segment, "bond_changes")[0];
        if (idle || (best && barrier <= json_get_number(best, "barrier_kcal")))
            continue;
        json_decref(best);
        best = json_pack("{s:O, s:f, s:s}", "segment", json_object_get(segment, "index"),
                         "barrier_kcal", barrier, "method", method);
    }
    return best;
}

static void headline(json_t *summary, json_t *diagram, json_t *slowest) {
    const json_t *kcal = json_object_get(diagram, "energies_kcal");
    json_object_update_new(summary, json_pack("{s:o, s:O, s:O}", "rate_limiting_step", slowest,
                                              "overall_reaction_energy_kcal",
                                              json_array_get(kcal, json_array_size(kcal) - 1),
                                              "image", json_object_get(diagram, "image")));
}

/* Only a level that every step has gets a diagram, and the last of those the headline. */
static bool add_overview(Pipeline *pipeline, Kind kind, Error *error) {
    json_t *summary = pipeline->job->summary;
    const json_t *steps = json_object_get(summary, "post_segments");
    g_autoptr(GArray) energies = g_array_new(FALSE, FALSE, sizeof(double));
    for (size_t i = 0; i < json_array_size(steps); i++) {
        double step[3];
        if (json_unpack(json_array_get(steps, i), "{s:{s:[FFF]}}", kinds[kind].key, "energies_au",
                        &step[0], &step[1], &step[2]) != 0)
            return true;
        diagram_add_step(energies, step);
    }
    if (!energies->len)
        return true;
    g_autofree char *name = g_strconcat(kinds[kind].diagram, "_all", NULL);
    json_t *diagram = diagram_write(&pipeline->task, name, kinds[kind].axis, energies, error);
    if (!diagram)
        return false;
    json_array_append_new(json_object_get(summary, "energy_diagrams"), diagram);
    headline(summary, diagram, highest_barrier(steps, kinds[kind].key, kinds[kind].diagram, true));
    return true;
}

/* The refined steps leave out whatever lies between them, such as a change of shape. */
static void warn_of_gaps(Pipeline *pipeline, const json_t *of_path) {
    const json_t *steps = json_object_get(pipeline->job->summary, "post_segments");
    const json_t *ends = json_object_get(of_path, "energies_au");
    size_t count = json_array_size(steps);
    double before = json_number_value(json_array_get(ends, 0));
    for (size_t i = 0; ends && count && i <= count; i++) {
        double step[] = {json_number_value(json_array_get(ends, json_array_size(ends) - 1)), 0, 0};
        if (i < count && json_unpack(json_array_get(steps, i), "{s:{s:[FFF]}}", "mlip",
                                     "energies_au", &step[0], &step[1], &step[2]) != 0)
            return;
        double gap = (step[0] - before) * KCAL_PER_HARTREE;
        const json_t *drift = json_object_get(json_array_get(steps, i), "environment_drift");
        bool warned = fabs(gap - json_get_number(drift, "reactant_shift_kcal")) < 0.01;
        if (fabs(gap) > LARGE_DRIFT && !warned)
            log_warning(&pipeline->job->log,
                        "%s lies %+.2f kcal/mol from %s, which the barriers and the overall energy "
                        "leave out",
                        i < count ? "a step's reactant" : "the path's end", gap,
                        i ? "the product of the step before it" : "the path's start");
        before = step[2];
    }
}

bool pipeline_overview(Pipeline *pipeline, Error *error) {
    json_t *summary = pipeline->job->summary;
    json_t *of_path = json_array_get(json_object_get(summary, "energy_diagrams"), 0);
    if (of_path)
        headline(summary, of_path,
                 highest_barrier(json_object_get(summary, "segments"), NULL, "MEP",
                                 json_get_number(summary, "n_segments_reactive") > 0));
    warn_of_gaps(pipeline, of_path);
    for (Kind kind = PLAIN; kind < N_KINDS; kind++)
        if (!add_overview(pipeline, kind, error))
            return false;
    return !frames_count(pipeline->irc) || task_plot_frames(&pipeline->task, "irc_plot_all.png",
                                                            "IRC frame", pipeline->irc, 0, error);
}
