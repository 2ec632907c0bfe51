#include "workflow/tsopt.h"

#include "math/vector.h"
#include "workflow/hessian_file.h"

/* A lone imaginary mode below this (1/cm) is a torsion or a shuffle, and rarely a reaction. */
#define SOFT_MODE 50.0

enum { MOST_ANIMATIONS = 10 };

static const Animation animation = {0.8 * BOHR_PER_ANGSTROM, 20};

const char *const ts_method_names[TS_DIMER + 1] = {[TS_RS_P_RFO] = "RS-P-RFO",
                                                   [TS_RS_I_RFO] = "RS-I-RFO",
                                                   [TS_TRIM] = "TRIM",
                                                   [TS_DIMER] = "Dimer"};

void tsopt_options_clear(TsoptOptions *options) {
    mode_options_clear(&options->modes);
}

void tsopt_result_clear(TsoptResult *result) {
    g_free(result->search.x);
    g_clear_pointer(&result->imaginary, g_array_unref);
    g_free(result->mode);
    g_clear_pointer(&result->mode_files, g_ptr_array_unref);
}

typedef struct {
    Driver driver;
    const TsoptOptions *options;
    Vibrations *vibrations; /* at the end of the search; NULL if they were not computed */
    size_t n_imaginary;
    double *modes; /* the imaginary ones */
} TsoptRun;

