#include "options/help.h"

#include "base/text.h"

#include <stdio.h>
#include <string.h>

enum { HELP_WIDTH = 96, HELP_INDENT = 8 };

static char *comma_list(const char *words) {
    g_auto(GStrv) parts = g_strsplit(words ? words : "", " ", -1);
    return g_strjoinv(", ", parts);
}

static char *describe(const Option *option, const char *sentence, bool with_choices,
                      bool with_default) {
    GString *text = g_string_new(sentence);
    g_autofree char *choices = comma_list(option->choices);
    if (option->unit)
        g_string_append_printf(text, " In %s.", option->unit);
    if (option->choices && with_choices)
        g_string_append_printf(text, " One of: %s.", choices);
    if (option->fallback && with_default)
        g_string_append_printf(text, " Default: %s.", option->fallback);
    return g_string_free(text, FALSE);
}

char *help_describe(const Option *option) {
    return describe(option, option->help, true, true);
}

/* An agent takes a boolean to be false, and a choice to be the first. */
static bool has_plain_default(const Option *option) {
    Span choices = span_of(option->choices ? option->choices : "false");
    return option->fallback && span_is(span_next_word(&choices), option->fallback);
}

char *help_describe_parameter(const Option *option, size_t index) {
    if (option->brief && !option->brief[0])
        return NULL;
    g_auto(GStrv) lines = g_strsplit(option->brief ? option->brief : option->help, "\n", -1);
    g_assert(index < g_strv_length(lines));
    return describe(option, lines[index], false,
                    !(option->traits & OPTION_TOOL_NEEDS) && !has_plain_default(option));
}

char *help_synopsis(const Option *option) {
    static const char *const placeholders[] = {[OPTION_INT] = "N",       [OPTION_REAL] = "X",
                                               [OPTION_TEXT] = "TEXT",   [OPTION_PATH] = "PATH",
                                               [OPTION_CHOICE] = "NAME", [OPTION_ATOMS] = "LIST",
                                               [OPTION_LIST] = "TEXT"};
    g_autofree char *flags = comma_list(option->flags);
    if (option->type != OPTION_BOOL)
        return g_strconcat(flags, " ", placeholders[option->type],
                           option->traits & OPTION_GROUPED ? " ..." : "", NULL);
    g_autofree char *negative = option_name(option, true);
    return g_strconcat(flags, " / ", negative, NULL);
}

static void print_wrapped(const char *text) {
    Span rest = span_of(text);
    size_t column = HELP_WIDTH;
    for (Span word = span_next_word(&rest); word.length; word = span_next_word(&rest)) {
        if (column + word.length >= HELP_WIDTH) {
            column = HELP_INDENT - 1;
            printf("\n%*s", (int)column, "");
        }
        column += (size_t)printf(" %.*s", (int)word.length, word.data);
    }
    putchar('\n');
}

static void print_help(const char *program, const Command *command, bool everything) {
    printf("Usage: %s %s [OPTIONS]\n\n%s\n\nOptions:\n", program, command->name, command->summary);
    for (OptionWalk walk = {.command = command}; option_next(&walk);) {
        const Option *row = walk.row;
        if (!row->flags || (row->traits & OPTION_ADVANCED && !everything))
            continue;
        g_autofree char *usage = help_synopsis(row);
        g_autofree char *description = help_describe(row);
        printf("  %s%s", usage, row->traits & OPTION_REQUIRED ? "  (required)" : "");
        print_wrapped(description);
    }
    printf("  -h, --help, --help-advanced");
    print_wrapped("Show the main options, or all of them.");
}

bool help_if_asked(const char *program, const Command *command, char *const *words) {
    for (; *words; words++) {
        bool everything = span_is(span_of(*words), "--help-advanced");
        bool negated = false;
        if (everything || span_is(span_of(*words), "--help") || strcmp(*words, "-h") == 0) {
            print_help(program, command, everything);
            return true;
        }
        const Option *option = option_by_flag(command, *words, &negated);
        if (option && option->type != OPTION_BOOL && words[1])
            words++; /* a value, even if it reads "-h" */
    }
    return false;
}
