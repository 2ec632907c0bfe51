#include "workflow/tsopt.h"

#include "cli/search_options.h"
#include "math/vector.h"
#include "workflow/driver.h"

/* A lone imaginary mode below this (1/cm) is a torsion or a shuffle, and rarely a reaction. */
#define SOFT_SADDLE 50.0

enum { MOST_ANIMATIONS = 10 };

static const Animation animation = {0.8 * BOHR_PER_ANGSTROM, 20};

static const struct {
    const char *word, *name;
} methods[] = {[TS_RS_P_RFO] = {"hess", "RS-P-RFO"},
               [TS_RS_I_RFO] = {"rsirfo", "RS-I-RFO"},
               [TS_TRIM] = {"trim", "TRIM"},
               [TS_DIMER] = {"grad", "Dimer"}};

typedef struct {
    Driver driver;
    const TsoptOptions *settings;
    Vibrations *vibrations; /* at the end of the walk; NULL if they were not computed */
    size_t n_imaginary;
    double *modes; /* the imaginary ones */
} Search;

static void forget_modes(Search *search) {
    g_clear_pointer(&search->vibrations, vibrations_free);
    g_clear_pointer(&search->modes, g_free);
    search->n_imaginary = 0;
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Search, forget_modes)

static bool find_modes(Search *search, const ModeOptions *settings, Error *error) {
    const Task *task = search->driver.task;
    forget_modes(search);
    search->vibrations = modes_at(task, search->driver.state->x, settings, error);
    if (!search->vibrations)
        return false;
    search->n_imaginary = vibrations_count_imaginary(search->vibrations, settings->zero_cutoff);
    log_line(task->log, LOG_MILESTONE, "Imaginary modes: %zu; the lowest mode is at %.2f cm-1",
             search->n_imaginary, search->vibrations->wavenumbers[0]);
    if (search->n_imaginary)
        search->modes = vibrations_modes(search->vibrations, search->n_imaginary, error);
    return search->modes || !search->n_imaginary;
}

/* Keeps the mode that is most like the one followed, and steps down the others. */
static bool shed_surplus(Search *search, Error *error) {
    const Task *task = search->driver.task;
    size_t n = task_dimension(task);
    g_autofree double *overlaps = vector_new(search->n_imaginary);
    for (size_t k = 0; k < search->n_imaginary; k++)
        overlaps[k] = vector_dot(n, search->modes + k * n, search->driver.saddle->mode);
    size_t kept = cblas_idamax((int)search->n_imaginary, overlaps, 1);
    g_autofree double *x = vector_copy(n, search->driver.state->x);
    if (!flatten_displace(task, &search->settings->flatten, search->modes, search->n_imaginary,
                          (int)kept, x, error))
        return false;
    ts_search_restart(search->driver.saddle, x, search->modes + kept * n);
    forget_modes(search);
    return true;
}

static bool flatten(Search *search, Error *error) {
    const TsoptOptions *settings = search->settings;
    ModeOptions modes = settings->modes;
    if (settings->flatten_all)
        modes.active = task_system(search->driver.task)->movable;
    for (int round = 0; search->driver.state->status == MINIMUM_CONVERGED; round++) {
        if (!find_modes(search, &modes, error))
            return false;
        if (search->n_imaginary < 2 || round == settings->flatten.max_rounds)
            break;
        if (!shed_surplus(search, error) || !driver_run(&search->driver, error))
            return false;
    }
    if (settings->flatten_all)
        forget_modes(search);
    return true;
}

static bool search_and_verify(Search *search, Error *error) {
    const TsoptOptions *settings = search->settings;
    const Minimum *state = search->driver.state;
    if (!driver_run(&search->driver, error))
        return false;
    bool ok = (!settings->flatten.wanted || flatten(search, error)) &&
              driver_review(&search->driver, settings->flatten.wanted, error) &&
              (search->vibrations || !settings->verify || state->status != MINIMUM_CONVERGED ||
               find_modes(search, &settings->modes, error));
    if (!ok)
        task_write_last_good(search->driver.task, state->x, state->energy);
    return ok;
}

