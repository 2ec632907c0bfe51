#include "server/tools/run_execution.h"

#include "base/text.h"
#include "options/commands.h"
#include "server/tools/tools.h"

enum { MOST_ARRAY_TASKS = 1000 }; /* Slurm's own default limit */

static bool can_be_shared(const Command *command) {
    bool negated = false;
    return option_by_flag(command, "--share", &negated) != NULL;
}

void execution_add_properties(const Command *command, json_t *properties) {
    for (const Option *row = options_execution; command->is_stage && row->key; row++)
        if (row->parameter && (!g_str_equal(row->key, "slurm_array") || can_be_shared(command)))
            json_object_set_new(properties, row->parameter, tool_property(row, 0));
}

static bool check(const Settings *settings, const json_t *arguments, Error *error) {
    bool slurm = g_strcmp0(settings_text(settings, "executor"), "slurm") == 0;
    for (const Option *row = options_execution; !slurm && row->key; row++)
        if (g_str_has_prefix(row->key, "slurm_") && json_object_get(arguments, row->key))
            return fail(error, ERROR_USAGE, "add executor \"slurm\", or leave it out",
                        "%s has no effect on a local run", row->key);
    return settings_int(settings, "slurm_array") <= MOST_ARRAY_TASKS ||
           fail(error, ERROR_USAGE, "ask for fewer", "an array has at most %d tasks",
                MOST_ARRAY_TASKS);
}

static void add_local_defaults(json_t *execution) {
    const char *threads = g_getenv("OMP_NUM_THREADS");
    int wanted = 0;
    json_object_update_missing_new(execution,
                                   json_pack("{s:i}", "cores", (int)uv_available_parallelism()));
    if (threads && span_to_int(span_of(threads), &wanted) && wanted > 0)
        json_object_update_missing_new(execution, json_pack("{s:i}", "cpus", wanted));
}

/* A utility, a request for help and a dry run take moments, so they run here and now. */
static bool is_brief(const Command *command, const json_t *arguments) {
    const json_t *words = json_object_get(arguments, "extra_args");
    bool brief = !command->is_stage;
    for (size_t i = 0; i < json_array_size(words); i++) {
        const char *next = json_string_value(json_array_get(words, i + 1));
        bool truth = true; /* "--dry-run false" is no dry run */
        brief |= words_contain("--help --help-advanced --dry-run",
                               json_string_value(json_array_get(words, i))) &&
                 (!next || !text_to_bool(next, &truth) || truth);
    }
    return brief;
}

json_t *execution_choose(const Settings *server, const Command *command, const json_t *arguments,
                         Error *error) {
    json_auto_t *execution = json_pack("{s:s}", "executor", "local");
    if (is_brief(command, arguments))
        return json_incref(execution);
    json_auto_t *values = json_copy(server->values);
    json_auto_t *given = json_object();
    Settings settings = {server->command, values, .given = given};
    if (!tool_read_settings(&settings, arguments, error) || !check(&settings, arguments, error))
        return NULL;
    bool slurm = g_strcmp0(settings_text(&settings, "executor"), "slurm") == 0;
    for (const Option *row = options_execution; row->key; row++)
        if (slurm || !g_str_has_prefix(row->key, "slurm_"))
            json_object_set(execution, row->key, json_object_get(values, row->key));
    if (!slurm)
        add_local_defaults(execution);
    else if (!settings_given(&settings, "cpus")) /* the config file's is for local runs */
        json_object_del(execution, "cpus");
    return json_incref(execution);
}
