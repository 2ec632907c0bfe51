/* One tool for each `mlmm` subcommand, made from its option table. */
#include "server/tools/tools.h"

#include "base/file.h"
#include "base/text.h"
#include "options/commands.h"
#include "server/runs/envelope.h"
#include "server/runs/storage.h"
#include "server/runs/supervisor.h"
#include "server/tools/run_calls.h"
#include "server/tools/run_execution.h"

#include <string.h>

/* These decide where results go, which the server must know, so extra_args may not set them. */
#define STAGE_RESERVED "--out-dir --out-json --no-out-json"
#define UTILITY_RESERVED "--out --output --output-file --output-prefix"
/* A utility is usually done within this (s), and its client is then spared a task. */
#define UTILITY_WAIT_BEFORE_TASK 2.0

static char **parameters_of(const Command *command, const Option *option) {
    const char *names = option_parameters(command, option);
    return g_strsplit(names ? names : "", " ", -1);
}

/* Cuts the mark off "name[]" or "name?", and returns its first character, or 0 if there is none. */
static char cut_mark(char *parameter) {
    char *mark = parameter + strcspn(parameter, "[?");
    char first = *mark;
    *mark = '\0';
    return first;
}

static void add_properties(const Command *command, const Option *option, json_t *properties,
                           json_t *required) {
    g_auto(GStrv) names = parameters_of(command, option);
    for (char **name = names; *name; name++) {
        json_t *property = tool_property(option, (size_t)(name - names));
        char mark = cut_mark(*name);
        if (mark == '[')
            json_object_update_new(
                property, json_pack("{s:s, s:{s:s}}", "type", "array", "items", "type", "string"));
        else if (!mark && option->traits & (OPTION_REQUIRED | OPTION_TOOL_NEEDS))
            json_array_append_new(required, json_string(*name));
        json_object_set_new(properties, *name, property);
    }
}

static json_t *define(const Command *command) {
    json_t *properties = json_object();
    json_t *required = json_array();
    for (OptionWalk walk = {.command = command}; option_next(&walk);)
        add_properties(command, walk.row, properties, required);
    /* These stand in every tool, so the server's instructions explain them. */
    if (command->is_stage)
        json_object_set_new(properties, "out_dir", tool_schema("string", NULL));
    json_object_set_new(properties, "extra_args", tool_list_schema("string", NULL));
    json_object_set_new(properties, "timeout_seconds", tool_timeout_property(NULL));
    json_object_set_new(properties, "wait_seconds",
                        command->is_stage ? tool_wait_property() : tool_timeout_property(NULL));
    execution_add_properties(command, properties);
    /* A calculator's file is Python, and extra_args or a YAML file may name one. */
    bool runs_code = option_by_key(command, "calc_file") != NULL;
    return tool_definition((ToolText){command->tool, command->tool_title, command->tool_description,
                                      properties, required,
                                      command->tool_returns_image ? NULL : envelope_schema(),
                                      runs_code, command->tool_only_reads});
}

static bool check_extra_args(const Command *command, const json_t *words, Error *error) {
    for (size_t i = 0; i < json_array_size(words); i++) {
        const char *word = json_string_value(json_array_get(words, i));
        g_autofree char *flag = g_strndup(word, strcspn(word, "="));
        if (g_str_has_prefix(word, "-o") || words_contain(command->tool_reserved, flag) ||
            words_contain(command->is_stage ? STAGE_RESERVED : UTILITY_RESERVED, flag))
            return fail(error, ERROR_USAGE,
                        command->is_stage ? "use the out_dir argument"
                                          : "use the tool's own output argument",
                        "extra_args may not hold '%.80s': the server manages where results go",
                        word);
    }
    return true;
}

static char *make_out_dir(const Command *command, const char *wanted, Error *error) {
    if (!wanted)
        return storage_make_out_dir(command->name, error);
    g_autofree char *path = path_absolute(wanted);
    return directory_create(path, error) ? g_steal_pointer(&path) : NULL;
}

/* Only what the caller gave is passed on, so that defaults do not override a YAML file. */
static void add_argument(GStrvBuilder *argv, const Option *option, const json_t *value) {
    g_autofree char *flag = option_name(option, json_is_false(value));
    g_strv_builder_add(argv, flag);
    if (json_is_string(value)) {
        g_strv_builder_add(argv, json_string_value(value));
    } else if (json_is_number(value)) {
        g_autoptr(GString) number = json_to_line(value);
        g_strv_builder_add(argv, number->str);
    }
}

static void add_arguments(GStrvBuilder *argv, const Command *command, const Option *option,
                          const json_t *arguments) {
    g_auto(GStrv) names = parameters_of(command, option);
    for (char **name = names; *name; name++) {
        bool several = cut_mark(*name) == '[';
        const json_t *value = json_object_get(arguments, *name);
        for (size_t i = 0; i < json_array_size(value); i++)
            add_argument(argv, option, json_array_get(value, i));
        if (value && !several)
            add_argument(argv, option, value);
    }
}

