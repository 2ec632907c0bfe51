#include "cli/results/named_files.h"

#include "base/file.h"
#include "base/text.h"

#define OUTPUT_KEYS "output out_prefix dump_hess"

typedef bool (*PathTest)(const char *given, const char *path);

static bool any_text(const json_t *value, PathTest test, const char *path) {
    for (size_t i = 0; i < json_array_size(value); i++)
        if (any_text(json_array_get(value, i), test, path))
            return true;
    return json_is_string(value) && test(json_string_value(value), path);
}

static bool option_names(const Settings *settings, const char *key, PathTest test,
                         const char *path) {
    return option_by_key(settings->command, key) && settings_given(settings, key) &&
           any_text(json_object_get(settings->values, key), test, path);
}

bool settings_name_input(const Settings *settings, const char *path) {
    for (OptionWalk walk = {.command = settings->command}; option_next(&walk);)
        if (!words_contain(OUTPUT_KEYS, walk.row->key) &&
            option_names(settings, walk.row->key, path_is_same, path))
            return true;
    return false;
}

static bool begins_with(const char *given, const char *path) {
    g_autofree char *start = path_absolute(given);
    return g_str_has_prefix(path, start);
}

static bool is_or_holds(const char *given, const char *path) {
    g_autofree char *directory = path_absolute(given);
    return path_is_same(given, path) || path_within_directory(directory, path);
}

bool settings_name_output(const Settings *settings, const char *path) {
    bool in_place =
        option_by_key(settings->command, "inplace") && settings_bool(settings, "inplace");
    return option_names(settings, "output", is_or_holds, path) ||
           option_names(settings, "dump_hess", path_is_same, path) ||
           (in_place && option_names(settings, "input", is_or_holds, path)) ||
           (option_names(settings, "out_prefix", begins_with, path) &&
            !settings_name_input(settings, path));
}