static const char *verdict(const Search *search) {
    Log *log = search->driver.task->log;
    if (search->driver.state->status != MINIMUM_CONVERGED)
        return driver_status(&search->driver);
    if (!search->vibrations)
        return "unverified";
    if (search->n_imaginary == 0)
        log_warning(log, "the search ended in a minimum, which has no imaginary mode: start nearer "
                         "the top of a scan or path, or give --ref-mode");
    else if (search->n_imaginary > 1)
        log_warning(log,
                    "the stationary point has %zu imaginary modes, and a transition state has one: "
                    "try --flatten",
                    search->n_imaginary);
    else if (search->vibrations->wavenumbers[0] > -SOFT_SADDLE)
        log_warning(log,
                    "the imaginary mode is only %.1fi cm-1, which may be a turn or a drift "
                    "and no reaction: follow it with irc",
                    -search->vibrations->wavenumbers[0]);
    return search->n_imaginary == 1 ? "converged" : "not_converged";
}

static bool animate(const Search *search, Error *error) {
    const Task *task = search->driver.task;
    json_t *names = json_array();
    json_object_set_new(json_object_get(task->summary, "files"), "imaginary_mode_files", names);
    g_autofree char *directory = task_path(task, "vib");
    if (search->n_imaginary && !directory_create(directory, error))
        return false;
    for (size_t k = 0; k < MIN(search->n_imaginary, MOST_ANIMATIONS); k++) {
        g_autofree char *prefix = g_strdup_printf("vib/imag_%02zu", k + 1);
        if (!modes_animate(task, prefix, search->driver.state->x,
                           search->modes + k * task_dimension(task),
                           search->vibrations->wavenumbers[k], animation, names, error))
            return false;
    }
    return true;
}

static bool report(const Search *search, Error *error) {
    const Task *task = search->driver.task;
    const Vibrations *vibrations = search->vibrations;
    if (!driver_report(&search->driver, error))
        return false;
    const char *status = verdict(search);
    json_object_update_new(
        task->summary, json_pack("{s:s, s:s, s:o?, s:o?}", "status", status, "optimization_status",
                                 driver_status(&search->driver), "n_imaginary_modes",
                                 vibrations ? json_integer((json_int_t)search->n_imaginary) : NULL,
                                 "imaginary_frequencies_cm",
                                 vibrations ? modes_list(vibrations, search->n_imaginary) : NULL));
    log_line(task->log, LOG_MILESTONE, "Result: %s after %d cycles, energy %.9f hartree", status,
             search->driver.state->n_cycles, search->driver.state->energy);
    return animate(search, error);
}

static void describe_plan(const Task *task, const TsSearchOptions *search) {
    bool micro = search->base.microiterations && task_system(task)->topology;
    const char *coordinates = coordinates_name(search->base.coordinates);
    log_line(task->log, LOG_MILESTONE, "Search: %s in %s coordinates%s, to %s in at most %d cycles",
             methods[search->method].name, coordinates, micro ? " with microiterations" : "",
             search->base.preset->name, search->base.max_cycles);
    json_object_update_new(task->summary, json_pack("{s:s, s:s, s:s, s:b}", "opt_mode",
                                                    methods[search->method].word, "optimizer",
                                                    methods[search->method].name, "coord_type",
                                                    coordinates, "microiter", micro));
}

bool stage_tsopt(const Task *task, const double *x, const double *mode,
                 const TsoptOptions *settings, Frames *result, Error *error) {
    const Potential *potential = task->level->potential;
    g_autoptr(TsSearch) saddle = ts_search_new(potential->n_atoms, x, mode);
    g_autoptr(Frames) frames = settings->dump ? frames_new(potential, x) : NULL;
    g_auto(Search) search = {.driver = {.task = task,
                                        .settings = &settings->search.base,
                                        .state = saddle->base,
                                        .saddle_settings = &settings->search,
                                        .saddle = saddle,
                                        .frames = frames,
                                        .print_every = settings->print_every},
                             .settings = settings};
    describe_plan(task, &settings->search);
    if (!search_and_verify(&search, error) || !report(&search, error))
        return false;
    frames_add(result, saddle->base->x, saddle->base->energy);
    if (search.n_imaginary) {
        vector_add(task_dimension(task), search.modes, 1, saddle->base->x);
        frames_add(result, search.modes, NAN);
    }
    return true;
}
