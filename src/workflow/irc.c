#include "workflow/irc.h"

#include "chem/element.h"
#include "math/threads.h"
#include "math/vector.h"
#include "ts/schur_complement.h"
#include "workflow/bond_changes.h"
#include "workflow/hessian_file.h"
#include "workflow/modes.h"

/* The first step leaves along the mode of the core and this many atoms around it. The others
 * hardly move in a reaction's mode, and would cost more than the whole path. */
enum { MODE_NEIGHBOURS = 300 };

/* One-sided differences cannot tell the sign of a mode softer than this (1/cm). */
#define ROUGH_CUTOFF 60.0

const char *const irc_direction_names[2] = {"forward", "backward"};
const char *const irc_stop_reasons[IRC_OUT_OF_STEPS + 1] = {
    [IRC_SMALL_GRADIENT] = "the gradient became small",
    [IRC_FLAT] = "the energy stopped falling",
    [IRC_RIDGE] = "the energy stopped falling where a mode is imaginary",
    [IRC_UPHILL] = "the energy rose",
    [IRC_OUT_OF_STEPS] = "the limit of steps was reached"};

void irc_result_clear(IrcResult *result) {
    frames_free(result->path);
    g_clear_pointer(&result->bond_changes, g_array_unref);
}

/* The transition state, and the way off it. */
typedef struct {
    Point point;
    Hessian *high_level;
    double *mode;
    double curvature, wavenumber;
} IrcStart;

