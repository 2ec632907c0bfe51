#include "workflow/mep.h"

#include "base/text.h"
#include "chem/geometry.h"
#include "cli/search_options.h"
#include "math/vector.h"
#include "workflow/bond_changes.h"

#define HARTREE_BOHR_PER_EV_ANGSTROM (ANGSTROM_PER_BOHR / EV_PER_HARTREE)
/* An MM atom that moves farther between two images has changed valleys. */
#define ENVIRONMENT_JUMP (1.0 * BOHR_PER_ANGSTROM)

enum { IMAGE_MEMORY = 12 }; /* steps; an image moves on, so older ones mislead it */

/* MaxFlux is judged by the largest force across the path alone. */
static bool read_flux_limit(const char *text, Preset *limits, Error *error) {
    double force = words_contain("tight", text) ? 0.04 : 0.1; /* eV / angstrom */
    if (words_contain("loose", text))
        force = 0.2;
    if (!words_contain("tight middle loose", text) &&
        !(span_to_double(span_of(text), &force) && force > 0))
        return fail(error, ERROR_USAGE, "give tight, middle, loose or a force in eV/Å above 0",
                    "--thresh-dmf: '%.80s' is not a valid value", text);
    force *= HARTREE_BOHR_PER_EV_ANGSTROM;
    *limits = (Preset){text, {force, force, INFINITY, INFINITY}, INFINITY};
    return true;
}

bool mep_settings_read(MepOptions *mep, const Settings *settings, Error *error) {
    bool flux = g_str_equal(settings_text(settings, "mep_mode"), "dmf");
    *mep = (MepOptions){
        .path = {.method = flux ? PATH_MAXFLUX : PATH_GROWING_STRING,
                 .node = minimum_settings(settings),
                 .n_inner = settings_int(settings, "max_nodes"),
                 .crowd_the_top = g_str_equal(settings_text(settings, "gsm_param"), "energy"),
                 .climb = settings_bool(settings, "climb"),
                 .climb_rms = settings_real(settings, "climb_rms"),
                 .beta = MAXFLUX_BETA},
        .ends = {minimum_settings(settings), settings_bool(settings, "preopt"), true},
        .dump = settings_bool(settings, "dump"),
        .print_every = settings_int(settings, "print_every")};
    MinimumOptions *node = &mep->path.node;
    mep->ends.search.max_cycles = settings_int(settings, "preopt_max_cycles");
    node->preset = flux ? &mep->limits : preset_by_name(settings_text(settings, "thresh_gsm"));
    if (node->method == MINIMISE_LBFGS && !settings_given(settings, "keep_last"))
        node->memory = IMAGE_MEMORY;
    if (flux && settings_given(settings, "dmf_max_cycles") &&
        !settings_typed(settings, "max_cycles"))
        node->max_cycles = settings_int(settings, "dmf_max_cycles");
    if (mep->path.n_inner > MEP_MAX_NODES)
        return fail(error, ERROR_USAGE, "20 are usual", "--max-nodes is above the limit of %d",
                    MEP_MAX_NODES);
    return read_flux_limit(settings_text(settings, "thresh_dmf"), &mep->limits, error);
}

void mep_warn_of_idle_limit(const Settings *settings, Log *log) {
    bool flux = g_strcmp0(settings_text(settings, "mep_mode"), "dmf") == 0;
    if (settings_typed(settings, flux ? "thresh_gsm" : "thresh_dmf"))
        log_warning(log, "--thresh-%s has no effect with --mep-mode %s", flux ? "gsm" : "dmf",
                    flux ? "dmf" : "gsm");
}

void mep_clear(Mep *mep) {
    g_clear_pointer(&mep->frames, frames_free);
}

typedef struct {
    const Task *task;
    const MepOptions *settings;
    Path *path;
    Frames *history; /* every image after every cycle; NULL unless it is wanted */
} Search;

static void archive_search(Archive *archive, void *context) {
    Search *search = context;
    path_archive(archive, search->task->level->potential, search->path);
    if (search->history)
        frames_archive(archive, search->history);
}

