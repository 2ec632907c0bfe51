#include "report/pmf.h"

#include "report/methods.h"
#include "report/model.h"
#include "report/refinement.h"
#include "report/variables.h"
#include "workflow/bond_changes.h"

enum { POINTS_PER_ENTRY = 4 }; /* profile.csv has them all */

static json_t *kcal(double hartree) {
    return json_rounded(hartree * KCAL_PER_HARTREE, 3);
}

static json_t *describe_coordinate(const PmfResult *result) {
    const CollectiveVariable *variable = &result->umbrella.coordinate.variable;
    g_autofree char *label = variable_label(task_system(result->umbrella.task), variable);
    json_t *entry = report_variable_kind(variable);
    json_object_update_new(entry, json_pack("{s:s, s:o}", "label", label, "atoms_1based",
                                            report_variable_atoms(variable)));
    const FreeEnergyProfile *profile = &result->analysis.profile;
    if (pmf_has_barrier(result))
        json_object_update_new(
            entry,
            json_pack("{s:o, s:o, s:o}", "reactant",
                      json_rounded(pmf_shown(result, profile->values[profile->reactant]), 3), "top",
                      json_rounded(pmf_shown(result, profile->values[profile->top]), 3), "product",
                      json_rounded(pmf_shown(result, profile->values[profile->product]), 3)));
    return entry;
}

static json_t *describe_profile(const PmfResult *result) {
    const FreeEnergyProfile *profile = &result->analysis.profile;
    json_t *points = json_array();
    for (int i = MAX(profile->top, 0) % POINTS_PER_ENTRY; i < profile->n_points;
         i += POINTS_PER_ENTRY)
        if (isfinite(profile->energies[i]))
            json_array_append_new(points,
                                  json_pack("{s:o, s:o, s:o}", "coordinate",
                                            json_rounded(pmf_shown(result, profile->values[i]), 3),
                                            "free_energy_kcal", kcal(profile->energies[i]),
                                            "error_kcal", kcal(result->errors[i])));
    return points;
}

static json_t *describe_checks(const PmfResult *result) {
    json_t *checks = json_array();
    for (guint i = 0; i < result->checks->len; i++) {
        const PmfCheck *check = &g_array_index(result->checks, PmfCheck, i);
        json_array_append_new(checks, json_pack("{s:s, s:b, s:o}", "name", check->name, "passed",
                                                check->passed, "detail", json_text(check->detail)));
    }
    return checks;
}

static json_t *describe_replicas(const PmfAnalysis *analysis) {
    json_t *list = json_array();
    for (int i = 0; i < analysis->n_replicas; i++)
        json_array_append_new(list, json_pack("{s:o, s:o}", "barrier_kcal",
                                              kcal(analysis->replicas[i].barrier), "delta_kcal",
                                              kcal(analysis->replicas[i].reaction_energy)));
    return list;
}

static char *verdict_of(const PmfOptions *options, const PmfResult *result, bool is_refined) {
    const PmfCheck *failure = pmf_first_failure(result);
    const PmfAnalysis *analysis = &result->analysis;
    if (failure)
        return g_strdup_printf("Not verified. %s: %s", failure->name, failure->detail);
    return g_strdup_printf(
        "Converged: a free-energy barrier of %.1f ± %.1f kcal/mol, and %+.1f ± %.1f overall, at %s "
        "and %g K. The errors are those of sampling%s, and leave out that of the level.",
        analysis->barrier.value * KCAL_PER_HARTREE,
        fmax(sqrt(analysis->barrier.variance) * KCAL_PER_HARTREE, 0.05001),
        analysis->reaction_energy.value * KCAL_PER_HARTREE,
        fmax(sqrt(analysis->reaction_energy.variance) * KCAL_PER_HARTREE, 0.05001),
        result->umbrella.task->calculator->model->name, options->kt / HARTREE_PER_KELVIN,
        is_refined ? " and of the correction" : "");
}

static void report_estimates(const PmfOptions *options, const PmfResult *result, json_t *summary) {
    const PmfAnalysis *analysis = &result->analysis;
    bool found = pmf_has_barrier(result);
    Estimate none = {NAN, NAN};
    Estimate barrier = found ? analysis->barrier : none;
    Estimate change = found ? analysis->reaction_energy : none;
    json_object_update_new(
        summary,
        json_pack("{s:o, s:o, s:o, s:o, s:o, s:o, s:i, s:o, s:I}", "barrier_kcal",
                  kcal(barrier.value), "barrier_error_kcal", kcal(sqrt(barrier.variance)),
                  "delta_kcal", kcal(change.value), "delta_error_kcal", kcal(sqrt(change.variance)),
                  "rate_constant_per_s", json_finite(rate_constant(barrier.value, options->kt)),
                  "temperature_k", json_rounded(options->kt / HARTREE_PER_KELVIN, 6), "n_windows",
                  analysis->survey.n, "time_ps",
                  json_rounded(result->time / TIME_PER_PICOSECOND, 1), "seed",
                  (json_int_t)options->seed));
}

