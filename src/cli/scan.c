/* mlmm scan, scan2d and scan3d: from their options to their stages. */
#include "workflow/scan.h"
#include "base/file.h"
#include "base/system.h"
#include "cli/job.h"
#include "workflow/scan_grid.h"
#include "workflow/scan_review.h"

typedef struct {
    System *system;
    ScanOptions settings;
    Calculator *level;
} Setup;

static void setup_clear(Setup *setup) {
    if (setup->level)
        calculator_free(setup->level);
    scan_settings_clear(&setup->settings);
    system_free(setup->system);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Setup, setup_clear)

static bool set_up(Job *job, int n_axes, Setup *setup, Error *error) {
    const Settings *settings = &job->settings;
    const System *system = setup->system = system_load(settings, false, &job->log, error);
    if (!system ||
        !scan_settings_read(&setup->settings, settings, system, n_axes, &job->log, error))
        return false;
    setup->settings.place =
        geometry_place(system->structure, job->out_dir, settings_bool(settings, "convert_files"));
    json_object_update_new(
        job->summary, json_pack("{s:o, s:f, s:s}", "input_file", json_text(system->input_path),
                                "max_step_size_angstrom", settings_real(settings, "max_step_size"),
                                "thresh", setup->settings.search.preset->name));
    setup->level = calculator_new(system, system->movable, settings, &job->log, error);
    system_catch_interrupts();
    return setup->level != NULL;
}

bool run_scan(Job *job, Error *error) {
    g_auto(Setup) setup = {0};
    g_auto(ScanResult) result = {0};
    if (!set_up(job, 1, &setup, error) ||
        !scan_check(&setup.settings, setup.system->structure->x, error))
        return false;
    setup.settings.checkpoints = job->checkpoints;
    bool ok = job->dry_run || stage_scan(setup.level, setup.system->structure->x, &setup.settings,
                                         settings_bool(&job->settings, "endopt"), &result,
                                         &job->log, job->summary, error);
    level_describe(setup.level, job->summary);
    return ok;
}

static bool read_style(const Settings *settings, ScanTableStyle *style, Error *error) {
    *style =
        (ScanTableStyle){g_str_equal(settings_text(settings, "baseline"), "first"),
                         settings_given(settings, "zmin") ? settings_real(settings, "zmin") : NAN,
                         settings_given(settings, "zmax") ? settings_real(settings, "zmax") : NAN};
    return !(style->low >= style->high) ||
           fail(error, ERROR_USAGE, "give a --zmax above --zmin", "the colour range is empty");
}

static bool report_surface(Job *job, const ScanTable *surface, ScanTableStyle style, json_t *files,
                           Error *error) {
    int lowest = scan_table_lowest(surface);
    int index[3];
    int n_points = 0;
    int n_unconverged = 0;
    json_t *distances = json_array();
    scan_table_index(surface, lowest, index);
    for (int a = 0; a < surface->n_axes; a++)
        json_array_append_new(distances, json_real(surface->axes[a].values[index[a]]));
    for (int i = 0; i < surface->n_points; i++) {
        n_points += !isnan(surface->energies[i]);
        n_unconverged += !isnan(surface->energies[i]) && !surface->converged[i];
    }
    json_object_update_new(
        job->summary, json_pack("{s:s, s:i, s:i, s:f, s:o}", "status", "completed", "n_grid_points",
                                n_points, "n_unconverged", n_unconverged, "min_energy_hartree",
                                surface->energies[lowest], "min_distances_angstrom", distances));
    if (!scan_table_plot(surface, style, job->out_dir, files, error))
        return false;
    log_line(&job->log, LOG_MILESTONE, "Result: %d points, the lowest at %.9f hartree\nFigures: %s",
             n_points, surface->energies[lowest], job->out_dir);
    return true;
}

static void describe_axes(Job *job, const Setup *setup, const ScanTable *surface) {
    for (int a = 0; a < surface->n_axes; a++) {
        const DistanceTuple *t = &g_array_index(setup->settings.tuples, DistanceTuple, a);
        g_autofree char *key = g_strdup_printf("pair%d", a + 1);
        json_object_set_new(job->summary, key,
                            json_pack("{s:i, s:i, s:o, s:o, s:i}", "i", t->atoms[0] + 1, "j",
                                      t->atoms[1] + 1, "low", scan_angstrom(t->distances[0]),
                                      "high", scan_angstrom(t->distances[1]), "n_points",
                                      surface->axes[a].n_values));
    }
    log_line(&job->log, LOG_MILESTONE, "Grid: %d points", surface->n_points);
}

static bool save_surface(const Job *job, const ScanTable *surface, ScanTableStyle style,
                         const char *name, json_t *files, Error *error) {
    g_autofree char *path = g_build_filename(job->out_dir, name, NULL);
    if (!scan_table_write(surface, style, path, error))
        return false;
    list_file(files, name);
    return true;
}

static bool compute_grid(Job *job, int n_axes, ScanTableStyle style, json_t *files, Error *error) {
    g_auto(Setup) setup = {0};
    g_auto(ScanTable) surface = {0};
    Error second; /* the first failure is the one to report */
    if (!set_up(job, n_axes, &setup, error) ||
        !grid_plan(setup.system, &setup.settings, &surface, error))
        return false;
    describe_axes(job, &setup, &surface);
    if (job->dry_run)
        return true;
    bool ok =
        stage_grid(setup.level, setup.system->structure->x, &setup.settings,
                   (GridWork){job->checkpoints, job->share}, &surface, &job->log, files, error);
    level_describe(setup.level, job->summary);
    if (!ok && scan_table_lowest(&surface) >= 0)
        save_surface(job, &surface, style, "partial_surface.csv", files, &second);
    if (!ok)
        return false;
    calculator_review(setup.level, &job->log, job->summary);
    return job->share.n_tasks || (save_surface(job, &surface, style, "surface.csv", files, error) &&
                                  report_surface(job, &surface, style, files, error));
}

static bool run_grid(Job *job, int n_axes, Error *error) {
    const Settings *settings = &job->settings;
    const char *csv = settings_text(settings, "csv");
    ScanTableStyle style;
    json_t *files = json_object();
    json_object_set_new(job->summary, "files", files);
    if (!read_style(settings, &style, error))
        return false;
    if (!csv && (!settings_given(settings, "input") || !settings_given(settings, "scan_lists")))
        return fail(error, ERROR_USAGE, "give both, or --csv to plot a saved surface",
                    "--input and --scan-lists are required");
    if (!csv)
        return compute_grid(job, n_axes, style, files, error);
    g_auto(ScanTable) surface = {0};
    if (settings_given(settings, "input") || settings_given(settings, "scan_lists"))
        log_warning(&job->log,
                    "with --csv nothing is computed, so --input and --scan-lists are unused");
    g_autoptr(GString) text = file_read_text(csv, error);
    return text && scan_table_parse(&surface, n_axes, text, csv, error) &&
           (job->dry_run || report_surface(job, &surface, style, files, error));
}

bool run_scan2d(Job *job, Error *error) {
    return run_grid(job, 2, error);
}

bool run_scan3d(Job *job, Error *error) {
    return run_grid(job, 3, error);
}
