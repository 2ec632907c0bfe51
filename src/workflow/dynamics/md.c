#include "workflow/dynamics/md.h"

#include "base/system.h"
#include "chem/extra_points.h"
#include "io/netcdf_file.h"
#include "math/vector.h"
#include "qmmm/restraints.h"

#include <glib/gstdio.h>

#define WARMING_FRICTION (20 / TIME_PER_PICOSECOND)
#define SECONDS_BETWEEN_LINES 2.0

/* Over the cycles so far, of their number t and their total energy e less the first one's. */
enum { SUM_1, SUM_T, SUM_TT, SUM_E, SUM_TE, SUM_THERMAL, FIRST_ENERGY, N_SUMS };

/* All but the first group of fields is in the checkpoint. */
typedef struct {
    const Task *task;
    const MdOptions *options;
    const Dynamics *dynamics;
    Potential *potential;
    const double *start;
    NetcdfWriter *writer;
    int n_warming, n_cycles, frame_every; /* in cycles; the second counts the first */
    int n_degrees_of_freedom;
    double printed; /* when */

    MdState state;
    double sums[N_SUMS];
    double energy; /* potential, of the state */
    GArray *frames;
    ReactionWatch watch;
    int reacted; /* the cycle; 0 if it has not */
} MdRun;

static void archive_run(Archive *archive, void *context) {
    MdRun *run = context;
    md_state_archive(archive, run->dynamics, &run->state);
    archive_doubles(archive, run->sums, N_SUMS);
    archive_double(archive, &run->energy);
    g_array_set_size(run->frames, archive_count(archive, run->frames->len));
    archive_doubles(archive, (double *)run->frames->data,
                    run->frames->len * sizeof(MdFrame) / sizeof(double));
    reaction_watch_archive(archive, &run->watch);
    run->reacted = archive_int(archive, run->reacted);
}

static double time_at(const MdRun *run, int cycle) {
    return (cycle - run->n_warming) * dynamics_cycle_time(run->dynamics);
}

static char *describe_reaction(const MdRun *run) {
    g_autofree char *change = reaction_watch_describe(&run->watch, task_system(run->task));
    double time = time_at(run, run->reacted) / TIME_PER_PICOSECOND;
    return time > 0 ? g_strdup_printf("by %.2f ps the QM region %s", time, change)
                    : g_strdup_printf("while it is warmed the QM region %s", change);
}

static void add_to_sums(MdRun *run, const MdSample *sample) {
    double *sums = run->sums;
    double t = sample->n_cycles - run->n_warming;
    double total = sample->potential_energy + sample->kinetic_energy;
    if (sums[SUM_1] == 0)
        sums[FIRST_ENERGY] = total;
    double e = total - sums[FIRST_ENERGY];
    vector_add(FIRST_ENERGY, sums, 1,
               (const double[]){1, t, t * t, e, t * e, sample->thermal_energy});
}

static bool add_frame(MdRun *run, const MdSample *sample, Error *error) {
    MdFrame frame = {time_at(run, sample->n_cycles), sample->potential_energy,
                     sample->kinetic_energy,
                     2 * sample->thermal_energy / run->n_degrees_of_freedom};
    g_autofree double *x = vector_copy(task_dimension(run->task), sample->x);
    extra_points_place(task_system(run->task)->structure->extra_points, x);
    g_array_append_val(run->frames, frame);
    return !run->writer || netcdf_writer_put(run->writer, (int)run->frames->len - 1,
                                             frame.time / TIME_PER_PICOSECOND, x, error);
}