static void start_clear(IrcStart *start) {
    g_free(start->point.gradient);
    hessian_free(start->high_level);
    g_free(start->mode);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(IrcStart, start_clear)

typedef struct {
    const Task *task;
    const IrcStageOptions *options;
    const IrcStart *start;
    int direction;
    Potential *potential;
    Irc *state;
    Frames *frames; /* without the transition state */
    bool failed;
} Branch;

static Hessian *compute_hessian(const Task *task, const IrcStageOptions *options, bool rough,
                                IrcStart *start, Error *error) {
    Potential *potential = task_potential(task);
    HessianOptions differences = modes_hessian_options(task, options->hessian_method);
    differences.one_sided = rough;
    hessian_free(start->high_level);
    start->high_level =
        hessian_high_level(potential, start->point.x, potential->movable, &differences, error);
    if (!start->high_level)
        return NULL;
    g_autofree bool *near = core_neighbourhood(potential, start->point.x, MODE_NEIGHBOURS);
    Hessian *whole = hessian_low_level(potential, start->point.x, near);
    hessian_add(whole, 1, start->high_level);
    return whole;
}

/* The whole Hessian, for a file. */
static Hessian *read_or_dump_hessian(const Task *task, const IrcStageOptions *options,
                                     IrcStart *start, Error *error) {
    Potential *potential = task_potential(task);
    const double *x = start->point.x;
    HessianOptions how = modes_hessian_options(task, options->hessian_method);
    g_autoptr(Hessian) whole =
        options->hessian_path
            ? hessian_file_read(options->hessian_path, task->calculator, x, NULL, error)
            : hessian_whole(potential, x, potential->movable, &how, error);
    if (!whole ||
        (options->dump_path && !hessian_file_write(options->dump_path, task->calculator->model,
                                                   &start->point, whole, error)))
        return NULL;
    start->high_level = hessian_extract_high_level(potential, x, whole);
    return g_steal_pointer(&whole);
}

/* Half the gradients will do, unless they leave the mode in doubt. Sets the frequency (1/cm) beyond
 * which a mode is imaginary. */
static Vibrations *find_modes(const Task *task, const IrcStageOptions *options, bool rough,
                              IrcStart *start, double *cutoff, Error *error) {
    g_autoptr(Hessian) hessian = options->hessian_path || options->dump_path
                                     ? read_or_dump_hessian(task, options, start, error)
                                     : compute_hessian(task, options, rough, start, error);
    *cutoff = fmax(options->zero_cutoff, rough ? ROUGH_CUTOFF : 0);
    g_autoptr(Vibrations) vibrations =
        hessian
            ? vibrations_imaginary(task_potential(task), start->point.x, hessian, *cutoff, error)
            : NULL;
    if (vibrations && rough &&
        vibrations_count_imaginary(vibrations, *cutoff) <= (size_t)options->root)
        return find_modes(task, options, false, start, cutoff, error);
    return g_steal_pointer(&vibrations);
}

static bool choose_mode(const Task *task, const IrcStageOptions *options, IrcStart *start,
                        Error *error) {
    const Potential *potential = task_potential(task);
    size_t n = task_dimension(task);
    size_t root = (size_t)options->root;
    double cutoff = 0;
    bool rough = !options->full_hessian && !options->hessian_path && !options->dump_path;
    g_autoptr(Vibrations) vibrations = find_modes(task, options, rough, start, &cutoff, error);
    if (!vibrations)
        return false;
    size_t n_imaginary = vibrations_count_imaginary(vibrations, cutoff);
    if (!n_imaginary)
        return fail(error, ERROR_INPUT, "give a transition state from `mlmm tsopt` at this level",
                    "the geometry has no imaginary mode, so it is not a transition state, and no "
                    "IRC starts there");
    if (root >= n_imaginary)
        return fail(error, ERROR_USAGE, "give a lower --root; the first is 0",
                    "mode %zu is not imaginary: only %zu are", root, n_imaginary);
    if (n_imaginary > 1)
        log_warning(task->log,
                    "the start has %zu imaginary modes, so it may not be a true transition state",
                    n_imaginary);
    g_autofree double *modes = vibrations_modes(vibrations, root + 1, error);
    if (!modes)
        return false;
    start->mode = vector_copy(n, modes + root * n);
    start->wavenumber = vibrations->wavenumbers[root];
    double mass = 0;
    for (size_t i = 0; i < n; i++)
        if (start->mode[i] != 0) /* an extra point has no element */
            mass += element_mass(potential->numbers[i / 3]) * pow(start->mode[i], 2);
    start->curvature = -mass * pow(start->wavenumber / WAVENUMBER_PER_ROOT_CURVATURE, 2);
    return true;
}

static bool prepare(const Task *task, const IrcStageOptions *options, IrcStart *start,
                    Error *error) {
    if (!potential_evaluate(task_potential(task), &start->point, 1, error))
        return false;
    task_review(task);
    double force = vector_largest(task_dimension(task), start->point.gradient);
    if (force > preset_by_name("gau_loose")->limits.max_force)
        log_warning(task->log,
                    "the start is not stationary (a force of %.1e hartree/bohr): give the "
                    "final_geometry.xyz of tsopt at this level",
                    force);
    if (!choose_mode(task, options, start, error))
        return false;
    log_line(task->log, LOG_MILESTONE, "Following the mode at about %.0fi cm-1",
             -start->wavenumber);
    return true;
}

static void archive_branch(Archive *archive, void *context) {
    Branch *branch = context;
    irc_archive(archive, branch->potential, branch->state);
    frames_archive(archive, branch->frames);
}

static bool descend(Branch *branch, const IrcStart *start, const IrcOptions *options,
                    Error *error) {
    const Task *task = branch->task;
    const char *name = irc_direction_names[branch->direction];
    g_autofree double *direction = vector_new(task_dimension(task));
    vector_add(task_dimension(task), direction, branch->direction ? -1 : 1, start->mode);
    Irc *state = branch->state = irc_new(branch->potential, &start->point, start->high_level,
                                         direction, start->curvature, options);
    g_autoptr(Checkpoint) checkpoint =
        task_checkpoint(task, name, start->point.x, archive_branch, branch);
    if (!checkpoint_load(checkpoint, NULL, error))
        return false;
    while (state->status == IRC_RUNNING) {
        if (!irc_step(state, branch->potential, options, error))
            return false;
        if (!state->n_retreats) {
            frames_add(branch->frames, state->x, state->energy);
            log_line(task->log, LOG_PROGRESS,
                     "%-8s step %3d  E %.8f  %+8.2f kcal/mol  rms force %.1e", name, state->n_steps,
                     state->energy, (state->energy - start->point.energy) * KCAL_PER_HARTREE,
                     state->measures.rms_force);
        }
        if (!checkpoint_save(checkpoint, state->status != IRC_RUNNING, error))
            return false;
    }
    return true;
}

static bool follow_branch(int direction, void *branches, Error *error) {
    Branch *branch = (Branch *)branches + direction;
    const IrcStageOptions *options = branch->options;
    IrcOptions integration = options->branch;
    integration.hessian = modes_hessian_options(branch->task, options->hessian_method);
    integration.hessian.checkpoints = NULL;
    branch->failed =
        options->directions[direction] && !descend(branch, branch->start, &integration, error);
    if (branch->failed)
        error_prefix(error, "%s branch: ", irc_direction_names[direction]);
    return !branch->failed;
}

/* Each branch starts from the transition state's wavefunction, and they run side by side. */
static bool descend_both(Branch *branches, const IrcStageOptions *options, Error *error) {
    const Task *task = branches[0].task;
    for (int i = 0; i < 2; i++) {
        branches[i].potential = potential_clone(task_potential(task), error);
        if (!branches[i].potential)
            return false;
    }
    bool both = options->directions[0] && options->directions[1];
    if (threads_side_by_side(2, both ? calculator_concurrency(task->calculator) : 1, follow_branch,
                             branches, error))
        return true;
    const Irc *state = branches[!branches[0].failed].state;
    task_write_last_good(task, state->x, state->energy);
    return false;
}

static IrcBranchResult review_branch(const Branch *branch) {
    const Irc *state = branch->state;
    const char *name = irc_direction_names[branch->direction];
    if (!state)
        return (IrcBranchResult){0};
    IrcBranchResult result = {true,
                              state->status == IRC_SMALL_GRADIENT || state->status == IRC_FLAT,
                              state->status, frames_count(branch->frames)};
    const char *reason = irc_stop_reasons[state->status];
    log_line(branch->task->log, LOG_MILESTONE, "The %s branch ends after %d steps: %s", name,
             state->n_steps, reason);
    if (!result.converged)
        log_warning(branch->task->log, "the %s branch did not converge: %s after %d steps", name,
                    reason, state->n_steps);
    return result;
}

static bool write_trajectory(const Task *task, const char *prefix, const char *name,
                             const Frames *frames, Error *error) {
    g_autofree char *stem = g_strconcat(prefix, name, "_irc", NULL);
    return task_write_frames(task, stem, frames, error);
}

static bool write_branch(const Branch *branch, const char *prefix, Error *error) {
    const char *name = irc_direction_names[branch->direction];
    g_autofree char *last = g_strconcat(prefix, name, "_last", NULL);
    return !frames_count(branch->frames) ||
           (write_trajectory(branch->task, prefix, name, branch->frames, error) &&
            task_write_frame(branch->task, last, branch->frames, -1, error));
}

static GArray *review_bonds(const Task *task, const Frames *path) {
    GArray *changes = task_bond_changes_along(task, path);
    g_autofree char *text = bond_changes_text(changes, task_system(task)->numbers, 1);
    warn_of_cuts_near_changes(task_system(task), changes, task->log);
    log_line(task->log, LOG_MILESTONE, "From the first frame to the last:\n%s", text);
    return changes;
}

static bool finish(const Branch *branches, const IrcStart *start, const char *prefix,
                   IrcResult *result, Error *error) {
    const Task *task = branches[0].task;
    int n_forward = frames_count(branches[0].frames);
    int n_backward = frames_count(branches[1].frames);
    Frames *path = result->path = frames_new(task_potential(task), start->point.x);
    if (n_forward)
        frames_append(path, branches[0].frames, n_forward - 1, 0);
    frames_add(path, start->point.x, start->point.energy);
    if (n_backward)
        frames_append(path, branches[1].frames, 0, n_backward - 1);
    result->ts_energy = start->point.energy;
    for (int i = 0; i < 2; i++) {
        result->branches[i] = review_branch(&branches[i]);
        if (!write_branch(&branches[i], prefix, error))
            return false;
    }
    result->bond_changes = review_bonds(task, path);
    return write_trajectory(task, prefix, "finished", path, error);
}

bool stage_irc(const Task *task, const double *x, const IrcStageOptions *options, IrcResult *result,
               Error *error) {
    g_auto(IrcStart) start = {.point = {x, 0, vector_new(task_dimension(task))}};
    Branch branches[2];
    for (int i = 0; i < 2; i++)
        branches[i] = (Branch){.task = task,
                               .options = options,
                               .start = &start,
                               .direction = i,
                               .frames = frames_new(task_potential(task), x)};
    bool ok = prepare(task, options, &start, error) && descend_both(branches, options, error) &&
              finish(branches, &start, options->prefix, result, error);
    for (int i = 0; i < 2; i++) {
        irc_free(branches[i].state);
        frames_free(branches[i].frames);
        potential_free(branches[i].potential);
    }
    return ok;
}
