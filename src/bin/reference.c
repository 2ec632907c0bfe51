/* Prints docs/reference.md from the option tables and the tools' definitions; `make docs` runs it.
 */
#include "options/commands.h"
#include "options/help.h"
#include "server/tools/tools.h"

#include <stdio.h>

#define TABLE_HEAD "\n| Flag | YAML key or variable | Tool parameter | Meaning |\n|---|---|---|---|"

/* These are printed once, and not with each command that has them. */
static const struct {
    const char *title;
    const Option *rows;
} groups[] = {
    {"system", options_system},      {"level", options_level},     {"minimiser", options_minimiser},
    {"search", options_search},      {"hessian", options_hessian}, {"curvature", options_curvature},
    {"flattening", options_flatten}, {"bonds", options_bonds},     {"pocket", options_pocket},
    {"refinement", options_refine},  {"sharing", options_sharing}, {"stage", options_stage},
    {"general", options_general}};

static const char *group_of(const Option *table) {
    for (size_t i = 0; i < G_N_ELEMENTS(groups); i++)
        if (groups[i].rows == table)
            return groups[i].title;
    return NULL;
}

static void print_code_cell(const char *text, const char *note) {
    if (text && text[0])
        printf("| `%s`%s ", text, note);
    else
        fputs("| ", stdout);
}

static void print_row(const Option *row) {
    g_autofree char *usage = row->flags ? help_synopsis(row) : NULL;
    g_autofree char *sources =
        g_strjoin(" ", row->yaml ? row->yaml : "", row->variable ? row->variable : "", NULL);
    g_autofree char *description = help_describe(row);
    print_code_cell(usage, "");
    print_code_cell(g_strstrip(sources), "");
    print_code_cell(row->parameter, row->traits & OPTION_RARE ? " †" : "");
    printf("| %s%s |\n", row->traits & OPTION_REQUIRED ? "Required. " : "", description);
}

static void print_groups_of(const Command *command) {
    int n_groups = 0;
    for (const Option *const *table = command->tables; *table; table++) {
        const char *title = group_of(*table);
        if (title)
            printf("%s[%s](#options-%s)", n_groups++ ? ", " : "\nShared options: ", title, title);
    }
    if (n_groups)
        puts(".");
}

static bool is_withdrawn(const Option *row) {
    return !row->flags && !row->yaml && !row->parameter && !row->variable;
}

static void print_withdrawn(const Command *command) {
    int n_flags = 0;
    for (const Option *const *table = command->tables; *table; table++)
        for (const Option *row = *table; row->key; row++) {
            g_autofree char *name = option_name(row, false);
            if (row->flags && is_withdrawn(option_by_key(command, row->key)))
                printf("%s`%s`", n_flags++ ? ", " : "Of those, it lacks ", name);
        }
    if (n_flags)
        puts(".");
}

static void print_command(const char *program, const Command *command) {
    printf("\n### %s %s\n\n%s\n", program, command->name, command->summary);
    if (command->tool)
        printf("\nIts tool is `%s`: %s\n", command->tool, command->tool_description);
    print_groups_of(command);
    print_withdrawn(command);
    if (command->tool_also)
        printf("Of those marked †, the tool has `%s`.\n", command->tool_also);
    if (command->tables[0])
        puts(TABLE_HEAD);
    for (OptionWalk walk = {.command = command}; option_next(&walk);)
        if (!group_of(command->tables[walk.table - 1]) && !is_withdrawn(walk.row))
            print_row(walk.row);
}

static void print_tool(const json_t *definition) {
    const json_t *schema = json_object_get(definition, "inputSchema");
    const char *name = NULL;
    json_t *property = NULL;
    printf("\n### %s\n\n%s\n\n| Parameter | Type | Meaning |\n|---|---|---|\n",
           json_get_string(definition, "name"), json_get_string(definition, "description"));
    json_object_foreach (json_object_get(schema, "properties"), name, property) {
        const json_t *required = json_object_get(schema, "required");
        bool needed = false;
        for (size_t i = 0; i < json_array_size(required); i++)
            needed |= g_str_equal(json_string_value(json_array_get(required, i)), name);
        printf("| `%s` | %s | %s%s |\n", name, json_get_string(property, "type"),
               needed ? "Required. " : "", json_get_string(property, "description"));
    }
}

static void print_other_tools(void) {
    McpServer *server = mcp_server_new("retort");
    RootBench *bench = tools_add_root(server, uv_default_loop(), (RootConfig){0});
    tools_add_runs(server, uv_default_loop());
    for (guint i = 0; i < server->tools->len; i++)
        print_tool(g_array_index(server->tools, McpTool, i).definition);
    tools_close_root(bench);
    uv_run(uv_default_loop(), UV_RUN_DEFAULT);
    mcp_server_free(server);
}

int main(void) {
    puts(
        "# Reference\n\n"
        "Every command, flag, YAML key, tool and parameter. `make docs` writes this page from the\n"
        "source. [The ML/MM bench](mlmm.md) explains the conventions, and\n"
        "[the server](server.md#mlmm-tools) the parameters that all ML/MM tools share. Flags that "
        "a\n"
        "tool has no parameter for go into its `extra_args`.\n\n## The server's commands");
    const Command *own[] = {&command_serve,  &command_runs,   &command_install_backend,
                            &command_doctor, &command_config, &command_completion};
    for (size_t i = 0; i < G_N_ELEMENTS(own); i++)
        print_command("retort", own[i]);
    puts("\n## Tools for ROOT and for runs");
    print_other_tools();
    puts("\n## ML/MM commands and their tools");
    for (const Command *const *command = mlmm_commands; *command; command++)
        print_command("mlmm", *command);
    puts("\n## Shared ML/MM options\n\nA command's own row for a flag or key replaces the one "
         "here. A "
         "parameter marked † belongs only to\nthe tools whose sections name it.");
    for (size_t i = 0; i < G_N_ELEMENTS(groups); i++) {
        printf("\n### Options: %s\n" TABLE_HEAD "\n", groups[i].title);
        for (const Option *row = groups[i].rows; row->key; row++)
            print_row(row);
    }
    return 0;
}
