#include "workflow/model/level.h"

#include "base/file.h"
#include "base/subprocess.h"
#include "base/text.h"

#include <omp.h>
#include <string.h>

#define WITH_OWN_ENVIRONMENT "uma orb mace aimnet2"
#define MODEL_SUFFIXES ".pt .pth .jpt .ckpt .model"

static const struct {
    const char *backend, *model, *key;
} defaults[] = {{"uma", "uma-s-1p2", "uma_model"},
                {"orb", "orb_v3_conservative_omol", "orb_model"},
                {"mace", "MACE-OMOL-0", "mace_model"},
                {"aimnet2", "aimnet2", "aimnet2_model"}};

static void tell(bool is_warning, const char *line, void *log) {
    if (is_warning)
        log_warning(log, "%s", line);
    else
        log_line(log, LOG_PROGRESS, "%s", line);
}

static char *find_python(const char *backend, const char *chosen) {
    if (chosen)
        return g_find_program_in_path(chosen);
    g_autofree char *installed = path_installed("share/retort/backends");
    const char *directory = g_getenv("RETORT_BACKENDS");
    g_autofree char *own =
        g_build_filename(directory ? directory : installed, backend, "bin", "python", NULL);
    char *python = g_find_program_in_path(own);
    return python || words_contain(WITH_OWN_ENVIRONMENT, backend) ? python
                                                                  : program_find("python3");
}

static char *setup_hint(const char *backend) {
    if (words_contain(WITH_OWN_ENVIRONMENT, backend))
        return g_strdup_printf("run `make backend-%s` in Retort's directory, or name a Python that "
                               "has the package with --backend-python",
                               backend);
    return g_strdup(strcmp(backend, "custom") == 0
                        ? "name a Python that has ASE and the calculator with --backend-python"
                        : "run `make` in Retort's directory");
}

bool launch_prepare(Launch *launch, const char *backend, const char *chosen, Log *log,
                    Error *error) {
    g_autofree char *hint = setup_hint(backend);
    launch->python = find_python(backend, chosen);
    launch->title =
        g_strdup_printf("the %s worker", strcmp(backend, "custom") == 0 ? "--calc-file" : backend);
    launch->opening = json_pack("{s:s, s:s}", "backend", backend, "setup_hint", hint);
    launch->worker = (WorkerOptions){launch->title,
                                     launch->python,
                                     omp_get_max_threads(),
                                     log->verbosity >= LOG_DETAIL,
                                     tell,
                                     log};
    if (launch->python)
        return true;
    return chosen ? fail(error, ERROR_NOT_FOUND, "give the path of a Python interpreter",
                         "there is no program %s", chosen)
                  : fail(error, ERROR_NOT_FOUND, hint, "the backend %s is not set up", backend);
}

void launch_add_model(Launch *launch, const System *system) {
    json_t *numbers = json_array();
    for (int i = 0; i < qm_region_size(system->model); i++)
        json_array_append_new(numbers, json_integer(system->model->numbers[i]));
    json_object_update_new(launch->opening,
                           json_pack("{s:o, s:i, s:i}", "numbers", numbers, "charge",
                                     system->charge, "multiplicity", system->multiplicity));
}

void launch_clear(Launch *launch) {
    json_decref(launch->opening);
    g_free(launch->title);
    g_free(launch->python);
}

static bool choose_xtb(HighChoice *choice, const Settings *settings, Log *log, Error *error) {
    bool gfn1 = strcmp(settings_text(settings, "backend"), "gfn1") == 0;
    *choice = (HighChoice){gfn1 ? "gfn1" : "gfn2", g_strdup(gfn1 ? "GFN1-xTB" : "GFN2-xTB"), false,
                           false};
    if (settings_given(settings, "backend_model") || settings_given(settings, "backend_python"))
        return fail(error, ERROR_USAGE, "add -b uma, orb, mace or aimnet2, or --calc-file",
                    "%s takes no --backend-model or --backend-python", choice->method);
    if (g_strcmp0(settings_text(settings, "precision"), "fp32") == 0)
        return fail(error, ERROR_USAGE, "leave out --precision", "%s computes only in fp64",
                    choice->method);
    if (settings_given(settings, "workers"))
        log_warning(log, "--workers has no effect on %s, which uses threads", choice->method);
    return true;
}

