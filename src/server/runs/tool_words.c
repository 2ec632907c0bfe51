#include "server/runs/tool_words.h"

#include "options/commands.h"

#include <glib.h>
#include <string.h>

/* The start of a quoted command line, the end of a quotation, or a flag. */
#define WORDS "`mlmm ([a-z0-9-]+)|`|(?<![^ `(])--?[a-z][a-z0-9-]*(?![^ `),.;:])"

typedef struct {
    const Command *own, *quoted;
    bool needs_extra_args;
} Translation;

const Command *command_of_tool(const char *tool) {
    const Command *const *command = mlmm_commands;
    while (*command && g_strcmp0((*command)->tool, tool) != 0)
        command++;
    return *command;
}

static const Command *command_named(const char *name) {
    const Command *const *command = mlmm_commands;
    while (*command && g_strcmp0((*command)->name, name) != 0)
        command++;
    return *command;
}

static void append_parameter(Translation *translation, const char *flag, GString *text) {
    const Command *command = translation->quoted ? translation->quoted : translation->own;
    bool negated = false;
    const Option *option = option_by_flag(command, flag, &negated);
    const char *names = option ? option_parameters(command, option) : NULL;
    if (names) {
        g_string_append_len(text, names, (gssize)strcspn(names, " [?"));
        g_string_append(text, negated ? "=false" : "");
    } else if (option && g_str_equal(option->key, "out_dir")) {
        g_string_append(text, "out_dir");
    } else {
        g_string_append(text, flag);
        translation->needs_extra_args |= option || g_str_has_prefix(flag, "--help");
    }
}

static gboolean translate(const GMatchInfo *match, GString *text, void *data) {
    Translation *translation = data;
    g_autofree char *word = g_match_info_fetch(match, 0);
    g_autofree char *name = g_match_info_fetch(match, 1);
    if (word[0] == '-') {
        append_parameter(translation, word, text);
        return FALSE;
    }
    translation->quoted = command_named(name);
    if (translation->quoted)
        g_string_append_printf(text, "`%s", translation->quoted->tool);
    else
        g_string_append(text, word);
    return FALSE;
}

char *tool_words(const Command *command, const char *text) {
    g_autoptr(GRegex) words = g_regex_new(WORDS, 0, 0, NULL);
    Translation translation = {command, NULL, false};
    g_autofree char *translated =
        g_regex_replace_eval(words, text, -1, 0, 0, translate, &translation, NULL);
    return g_strconcat(translated,
                       translation.needs_extra_args ? " (flags go into extra_args)" : "", NULL);
}
