#include "workflow/path/path_splitting.h"

#include "math/vector.h"
#include "workflow/bond_changes.h"
#include "workflow/driver.h"

typedef struct {
    const Task *task;
    const SplitOptions *options;
    SegmentsResult *result;
    int n_kinks; /* in a row */
} Splitter;

void segments_result_clear(SegmentsResult *result) {
    for (guint i = 0; result->segments && i < result->segments->len; i++) {
        mep_clear(&g_array_index(result->segments, Segment, i).mep);
        g_array_unref(g_array_index(result->segments, Segment, i).bond_changes);
    }
    g_clear_pointer(&result->segments, g_array_unref);
    g_clear_pointer(&result->whole, frames_free);
}

void segments_add(const Task *task, SegmentsResult *result, Mep *mep, bool is_bridge) {
    Segment segment = {*mep, is_bridge, task_bond_changes_along(task, mep->frames)};
    if (!result->segments)
        result->segments = g_array_new(FALSE, FALSE, sizeof(Segment));
    g_array_append_val(result->segments, segment);
    mep->frames = NULL;
}

static double distance(const Splitter *splitter, const double *a, const double *b) {
    return core_distance(task_potential(splitter->task), a, b);
}

static void keep(Splitter *splitter, Mep *mep, bool is_bridge) {
    segments_add(splitter->task, splitter->result, mep, is_bridge);
    const GArray *segments = splitter->result->segments;
    if (segment_reacts(&g_array_index(segments, Segment, segments->len - 1)))
        splitter->n_kinks = 0;
}

static bool add_path(Splitter *splitter, const double *from, const double *to, bool is_bridge,
                     Error *error) {
    MepOptions own = splitter->options->mep;
    g_auto(Mep) mep = {0};
    if (is_bridge) {
        own.path.n_inner = splitter->options->n_bridge_nodes;
        own.path.climb = false;
    }
    log_line(splitter->task->log, LOG_MILESTONE, "%s", is_bridge ? "Bridge:" : "Step:");
    if (!mep_find(splitter->task, from, to, &own, &mep, error))
        return false;
    keep(splitter, &mep, is_bridge);
    return true;
}

/* A change of shape without a reaction: interpolated images, each minimised. */
static bool add_kink(Splitter *splitter, const double *from, const double *to, Error *error) {
    const Task *task = splitter->task;
    int n_gaps = splitter->options->n_kink_nodes + 1;
    g_autoptr(Metric) metric = metric_new(task_potential(task));
    g_autofree double *x = vector_new(task_dimension(task));
    g_auto(Mep) mep = {frames_new(task_potential(task), from), true, false, 0};
    log_line(task->log, LOG_MILESTONE, "Kink: no bond changes over this top");
    for (int i = 0; i <= n_gaps; i++) {
        double energy = 0;
        bool converged = false;
        if (i > 0 && i < n_gaps)
            interpolate(metric, from, to, (double)i / n_gaps, x);
        else
            vector_assign(task_dimension(task), x, i ? to : from);
        if (!driver_minimise(task, &splitter->options->mep.ends.search, x, &energy, &converged,
                             error))
            return false;
        frames_add(mep.frames, x, energy);
        mep.converged &= converged;
    }
    keep(splitter, &mep, false);
    return true;
}

/* The minimum on one side of the top (`side` is -1 or 1); `end` itself if it is that one. */
static double *relax_beside(const Splitter *splitter, const Frames *frames, int side,
                            const double *end, Error *error) {
    const Task *task = splitter->task;
    int last = side < 0 ? 0 : frames_count(frames) - 1;
    int index = frames_top(frames) + side;
    while (splitter->options->from_minima && index != last &&
           frames_energy(frames, index + side) < frames_energy(frames, index))
        index += side;
    g_autofree double *x = frames_geometry(frames, index);
    double energy = 0;
    bool converged = false;
    if (!driver_minimise(task, &splitter->options->mep.ends.search, x, &energy, &converged, error))
        return NULL;
    if (!converged)
        log_warning(task->log, "a minimisation beside a path's top did not converge");
    if (distance(splitter, x, end) < SAME_MINIMUM && !task_bonds_differ(task, x, end))
        vector_assign(task_dimension(task), x, end);
    return g_steal_pointer(&x);
}