static bool observe(const MdSample *sample, void *context, Error *error) {
    MdRun *run = context;
    int cycle = sample->n_cycles - run->n_warming;
    run->energy = sample->potential_energy;
    if (sample->n_cycles % dynamics_cycles_in(run->dynamics, WATCH_INTERVAL) == 0 &&
        reaction_watch_look(&run->watch, run->task, NULL, run->start, sample->x)) {
        run->reacted = sample->n_cycles;
        g_autofree char *reaction = describe_reaction(run);
        log_warning(run->task->log, "%s", reaction);
    }
    if (cycle <= 0)
        return true;
    add_to_sums(run, sample);
    if (system_seconds() > run->printed + SECONDS_BETWEEN_LINES ||
        sample->n_cycles == run->n_cycles) {
        run->printed = system_seconds();
        log_line(run->task->log, LOG_PROGRESS, "%9.3f of %.3f ps  %6.1f K  E %.6f hartree",
                 time_at(run, sample->n_cycles) / TIME_PER_PICOSECOND,
                 time_at(run, run->n_cycles) / TIME_PER_PICOSECOND,
                 2 * sample->thermal_energy / run->n_degrees_of_freedom / HARTREE_PER_KELVIN,
                 sample->potential_energy + sample->kinetic_energy);
    }
    return cycle % run->frame_every || add_frame(run, sample, error);
}

static bool is_over(const MdRun *run) {
    return run->state.n_cycles >= run->n_cycles ||
           (run->reacted && !run->options->allows_reactions);
}

static bool advance(MdRun *run, Error *error) {
    int done = run->state.n_cycles;
    bool warming = done < run->n_warming;
    MdSegment segment = {run->options->kt,
                         warming ? WARMING_FRICTION : run->options->friction,
                         MIN(dynamics_cycles_in(run->dynamics, SEGMENT_TIME),
                             (warming ? run->n_warming : run->n_cycles) - done),
                         observe,
                         run,
                         system_interrupted,
                         task_system(run->task)->structure};
    if (!dynamics_advance(run->dynamics, run->potential, &segment, &run->state, error))
        return false;
    if (run->state.n_cycles == run->n_warming && run->options->friction == 0)
        md_state_stop_as_a_whole(&run->state, run->dynamics);
    return true;
}

/* The frames grow in a file among the checkpoints, and become a result once the run is over. */
static bool publish(const MdRun *run, const char *growing, Error *error) {
    if (run->task->place.discards)
        return true;
    g_autofree char *path = task_path(run->task, MD_TRAJECTORY);
    g_autoptr(GMappedFile) file = g_mapped_file_new(growing, FALSE, NULL);
    if (file &&
        !file_write(path, g_mapped_file_get_contents(file), g_mapped_file_get_length(file), error))
        return false;
    task_list_file(run->task, MD_TRAJECTORY);
    return g_file_test(path, G_FILE_TEST_EXISTS) ||
           fail(error, ERROR_NOT_FOUND, "start afresh with --no-resume", "%s has been removed",
                path);
}

static bool integrate(MdRun *run, Checkpoint *checkpoint, const char *growing, Error *error) {
    bool writes = !run->task->place.discards;
    g_autoptr(NetcdfWriter) writer = run->writer =
        writes ? netcdf_writer_open(growing, run->dynamics->n_atoms, (int)run->frames->len, error)
               : NULL;
    bool ok = writer || !writes;
    while (ok && !is_over(run))
        ok = advance(run, error) && (!writer || netcdf_writer_flush(writer, error)) &&
             checkpoint_save(checkpoint, is_over(run), error);
    return ok;
}

static void summarise(MdRun *run, MdResult *result) {
    const double *sums = run->sums;
    const Dynamics *dynamics = run->dynamics;
    double spread = sums[SUM_1] * sums[SUM_TT] - sums[SUM_T] * sums[SUM_T];
    *result = (MdResult){dynamics->steps,
                         constraints_count(dynamics->constraints),
                         run->n_degrees_of_freedom,
                         (int)dynamics->wall.atoms->len,
                         dynamics->wall.radius,
                         fmax(time_at(run, run->state.n_cycles), 0),
                         2 * sums[SUM_THERMAL] / sums[SUM_1] / run->n_degrees_of_freedom,
                         (sums[SUM_1] * sums[SUM_TE] - sums[SUM_T] * sums[SUM_E]) / spread /
                             dynamics_cycle_time(dynamics),
                         md_state_geometry(&run->state, dynamics),
                         g_array_ref(run->frames),
                         run->reacted ? describe_reaction(run) : NULL,
                         run->reacted && !run->options->allows_reactions};
    if (result->reaction)
        log_warning(run->task->log, "%s", result->reaction);
}

