#include "workflow/path/mep.h"

#include "chem/geometry.h"
#include "math/vector.h"
#include "workflow/bond_changes.h"

/* An MM atom that moves farther between two images has changed valleys. */
#define ENVIRONMENT_JUMP (1.0 * BOHR_PER_ANGSTROM)

/* Ends nearer than this (bohr, RMS) give a path no direction. */
#define LEAST_DISTANCE 0.02
/* In bohr: what rounding leaves of their superposition. */
#define SAME_ENDS 1e-9

void mep_clear(Mep *mep) {
    g_clear_pointer(&mep->frames, frames_free);
}

typedef struct {
    const Task *task;
    const MepOptions *options;
    Path *path;
    Frames *history; /* every image after every cycle; NULL unless it is wanted */
} PathRun;

static void archive_search(Archive *archive, void *context) {
    PathRun *search = context;
    path_archive(archive, task_potential(search->task), search->path);
    if (search->history)
        frames_archive(archive, search->history);
}

static bool has_same_ends(Archive *archive, const void *context) {
    const PathRun *search = context;
    const Potential *potential = task_potential(search->task);
    size_t n = task_dimension(search->task);
    int last = search->path->n_nodes - 1;
    const double *ends[] = {search->path->nodes[0].state->x, search->path->nodes[last].state->x};
    g_autoptr(Path) path = path_new(potential->n_atoms, ends[0], ends[1], last - 1);
    g_autoptr(Frames) history = search->history ? frames_new(potential, ends[0]) : NULL;
    archive_search(archive, &(PathRun){search->task, search->options, path, history});
    double *stored[] = {path->nodes[0].state->x, path->nodes[last].state->x};
    for (int end = 0; end < 2; end++)
        vector_add(n, stored[end], -1, ends[end]);
    return vector_largest(n, stored[0]) + vector_largest(n, stored[1]) < SAME_ENDS;
}

static void add_nodes(const PathRun *search, Frames *frames) {
    const Path *path = search->path;
    g_autofree double *last = NULL;
    for (const Node *node = path->nodes; node < path->nodes + path->n_nodes; node++) {
        if (!node->state || !node->state->n_cycles)
            continue;
        double *x = vector_copy(task_dimension(search->task), node->state->x);
        if (last && search->options->ends.superpose)
            superpose_if_free(task_potential(search->task), x, last);
        frames_add(frames, x, node->state->energy);
        g_free(last);
        last = x;
    }
}

static void print_cycle(const PathRun *search) {
    const Path *path = search->path;
    double first = path->nodes[0].state->energy; /* hartree */
    int n_grown = 0;
    int n_settled = 0;
    for (const Node *node = path->nodes; node < path->nodes + path->n_nodes; node++) {
        n_grown += node->state != NULL;
        n_settled += node->fixed || node->settled;
    }
    int top = path_top(path);
    if (path->n_cycles % search->options->print_every == 0 || path->status != MINIMUM_RUNNING)
        log_line(search->task->log, LOG_PROGRESS,
                 "cycle %3d  %2d of %d images, %2d settled  top %2d at %+.2f kcal/mol%s",
                 path->n_cycles, n_grown, path->n_nodes, n_settled, top,
                 (path->nodes[top].state->energy - first) * KCAL_PER_HARTREE,
                 path->climb == CLIMB_DONE ? ", climbed" : "");
}

static bool run_cycles(PathRun *search, const double *from, const double *to, Error *error) {
    const Task *task = search->task;
    const PathOptions *options = &search->options->path;
    Path *path = search->path;
    g_autoptr(Checkpoint) checkpoint = task_checkpoint(task, "path", from, archive_search, search);
    int way[] = {(int)options->method, options->n_inner, options->climb};
    checkpoint_depend(checkpoint, to, task_dimension(task) * sizeof *to);
    checkpoint_depend(checkpoint, way, sizeof way);
    checkpoint_recognise_with(checkpoint, has_same_ends);
    if (!checkpoint_load(checkpoint, NULL, error))
        return false;
    bool in_two = path->status == MINIMUM_RUNNING && calculator_concurrency(task->calculator) > 1;
    g_autoptr(Potential) twin = in_two ? potential_clone(task_potential(task), error) : NULL;
    if (in_two && !twin)
        return false;
    while (path->status == MINIMUM_RUNNING) {
        if (!path_cycle(path, task_potential(task), twin, options, error))
            return false;
        print_cycle(search);
        if (search->history)
            add_nodes(search, search->history);
        if (!checkpoint_save(checkpoint, path->status != MINIMUM_RUNNING, error))
            return false;
    }
    return !search->history || task_write_frames(task, "path_cycles", search->history, error);
}

