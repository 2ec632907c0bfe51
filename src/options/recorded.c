#include "options/recorded.h"

static const struct {
    const char *flag, *recorded, *today;
} respelt[] = {{"--opt-mode", "light", "grad"},
               {"--opt-mode", "heavy", "hess"},
               {"--opt-mode-post", "light", "grad"},
               {"--opt-mode-post", "heavy", "hess"},
               {"--backend", "xtb", "gfn2"}};

/* The flags that a command has lost since are those that had no effect. */
static void drop_lost_flags(json_t *options, const Command *command) {
    const char *name = NULL;
    json_t *value = NULL;
    void *next = NULL;
    bool negated = false;
    json_object_foreach_safe (options, next, name, value) {
        if (name[0] == '-' && !option_by_flag(command, name, &negated))
            json_object_del(options, name);
    }
}

void recorded_options_upgrade(json_t *record, const Command *command, const json_t *now) {
    json_t *options = json_object_get(record, "options");
    if (json_integer_value(json_object_get(record, "version")) != 1)
        return;
    drop_lost_flags(options, command);
    for (size_t i = 0; i < G_N_ELEMENTS(respelt); i++)
        if (g_strcmp0(json_get_string(options, respelt[i].flag), respelt[i].recorded) == 0)
            json_object_set_new(options, respelt[i].flag, json_string(respelt[i].today));
    /* A singlet was assumed then, where it may have to be asked for now. */
    json_t *spin = json_object_get(json_object_get(now, "options"), "--multiplicity");
    if (json_integer_value(spin) == 1 && !json_object_get(options, "--multiplicity"))
        json_object_set(options, "--multiplicity", spin);
    /* The YAML file may have had to lose a key. What it sets is among the options in any case,
     * unless the command hands it on. */
    json_t *config = json_object_get(json_object_get(now, "options"), "--config");
    if (config && !command->parts && json_object_get(options, "--config"))
        json_object_set(options, "--config", config);
}