static bool choose_file(HighChoice *choice, const char *name, Error *error) {
    choice->is_file = true;
    choice->method = path_absolute(name);
    return g_file_test(choice->method, G_FILE_TEST_EXISTS) ||
           fail(error, ERROR_NOT_FOUND, "check the path", "there is no file %s", choice->method);
}

/* A hub's names hold slashes too, and a bare name may also be that of some output directory. */
static bool names_a_file(const char *name) {
    return strchr("/.~", name[0]) || words_contain(MODEL_SUFFIXES, path_suffix(name)) ||
           g_file_test(name, strchr(name, '/') ? G_FILE_TEST_EXISTS : G_FILE_TEST_IS_REGULAR);
}

static bool choose_model(HighChoice *choice, size_t index, const Settings *settings, Error *error) {
    const char *name = settings_text(settings, "backend_model");
    name = name ? name : settings_text(settings, defaults[index].key);
    name = name ? name : defaults[index].model;
    *choice = (HighChoice){.backend = defaults[index].backend, .in_worker = true};
    if (names_a_file(name))
        return choose_file(choice, name, error);
    choice->method = g_strdup(name);
    return true;
}

bool high_choose(HighChoice *choice, const Settings *settings, Log *log, Error *error) {
    const char *file = settings_text(settings, "calc_file");
    if (file) {
        if (settings_given(settings, "backend"))
            log_warning(log, "--calc-file replaces the backend %s",
                        settings_text(settings, "backend"));
        *choice = (HighChoice){.backend = "custom", .in_worker = true};
        return choose_file(choice, file, error);
    }
    if (settings_given(settings, "calc_factory"))
        return fail(error, ERROR_USAGE, "give the file too",
                    "--calc-file-func-name needs --calc-file");
    for (size_t i = 0; i < G_N_ELEMENTS(defaults); i++)
        if (strcmp(defaults[i].backend, settings_text(settings, "backend")) == 0)
            return choose_model(choice, i, settings, error);
    return choose_xtb(choice, settings, log, error);
}

bool high_prepare(Launch *launch, const HighChoice *choice, const System *system,
                  const Settings *settings, Log *log, Error *error) {
    if (!launch_prepare(launch, choice->backend, settings_text(settings, "backend_python"), log,
                        error))
        return false;
    bool custom = strcmp(choice->backend, "custom") == 0;
    bool deterministic = settings_bool(settings, "deterministic");
    int n_threads = launch->worker.n_threads / settings_int(settings, "workers");
    launch->worker.n_threads = deterministic ? 1 : MAX(n_threads, 1);
    launch_add_model(launch, system);
    json_object_update_new(
        launch->opening,
        json_pack("{s:o, s:b, s:o, s:o, s:s?, s:s, s:b}", "model",
                  json_text(custom ? settings_text(settings, "backend_model") : choice->method),
                  "is_file", choice->is_file, "file", json_text(custom ? choice->method : NULL),
                  "factory", json_text(settings_text(settings, "calc_factory")), "precision",
                  settings_text(settings, "precision"), "device",
                  settings_text(settings, "ml_device"), "deterministic", deterministic));
    return true;
}

void backend_describe_gpu(const json_t *facts, json_t *summary) {
    json_t *gpu = json_object_get(facts, "gpu");
    if (!json_object_size(gpu))
        return;
    json_t *environment = json_copy(gpu);
    json_object_set_new(environment, "device", json_string("cuda"));
    json_object_set_new(summary, "environment", environment);
}
