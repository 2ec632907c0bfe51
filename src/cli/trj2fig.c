/* mlmm trj2fig */
#include "base/file.h"
#include "cli/commands.h"
#include "cli/figure_files.h"
#include "cli/settings/model_options.h"
#include "io/xyz.h"
#include "report/model.h"
#include "report/plot/plot.h"

#include <string.h>

#define SUFFIXES PLOT_IMAGE_SUFFIXES " .html .csv"

/* Computes energies as `mlmm sp` does for a structure without a topology. */
typedef struct {
    Settings settings;
    System *system;
    double *x;
    Model *model;
    Calculator *calculator;
} Recomputation;

static bool pass_on(Settings *to, const Settings *from, const char *key, Error *error) {
    const json_t *value = json_object_get(from->values, key);
    g_autofree char *text = json_is_string(value)
                                ? g_strdup(json_string_value(value))
                                : g_strdup_printf("%d", (int)json_integer_value(value));
    return !value || settings_set(to, option_by_key(to->command, key), text, error);
}

static bool start_calculator(Recomputation *recomputation, Log *log, Error *error) {
    const System *system = recomputation->system;
    ModelOptions options = model_options_read(&recomputation->settings);
    if (!level_read(&options.level, &recomputation->settings, log, error))
        return false;
    recomputation->model = model_new(system, &options, recomputation->x, log, error);
    if (!recomputation->model)
        return false;
    model_announce(recomputation->model, log);
    recomputation->calculator =
        calculator_new(recomputation->model, system->movable, recomputation->x, false, log, error);
    return recomputation->calculator != NULL;
}

static bool recomputation_open(Recomputation *recomputation, Job *job, Error *error) {
    static const char *const keys[] = {"input",   "charge",        "multiplicity",
                                       "backend", "backend_model", "calc_file"};
    Settings *settings = &recomputation->settings;
    settings_init(settings, &command_sp);
    bool ok = settings_set(settings, option_by_key(&command_sp, "charge"), "0", error);
    for (size_t i = 0; ok && i < G_N_ELEMENTS(keys); i++)
        ok = pass_on(settings, &job->settings, keys[i], error);
    if (!ok || !settings_finish(settings, error))
        return false;
    SystemOptions options = system_options_of_input(settings);
    /* Without its warning that the file has several frames. */
    const System *system = recomputation->system =
        system_load(&options, &(Log){0}, &recomputation->x, error);
    if (!system || start_calculator(recomputation, &job->log, error))
        return system != NULL;
    g_strlcpy(error->hint, "leave out -q and -m to plot the energies in the file",
              sizeof error->hint);
    return false;
}

static void recomputation_close(Recomputation *recomputation) {
    calculator_free(recomputation->calculator);
    model_free(recomputation->model);
    g_free(recomputation->x);
    system_free(recomputation->system);
    settings_clear(&recomputation->settings);
}

static bool compute(const Recomputation *recomputation, const Structure *frame, double *energy,
                    Error *error) {
    const System *system = recomputation->system;
    bool same = frame->n_atoms == system->structure->n_atoms;
    for (int i = 0; same && i < frame->n_atoms; i++)
        same = frame->atoms[i].number == system->numbers[i];
    if (!same)
        return fail(error, ERROR_INPUT, "give every frame the same atoms in the same order",
                    "its atoms are not those of the first frame");
    g_autofree double *gradient = g_new(double, 3 * (size_t)frame->n_atoms);
    Point point = {frame->x, 0, gradient};
    bool ok = potential_evaluate(recomputation->calculator->potential, &point, 1, error);
    *energy = point.energy;
    return ok;
}

/* `recomputation` is NULL to take the energies from the comments. */
static bool gather(Job *job, const Recomputation *recomputation, GArray *energies, Error *error) {
    const char *path = settings_text(&job->settings, "input");
    g_autoptr(GString) text = file_read_text(path, error);
    if (!text)
        return false;
    Lines lines = lines_of(text);
    do {
        Span comment = span_of("");
        double energy = 0;
        g_autoptr(Structure) frame = xyz_next_frame(&lines, &comment, path, error);
        if (!frame)
            return false;
        if (recomputation ? !job->dry_run && !compute(recomputation, frame, &energy, error)
                          : !xyz_comment_energy(comment, &energy, error)) {
            error_prefix(error, "%s, frame %u (from 0): ", path, energies->len);
            return false;
        }
        if (recomputation && !job->dry_run)
            log_line(&job->log, LOG_PROGRESS, "frame %3u  E %.8f", energies->len, energy);
        g_array_append_val(energies, energy);
    } while (xyz_has_frame(lines));
    return true;
}

