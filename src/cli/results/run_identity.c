#include "cli/results/run_identity.h"

#include "base/manifest.h"
#include "base/text.h"
#include "options/recorded.h"

enum { RECORD_VERSION = 1 };
#define AFRESH "leave out --resume to move that run aside, or choose another --out-dir"
/* The options that cannot change a result, but at most say how much of the work is done. */
#define FREE_TO_CHANGE                                                                             \
    "resume verbose dry_run out_dir out_json show_config print_every mm_threads workers "          \
    "dump_hess share merge refine_max_gradients refine_dir max_region_atoms "                      \
    "mutations alanine_scan site_radius max_time_ps target_error"

/* A file stands for its content, wherever it lies now. */
static json_t *identify_value(const json_t *value, bool may_be_file) {
    if (json_is_array(value)) {
        json_t *list = json_array();
        for (size_t i = 0; i < json_array_size(value); i++)
            json_array_append_new(list, identify_value(json_array_get(value, i), may_be_file));
        return list;
    }
    const char *text = json_string_value(value);
    if (!text)
        return json_deep_copy(value);
    g_autoptr(GMappedFile) file = may_be_file && g_file_test(text, G_FILE_TEST_IS_REGULAR)
                                      ? g_mapped_file_new(text, FALSE, NULL)
                                      : NULL;
    if (!file)
        return json_text(text);
    g_autoptr(GBytes) bytes = g_mapped_file_get_bytes(file);
    g_autofree char *sum = g_compute_checksum_for_bytes(G_CHECKSUM_SHA256, bytes);
    return json_pack("{s:s}", "sha256", sum);
}

/* An earlier run stands for its record of the model and the states. */
static json_t *identify_option(const Settings *settings, const Option *row) {
    json_auto_t *record =
        g_str_equal(row->key, "from")
            ? json_text_printf("%s/" MODEL_RECORD, settings_text(settings, "from"))
            : NULL;
    return identify_value(record ? record : json_object_get(settings->values, row->key),
                          row->type != OPTION_CHOICE && row->type != OPTION_ATOMS);
}

static json_t *identify(const Settings *settings) {
    json_t *options = json_object();
    for (OptionWalk walk = {.command = settings->command}; option_next(&walk);) {
        const Option *row = walk.row;
        if (!settings_given(settings, row->key) || words_contain(FREE_TO_CHANGE, row->key))
            continue;
        g_autofree char *name = option_name(row, false);
        json_object_set_new(options, name, identify_option(settings, row));
    }
    return json_pack("{s:s, s:i, s:s, s:o}", "format", "retort-run-folder", "version",
                     RECORD_VERSION, "command", settings->command->name, "options", options);
}

/* The first key of `a` that `b` lacks or has with another value. */
static const char *first_difference(json_t *a, const json_t *b) {
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach (a, key, value) {
        if (!json_equal(value, json_object_get(b, key)))
            return key;
    }
    return NULL;
}

static char *digest_of_defaults(const Settings *settings) {
    json_auto_t *defaults = json_pack("{s:s}", "release", RETORT_VERSION);
    for (OptionWalk walk = {.command = settings->command}; option_next(&walk);) {
        const char *key = walk.row->key;
        if (!settings_given(settings, key) && !words_contain(FREE_TO_CHANGE, key))
            json_object_set_new(defaults, key,
                                identify_value(json_object_get(settings->values, key), false));
    }
    g_autoptr(GString) text = json_to_line(defaults);
    return g_compute_checksum_for_string(G_CHECKSUM_SHA256, text->str, -1);
}

RunIdentity run_identity_of(const Settings *settings) {
    return (RunIdentity){settings->command, identify(settings), digest_of_defaults(settings)};
}

void run_identity_clear(RunIdentity *identity) {
    json_decref(identity->record);
    g_free(identity->defaults);
}

bool run_identity_check(const RunIdentity *identity, const char *directory, Error *error) {
    g_autofree char *path = g_build_filename(directory, RUN_IDENTITY_PATH, NULL);
    json_auto_t *before = json_load_file(path, 0, NULL);
    json_t *now = identity->record;
    recorded_options_upgrade(before, identity->command, now);
    json_t *options[] = {json_object_get(now, "options"), json_object_get(before, "options")};
    const char *key = first_difference(now, before);
    if (!key)
        return true;
    if (!g_str_equal(key, "options"))
        return fail(error, ERROR_USAGE, AFRESH,
                    "cannot resume: %s is damaged, or is that of another command or release", path);
    const char *name = first_difference(options[0], options[1]);
    return fail(error, ERROR_USAGE, AFRESH,
                "cannot resume: %s, or a file that it names, differs from the run that %s records",
                name ? name : first_difference(options[1], options[0]), path);
}

bool run_identity_matches(const RunIdentity *identity, const char *directory) {
    Error difference;
    return run_identity_check(identity, directory, &difference) &&
           manifest_lists(directory, MANIFEST_DEFAULTS, identity->defaults);
}