static void forget_modes(TsoptRun *search) {
    g_clear_pointer(&search->vibrations, vibrations_free);
    g_clear_pointer(&search->modes, g_free);
    search->n_imaginary = 0;
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(TsoptRun, forget_modes)

static bool find_modes(TsoptRun *search, const ModeOptions *options, Error *error) {
    const Task *task = search->driver.task;
    forget_modes(search);
    const Minimum *state = search->driver.state;
    const char *path = search->options->dump_path;
    g_autoptr(Hessian) hessian = modes_hessian(task, state->x, options, error);
    if (!hessian ||
        (path && !hessian_file_write(path, task->calculator->model,
                                     &(Point){state->x, state->energy, NULL}, hessian, error)))
        return false;
    search->vibrations =
        vibrations_imaginary(task_potential(task), state->x, hessian, options->zero_cutoff, error);
    if (!search->vibrations)
        return false;
    search->n_imaginary = vibrations_count_imaginary(search->vibrations, options->zero_cutoff);
    log_line(task->log, LOG_MILESTONE, "Imaginary modes: %zu; the lowest mode is at %.2f cm-1",
             search->n_imaginary, search->vibrations->wavenumbers[0]);
    if (search->n_imaginary)
        search->modes = vibrations_modes(search->vibrations, search->n_imaginary, error);
    return search->modes || !search->n_imaginary;
}

/* Keeps the mode that is most like the one followed, and steps down the others. */
static bool shed_surplus(TsoptRun *search, Error *error) {
    const Task *task = search->driver.task;
    size_t n = task_dimension(task);
    g_autofree double *overlaps = vector_new(search->n_imaginary);
    for (size_t k = 0; k < search->n_imaginary; k++)
        overlaps[k] = vector_dot(n, search->modes + k * n, search->driver.ts->mode);
    size_t kept = cblas_idamax((int)search->n_imaginary, overlaps, 1);
    g_autofree double *x = vector_copy(n, search->driver.state->x);
    if (!flatten_displace(task, &search->options->flatten, search->modes, search->n_imaginary,
                          (int)kept, x, error))
        return false;
    ts_search_restart(search->driver.ts, x, search->modes + kept * n);
    forget_modes(search);
    return true;
}

static bool flatten(TsoptRun *search, Error *error) {
    const TsoptOptions *options = search->options;
    ModeOptions modes = options->modes;
    if (options->flatten_all)
        modes.active = task_system(search->driver.task)->movable;
    for (int round = 0; search->driver.state->status == MINIMUM_CONVERGED; round++) {
        if (!find_modes(search, &modes, error))
            return false;
        if (search->n_imaginary < 2 || round == options->flatten.max_rounds)
            break;
        if (!shed_surplus(search, error) || !driver_run(&search->driver, error))
            return false;
    }
    if (options->flatten_all)
        forget_modes(search);
    return true;
}

static bool search_and_verify(TsoptRun *search, Error *error) {
    const TsoptOptions *options = search->options;
    const Minimum *state = search->driver.state;
    if (!driver_run(&search->driver, error))
        return false;
    bool ok = (!options->flatten.wanted || flatten(search, error)) &&
              driver_review(&search->driver, options->flatten.wanted, error) &&
              (search->vibrations || !options->verify || state->status != MINIMUM_CONVERGED ||
               find_modes(search, &options->modes, error));
    if (!ok)
        task_write_last_good(search->driver.task, state->x, state->energy);
    return ok;
}

/* Of a search that converged. */
static SearchStatus verdict(const TsoptRun *search) {
    Log *log = search->driver.task->log;
    if (!search->vibrations)
        return SEARCH_UNVERIFIED;
    if (search->n_imaginary == 0)
        log_warning(log, "the search ended in a minimum, which has no imaginary mode: start nearer "
                         "the top of a scan or path, or give --ref-mode");
    else if (search->n_imaginary > 1)
        log_warning(log,
                    "the stationary point has %zu imaginary modes, and a transition state has one: "
                    "try --flatten",
                    search->n_imaginary);
    else if (search->vibrations->wavenumbers[0] > -SOFT_MODE)
        log_warning(log,
                    "the imaginary mode is only %.1fi cm-1, which may be a turn or a drift "
                    "and no reaction: follow it with irc",
                    -search->vibrations->wavenumbers[0]);
    return search->n_imaginary == 1 ? SEARCH_CONVERGED : SEARCH_NOT_CONVERGED;
}

static bool animate(const TsoptRun *search, GPtrArray *names, Error *error) {
    const Task *task = search->driver.task;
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

static bool finish(TsoptRun *search, TsoptResult *result, Error *error) {
    if (!driver_finish(&search->driver, &result->search, error))
        return false;
    result->status =
        result->search.status == SEARCH_CONVERGED ? verdict(search) : result->search.status;
    if (search->vibrations)
        result->imaginary = modes_list(search->vibrations, search->n_imaginary);
    if (search->n_imaginary)
        result->mode = vector_copy(task_dimension(search->driver.task), search->modes);
    log_line(search->driver.task->log, LOG_MILESTONE,
             "Result: %s after %d cycles, energy %.9f hartree", search_status_names[result->status],
             result->search.n_cycles, result->search.energy);
    result->mode_files = strings_new();
    return animate(search, result->mode_files, error);
}

/* Without a mode to follow, the search takes the Hessian's lowest. */
static bool start_from_file(const Task *task, const char *path, TsSearch *ts, bool has_mode,
                            Error *error) {
    Potential *potential = task_potential(task);
    const double *x = ts->base->x;
    g_autoptr(Hessian) whole = hessian_file_read(path, task->calculator, x, NULL, error);
    if (!whole || !potential_refresh(potential, x, error))
        return false;
    ts->first_high_level = hessian_extract_high_level(potential, x, whole);
    if (has_mode)
        return true;
    g_autoptr(Vibrations) vibrations = vibrations_imaginary(potential, x, whole, SOFT_MODE, error);
    g_autofree double *mode = vibrations ? vibrations_modes(vibrations, 1, error) : NULL;
    if (mode && vibrations->wavenumbers[0] < -SOFT_MODE)
        vector_assign(task_dimension(task), ts->mode, mode);
    return mode != NULL;
}

bool stage_tsopt(const Task *task, const double *x, const double *mode, const TsoptOptions *options,
                 TsoptResult *result, Error *error) {
    const Potential *potential = task_potential(task);
    g_autoptr(TsSearch) ts = ts_search_new(potential->n_atoms, x, mode);
    g_autoptr(Frames) frames = options->dump ? frames_new(potential, x) : NULL;
    g_auto(TsoptRun) search = {.driver = {.task = task,
                                          .options = &options->search.base,
                                          .state = ts->base,
                                          .ts_options = &options->search,
                                          .ts = ts,
                                          .frames = frames,
                                          .print_every = options->print_every},
                               .options = options};
    if (options->read_path && !start_from_file(task, options->read_path, ts, mode != NULL, error))
        return false;
    driver_announce(&search.driver, ts_method_names[options->search.method]);
    return search_and_verify(&search, error) && finish(&search, result, error);
}
