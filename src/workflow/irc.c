#include "workflow/irc.h"

#include "chem/element.h"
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

static const char *const direction_names[] = {"forward", "backward"};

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
    int direction;
    Potential *potential;
    Irc *state;
    Frames *frames; /* without the transition state */
    bool ok;
    Error error;
} Branch;

static Hessian *compute_hessian(const Task *task, const IrcStageOptions *settings, bool rough,
                                IrcStart *start, Error *error) {
    Potential *potential = task->level->potential;
    HessianOptions plan = modes_plan(task, settings->analytic);
    plan.one_sided = rough;
    hessian_free(start->high_level);
    start->high_level =
        hessian_high_level(potential, start->point.x, potential->movable, &plan, error);
    if (!start->high_level)
        return NULL;
    g_autofree bool *near = core_neighbourhood(potential, start->point.x, MODE_NEIGHBOURS);
    Hessian *whole = hessian_low_level(potential, start->point.x, near);
    hessian_add(whole, 1, start->high_level);
    return whole;
}

static Hessian *read_hessian(const Task *task, const char *path, IrcStart *start, Error *error) {
    Potential *potential = task->level->potential;
    g_autoptr(Hessian) whole = hessian_file_read(path, task->level, start->point.x, error);
    if (!whole)
        return NULL;
    for (int atom = 0; atom < potential->n_atoms; atom++)
        if (potential->core[atom] && potential->movable[atom] && whole->set->slot[atom] < 0) {
            error_set(error, ERROR_INPUT, "write it again with a --hess-cutoff of 2 Å or more",
                      "%s lacks %s, on which the high level depends", path,
                      atom_label(task_system(task)->structure, atom).text);
            return NULL;
        }
    g_autoptr(Hessian) low_level = hessian_low_level(potential, start->point.x, potential->core);
    start->high_level = hessian_new(potential->n_atoms, potential->movable, potential->core);
    hessian_add(start->high_level, 1, whole);
    hessian_add(start->high_level, -1, low_level);
    return g_steal_pointer(&whole);
}

/* Half the gradients will do, unless they leave the mode in doubt. Sets the frequency (1/cm) beyond
 * which a mode is imaginary. */
static Vibrations *find_modes(const Task *task, const IrcStageOptions *settings, bool rough,
                              IrcStart *start, double *cutoff, Error *error) {
    g_autoptr(Hessian) hessian = settings->hessian_path
                                     ? read_hessian(task, settings->hessian_path, start, error)
                                     : compute_hessian(task, settings, rough, start, error);
    g_autoptr(Vibrations) vibrations =
        hessian ? vibrations_new(task->level->potential, start->point.x, hessian, error) : NULL;
    *cutoff = fmax(settings->zero_cutoff, rough ? ROUGH_CUTOFF : 0);
    if (vibrations && rough &&
        vibrations_count_imaginary(vibrations, *cutoff) <= (size_t)settings->root)
        return find_modes(task, settings, false, start, cutoff, error);
    return g_steal_pointer(&vibrations);
}