static bool split(Splitter *splitter, const double *from, const double *to, int depth,
                  Error *error);

static bool join(Splitter *splitter, const double *from, const double *to, int depth,
                 Error *error) {
    if (task_bonds_differ(splitter->task, from, to))
        return split(splitter, from, to, depth, error);
    return distance(splitter, from, to) <= splitter->options->bridge ||
           add_path(splitter, from, to, true, error);
}

static bool split_at_top(Splitter *splitter, const double *from, const double *to, Mep *mep,
                         int depth, Error *error) {
    const Task *task = splitter->task;
    size_t size = task_dimension(task) * sizeof *from;
    g_autofree double *left = relax_beside(splitter, mep->frames, -1, from, error);
    g_autofree double *right = left ? relax_beside(splitter, mep->frames, 1, to, error) : NULL;
    if (!right)
        return false;
    bool reacts = task_bonds_differ(task, left, right);
    bool too_kinked = !reacts && ++splitter->n_kinks >= splitter->options->max_kinks;
    if (too_kinked)
        log_warning(task->log,
                    "%d tops in a row change no bond, so that stretch is left as one path",
                    splitter->n_kinks);
    if (too_kinked || (memcmp(left, from, size) == 0 && memcmp(right, to, size) == 0)) {
        keep(splitter, mep, false);
        return true;
    }
    return join(splitter, from, left, depth + 1, error) &&
           (reacts ? add_path(splitter, left, right, false, error)
                   : add_kink(splitter, left, right, error)) &&
           join(splitter, right, to, depth + 1, error);
}

static bool split(Splitter *splitter, const double *from, const double *to, int depth,
                  Error *error) {
    g_auto(Mep) mep = {0};
    log_line(splitter->task->log, LOG_MILESTONE, "Path, at depth %d:", depth);
    if (!mep_find(splitter->task, from, to, &splitter->options->mep, &mep, error))
        return false;
    int top = frames_top(mep.frames);
    if (depth < splitter->options->max_depth && top > 0 && top < frames_count(mep.frames) - 1)
        return split_at_top(splitter, from, to, &mep, depth, error);
    keep(splitter, &mep, false);
    return true;
}

static bool split_all(const Task *task, const GPtrArray *ends, const SplitOptions *options,
                      SegmentsResult *result, Error *error) {
    Splitter splitter = {task, options, result, 0};
    for (guint i = 1; i < ends->len; i++) {
        if (distance(&splitter, ends->pdata[i - 1], ends->pdata[i]) < SAME_MINIMUM / 5)
            log_warning(task->log, "structures %u and %u are the same, so no path joins them", i,
                        i + 1);
        else if (!split(&splitter, ends->pdata[i - 1], ends->pdata[i], 0, error))
            return false;
    }
    return result->segments ||
           fail(error, ERROR_INPUT,
                "give different minima, or --no-preopt to keep them as they are",
                "the ends of the path are one and the same structure");
}

static bool write_step(const Task *task, const Segment *segment, guint number,
                       const SplitOptions *options, Error *error) {
    const Frames *frames = segment->mep.frames;
    g_autofree char *name = g_strdup_printf("segment %u", number);
    g_autofree char *path_stem = g_strdup_printf("mep_seg_%02u", number);
    g_autofree char *top_stem = g_strdup_printf("hei_seg_%02u", number);
    if (!segment_reacts(segment) && !segment->mep.converged)
        log_warning(task->log, "%s, in which no bond changes, did not converge", name);
    return !segment_reacts(segment) ||
           (mep_review(task, &segment->mep, &options->mep, name, error) &&
            task_write_frames(task, path_stem, frames, error) &&
            task_write_frame(task, top_stem, frames, frames_top(frames), error));
}

