#include "workflow/pmf/pmf.h"

#include "math/threads.h"
#include "workflow/bond_changes.h"
#include "workflow/pmf/replicas.h"

typedef struct {
    const Umbrella *umbrella;
    const PmfOptions *options;
    GPtrArray *replicas;
    GPtrArray *windows;    /* of them all; gather_windows keeps it up to date */
    GPtrArray *potentials; /* by worker */
    GPtrArray *due;        /* the windows of this round, the longest first */
    bool is_placing;       /* this round only lets new windows settle */
} Sampler;

static void archive_windows(Archive *archive, void *context) {
    Sampler *sampler = context;
    sampler->is_placing = archive_int(archive, sampler->is_placing);
    replicas_archive(archive, sampler->umbrella, sampler->replicas);
}

static void gather_windows(Sampler *sampler) {
    g_ptr_array_set_size(sampler->windows, 0);
    g_ptr_array_extend_and_steal(sampler->windows, replicas_windows(sampler->replicas));
}

static bool add_replicas(Sampler *sampler, int count, Error *error) {
    bool ok = true;
    for (int i = 0; ok && i < count; i++) {
        ok = replicas_begin_another(sampler->umbrella, sampler->options->path,
                                    sampler->options->top, sampler->replicas, error);
        sampler->is_placing = true;
    }
    gather_windows(sampler);
    return ok;
}

static int segments_in(double time) {
    return (int)CLAMP(round(time / SEGMENT_TIME), 1, G_MAXINT / 100);
}

static int segments_planned(const Sampler *sampler) {
    int sum = 0;
    for (guint i = 0; i < sampler->windows->len; i++)
        sum += ((const Window *)sampler->windows->pdata[i])->goal;
    return sum;
}

/* A task of a job array cannot see the whole profile. It runs a window until its mean force is
 * known so well that the target would be met if all the others' were. */
static bool needs_more_alone(const Sampler *sampler, const Window *window) {
    const Umbrella *umbrella = sampler->umbrella;
    UmbrellaSamples samples = window_samples(umbrella, window);
    double variance = 4 * umbrella->kt * window->k *
                      series_variance_of_mean(samples.values, samples.n_values, umbrella->block);
    return variance * sampler->windows->len / 2 >
               pow(sampler->options->target_error * sampler->replicas->len, 2) &&
           !reaction_watch_has_seen(&window->watch) &&
           2 * window->goal < segments_in(sampler->options->most_time) / (int)sampler->windows->len;
}

static bool run_window(int index, int worker, void *context, Error *error) {
    const Sampler *sampler = context;
    const Umbrella *umbrella = sampler->umbrella;
    const ReactionCoordinate *coordinate = &umbrella->coordinate;
    Window *window = sampler->due->pdata[index];
    double centre = coordinate->direction * window->centre * variable_scale(&coordinate->variable);
    for (;;) {
        if (!window_run(umbrella, window, sampler->potentials->pdata[worker],
                        sampler->is_placing ? NULL : umbrella->task->checkpoints, error)) {
            error_prefix(error, "in the window at %.2f %s: ", centre,
                         variable_unit(&coordinate->variable));
            return false;
        }
        if (!sampler->options->share.n_tasks || sampler->is_placing ||
            !needs_more_alone(sampler, window))
            break;
        window->goal += window->goal / 2;
    }
    log_line(umbrella->task->log, LOG_PROGRESS, "%s %d/%u: the window at %.2f %s has %.1f ps",
             sampler->is_placing ? "Placing" : "Sampling", index + 1, sampler->due->len, centre,
             variable_unit(&coordinate->variable),
             window_length(umbrella, window) * SEGMENT_TIME / TIME_PER_PICOSECOND);
    return true;
}

static int longest_first(const void *first, const void *second, void *umbrella) {
    const Window *a = first;
    const Window *b = second;
    return (b->goal - window_length(umbrella, b)) - (a->goal - window_length(umbrella, a));
}