static bool find_energies(Job *job, GArray *energies, Error *error) {
    const Settings *settings = &job->settings;
    if (!settings_given(settings, "charge") && !settings_given(settings, "multiplicity"))
        return settings_given(settings, "backend")
                   ? fail(error, ERROR_USAGE, "give -q too, or leave it out",
                          "--backend is only for energies that are computed anew")
                   : gather(job, NULL, energies, error);
    Recomputation recomputation = {0};
    bool ok = recomputation_open(&recomputation, job, error) &&
              gather(job, &recomputation, energies, error);
    if (ok)
        report_model(recomputation.calculator, job->summary);
    recomputation_close(&recomputation);
    return ok;
}

typedef struct {
    int n_frames;
    const double *energies; /* hartree */
    double *values;         /* as plotted */
    int reference;          /* a frame, or -1 for absolute energies */
    bool in_kcal, reverse;
} EnergyCurve;

static bool choose_reference(EnergyCurve *curve, const char *text, Error *error) {
    if (words_contain("init none", text)) {
        int leftmost = curve->reverse ? curve->n_frames - 1 : 0;
        curve->reference = words_contain("init", text) ? leftmost : -1;
        return true;
    }
    return (span_to_int(span_of(text), &curve->reference) && curve->reference >= 0 &&
            curve->reference < curve->n_frames) ||
           fail(error, ERROR_USAGE, "give init, none or the number of a frame",
                "--reference: there is no frame '%.80s'; they run from 0 to %d", text,
                curve->n_frames - 1);
}

static bool write_table(const EnergyCurve *curve, const char *path, Error *error) {
    AtomicFile atomic;
    if (!atomic_file_open(&atomic, path, error))
        return false;
    fprintf(atomic.stream, "frame,energy_hartree,%s_%s\n",
            curve->reference < 0 ? "energy" : "delta", curve->in_kcal ? "kcal" : "hartree");
    for (int i = 0; i < curve->n_frames; i++)
        fprintf(atomic.stream, "%d,%.10f,%.*f\n", i, curve->energies[i], curve->in_kcal ? 7 : 10,
                curve->values[i]);
    return atomic_file_commit(&atomic, error);
}

static bool write_curve(const void *figure, const char *path, Error *error) {
    const EnergyCurve *curve = figure;
    if (words_contain(".csv", path_suffix(path)))
        return write_table(curve, path, error);
    g_autofree char *label = g_strdup_printf("%s (%s)", curve->reference < 0 ? "E" : "ΔE",
                                             curve->in_kcal ? "kcal/mol" : "hartree");

    return plot_profile(
        &(Profile){"Frame", label, curve->n_frames, curve->values, .reverse_x = curve->reverse},
        path, error);
}

static void describe(const EnergyCurve *curve, json_t *summary) {
    int highest = 0;
    int lowest = 0;
    for (int i = 0; i < curve->n_frames; i++) {
        highest = curve->values[i] > curve->values[highest] ? i : highest;
        lowest = curve->values[i] < curve->values[lowest] ? i : lowest;
    }
    json_object_update_new(
        summary,
        json_pack("{s:i, s:s, s:o, s:{s:i, s:f}, s:{s:i, s:f}}", "n_frames", curve->n_frames,
                  "unit", curve->in_kcal ? "kcal/mol" : "hartree", "reference_frame",
                  curve->reference < 0 ? json_null() : json_integer(curve->reference), "highest",
                  "frame", highest, "value", curve->values[highest], "lowest", "frame", lowest,
                  "value", curve->values[lowest]));
}

bool run_trj2fig(Job *job, Error *error) {
    const Settings *settings = &job->settings;
    const char *const usual[] = {"energy.png", NULL};
    const char *const *paths =
        settings_given(settings, "output") ? settings_strings(settings, "output") : usual;
    g_autoptr(GArray) energies = g_array_new(FALSE, FALSE, sizeof(double));
    if (!figure_check_all(paths, SUFFIXES, error) || !find_energies(job, energies, error))
        return false;
    g_autofree double *values = g_new(double, energies->len);
    EnergyCurve curve = {.n_frames = (int)energies->len,
                         .energies = (const double *)energies->data,
                         .values = values,
                         .in_kcal = strcmp(settings_text(settings, "unit"), "kcal") == 0,
                         .reverse = settings_bool(settings, "reverse_x")};
    if (!choose_reference(&curve, settings_text(settings, "reference"), error))
        return false;
    double zero = curve.reference < 0 ? 0 : curve.energies[curve.reference];
    for (int i = 0; i < curve.n_frames; i++)
        values[i] = (curve.energies[i] - zero) * (curve.in_kcal ? KCAL_PER_HARTREE : 1);
    describe(&curve, job->summary);
    return job->dry_run || figure_write_all(job, paths, write_curve, &curve, error);
}