static bool choose_mode(const Task *task, const IrcStageOptions *settings, IrcStart *start,
                        Error *error) {
    const Potential *potential = task->level->potential;
    size_t n = task_dimension(task);
    size_t root = (size_t)settings->root;
    double cutoff = 0;
    bool rough = !settings->full_hessian && !settings->hessian_path;
    g_autoptr(Vibrations) vibrations = find_modes(task, settings, rough, start, &cutoff, error);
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

static bool prepare(const Task *task, const IrcStageOptions *settings, IrcStart *start,
                    Error *error) {
    if (!potential_evaluate(task->level->potential, &start->point, 1, error))
        return false;
    calculator_review(task->level, task->log, task->summary);
    double force = vector_largest(task_dimension(task), start->point.gradient);
    if (force > preset_by_name("gau_loose")->limits.max_force)
        log_warning(task->log,
                    "the start is not stationary (a force of %.1e hartree/bohr): give the "
                    "final_geometry.xyz of tsopt at this level",
                    force);
    if (!choose_mode(task, settings, start, error))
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

static bool descend(Branch *branch, const IrcStart *start, const IrcOptions *settings,
                    Error *error) {
    const Task *task = branch->task;
    const char *name = direction_names[branch->direction];
    g_autofree double *direction = vector_new(task_dimension(task));
    vector_add(task_dimension(task), direction, branch->direction ? -1 : 1, start->mode);
    Irc *state = branch->state = irc_new(branch->potential, &start->point, start->high_level,
                                         direction, start->curvature, settings);
    g_autoptr(Checkpoint) checkpoint =
        task_checkpoint(task, name, start->point.x, archive_branch, branch);
    if (!checkpoint_load(checkpoint, NULL, error))
        return false;
    while (state->status == IRC_RUNNING) {
        if (!irc_step(state, branch->potential, settings, error))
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

/* Each branch starts from the transition state's wavefunction, and they run side by side. */
static bool descend_both(Branch *branches, const IrcStart *start, const IrcStageOptions *settings,
                         Error *error) {
    const Task *task = branches[0].task;
    IrcOptions branch_settings = settings->branch;
    branch_settings.hessian = modes_plan(task, settings->analytic);
    branch_settings.hessian.checkpoints = NULL;
    for (int i = 0; i < 2; i++) {
        branches[i].potential = potential_clone(task->level->potential, error);
        if (!branches[i].potential)
            return false;
    }
    bool together = settings->directions[0] && settings->directions[1] && task_splits_in_two(task);
#pragma omp parallel for num_threads(2) if (together)
    for (int i = 0; i < 2; i++)
        branches[i].ok = !settings->directions[i] ||
                         descend(&branches[i], start, &branch_settings, &branches[i].error);
    for (const Branch *branch = branches; branch < branches + 2; branch++)
        if (!branch->ok) {
            *error = branch->error;
            error_prefix(error, "%s branch: ", direction_names[branch->direction]);
            task_write_last_good(task, branch->state->x, branch->state->energy);
            return false;
        }
    return true;
}

static void set_field(const Branch *branch, const char *format, json_t *value) {
    g_autoptr(GString) key = g_string_new(format);
    g_string_replace(key, "*", direction_names[branch->direction], 1);
    json_object_set_new(branch->task->summary, key->str, value);
}

static void describe_branch(const Branch *branch) {
    static const char *const reasons[] = {
        [IRC_SMALL_GRADIENT] = "the gradient became small",
        [IRC_FLAT] = "the energy stopped falling",
        [IRC_RIDGE] = "the energy stopped falling where a mode is imaginary",
        [IRC_UPHILL] = "the energy rose",
        [IRC_OUT_OF_STEPS] = "the limit of steps was reached"};
    const Irc *state = branch->state;
    const char *name = direction_names[branch->direction];
    bool converged = state && (state->status == IRC_SMALL_GRADIENT || state->status == IRC_FLAT);
    const char *status = state && state->n_steps ? "stopped" : "failed";
    set_field(branch, "n_frames_*", json_integer(frames_count(branch->frames)));
    set_field(branch, "*_converged", state ? json_boolean(converged) : json_null());
    set_field(branch, "*_status", json_string(state ? status : "disabled"));
    if (!state)
        return;
    set_field(branch, "*_stop_reason", json_string(reasons[state->status]));
    log_line(branch->task->log, LOG_MILESTONE, "The %s branch ends after %d steps: %s", name,
             state->n_steps, reasons[state->status]);
    if (!converged)
        log_warning(branch->task->log, "the %s branch did not converge: %s after %d steps", name,
                    reasons[state->status], state->n_steps);
}

static bool write_trajectory(const Task *task, const char *prefix, const char *name,
                             const Frames *frames, Error *error) {
    g_autofree char *stem = g_strconcat(prefix, name, "_irc", NULL);
    g_autofree char *key = g_strconcat(name, "_irc", NULL);
    if (!task_write_frames(task, stem, frames, error))
        return false;
    json_object_set_new(json_object_get(task->summary, "files"), key,
                        json_sprintf("%s_trj.xyz", stem));
    return true;
}

static bool write_branch(const Branch *branch, const char *prefix, Error *error) {
    const char *name = direction_names[branch->direction];
    g_autofree char *last = g_strconcat(prefix, name, "_last", NULL);
    describe_branch(branch);
    return !frames_count(branch->frames) ||
           (write_trajectory(branch->task, prefix, name, branch->frames, error) &&
            task_write_frame(branch->task, last, branch->frames, -1, error));
}

static void describe_path(const Task *task, const Frames *path, const IrcStart *start) {
    const System *system = task_system(task);
    g_autofree double *first = frames_geometry(path, 0);
    g_autofree double *last = frames_geometry(path, -1);
    g_autoptr(GArray) changes = task_bond_changes(task, first, last);
    g_autofree char *text = bond_report_text(changes, system->numbers, 1);
    g_autofree bool *reacting = g_new0(bool, system->structure->n_atoms);
    bond_changes_mark(changes, reacting);
    warn_of_near_cuts(system, reacting, task->log);
    log_line(task->log, LOG_MILESTONE, "From the first frame to the last:\n%s", text);
    json_object_update_new(
        task->summary,
        json_pack("{s:s, s:i, s:f, s:f, s:f, s:f, s:f, s:o}", "status", "completed",
                  "n_frames_total", frames_count(path), "energy_ts_hartree", start->point.energy,
                  "energy_reactant_hartree", frames_energy(path, 0), "energy_product_hartree",
                  frames_energy(path, -1), "energy_first_hartree", frames_energy(path, 0),
                  "energy_last_hartree", frames_energy(path, -1), "bond_changes",
                  bond_report_lists(changes, system->numbers, 1)));
}

static bool report(const Branch *branches, const IrcStart *start, const char *prefix, Frames *path,
                   Error *error) {
    const Task *task = branches[0].task;
    int n_forward = frames_count(branches[0].frames);
    int n_backward = frames_count(branches[1].frames);
    g_autofree char *figure = g_strconcat(prefix, "irc_plot.png", NULL);
    if (n_forward)
        frames_append(path, branches[0].frames, n_forward - 1, 0);
    frames_add(path, start->point.x, start->point.energy);
    if (n_backward)
        frames_append(path, branches[1].frames, 0, n_backward - 1);
    if (!write_branch(&branches[0], prefix, error) || !write_branch(&branches[1], prefix, error))
        return false;
    describe_path(task, path, start);
    return write_trajectory(task, prefix, "finished", path, error) &&
           task_plot_frames(task, figure, "IRC frame", path, 0, error);
}

bool stage_irc(const Task *task, const double *x, const IrcStageOptions *settings, Frames *path,
               Error *error) {
    g_auto(IrcStart) start = {.point = {x, 0, vector_new(task_dimension(task))}};
    Branch branches[2];
    for (int i = 0; i < 2; i++)
        branches[i] =
            (Branch){.task = task, .direction = i, .frames = frames_new(task->level->potential, x)};
    json_object_update_new(task->summary,
                           json_pack("{s:f, s:i}", "step_length", settings->branch.step_length,
                                     "max_cycles", settings->branch.max_steps));
    bool ok = prepare(task, settings, &start, error) &&
              descend_both(branches, &start, settings, error) &&
              report(branches, &start, settings->prefix, path, error);
    for (int i = 0; i < 2; i++) {
        irc_free(branches[i].state);
        frames_free(branches[i].frames);
        potential_free(branches[i].potential);
    }
    return ok;
}