static void stitch(const Task *task, Frames *whole, const Frames *frames,
                   const SplitOptions *options) {
    const Potential *potential = task_potential(task);
    for (int i = 0; i < frames_count(frames); i++) {
        g_autofree double *x = frames_geometry(frames, i);
        g_autofree double *last = frames_count(whole) ? frames_geometry(whole, -1) : NULL;
        if (last && i == 0 && core_distance(potential, x, last) <= options->stitch)
            continue;
        if (last && options->mep.ends.superpose)
            superpose_if_free(potential, x, last);
        frames_add(whole, x, frames_energy(frames, i));
    }
}

void segments_stitch(const Task *task, const SplitOptions *options, SegmentsResult *result) {
    const Segment *segments = (const Segment *)result->segments->data;
    result->whole = frames_new(task_potential(task), segments[0].mep.frames->base);
    for (guint i = 0; i < result->segments->len; i++)
        stitch(task, result->whole, segments[i].mep.frames, options);
}

static void print_segment(const Task *task, const Segment *segment, guint number) {
    const Frames *frames = segment->mep.frames;
    g_autofree char *text = bond_changes_text(segment->bond_changes, task_system(task)->numbers, 1);
    log_line(task->log, LOG_MILESTONE, "%s %u: barrier %.2f and change %+.2f kcal/mol\n%s",
             segment->is_bridge ? "Bridge" : "Segment", number,
             frames_kcal(frames, frames_top(frames)), frames_kcal(frames, -1), text);
}

bool segments_find(const Task *task, const GPtrArray *ends, const SplitOptions *options,
                   SegmentsResult *result, Error *error) {
    g_autofree bool *reacting = g_new0(bool, task_potential(task)->n_atoms);
    if (!split_all(task, ends, options, result, error))
        return false;
    for (guint i = 0; i < result->segments->len; i++) {
        const Segment *segment = &g_array_index(result->segments, Segment, i);
        print_segment(task, segment, i + 1);
        bond_changes_mark(segment->bond_changes, reacting);
        result->converged &=
            segment->mep.converged && (!segment_reacts(segment) || options->mep.refined_later ||
                                       !mep_failed_to_climb(&segment->mep, &options->mep));
        if (!write_step(task, segment, i + 1, options, error))
            return false;
    }
    warn_of_near_cuts(task_system(task), reacting, task->log);
    segments_stitch(task, options, result);
    return task_write_frames(task, "mep", result->whole, error);
}

bool stage_path_search(const Task *task, GPtrArray *ends, const SplitOptions *options,
                       SegmentsResult *result, Error *error) {
    result->converged = true;
    return endpoints_prepare(task, ends, &options->mep.ends, &result->converged, error) &&
           segments_find(task, ends, options, result, error);
}

void profile_add_step(GArray *energies, const double step[3]) {
    guint skipped = energies->len > 0;
    g_array_append_vals(energies, step + skipped, 3 - skipped);
}

GArray *segments_profile(const SegmentsResult *result) {
    const Frames *whole = result->whole;
    GArray *energies = g_array_new(FALSE, FALSE, sizeof(double));
    double step[] = {frames_energy(whole, 0), frames_energy(whole, frames_top(whole)), 0};
    for (guint i = 0; i < result->segments->len; i++) {
        const Segment *segment = &g_array_index(result->segments, Segment, i);
        if (!segment_reacts(segment))
            continue;
        step[1] = frames_energy(segment->mep.frames, frames_top(segment->mep.frames));
        step[2] = frames_energy(segment->mep.frames, -1);
        profile_add_step(energies, step);
    }
    if (!energies->len)
        profile_add_step(energies, step);
    g_array_index(energies, double, energies->len - 1) = frames_energy(whole, -1);
    return energies;
}
