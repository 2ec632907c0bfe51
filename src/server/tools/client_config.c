/* `retort config CLIENT` */
#include "base/file.h"
#include "options/commands.h"
#include "options/help.h"
#include "server/tools/serve.h"
#include "server/tools/setup.h"

#include <string.h>

/* Each of the clients has had versions that give up after 60 s. */
#define DEFAULT_WAIT "45"
/* Clients start a server with next to none of the user's environment. Of credentials, these are
 * the paths and never the secrets. */
#define VARIABLES                                                                                  \
    "PATH ROOTSYS PYTHONHOME PYTHONPATH LD_LIBRARY_PATH ROOT_INCLUDE_PATH CONDA_BUILD_SYSROOT "    \
    "AMBERHOME CUDA_VISIBLE_DEVICES OMP_NUM_THREADS HF_HOME SLURM_CONF SLURM_CLUSTERS "            \
    "KRB5CCNAME KRB5_CONFIG X509_USER_PROXY X509_USER_CERT X509_USER_KEY X509_CERT_DIR "           \
    "X509_VOMS_DIR BEARER_TOKEN_FILE XDG_RUNTIME_DIR XDG_CONFIG_HOME XDG_STATE_HOME "              \
    "RETORT_STATE_DIR RETORT_BACKENDS MLMM_BACKEND"

typedef struct {
    const char *name, *place;
    const char *key; /* of the JSON object that holds servers; NULL for TOML */
    bool typed;      /* the entry says that it is for stdio */
    bool desktop;    /* so that beside WSL it runs on Windows */
} Client;

static const Client clients[] = {
    {"claude-desktop", "claude_desktop_config.json (Settings, Developer, Edit Config)",
     "mcpServers", false, true},
    {"claude-code", ".mcp.json in your project", "mcpServers", true, false},
    {"cursor", ".cursor/mcp.json in your project or home", "mcpServers", false, true},
    {"vscode", ".vscode/mcp.json in your project", "servers", true, true},
    {"codex", "~/.codex/config.toml", NULL, false, false},
    {"windsurf", "~/.codeium/windsurf/mcp_config.json", "mcpServers", false, true},
    {"gemini", ".gemini/settings.json in your project or home", "mcpServers", false, false},
};

static json_t *word_for(const Option *row, const json_t *value) {
    const char *text = json_string_value(value);
    /* A bare name of a Python is left for PATH. */
    bool is_path =
        row->type == OPTION_PATH && (strchr(text, '/') || strcmp(row->key, "root_python") != 0);
    g_autofree char *word = is_path ? path_absolute(text) : g_strdup(text);
    return word ? json_text(word) : json_sprintf("%.15g", json_number_value(value));
}

static json_t *arguments_of(const Settings *settings) {
    json_t *words = json_pack("[s]", "serve");
    for (OptionWalk walk = {.command = &command_serve}; option_next(&walk);) {
        const json_t *value = json_object_get(settings->values, walk.row->key);
        if (!settings_given(settings, walk.row->key))
            continue;
        g_autofree char *flag = option_name(walk.row, json_is_false(value));
        json_array_append_new(words, json_string(flag));
        if (!json_is_boolean(value))
            json_array_append_new(words, word_for(walk.row, value));
    }
    return words;
}

static json_t *environment(void) {
    g_auto(GStrv) names = g_strsplit(VARIABLES, " ", -1);
    json_t *variables = json_object();
    for (char **name = names; *name; name++)
        if (g_getenv(*name))
            json_object_set_new(variables, *name, json_text(g_getenv(*name)));
    return variables;
}

/* JSON's strings, and arrays of them, are TOML's too. */
static void print_toml(const char *table, json_t *members) {
    const char *key = NULL;
    json_t *value = NULL;
    printf("[%s]\n", table);
    json_object_foreach (members, key, value) {
        g_autofree char *text = json_dumps(value, JSON_ENCODE_ANY);
        if (!json_is_object(value))
            printf("%s = %s\n", key, text);
    }
}

/* Windows' variables do not reach Linux, so env sets them on the far side. */
static void start_through_wsl(json_t *entry) {
    const char *distribution = g_getenv("WSL_DISTRO_NAME");
    json_t *words = distribution ? json_pack("[s, o]", "--distribution", json_text(distribution))
                                 : json_array();
    json_auto_t *start =
        json_pack("[s, o, s, s]", "--user", json_text(g_get_user_name()), "--exec", "/usr/bin/env");
    json_array_extend(words, start);
    const char *name = NULL;
    json_t *value = NULL;
    json_object_foreach (json_object_get(entry, "env"), name, value)
        json_array_append_new(words, json_sprintf("%s=%s", name, json_string_value(value)));
    json_array_append(words, json_object_get(entry, "command"));
    json_array_extend(words, json_object_get(entry, "args"));
    json_object_update_new(
        entry, json_pack("{s:s, s:o, s:{}}", "command", "wsl.exe", "args", words, "env"));
}

static void print_entry(const Client *client, const Settings *settings) {
    g_autofree char *program = path_installed("bin/retort");
    json_auto_t *entry =
        json_pack("{s:s*, s:o, s:o, s:o}", "type", client->typed ? "stdio" : NULL, "command",
                  json_text(program), "args", arguments_of(settings), "env", environment());
    if (settings_given(settings, "wsl") ? settings_bool(settings, "wsl")
                                        : client->desktop && g_getenv("WSL_DISTRO_NAME"))
        start_through_wsl(entry);
    fprintf(stderr, "Add this to %s:\n", client->place);
    if (client->key) {
        json_auto_t *whole = json_pack("{s:{s:O}}", client->key, "retort", entry);
        json_dumpf(whole, stdout, JSON_INDENT(2));
        putchar('\n');
        return;
    }
    print_toml("mcp_servers.retort", entry);
    putchar('\n');
    print_toml("mcp_servers.retort.env", json_object_get(entry, "env"));
}

static bool set_default(Settings *settings, const char *key, const char *text, Error *error) {
    return settings_given(settings, key) ||
           settings_set(settings, option_by_key(&command_serve, key), text, error);
}

static bool configure(const Client *client, char *const *words, Error *error) {
    Settings settings;
    Command command = command_serve;
    command.tables = (const Option *const[]){command_config.tables[0], command_serve.tables[0],
                                             options_execution, NULL};
    settings_init(&settings, &command);
    const char *bench = "all";
    bool ok = serve_read_words(&settings, &bench, words, error) &&
              set_default(&settings, "wait", DEFAULT_WAIT, error) &&
              set_default(&settings, "workdir", ".", error) &&
              (!settings_bool(&settings, "http") ||
               fail(error, ERROR_USAGE,
                    "give the client the URL and token that `retort serve --http` prints",
                    "a client does not start an HTTP server"));
    if (ok)
        print_entry(client, &settings);
    settings_clear(&settings);
    return ok;
}

int client_config_main(char *const *words) {
    if (help_if_asked("retort", &command_config, words))
        return 0;
    Error error;
    for (size_t i = 0; words[0] && i < G_N_ELEMENTS(clients); i++)
        if (g_ascii_strcasecmp(words[0], clients[i].name) == 0)
            return configure(&clients[i], words + 1, &error) ? 0 : error_report(&error);
    error_set(&error, ERROR_USAGE, "write `retort config CLIENT`, with one of: " CLIENT_NAMES,
              "a client's name must come first");
    return error_report(&error);
}
