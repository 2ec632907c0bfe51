#include "cli/level_options.h"

#include "base/file.h"
#include "base/text.h"
#include "math/threads.h"

#include <string.h>

#define MODEL_SUFFIXES ".pt .pth .jpt .ckpt .model"
enum { FINEST_GRID = 9 };

static const struct {
    const char *backend, *model, *key;
} ml_defaults[] = {{"uma", "uma-s-1p2", "uma_model"},
                   {"orb", "orb_v3_conservative_omol", "orb_model"},
                   {"mace", "MACE-OMOL-0", "mace_model"},
                   {"aimnet2", "aimnet2", "aimnet2_model"}};

static bool read_xtb(Level *level, const Settings *settings, Log *log, Error *error) {
    level->kind = LEVEL_XTB;
    /* Searches side by side would start their SCFs from other geometries. */
    if (level->one_thread)
        threads_use_one();
    level->gfn1 = g_str_equal(settings_text(settings, "backend"), "gfn1");
    level->backend = level->gfn1 ? "gfn1" : "gfn2";
    level->method = level->gfn1 ? "GFN1-xTB" : "GFN2-xTB";
    if (settings_given(settings, "backend_model") || settings_given(settings, "backend_python"))
        return fail(error, ERROR_USAGE, "add -b uma, orb, mace or aimnet2, or --calc-file",
                    "%s takes no --backend-model or --backend-python", level->method);
    if (g_strcmp0(settings_text(settings, "precision"), "fp32") == 0)
        return fail(error, ERROR_USAGE, "leave out --precision", "%s computes only in fp64",
                    level->method);
    if (settings_given(settings, "workers"))
        log_warning(log, "--workers has no effect on %s, which uses threads", level->method);
    return true;
}

static bool take_file(Level *level, const char *name, Error *error) {
    g_autofree char *path = path_absolute(name);
    level->method = g_intern_string(path);
    level->method_is_file = true;
    return g_file_test(path, G_FILE_TEST_EXISTS) ||
           fail(error, ERROR_NOT_FOUND, "check the path", "there is no file %s", path);
}

/* A hub's names hold slashes too, and a bare name may also be that of some output directory. */
static bool names_a_file(const char *name) {
    return strchr("/.~", name[0]) || words_contain(MODEL_SUFFIXES, path_suffix(name)) ||
           g_file_test(name, strchr(name, '/') ? G_FILE_TEST_EXISTS : G_FILE_TEST_IS_REGULAR);
}

static void begin_ml(Level *level, const char *backend, const Settings *settings) {
    level->kind = LEVEL_ML;
    level->backend = backend;
    level->python = settings_text(settings, "backend_python");
    level->ml = (MlOptions){.model = settings_text(settings, "backend_model"),
                            .factory = settings_text(settings, "calc_factory"),
                            .precision = settings_text(settings, "precision"),
                            .device = settings_text(settings, "ml_device"),
                            .deterministic = level->one_thread,
                            .n_workers = settings_int(settings, "workers")};
}

static bool read_ml_model(Level *level, size_t index, const Settings *settings, Error *error) {
    begin_ml(level, ml_defaults[index].backend, settings);
    const char *name =
        level->ml.model ? level->ml.model : settings_text(settings, ml_defaults[index].key);
    level->method = name ? name : ml_defaults[index].model;
    if (names_a_file(level->method) && !take_file(level, level->method, error))
        return false;
    level->ml.model = level->method;
    level->ml.model_is_file = level->method_is_file;
    return true;
}

static bool read_calculator_file(Level *level, const Settings *settings, Log *log, Error *error) {
    if (settings_given(settings, "backend"))
        log_warning(log, "--calc-file replaces the backend %s", settings_text(settings, "backend"));
    begin_ml(level, "custom", settings);
    bool found = take_file(level, settings_text(settings, "calc_file"), error);
    level->ml.script = level->method;
    return found;
}

bool level_read(Level *level, const Settings *settings, Log *log, Error *error) {
    *level = (Level){.one_thread = settings_bool(settings, "deterministic"),
                     .unpolarised = !settings_bool(settings, "spin_polarisation")};
    if (settings_text(settings, "calc_file"))
        return read_calculator_file(level, settings, log, error);
    if (settings_given(settings, "calc_factory"))
        return fail(error, ERROR_USAGE, "give the file too",
                    "--calc-file-func-name needs --calc-file");
    for (size_t i = 0; i < G_N_ELEMENTS(ml_defaults); i++)
        if (g_str_equal(ml_defaults[i].backend, settings_text(settings, "backend")))
            return read_ml_model(level, i, settings, error);
    return read_xtb(level, settings, log, error);
}

bool dft_level_read(Level *level, const Settings *settings, Error *error) {
    *level = (Level){LEVEL_DFT,
                     "pyscf",
                     settings_text(settings, "dft_func_basis"),
                     .dft = {.max_cycles = settings_int(settings, "dft_max_cycle"),
                             .tolerance = settings_real(settings, "dft_conv_tol"),
                             .grid_level = settings_int(settings, "dft_grid_level"),
                             .device = settings_text(settings, "dft_engine"),
                             .low_memory = settings_bool(settings, "dft_lowmem")},
                     .python = settings_text(settings, "dft_python"),
                     .one_thread = settings_bool(settings, "deterministic")};
    g_auto(GStrv) parts = g_strsplit(level->method, "/", 2);
    if (g_strv_length(parts) < 2 || !g_strstrip(parts[0])[0] || !g_strstrip(parts[1])[0])
        return fail(error, ERROR_USAGE, "write it like b3lyp/def2-svp",
                    "'%.80s' is not a functional and a basis", level->method);
    level->dft.functional = g_intern_string(parts[0]);
    level->dft.basis = g_intern_string(parts[1]);
    return level->dft.grid_level <= FINEST_GRID ||
           fail(error, ERROR_USAGE, "choose one from 0 to 9", "there is no grid level %d",
                level->dft.grid_level);
}
