#include "cli/settings/level_options.h"

#include "base/file.h"
#include "base/text.h"
#include "math/threads.h"
#include "options/commands.h"

#include <string.h>

#define MODEL_SUFFIXES ".pt .pth .jpt .ckpt .model"
enum { FINEST_GRID = 9 };

static const struct {
    const char *backend, *model, *key;
} ml_defaults[] = {{"uma", "uma-s-1p2p1", "uma_model"},
                   {"orb", "orbmol-v2", "orb_model"},
                   {"mace", "MACE-OMOL-0", "mace_model"},
                   {"aimnet2", "aimnet2", "aimnet2_model"}};

static void read_xtb(Level *level, const char *backend) {
    level->kind = LEVEL_XTB;
    /* Searches side by side would start their SCFs from other geometries. */
    if (level->one_thread)
        threads_use_one();
    level->gfn1 = g_str_equal(backend, "gfn1");
    level->backend = level->gfn1 ? "gfn1" : "gfn2";
    level->method = level->gfn1 ? "GFN1-xTB" : "GFN2-xTB";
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

static bool read_calculator_file(Level *level, const char *name, const Settings *settings,
                                 Error *error) {
    begin_ml(level, "custom", settings);
    bool found = take_file(level, name, error);
    level->ml.script = level->method;
    return found;
}

static bool read_dft(Level *level, const char *method, bool with_gradient, const Settings *settings,
                     Error *error) {
    bool fit = settings_given(settings, "dft_density_fit")
                   ? settings_bool(settings, "dft_density_fit")
                   : with_gradient;
    *level = (Level){LEVEL_DFT,
                     "pyscf",
                     method,
                     .unpolarised = level->unpolarised,
                     .dft = {.max_cycles = settings_int(settings, "dft_max_cycle"),
                             .tolerance = settings_real(settings, "dft_conv_tol"),
                             .grid_level = settings_int(settings, "dft_grid_level"),
                             .device = settings_text(settings, "dft_engine"),
                             .low_memory = !with_gradient && settings_bool(settings, "dft_lowmem"),
                             .density_fit = fit,
                             .with_gradient = with_gradient},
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

bool dft_level_read(Level *level, const Settings *settings, Error *error) {
    *level = (Level){0};
    return read_dft(level, settings_text(settings, "dft_func_basis"), false, settings, error);
}

static Level blank_level(const Settings *settings) {
    return (Level){.one_thread = settings_bool(settings, "deterministic"),
                   .unpolarised = !settings_bool(settings, "spin_polarisation")};
}

/* A backend's name, or what else --refine takes. LEVEL_NONE if it is none of those. */
static LevelKind kind_named(const char *name) {
    if (words_contain("gfn1 gfn2", name))
        return LEVEL_XTB;
    if (words_contain("uma orb mace aimnet2", name) || words_contain(".py", path_suffix(name)))
        return LEVEL_ML;
    return words_contain("dft", name) || strchr(name, '/') ? LEVEL_DFT : LEVEL_NONE;
}

static bool read_named(Level *level, const char *name, const Settings *settings, Error *error) {
    g_autofree char *backend = g_ascii_strdown(name, -1);
    const char *usual_dft = settings_given(settings, "dft_func_basis")
                                ? settings_text(settings, "dft_func_basis")
                                : GRADIENT_DFT;
    if (kind_named(name) == LEVEL_XTB) {
        read_xtb(level, backend);
        return true;
    }
    if (kind_named(name) == LEVEL_DFT) {
        bool ok = read_dft(level, strchr(name, '/') ? name : usual_dft, true, settings, error);
        level->is_default_dft = !strchr(name, '/') && !settings_given(settings, "dft_func_basis");
        return ok;
    }
    for (size_t i = 0; i < G_N_ELEMENTS(ml_defaults); i++)
        if (g_str_equal(ml_defaults[i].backend, backend))
            return read_ml_model(level, i, settings, error);
    return read_calculator_file(level, name, settings, error);
}

static const char *upper_name(const Settings *settings) {
    return option_by_key(settings->command, "refine") ? settings_text(settings, "refine") : NULL;
}

static bool refuse_ml_options(const Level *level, const Settings *settings, Log *log,
                              Error *error) {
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

/* A command with DFT single points has its own word on them. */
static bool refuse_dft_options(const Settings *settings, Error *error) {
    for (OptionWalk walk = {.command = settings->command};
         !option_by_key(settings->command, "dft") && option_next(&walk);)
        if (g_str_has_prefix(walk.row->key, "dft_") && settings_typed(settings, walk.row->key)) {
            g_autofree char *name = option_name(walk.row, false);
            return fail(error, ERROR_USAGE, "add -b dft, or leave it out", "%s is for DFT", name);
        }
    return true;
}

bool level_read(Level *level, const Settings *settings, Log *log, Error *error) {
    const char *file = settings_text(settings, "calc_file");
    const char *name = upper_name(settings);
    LevelKind upper = name ? kind_named(name) : LEVEL_NONE;
    *level = blank_level(settings);
    if (name && upper == LEVEL_NONE)
        return fail(error, ERROR_USAGE,
                    "give dft, FUNCTIONAL/BASIS, gfn1, gfn2, uma, orb, mace, aimnet2, or a file "
                    "that ends in .py",
                    "--refine: '%.80s' names no level", name);
    if (file && settings_given(settings, "backend"))
        log_warning(log, "--calc-file replaces the backend %s", settings_text(settings, "backend"));
    if (!file && settings_given(settings, "calc_factory") &&
        !(name && words_contain(".py", path_suffix(name))))
        return fail(error, ERROR_USAGE, "give the file too",
                    "--calc-file-func-name needs --calc-file");
    if (!(file ? read_calculator_file(level, file, settings, error)
               : read_named(level, settings_text(settings, "backend"), settings, error)))
        return false;
    return (level->kind == LEVEL_ML || upper == LEVEL_ML ||
            refuse_ml_options(level, settings, log, error)) &&
           (level->kind == LEVEL_DFT || upper == LEVEL_DFT || refuse_dft_options(settings, error));
}

/* Beside the results, so that later runs find them, but never above the working directory for that.
 */
static const char *points_directory(const Settings *settings, const char *out_dir) {
    const char *given = settings_text(settings, "refine_dir");
    bool beside = out_dir && !path_is_same(out_dir, ".");
    g_autofree char *usual =
        g_build_filename(beside ? out_dir : ".", beside ? ".." : ".", "training_points", NULL);
    g_autofree char *absolute = path_absolute(given ? given : usual);
    g_autofree char *path = g_canonicalize_filename(absolute, NULL);
    return g_intern_string(path);
}

bool refine_options_read(RefineOptions *options, const Settings *settings, const Level *lower,
                         const char *out_dir, Log *log, Error *error) {
    const char *name = upper_name(settings);
    *options =
        (RefineOptions){blank_level(settings), settings_int(settings, "refine_max_gradients"),
                        points_directory(settings, out_dir), NULL};
    Level *upper = &options->level;
    if (!name)
        return true;
    if (!read_named(upper, name, settings, error))
        return false;
    if (lower->kind == LEVEL_DFT || (lower->kind == LEVEL_ML && upper->kind == LEVEL_ML) ||
        g_strcmp0(lower->method, upper->method) == 0)
        return fail(error, ERROR_USAGE,
                    "leave out -b and --calc-file, so that GFN2-xTB is the lower level, and give "
                    "--refine a better one",
                    "%s cannot be the lower level of --refine %s", lower->method, name);
    bool single_points = option_by_key(settings->command, "dft") && settings_bool(settings, "dft");
    if (upper->kind == LEVEL_DFT && strchr(name, '/') && !single_points &&
        settings_typed(settings, "dft_func_basis"))
        log_warning(log, "--func-basis has no effect, for --refine names its own");
    return true;
}
