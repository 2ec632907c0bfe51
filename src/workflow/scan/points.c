#include "workflow/scan/points.h"

enum { LONG_POINT = 25 }; /* cycles, after which a point shows that it is still at work */

void scan_options_clear(ScanOptions *options) {
    g_clear_pointer(&options->tuples, g_array_unref);
}

static bool show_cycle(const Minimum *state, double energy, void *context, Error *error) {
    const ScanProgress *progress = context;
    bool overdue = state->n_cycles % LONG_POINT == 0;
    if (overdue || state->n_cycles % progress->options->print_every == 0)
        log_line(progress->task->log, overdue ? LOG_PROGRESS : LOG_DETAIL,
                 "  cycle %3d  E %.8f  force %.1e  step %.1e", state->n_cycles, energy,
                 state->measures.max_force, state->measures.max_step);
    return !progress->cycles || trajectory_add(progress->cycles, state->x, energy, error);
}

RelaxedScanOptions scan_relaxation(ScanProgress *progress) {
    return (RelaxedScanOptions){&progress->options->search, .on_cycle = show_cycle,
                                .context = progress};
}

ScanPoint *scan_first_point(const Task *task, const ScanOptions *options, RelaxedScan *scan,
                            Error *error) {
    if (!options->minimise_start)
        return relaxed_scan_evaluate(scan, error);
    g_autoptr(ScanPoint) point = relaxed_scan_go(scan, (ScanGroup){0}, NULL, error);
    if (!point) {
        error_prefix(error, "in the first minimisation: ");
        return NULL;
    }
    log_line(task->log, LOG_MILESTONE, "Minimised first: %d cycles, energy %.9f hartree",
             point->n_cycles, point->energy);
    if (!point->converged)
        log_warning(task->log, "the first minimisation did not converge in %d cycles",
                    point->n_cycles);
    g_autofree char *directory = task_path(task, "preopt");
    if (!directory_create(directory, error) ||
        !geometry_write(&task->place, "preopt/result", point->x, point->energy, error))
        return NULL;
    return g_steal_pointer(&point);
}

void scan_write_last_good(const Task *task, const RelaxedScan *scan) {
    double energy = 0;
    const double *x = relaxed_scan_last_good(scan, &energy);
    if (x)
        task_write_last_good(task, x, energy);
}

bool scan_write_points(const GeometryPlace *place, const char *stem, ScanPoint *const *points,
                       guint n_points, Error *error) {
    Trajectory trajectory;
    bool ok = trajectory_open(&trajectory, place, stem, error);
    for (guint i = 0; ok && i < n_points; i++)
        ok = trajectory_add(&trajectory, points[i]->x, points[i]->energy, error);
    ok = ok && trajectory_commit(&trajectory, error);
    trajectory_discard(&trajectory);
    return ok;
}