static bool run_round(Sampler *sampler, Error *error) {
    const Umbrella *umbrella = sampler->umbrella;
    ArrayTask share = sampler->options->share;
    g_autoptr(GPtrArray) due = sampler->due = g_ptr_array_new();
    for (guint i = 0; i < sampler->windows->len; i++) {
        Window *window = sampler->windows->pdata[i];
        bool is_own =
            sampler->is_placing || !share.n_tasks || (int)i % share.n_tasks == share.task - 1;
        if (is_own && !window->retired && window_length(umbrella, window) < window->goal)
            g_ptr_array_add(due, window);
    }
    g_ptr_array_sort_values_with_data(due, longest_first, (void *)umbrella);
    int n_workers = MIN(calculator_concurrency(umbrella->task->calculator), (int)due->len);
    while ((int)sampler->potentials->len < n_workers) {
        Potential *clone = potential_clone(task_potential(umbrella->task), error);
        if (!clone)
            return false;
        g_ptr_array_add(sampler->potentials, clone);
    }
    return threads_work_list((int)due->len, n_workers, run_window, sampler, error);
}

bool pmf_window_went_astray(const Umbrella *umbrella, const Window *window) {
    const ReactionCoordinate *coordinate = &umbrella->coordinate;
    return reaction_watch_has_seen(&window->watch) &&
           (!window->id ||
            (window->centre >= coordinate->start && window->centre <= coordinate->end));
}

/* Returns whether the profile can still be had. */
static bool retire_reacted(const Sampler *sampler) {
    bool sound = true;
    for (guint i = 0; i < sampler->windows->len; i++) {
        Window *window = sampler->windows->pdata[i];
        window->retired |= reaction_watch_has_seen(&window->watch);
        sound &= !pmf_window_went_astray(sampler->umbrella, window);
    }
    return sound;
}

static bool give_least_time(const Sampler *sampler) {
    bool any = false;
    for (guint i = 0; i < sampler->windows->len; i++) {
        Window *window = sampler->windows->pdata[i];
        if (window->retired || window->goal > window->n_settling)
            continue;
        window->goal += segments_in(sampler->options->window_time);
        any = true;
    }
    return any;
}

/* Longer windows come first, for they lower the spread between the replicas too. Returns whether
 * there is to be another round, and in *n_new how many replicas it is to add. */
static bool plan_round(Sampler *sampler, int *n_new) {
    const Umbrella *umbrella = sampler->umbrella;
    double target = sampler->options->target_error;
    int planned = segments_planned(sampler);
    int budget = segments_in(sampler->options->most_time) - planned;
    *n_new = 0;
    if (!retire_reacted(sampler))
        return false;
    sampler->is_placing =
        (budget > 0 || sampler->is_placing) && replicas_extend(umbrella, sampler->replicas);
    gather_windows(sampler);
    if (sampler->is_placing || give_least_time(sampler))
        return true;
    g_auto(PmfAnalysis) analysis = pmf_analyse(umbrella, sampler->replicas);
    if (analysis.profile.top >= 0)
        log_line(umbrella->task->log, LOG_MILESTONE,
                 "After %.0f ps in %d windows of %d replica%s the barrier is %.2f ± %.2f kcal/mol",
                 planned * SEGMENT_TIME / TIME_PER_PICOSECOND, analysis.survey.n,
                 analysis.n_replicas, plural_ending(analysis.n_replicas),
                 analysis.barrier.value * KCAL_PER_HARTREE,
                 sqrt(analysis.barrier.variance) * KCAL_PER_HARTREE);
    if (pmf_allocate(umbrella, &analysis, target, budget))
        return true;
    double least_cost = (double)analysis.survey.n / analysis.n_replicas *
                        segments_in(sampler->options->window_time);
    *n_new = (int)fmin(pmf_replicas_wanted(&analysis, target), fmax(budget / least_cost, 0));
    return *n_new > 0;
}

