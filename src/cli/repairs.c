/* mlmm fix-altloc, add-elem-info and define-layer, which each rewrite one field of a structure. */
#include "base/file.h"
#include "cli/commands.h"
#include "cli/settings/model_options.h"
#include "io/structure_file.h"
#include "prep/altlocs.h"
#include "prep/define_layer.h"
#include "prep/elements.h"
#include "report/preparation.h"

/* `given` if that is not NULL; else <input><tag>.pdb, or .cif for an mmCIF input. */
static char *output_beside(const char *input, const char *given, const char *tag) {
    g_autofree char *ending = g_strconcat(tag, path_is_cif(input) ? ".cif" : ".pdb", NULL);
    return given ? g_strdup(given) : path_with_ending(input, ending);
}

static bool check_inplace(const Settings *settings, Error *error) {
    return !settings_bool(settings, "inplace") || !settings_given(settings, "output") ||
           fail(error, ERROR_USAGE, "give only one of them",
                "--inplace and --out contradict each other");
}

static char *altloc_output(const Settings *settings, const char *input, bool is_directory) {
    const char *given = settings_text(settings, "output");
    g_autofree char *whole = g_canonicalize_filename(input, NULL);
    g_autofree char *name = g_path_get_basename(input);
    if (settings_bool(settings, "inplace"))
        return NULL;
    if (is_directory)
        return given ? g_strdup(given) : g_strconcat(whole, "_clean", NULL);
    if (given && (g_file_test(given, G_FILE_TEST_IS_DIR) || g_str_has_suffix(given, "/")))
        return g_build_filename(given, name, NULL);
    return output_beside(input, given, "_clean");
}

bool run_fix_altloc(Job *job, Error *error) {
    const Settings *settings = &job->settings;
    const char *input = settings_text(settings, "input");
    if (!check_inplace(settings, error))
        return false;
    bool is_directory = g_file_test(input, G_FILE_TEST_IS_DIR);
    g_autofree char *output = altloc_output(settings, input, is_directory);
    AltlocOptions options = {input,
                             output,
                             settings_bool(settings, "recursive"),
                             settings_bool(settings, "overwrite"),
                             settings_bool(settings, "force"),
                             job->dry_run};
    if (!is_directory && options.recursive)
        log_warning(&job->log, "--recursive has no effect without a directory");
    AltlocResult result;
    bool ok = stage_altlocs(&options, &job->log, &result, error);
    report_altlocs(&result, job->summary);
    g_ptr_array_unref(result.written);
    return ok;
}

bool run_add_elem_info(Job *job, Error *error) {
    const Settings *settings = &job->settings;
    const char *input = settings_text(settings, "input");
    g_autofree char *output = output_beside(
        input, settings_bool(settings, "inplace") ? input : settings_text(settings, "output"),
        "_add_elem");
    ElementOptions options = {input, output, settings_bool(settings, "overwrite"), job->dry_run};
    ElementResult result;
    if (!check_inplace(settings, error) || !stage_elements(&options, &job->log, &result, error))
        return false;
    report_elements(&options, &result, job->summary);
    return true;
}

bool run_define_layer(Job *job, Error *error) {
    const Settings *settings = &job->settings;
    const char *input = settings_text(settings, "input");
    g_autofree char *output = output_beside(input, settings_text(settings, "output"), "_layered");
    LayerOptions options = {.source = source_options_read(settings, input),
                            .model = settings_text(settings, "model"),
                            .output = output,
                            .model_pdb = settings_text(settings, "model_pdb"),
                            .model_indices = settings_text(settings, "model_indices"),
                            .zero_based = !settings_bool(settings, "one_based"),
                            .radius_freeze = settings_real(settings, "radius_freeze"),
                            .dry_run = job->dry_run};
    LayerCounts result;
    if (!stage_define_layer(&options, &job->log, &result, error))
        return false;
    report_layers(&result, job->summary);
    json_object_update_new(
        job->summary, json_pack("{s:s, s:o}", "status", "ok", "output_pdb", json_path(output)));
    return true;
}
