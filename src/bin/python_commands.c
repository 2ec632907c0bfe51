/* Prints the Python package's commands.py: a typed function for each subcommand, from its table. */
#include "base/text.h"
#include "options/commands.h"
#include "options/help.h"

#include <stdio.h>

/* By OptionType: its annotation, and the function of python/retort/_words.py that spells it. */
static const struct {
    const char *annotation, *spelling;
} types[] = {
    [OPTION_BOOL] = {"bool", "switch"},
    [OPTION_INT] = {"_words.Integer", "text"},
    [OPTION_REAL] = {"_words.Real", "text"},
    [OPTION_TEXT] = {"_words.Text", "text"},
    [OPTION_PATH] = {"_words.Path", "text"},
    [OPTION_CHOICE] = {NULL, "text"},
    [OPTION_ATOMS] = {"_words.AtomNumbers", "atom_numbers"},
    [OPTION_LIST] = {"_words.Texts", "texts"},
};

/* --out-dir is out_dir, and --from is from_. */
static char *parameter_of(const Option *row) {
    g_autofree char *flag = option_name(row, false);
    const char *name = g_strdelimit(flag + strlen("--"), "-", '_');
    bool reserved = words_contain("as class from global import in lambda pass with progress", name);
    return g_strconcat(name, reserved ? "_" : "", NULL);
}

static char *annotation_of(const Option *row) {
    if (row->type != OPTION_CHOICE)
        return g_strdup(types[row->type].annotation);
    g_auto(GStrv) choices = g_strsplit(row->choices, " ", -1);
    GString *text = g_string_new("Literal[");
    for (char **choice = choices; *choice; choice++) {
        const char *quote = (*choice)[strspn(*choice, G_CSET_DIGITS)] ? "\"" : "";
        g_string_append_printf(text, "%s%s%s%s", quote, *choice, quote, choice[1] ? ", " : "]");
    }
    return g_string_free(text, FALSE);
}

/* The one row that may be given by position: a --from that is required, or else --input. */
static const Option *positional_of(const Command *command) {
    const Option *from = option_by_flag(command, "--from", &(bool){false});
    return from && from->traits & OPTION_REQUIRED ? from : option_by_key(command, "input");
}

/* The rows that have a flag, with the positional one first. */
static GPtrArray *rows_of(const Command *command) {
    GPtrArray *rows = g_ptr_array_new();
    for (OptionWalk walk = {.command = command}; option_next(&walk);)
        if (walk.row->flags)
            g_ptr_array_insert(rows, walk.row == positional_of(command) ? 0 : -1, (void *)walk.row);
    return rows;
}

static void print_parameters(const Command *command, const GPtrArray *rows) {
    bool by_keyword = false;
    for (guint i = 0; i < rows->len; i++) {
        const Option *row = rows->pdata[i];
        g_autofree char *name = parameter_of(row);
        g_autofree char *annotation = annotation_of(row);
        if (!by_keyword && row != positional_of(command)) {
            puts("    *,");
            by_keyword = true;
        }
        printf("    %s: %s%s,\n", name, annotation,
               row->traits & OPTION_REQUIRED ? "" : " | None = None");
    }
}

static void print_docstring(const Command *command, const GPtrArray *rows) {
    g_autoptr(GString) text = g_string_new(command->summary);
    g_string_append(text, "\n\n    Args:\n");
    for (guint i = 0; i < rows->len; i++) {
        g_autofree char *name = parameter_of(rows->pdata[i]);
        g_autofree char *description = help_describe(rows->pdata[i]);
        g_string_append_printf(text, "        %s: %s\n", name, description);
    }
    g_string_replace(text, "\\", "\\\\", 0);
    g_string_replace(text, "\"", "\\\"", 0);
    printf("    \"\"\"%s    \"\"\"\n", text->str);
}

static void print_words(const GPtrArray *rows) {
    puts("    _arguments = [");
    for (guint i = 0; i < rows->len; i++) {
        const Option *row = rows->pdata[i];
        g_autofree char *name = parameter_of(row);
        g_autofree char *flag = option_name(row, false);
        printf("        *_words.%s(\"%s\", %s),\n", types[row->type].spelling, flag, name);
    }
    puts("    ]");
}

/* path-opt returns results.PathOptSummary. */
static char *result_of(const Command *command) {
    GString *name = g_string_new("results.");
    for (const char *c = command->name; *c; c++)
        if (*c != '-')
            g_string_append_c(name, c == command->name || c[-1] == '-' ? g_ascii_toupper(*c) : *c);
    return g_string_free(g_string_append(name, "Summary"), FALSE);
}

static void print_function(const Command *command) {
    g_autoptr(GPtrArray) rows = rows_of(command);
    g_autofree char *name = g_strdelimit(g_strdup(command->name), "-", '_');
    g_autofree char *result = result_of(command);
    printf("\n\n__all__ += [\"%s\"]\n\n\ndef %s(\n", name, name);
    print_parameters(command, rows);
    printf("    progress: _call.Progress | None = None,\n) -> %s:\n", result);
    print_docstring(command, rows);
    print_words(rows);
    printf("    return cast(\"%s\", _call.run([\"%s\", *_arguments], progress))\n", result,
           command->name);
}

static void print_calculator(void) {
    g_autoptr(GPtrArray) rows = rows_of(&command_calculator);
    puts("\n\nclass CalculatorOptions(TypedDict, total=False):");
    print_docstring(&command_calculator, rows);
    for (guint i = 0; i < rows->len; i++) {
        g_autofree char *name = parameter_of(rows->pdata[i]);
        g_autofree char *annotation = annotation_of(rows->pdata[i]);
        if (rows->pdata[i] != positional_of(&command_calculator))
            printf("    %s: %s | None\n", name, annotation);
    }
    puts("\n\ndef calculator_words(");
    print_parameters(&command_calculator, rows);
    puts(") -> list[str]:");
    print_words(rows);
    puts("    return _arguments");
}

int main(void) {
    puts("\"\"\"A function for each subcommand of `mlmm`. The build writes this from the option "
         "tables.\"\"\"\n\n"
         "from __future__ import annotations\n\n"
         "from typing import Literal, TypedDict, cast\n\n"
         "from . import _call, _words, results\n\n"
         "__all__ = [\"CalculatorOptions\"]");
    print_calculator();
    for (const Command *const *command = mlmm_commands; *command; command++)
        print_function(*command);
    return 0;
}
