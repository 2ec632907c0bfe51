#include "workflow/path_splitting.h"

#include "math/vector.h"
#include "workflow/driver.h"

typedef struct {
    const Task *task;
    const SplitOptions *settings;
    GArray *segments;
    int n_kinks; /* in a row */
} Splitter;

static void clear_segment(void *segment) {
    mep_clear(&((Segment *)segment)->mep);
}

GArray *segments_new(void) {
    GArray *segments = g_array_new(FALSE, FALSE, sizeof(Segment));
    g_array_set_clear_func(segments, clear_segment);
    return segments;
}

static double distance(const Splitter *splitter, const double *a, const double *b) {
    return core_distance(splitter->task->level->potential, a, b);
}

/* Takes the path's frames. */
static void keep(Splitter *splitter, Mep *mep, bool is_bridge) {
    g_autofree double *first = frames_geometry(mep->frames, 0);
    g_autofree double *last = frames_geometry(mep->frames, -1);
    Segment segment = {*mep, is_bridge, task_bonds_differ(splitter->task, first, last)};
    g_array_append_val(splitter->segments, segment);
    mep->frames = NULL;
    if (segment.reacts)
        splitter->n_kinks = 0;
}

static bool add_path(Splitter *splitter, const double *from, const double *to, bool is_bridge,
                     Error *error) {
    MepOptions settings = splitter->settings->mep;
    g_auto(Mep) mep = {0};
    if (is_bridge) {
        settings.path.n_inner = splitter->settings->n_bridge_nodes;
        settings.path.climb = false;
    }
    log_line(splitter->task->log, LOG_MILESTONE, "%s", is_bridge ? "Bridge:" : "Step:");
    if (!mep_find(splitter->task, from, to, &settings, &mep, error))
        return false;
    keep(splitter, &mep, is_bridge);
    return true;
}

/* A change of shape without a reaction: interpolated images, each minimised. */
static bool add_kink(Splitter *splitter, const double *from, const double *to, Error *error) {
    const Task *task = splitter->task;
    int n_gaps = splitter->settings->n_kink_nodes + 1;
    g_autoptr(Metric) metric = metric_new(task->level->potential);
    g_autofree double *x = vector_new(task_dimension(task));
    g_auto(Mep) mep = {frames_new(task->level->potential, from), true, false, 0};
    log_line(task->log, LOG_MILESTONE, "Kink: no bond changes over this top");
    for (int i = 0; i <= n_gaps; i++) {
        double energy = 0;
        bool converged = false;
        if (i > 0 && i < n_gaps)
            interpolate(metric, from, to, (double)i / n_gaps, x);
        else
            vector_assign(task_dimension(task), x, i ? to : from);
        if (!driver_minimise(task, &splitter->settings->mep.ends.search, x, &energy, &converged,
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
    while (splitter->settings->from_minima && index != last &&
           frames_energy(frames, index + side) < frames_energy(frames, index))
        index += side;
    g_autofree double *x = frames_geometry(frames, index);
    double energy = 0;
    bool converged = false;
    if (!driver_minimise(task, &splitter->settings->mep.ends.search, x, &energy, &converged, error))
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
    return distance(splitter, from, to) <= splitter->settings->bridge ||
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
    bool too_kinked = !reacts && ++splitter->n_kinks >= splitter->settings->max_kinks;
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
    if (!mep_find(splitter->task, from, to, &splitter->settings->mep, &mep, error))
        return false;
    int top = frames_top(mep.frames);
    if (depth < splitter->settings->max_depth && top > 0 && top < frames_count(mep.frames) - 1)
        return split_at_top(splitter, from, to, &mep, depth, error);
    keep(splitter, &mep, false);
    return true;
}

bool segments_find(const Task *task, const GPtrArray *ends, const SplitOptions *settings,
                   GArray *segments, Error *error) {
    Splitter splitter = {task, settings, segments, 0};
    for (guint i = 1; i < ends->len; i++) {
        if (distance(&splitter, ends->pdata[i - 1], ends->pdata[i]) < SAME_MINIMUM / 5)
            log_warning(task->log, "structures %u and %u are the same, so no path joins them", i,
                        i + 1);
        else if (!split(&splitter, ends->pdata[i - 1], ends->pdata[i], 0, error))
            return false;
    }
    return segments->len || fail(error, ERROR_INPUT,
                                 "give different minima, or --no-preopt to keep them as they are",
                                 "the ends of the path are one and the same structure");
}
