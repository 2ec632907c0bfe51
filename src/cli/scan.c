/* mlmm scan, scan2d and scan3d */
#include "cli/calculation.h"
#include "cli/settings/scan_options.h"
#include "report/scans.h"
#include "workflow/hints.h"
#include "workflow/scan/grid.h"

static bool open_scan(Calculation *calculation, Job *job, int n_axes, ScanOptions *options,
                      Error *error) {
    if (!calculation_open(calculation, job, FORCES_ON_MOVABLE, error) ||
        !scan_options_read(options, &job->settings, &calculation->task, calculation->x, n_axes,
                           (ScanNumbering){0}, error))
        return false;
    report_scan_options(options, job->summary);
    return true;
}

bool run_scan(Job *job, Error *error) {
    g_auto(Calculation) calculation = {0};
    g_auto(ScanOptions) options = {0};
    g_auto(ScanResult) result = {0};
    const Task *task = &calculation.task;
    if (!open_scan(&calculation, job, 1, &options, error) ||
        !scan_check(&options, calculation.x, error))
        return false;
    if (job->dry_run)
        return true;
    if (stage_scan(task, calculation.x, &options, &result, error)) {
        job->hint = scan_hint(result.n_unconverged);
        return report_scan(task, &options, &result, job->summary, error);
    }
    report_scan_stages(task, &result, job->summary);
    return false;
}

static bool read_style(const Settings *settings, ScanTableStyle *style, Error *error) {
    *style =
        (ScanTableStyle){g_str_equal(settings_text(settings, "baseline"), "first"),
                         settings_given(settings, "zmin") ? settings_real(settings, "zmin") : NAN,
                         settings_given(settings, "zmax") ? settings_real(settings, "zmax") : NAN};
    return !(style->low >= style->high) ||
           fail(error, ERROR_USAGE, "give a --zmax above --zmin", "the colour range is empty");
}

static bool show_table(Job *job, const ScanTable *table, ScanTableStyle style, Error *error) {
    if (!report_grid(table, style, job->out_dir, job->summary, error))
        return false;
    log_line(&job->log, LOG_MILESTONE, "Result: %d points, the lowest at %.9f hartree\nFigures: %s",
             scan_table_count(table), table->energies[scan_table_lowest(table)], job->out_dir);
    return true;
}

static bool save_table(const Task *task, const ScanTable *table, ScanTableStyle style,
                       const char *name, Error *error) {
    g_autofree char *path = task_path(task, name);
    if (!scan_table_write(table, style, path, error))
        return false;
    task_list_file(task, name);
    return true;
}

static bool compute_grid(Job *job, int n_axes, ScanTableStyle style, Error *error) {
    g_auto(Calculation) calculation = {0};
    g_auto(ScanOptions) options = {0};
    g_auto(ScanTable) table = {0};
    const Task *task = &calculation.task;
    if (!open_scan(&calculation, job, n_axes, &options, error) ||
        !grid_lay_out(calculation.system, calculation.x, &options, &table, error))
        return false;
    report_grid_axes(&options, &table, job->summary);
    log_line(&job->log, LOG_MILESTONE, "Grid: %d points", table.n_points);
    if (job->dry_run)
        return true;
    if (stage_grid(task, calculation.x, &options, job->share, &table, error)) {
        job->hint = job->share.n_tasks ? NULL : scan_hint(scan_table_count_unconverged(&table));
        return job->share.n_tasks || (save_table(task, &table, style, "surface.csv", error) &&
                                      show_table(job, &table, style, error));
    }
    Error second; /* the first failure is the one to report */
    if (scan_table_count(&table))
        save_table(task, &table, style, "partial_surface.csv", &second);
    return false;
}

static bool run_grid(Job *job, int n_axes, Error *error) {
    const Settings *settings = &job->settings;
    const char *csv = settings_text(settings, "csv");
    ScanTableStyle style;
    if (!read_style(settings, &style, error))
        return false;
    if (!csv && (!settings_given(settings, "input") || !settings_given(settings, "scan_lists")))
        return fail(error, ERROR_USAGE, "give both, or --csv to plot a saved surface",
                    "--input and --scan-lists are required");
    if (!csv)
        return compute_grid(job, n_axes, style, error);
    g_auto(ScanTable) table = {0};
    if (settings_given(settings, "input") || settings_given(settings, "scan_lists"))
        log_warning(&job->log,
                    "with --csv nothing is computed, so --input and --scan-lists are unused");
    g_autoptr(GString) text = file_read_text(csv, error);
    return text && scan_table_parse(&table, n_axes, text, csv, error) &&
           (job->dry_run || show_table(job, &table, style, error));
}

bool run_scan2d(Job *job, Error *error) {
    return run_grid(job, 2, error);
}

bool run_scan3d(Job *job, Error *error) {
    return run_grid(job, 3, error);
}