static char **build_argv(const Command *command, const json_t *arguments, const char *out_dir) {
    g_autoptr(GStrvBuilder) argv = g_strv_builder_new();
    g_autofree char *program = path_installed("bin/mlmm");
    const json_t *extra = json_object_get(arguments, "extra_args");
    g_strv_builder_add_many(argv, program, command->name, NULL);
    if (out_dir && !command->always_summary)
        g_strv_builder_add(argv, "--out-json");
    if (out_dir) /* first, so that even a usage error finds its way into the summary */
        g_strv_builder_add_many(argv, "--out-dir", out_dir, NULL);
    for (OptionWalk walk = {.command = command}; option_next(&walk);)
        add_arguments(argv, command, walk.row, arguments);
    for (size_t i = 0; i < json_array_size(extra); i++)
        g_strv_builder_add(argv, json_string_value(json_array_get(extra, i)));
    return g_strv_builder_end(argv);
}

/* A run is started from its record, and JSON could not hold these paths as they are. */
static bool check_paths(char *const *argv, Error *error) {
    for (; *argv; argv++)
        if (!g_utf8_validate(*argv, -1, NULL))
            return fail(error, ERROR_USAGE, "rename it, or choose another out_dir",
                        "the path %s is not UTF-8", *argv);
    return true;
}

static json_t *plan_run(const Settings *settings, const Command *command, const json_t *arguments,
                        Error *error) {
    if (!check_extra_args(command, json_object_get(arguments, "extra_args"), error))
        return NULL;
    json_auto_t *execution = execution_choose(settings, command, arguments, error);
    g_autofree char *out_dir =
        execution && command->is_stage
            ? make_out_dir(command, json_get_string(arguments, "out_dir"), error)
            : NULL;
    if (!execution || (command->is_stage && !out_dir))
        return NULL;
    g_auto(GStrv) argv = build_argv(command, arguments, out_dir);
    if (!check_paths(argv, error))
        return NULL;
    bool negated = false;
    return json_pack("{s:s, s:o, s:o, s:O*, s:O, s:b, s:b, s:b}", "tool", command->tool, "argv",
                     json_text_list(argv), "out_dir", json_text(out_dir), "timeout_seconds",
                     json_object_get(arguments, "timeout_seconds"), "execution", execution,
                     "resumable", option_by_flag(command, "--resume", &negated) != NULL,
                     "summary_alone", command->always_summary, "returns_image",
                     command->tool_returns_image);
}

static void start(McpCall *call, const json_t *arguments, const void *data, void *context) {
    const Command *command = data;
    const MlmmBench *bench = context;
    RunWait wait = {.seconds = tool_wait_seconds(call, arguments)};
    if (mcp_call_takes_tasks(call)) {
        wait.reply = REPLY_TASK_IF_UNFINISHED;
        if (!json_object_get(arguments, "wait_seconds"))
            wait.seconds = command->is_stage ? 0 : MIN(wait.seconds, UTILITY_WAIT_BEFORE_TASK);
    }
    Error error;
    json_t *plan = plan_run(bench->settings, command, arguments, &error);
    g_autoptr(RunRecord) record = plan ? supervisor_start(plan, &wait.lifeline, &error) : NULL;
    if (record)
        run_call_wait(bench->loop, call, record, wait);
    else
        mcp_call_fail(call, &error);
}

void tools_add_mlmm(McpServer *server, MlmmBench *bench) {
    g_string_append(
        server->instructions,
        "For an enzyme's QM/MM (ONIOM) barrier from a PDB entry, call inspect_structure, "
        "prepare_amber_topology, make_droplet and run_full_pipeline in turn. Each reply begins "
        "with its verdict and next_step; read summary.warnings before you report a number. These "
        "tools share parameters. Paths should be absolute, and out_dir is a new directory by "
        "default. wait_seconds (40 is safe) ends the call but not the run, which get_run picks up; "
        "timeout_seconds stops the run. resume false starts afresh in out_dir. extra_args takes "
        "any other flag of the command, and [\"--help-advanced\"] lists them. backend is the QM "
        "level, multiplicity is 2S+1 (required with Fe, Cu and the like), and freeze_atoms is a "
        "list such as 1,5,8-12. embedcharge (electrostatic embedding) and use_cmap are true by "
        "default; unless another default is named, other booleans are false and an enum takes its "
        "first value. The slurm_ parameters are sbatch's options, for executor slurm.\n");
    for (const Command *const *command = mlmm_commands; *command; command++)
        mcp_server_add_tool(server, (McpTool){define(*command), start, *command, bench});
    tools_add_runs(server, bench->loop);
}