bool mep_find(const Task *task, const double *from, const double *to, const MepOptions *options,
              Mep *mep, Error *error) {
    const Potential *potential = task_potential(task);
    g_autoptr(Path) path = path_new(potential->n_atoms, from, to, options->path.n_inner);
    g_autoptr(Frames) history = options->dump ? frames_new(potential, from) : NULL;
    PathRun search = {task, options, path, history};
    bool ok = run_cycles(&search, from, to, error);
    *mep = (Mep){frames_new(potential, from), path->status == MINIMUM_CONVERGED,
                 path->climb == CLIMB_DONE, path->n_cycles};
    add_nodes(&search, mep->frames);
    Error second; /* the first failure is the one to report */
    if (!ok && frames_count(mep->frames))
        task_write_frames(task, "partial_path", mep->frames, &second);
    return ok;
}

static void warn_of_jumps(const Task *task, const Frames *frames, const char *name) {
    const Potential *potential = task_potential(task);
    double farthest = ENVIRONMENT_JUMP;
    int where[2] = {0, 0}; /* the frame and the atom */
    for (int i = 1; i <= frames_top(frames); i++) {
        g_autofree double *before = frames_geometry(frames, i - 1);
        g_autofree double *after = frames_geometry(frames, i);
        for (int atom = 0; atom < potential->n_atoms; atom++) {
            double length = vec_norm(vec_sub(vec_at(after, atom), vec_at(before, atom)));
            if (!potential->core[atom] && length > farthest) {
                farthest = length;
                where[0] = i;
                where[1] = atom;
            }
        }
    }
    if (where[0])
        log_warning(task->log,
                    "on %s the environment jumps before image %d (%s moves %.1f Å), which "
                    "shifts the barrier: refine it with tsopt and irc",
                    name, where[0], atom_label(task_system(task)->structure, where[1]).text,
                    farthest * ANGSTROM_PER_BOHR);
}

bool mep_failed_to_climb(const Mep *mep, const MepOptions *options) {
    int top = frames_top(mep->frames);
    return options->path.climb && !mep->climbed && top > 0 && top < frames_count(mep->frames) - 1;
}

bool mep_review(const Task *task, const Mep *mep, const MepOptions *options, const char *name,
                Error *error) {
    int top = frames_top(mep->frames);
    if (!mep->converged)
        log_warning(task->log, "%s did not converge in %d cycles", name, mep->n_cycles);
    if (top == 0 || top == frames_count(mep->frames) - 1)
        log_warning(task->log, "the highest image of %s is one of its ends, so it has no barrier",
                    name);
    if (mep_failed_to_climb(mep, options))
        log_warning(task->log, "a top image of %s found no transition state near the path", name);
    if (!options->refined_later)
        warn_of_jumps(task, mep->frames, name);
    g_autofree double *x = frames_geometry(mep->frames, top);
    return task_review_at(task, x, error);
}

double *mep_tangent(const Potential *potential, const Frames *frames, int index) {
    g_autofree double *here = frames_geometry(frames, index);
    g_autofree double *before = frames_geometry(frames, MAX(index - 1, 0));
    g_autofree double *after = frames_geometry(frames, MIN(index + 1, frames_count(frames) - 1));
    g_autoptr(Metric) metric = metric_new(potential);
    return metric_tangent(metric, before, here, after);
}

void path_result_clear(PathResult *result) {
    mep_clear(&result->mep);
    g_clear_pointer(&result->bond_changes, g_array_unref);
}

bool stage_path(const Task *task, GPtrArray *ends, const MepOptions *options, PathResult *result,
                Error *error) {
    Mep *mep = &result->mep;
    bool ends_converged = true;
    if (!endpoints_prepare(task, ends, &options->ends, &ends_converged, error))
        return false;
    if (core_distance(task_potential(task), ends->pdata[0], ends->pdata[1]) < LEAST_DISTANCE)
        return fail(error, ERROR_INPUT,
                    "give different minima, or --no-preopt to keep them as they are",
                    "the ends of the path are one and the same structure");
    if (!mep_find(task, ends->pdata[0], ends->pdata[1], options, mep, error) ||
        !mep_review(task, mep, options, "the path", error))
        return false;
    const Frames *frames = mep->frames;
    int top = frames_top(frames);
    result->converged = ends_converged && mep->converged && !mep_failed_to_climb(mep, options);
    result->bond_changes = task_bond_changes_along(task, frames);
    warn_of_cuts_near_changes(task_system(task), result->bond_changes, task->log);
    log_line(task->log, LOG_MILESTONE,
             "Result: %s; barrier %.2f at image %d, change %+.2f kcal/mol",
             result->converged ? "converged" : "not_converged", frames_kcal(frames, top), top,
             frames_kcal(frames, -1));
    return task_write_frames(task, "final_geometries", frames, error) &&
           task_write_frame(task, "hei", frames, top, error);
}