static bool sample(Sampler *sampler, Error *error) {
    const Umbrella *umbrella = sampler->umbrella;
    const CollectiveVariable *variable = &umbrella->coordinate.variable;
    g_autoptr(Checkpoint) checkpoint =
        task_checkpoint(umbrella->task, "umbrella", umbrella->reactant, archive_windows, sampler);
    checkpoint_depend(checkpoint, variable, sizeof *variable);
    if (!checkpoint_load(checkpoint, NULL, error))
        return false;
    int n_new = sampler->replicas->len ? 0 : sampler->options->n_replicas;
    do {
        if (!add_replicas(sampler, n_new, error) || !checkpoint_save(checkpoint, true, error) ||
            !run_round(sampler, error))
            return false;
        if (sampler->options->share.n_tasks && !sampler->is_placing)
            return true;
    } while (plan_round(sampler, &n_new) &&
             (sampler->is_placing || !sampler->options->only_places));
    return checkpoint_save(checkpoint, true, error);
}

const Window *pmf_window_of_state(const PmfResult *result, int state) {
    const FreeEnergyProfile *profile = &result->analysis.profile;
    int points[] = {profile->reactant, profile->top, profile->product};
    const Survey *survey = &result->analysis.replicas->survey;
    return survey->windows[survey_nearest(survey, profile->values[points[state]])];
}

static bool write_snapshot(const Umbrella *umbrella, const Window *window, const char *stem,
                           Error *error) {
    g_autofree double *x = md_state_geometry(&window->state, umbrella->dynamics);
    return task_write_geometry(umbrella->task, stem, x, NAN, error);
}

static bool conclude(const PmfOptions *options, PmfResult *result, Error *error) {
    static const char *const stems[] = {"reactant", "top", "product"};
    const Umbrella *umbrella = &result->umbrella;
    const Window *astray = NULL;
    for (guint i = 0; i < result->windows->len; i++) {
        const Window *window = result->windows->pdata[i];
        result->time += window_length(umbrella, window) * SEGMENT_TIME;
        astray = !astray && pmf_window_went_astray(umbrella, window) ? window : astray;
    }
    if (astray)
        return write_snapshot(umbrella, astray, "side_reaction", error) &&
               pmf_judge(options, result, error);
    result->analysis = pmf_analyse(umbrella, result->replicas);
    result->errors = pmf_profile_errors(umbrella, &result->analysis);
    for (int state = 0; pmf_has_barrier(result) && state < 3; state++)
        if (!write_snapshot(umbrella, pmf_window_of_state(result, state), stems[state], error))
            return false;
    return pmf_judge(options, result, error);
}

bool stage_pmf(const Task *task, const double *x, const ReactionCoordinate *coordinate,
               const PmfOptions *options, PmfResult *result, Error *error) {
    *result =
        (PmfResult){umbrella_new(task, coordinate, x, options->kt, options->seed), replicas_new(),
                    g_ptr_array_new(), .checks = g_array_new(FALSE, FALSE, sizeof(PmfCheck))};
    g_autoptr(GPtrArray) potentials =
        g_ptr_array_new_with_free_func((GDestroyNotify)potential_free);
    g_autofree char *label = variable_label(task_system(task), &coordinate->variable);
    double scale = coordinate->direction * variable_scale(&coordinate->variable);
    log_line(task->log, LOG_MILESTONE, "Coordinate: %s, from %.2f to %.2f %s", label,
             scale * coordinate->start, scale * coordinate->end,
             variable_unit(&coordinate->variable));
    return sample(&(Sampler){&result->umbrella, options, result->replicas, result->windows,
                             potentials, .is_placing = true},
                  error) &&
           (options->share.n_tasks || options->only_places || conclude(options, result, error));
}

void pmf_result_clear(PmfResult *result) {
    for (guint i = 0; result->checks && i < result->checks->len; i++)
        g_free(g_array_index(result->checks, PmfCheck, i).detail);
    g_clear_pointer(&result->checks, g_array_unref);
    pmf_analysis_clear(&result->analysis);
    g_clear_pointer(&result->windows, g_ptr_array_unref);
    g_clear_pointer(&result->replicas, g_ptr_array_unref);
    umbrella_clear(&result->umbrella);
    g_free(result->errors);
    g_free(result->remedy);
}
