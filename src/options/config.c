#include "options/config.h"

#include "base/text.h"
#include "options/commands.h"
#include "options/yaml_file.h"

#include <string.h>

typedef struct {
    Settings *settings;
    const char *path;
    json_t *typed; /* the keys that the command line gave, which win */
    json_t *known; /* section -> key -> true, for every command that may share the file */
} Config;

static const Option *option_by_yaml(const Command *command, const char *name) {
    for (OptionWalk walk = {.command = command}; option_next(&walk);)
        if (g_strcmp0(walk.row->yaml, name) == 0)
            return walk.row;
    return NULL;
}

static bool is_handed_on(const Command *command, const char *name) {
    for (const Command *const *part = command->parts; part && *part; part++)
        if (option_by_yaml(*part, name))
            return true;
    return false;
}

static void add_keys(json_t *known, const Command *command) {
    for (OptionWalk walk = {.command = command}; option_next(&walk);) {
        if (!walk.row->yaml)
            continue;
        g_auto(GStrv) parts = g_strsplit(walk.row->yaml, ".", 2);
        if (!json_object_get(known, parts[0]))
            json_object_set_new(known, parts[0], json_object());
        json_object_set_new(json_object_get(known, parts[0]), parts[1], json_true());
    }
}

/* One file serves all the subcommands of `mlmm`; the server's is its own. */
static json_t *known_keys(const Command *command) {
    json_t *known = json_object();
    bool is_mlmm = false;
    for (const Command *const *other = mlmm_commands; *other; other++) {
        is_mlmm |= *other == command;
        add_keys(known, *other);
    }
    if (!is_mlmm) {
        json_object_clear(known);
        add_keys(known, command);
    }
    return known;
}

static char *hint_among(json_t *names) {
    GString *hint = g_string_new("take it out, or write one of:");
    for (void *at = json_object_iter(names); at; at = json_object_iter_next(names, at))
        g_string_append_printf(hint, " %s", json_object_iter_key(at));
    return g_string_free(hint, FALSE);
}

static bool reads_section(const Command *command, const char *section) {
    json_auto_t *own = json_object();
    add_keys(own, command);
    return command->parts || json_object_get(own, section);
}

/* Gathers the scalars of a list, nested or not. False if it holds anything else. */
static bool flatten(const json_t *value, GPtrArray *texts) {
    if (json_is_string(value))
        g_ptr_array_add(texts, (void *)json_string_value(value));
    for (size_t i = 0; i < json_array_size(value); i++)
        if (!flatten(json_array_get(value, i), texts))
            return false;
    return json_is_string(value) || json_is_array(value);
}

static bool apply(Config *config, const Option *option, const json_t *value, Error *error) {
    Settings *settings = config->settings;
    bool takes_list = option->type == OPTION_LIST || option->type == OPTION_ATOMS;
    g_autoptr(GPtrArray) texts = g_ptr_array_new_null_terminated(1, NULL, TRUE);
    if (!flatten(value, texts) || (json_is_array(value) && !takes_list))
        return fail(error, ERROR_USAGE, takes_list ? "give a list of values" : "give one value",
                    "the value has the wrong shape");
    if (option->type == OPTION_LIST) {
        for (guint i = 0; i < texts->len; i++)
            if (!settings_set(settings, option, texts->pdata[i], error))
                return false;
        return true;
    }
    g_autofree char *text = g_strjoinv(",", (char **)texts->pdata);
    return !text[0] || settings_set(settings, option, text, error);
}

/* A key of another command is passed over: with a warning if this one reads its section. */
static bool read_key(Config *config, const char *section, const char *key, const json_t *value,
                     Error *error) {
    Settings *settings = config->settings;
    g_autofree char *name = g_strconcat(section, ".", key, NULL);
    json_t *keys = json_object_get(config->known, section);
    if (!json_object_get(keys, key)) {
        g_autofree char *hint = hint_among(keys);
        return fail(error, ERROR_USAGE, hint, "%s: no such key: %.200s", config->path, name);
    }
    const Option *option = option_by_yaml(settings->command, name);
    if (json_is_null(value) || (option && json_object_get(config->typed, option->key)))
        return true;
    if (!option) {
        g_autofree char *warning = g_strdup_printf("%s: %s has no effect on %s", config->path, name,
                                                   settings->command->name);
        if (reads_section(settings->command, section) && !is_handed_on(settings->command, name))
            json_array_append_new(settings->warnings, json_text(warning));
        return true;
    }
    if (!apply(config, option, value, error)) {
        error_prefix(error, "%s: %s: ", config->path, name);
        return false;
    }
    if (settings_given(settings, option->key))
        json_object_set_new(settings->given, option->key, json_false());
    return true;
}

static bool read_section(Config *config, const char *section, json_t *keys, Error *error) {
    const char *key = NULL;
    json_t *value = NULL;
    if (!json_object_get(config->known, section)) {
        g_autofree char *hint = hint_among(config->known);
        return fail(error, ERROR_USAGE, hint, "%s: no such section: %.200s", config->path, section);
    }
    if (!json_is_object(keys) && !json_is_null(keys))
        return fail(error, ERROR_USAGE, "write `key: value` lines under it, indented",
                    "%s: the section %s is not a mapping", config->path, section);
    json_object_foreach (keys, key, value) {
        if (!read_key(config, section, key, value, error))
            return false;
    }
    return true;
}

bool settings_read_config(Settings *settings, const char *path, Error *error) {
    json_auto_t *root = yaml_read(path, error);
    if (!root) {
        error->kind = ERROR_USAGE;
        return false;
    }
    if (!json_is_object(root) && !json_is_null(root))
        return fail(error, ERROR_USAGE, "start with a section, such as `calc:`",
                    "%s: the top level is not a mapping", path);
    json_auto_t *typed = json_copy(settings->given);
    json_auto_t *known = known_keys(settings->command);
    Config config = {settings, path, typed, known};
    const char *section = NULL;
    json_t *keys = NULL;
    json_object_foreach (root, section, keys) {
        if (!read_section(&config, section, keys, error))
            return false;
    }
    return true;
}