static bool run_trajectory(MdRun *run, MdResult *result, Error *error) {
    const Task *task = run->task;
    g_autoptr(Checkpoint) checkpoint = task_checkpoint(task, "md", run->start, archive_run, run);
    g_autofree char *growing = g_build_filename(task->checkpoints->directory, "frames.nc", NULL);
    if (!md_state_start(&run->state, run->dynamics, run->start, run->options->kt,
                        run->options->seed, error) ||
        !checkpoint_load(checkpoint, NULL, error))
        return false;
    bool ok = is_over(run) || integrate(run, checkpoint, growing, error);
    g_autofree double *last = md_state_geometry(&run->state, run->dynamics);
    if (!ok && error->kind != ERROR_INTERRUPTED) {
        task_write_last_good(task, last, NAN);
        publish(run, growing, &(Error){0});
    }
    if (!ok || !publish(run, growing, error))
        return false;
    g_remove(growing);
    summarise(run, result);
    return task_write_geometry(task, "final_geometry", last, run->energy, error);
}

static bool count_cycles(MdRun *run, Error *error) {
    const MdOptions *options = run->options;
    double cycle = dynamics_cycle_time(run->dynamics);
    if ((options->time + options->warming_time) / cycle > G_MAXINT / 2)
        return fail(error, ERROR_USAGE, "shorten --time-ps, or lengthen --time-step-fs",
                    "the run would have too many steps");
    run->n_warming = (int)round(options->warming_time / cycle);
    run->n_cycles = run->n_warming + dynamics_cycles_in(run->dynamics, options->time);
    run->frame_every = MIN(dynamics_cycles_in(run->dynamics, options->frame_interval),
                           run->n_cycles - run->n_warming);
    run->n_degrees_of_freedom = dynamics_degrees_of_freedom(run->dynamics, options->friction > 0);
    if (run->n_degrees_of_freedom < 1)
        return fail(error, ERROR_USAGE, "let more atoms move", "nothing is free to vibrate");
    return run->n_cycles / run->frame_every <= MD_MOST_FRAMES ||
           fail(error, ERROR_USAGE, "raise --frame-interval-ps",
                "the trajectory would have more than %d frames", MD_MOST_FRAMES);
}

bool stage_md(const Task *task, const double *x, const MdOptions *options, MdResult *result,
              Error *error) {
    g_autoptr(Dynamics) dynamics = dynamics_new(task_potential(task), x, options->dynamics);
    g_autoptr(Potential) restrained =
        options->restraints ? restrained_new(task_potential(task), options->restraints) : NULL;
    g_autoptr(GArray) frames = g_array_new(FALSE, TRUE, sizeof(MdFrame));
    MdRun run = {task, options,         dynamics, restrained ? restrained : task_potential(task),
                 x,    .frames = frames};
    if (!count_cycles(&run, error))
        return false;
    log_line(task->log, LOG_MILESTONE, "Dynamics: %d atoms, %d constraints, steps of %g fs",
             dynamics->movable->size, constraints_count(dynamics->constraints),
             dynamics->steps.step / TIME_PER_FEMTOSECOND);
    bool ok = run_trajectory(&run, result, error);
    md_state_clear(&run.state);
    return ok;
}

void md_result_clear(MdResult *result) {
    g_clear_pointer(&result->frames, g_array_unref);
    g_free(result->reaction);
    g_free(result->x);
}