static void describe_methods(const PmfOptions *options, const PmfResult *result,
                             const PmfRefinement *refinement, json_t *summary) {
    const Umbrella *umbrella = &result->umbrella;
    const TimeSteps *steps = &umbrella->dynamics->steps;
    g_autofree char *label =
        variable_label(task_system(umbrella->task), &umbrella->coordinate.variable);
    Methods methods = methods_begin(umbrella->task->calculator->model);
    if (refinement) {
        methods_describe_training(&methods, refinement->trainer, refinement->n_training_points);
        g_string_append_printf(methods.text,
                               " The corrected surface was sampled, and its error on %d fresh "
                               "frames is part of the error bars.",
                               refinement->test.n_frames);
    }
    g_string_append_printf(methods.text,
                           " Windows along %s were sampled for %.0f ps in all, at %g K, by ", label,
                           result->time / TIME_PER_PICOSECOND, options->kt / HARTREE_PER_KELVIN);
    methods_cite(&methods, "", "Langevin dynamics");
    methods_cite(&methods, " with ", "multiple time steps");
    g_string_append_printf(
        methods.text,
        " of %g to %g fs, heavier hydrogens, rigid bonds to MM hydrogens, and no cutoff.",
        steps->step / TIME_PER_FEMTOSECOND,
        dynamics_cycle_time(umbrella->dynamics) / TIME_PER_FEMTOSECOND);
    if (umbrella->dynamics->wall.atoms->len)
        g_string_append_printf(methods.text,
                               " A spherical wall of %.1f Å radius held the MM solvent.",
                               umbrella->dynamics->wall.radius * ANGSTROM_PER_BOHR);
    if (result->analysis.mbar) {
        g_string_append_printf(
            methods.text,
            " The equilibrated parts of %d windows in %d independent replica%s were combined by ",
            result->analysis.survey.n, result->analysis.n_replicas,
            plural_ending(result->analysis.n_replicas));
        methods_cite(&methods, "", "MBAR");
        g_string_append(methods.text,
                        result->analysis.n_replicas > 1
                            ? ". Each error is one standard error, the larger of those from the "
                              "correlated samples and from the spread between the replicas."
                            : ", and errors are one standard error, with correlation allowed for.");
    }
    if (pmf_has_barrier(result)) {
        methods_cite(&methods, " The barrier is that of classical ", "transition-state theory");
        g_string_append(methods.text, " with the true masses, from the reactant's basin, "
                                      "without tunnelling, zero-point energy or recrossing.");
    }
    methods_end(&methods, summary);
}

static void report_refined(const PmfRefinement *refinement, json_t *summary, GString *text) {
    const Trainer *trainer = refinement->trainer;
    const CorrectionTest *test = &refinement->test;
    json_t *refined = json_pack(
        "{s:o, s:O, s:O, s:i}", "level", json_text(trainer->upper_model->name), "barrier_kcal",
        json_object_get(summary, "barrier_kcal"), "delta_kcal",
        json_object_get(summary, "delta_kcal"), "n_gradient_calls", trainer_spent(trainer));
    if (test->n_frames)
        json_object_set_new(refined, "test",
                            json_pack("{s:i, s:o, s:o, s:o, s:o}", "n_frames", test->n_frames,
                                      "rms_kcal", kcal(test->spread), "barrier_shift_kcal",
                                      kcal(test->barrier_shift.value), "barrier_error_kcal",
                                      kcal(shift_error(test->barrier_shift)), "delta_error_kcal",
                                      kcal(shift_error(test->reaction_shift))));
    json_object_set_new(summary, "refined", refined);
    report_trainer(trainer, NULL, summary, text);
}

bool report_pmf(const PmfOptions *options, const PmfResult *result, const PmfRefinement *refinement,
                json_t *summary, GString *text, Error *error) {
    const Task *task = result->umbrella.task;
    const PmfCheck *failure = pmf_first_failure(result);
    const char *status = !failure ? "success" : result->analysis.mbar ? "partial" : "failed";
    g_autofree char *verdict = verdict_of(options, result, refinement != NULL);
    json_object_update_new(summary, json_pack("{s:s, s:o, s:o*}", "status", status, "verdict",
                                              json_text(verdict), "hint",
                                              failure ? json_text(failure->hint) : NULL));
    report_estimates(options, result, summary);
    json_object_update_new(
        summary, json_pack("{s:o, s:o, s:o}", "coordinate", describe_coordinate(result), "checks",
                           describe_checks(result), "profile", describe_profile(result)));
    json_object_set_new(summary, "replicas", describe_replicas(&result->analysis));
    json_object_set_new(summary, "barrier_level", json_text(task->calculator->model->name));
    if (refinement)
        report_refined(refinement, summary, text);
    describe_methods(options, result, refinement, summary);
    report_model(task->calculator, summary);
    g_string_append_printf(text, "Verdict: %s\n", verdict);
    log_line(task->log, LOG_MILESTONE, "\nResult: %s. %s", status, verdict);
    if (result->analysis.mbar) {
        if (!pmf_write_files(result, error))
            return false;
        json_object_set_new(summary, "image",
                            json_text_printf("%s/profile.png", task->place.directory));
    }
    return pmf_write_page(result, summary, error);
}