static void add_images(const Search *search, Frames *frames) {
    const Path *path = search->path;
    g_autofree double *last = NULL;
    for (const Node *node = path->nodes; node < path->nodes + path->n_nodes; node++) {
        if (!node->state || !node->state->n_cycles)
            continue;
        double *x = vector_copy(task_dimension(search->task), node->state->x);
        if (last && search->settings->ends.superpose)
            superpose_if_free(search->task->level->potential, x, last);
        frames_add(frames, x, node->state->energy);
        g_free(last);
        last = x;
    }
}

static void print_cycle(const Search *search) {
    const Path *path = search->path;
    double first = path->nodes[0].state->energy; /* hartree */
    int n_grown = 0;
    int n_settled = 0;
    for (const Node *node = path->nodes; node < path->nodes + path->n_nodes; node++) {
        n_grown += node->state != NULL;
        n_settled += node->fixed || node->settled;
    }
    int top = path_top(path);
    if (path->n_cycles % search->settings->print_every == 0 || path->status != MINIMUM_RUNNING)
        log_line(search->task->log, LOG_PROGRESS,
                 "cycle %3d  %2d of %d images, %2d settled  top %2d at %+.2f kcal/mol%s",
                 path->n_cycles, n_grown, path->n_nodes, n_settled, top,
                 (path->nodes[top].state->energy - first) * KCAL_PER_HARTREE,
                 path->climb == CLIMB_DONE ? ", climbed" : "");
}

static bool run_cycles(Search *search, const double *from, const double *to, Error *error) {
    const Task *task = search->task;
    const PathOptions *settings = &search->settings->path;
    Path *path = search->path;
    g_autoptr(Checkpoint) checkpoint = task_checkpoint(task, "path", from, archive_search, search);
    int way[] = {(int)settings->method, settings->n_inner, settings->climb};
    checkpoint_depend(checkpoint, to, task_dimension(task) * sizeof *to);
    checkpoint_depend(checkpoint, way, sizeof way);
    if (!checkpoint_load(checkpoint, NULL, error))
        return false;
    bool in_two = path->status == MINIMUM_RUNNING && task_splits_in_two(task);
    g_autoptr(Potential) twin = in_two ? potential_clone(task->level->potential, error) : NULL;
    if (in_two && !twin)
        return false;
    while (path->status == MINIMUM_RUNNING) {
        if (!path_cycle(path, task->level->potential, twin, settings, error))
            return false;
        print_cycle(search);
        if (search->history)
            add_images(search, search->history);
        if (!checkpoint_save(checkpoint, path->status != MINIMUM_RUNNING, error))
            return false;
    }
    return !search->history || task_write_frames(task, "path_cycles", search->history, error);
}

bool mep_find(const Task *task, const double *from, const double *to, const MepOptions *settings,
              Mep *mep, Error *error) {
    const Potential *potential = task->level->potential;
    g_autoptr(Path) path = path_new(potential->n_atoms, from, to, settings->path.n_inner);
    g_autoptr(Frames) history = settings->dump ? frames_new(potential, from) : NULL;
    Search search = {task, settings, path, history};
    bool ok = run_cycles(&search, from, to, error);
    *mep = (Mep){frames_new(potential, from), path->status == MINIMUM_CONVERGED,
                 path->climb == CLIMB_DONE, path->n_cycles};
    add_images(&search, mep->frames);
    Error second; /* the first failure is the one to report */
    if (!ok && frames_count(mep->frames))
        task_write_frames(task, "partial_path", mep->frames, &second);
    return ok;
}

static void warn_of_jumps(const Task *task, const Frames *frames, const char *name) {
    const Potential *potential = task->level->potential;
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

bool mep_failed_to_climb(const Mep *mep, const MepOptions *settings) {
    int top = frames_top(mep->frames);
    return settings->path.climb && !mep->climbed && top > 0 && top < frames_count(mep->frames) - 1;
}

bool mep_review(const Task *task, const Mep *mep, const MepOptions *settings, const char *name,
                Error *error) {
    int top = frames_top(mep->frames);
    if (!mep->converged)
        log_warning(task->log, "%s did not converge in %d cycles", name, mep->n_cycles);
    if (top == 0 || top == frames_count(mep->frames) - 1)
        log_warning(task->log, "the highest image of %s is one of its ends, so it has no barrier",
                    name);
    if (mep_failed_to_climb(mep, settings))
        log_warning(task->log, "a top image of %s found no transition state near the path", name);
    if (!settings->refined_later)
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
