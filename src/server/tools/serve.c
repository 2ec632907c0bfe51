#include "server/tools/serve.h"

#include "base/file.h"
#include "options/commands.h"
#include "options/config.h"
#include "options/help.h"
#include "options/settings.h"
#include "server/event/console.h"
#include "server/mcp/stdio_transport.h"
#include "server/tools/serve_http.h"
#include "server/tools/tools.h"

#include <string.h>
#include <unistd.h>

static void close_root(void *root_bench) {
#if RETORT_WITH_ROOT
    if (root_bench)
        tools_close_root(root_bench);
#else
    (void)root_bench;
#endif
}

static bool serve(const Settings *settings, const HttpOptions *http, const char *bench,
                  const char *python, Error *error) {
    bool root = strcmp(bench, "mlmm") != 0;
    bool mlmm = strcmp(bench, "root") != 0;
    /* Alone, a bench goes by the name of the server that it replaces. */
    const char *alone = root ? "root_mcp_server" : "mlmm";
    McpServer *server = mcp_server_new(root && mlmm ? "retort" : alone);
    if (settings_given(settings, "wait"))
        server->wait_seconds = settings_real(settings, "wait");
    server->apps = tool_apps;
    server->over_http = settings_bool(settings, "http");
    uv_loop_t *loop = uv_default_loop();
    RootBench *root_bench = NULL;
#if RETORT_WITH_ROOT
    if (root) {
        RootConfig config = {.python = python,
                             .rollback = settings_bool(settings, "rollback"),
                             .max_sessions = settings_int(settings, "max_sessions"),
                             .lease_seconds = settings_real(settings, "session_lease"),
                             .canvas_port = settings_int(settings, "canvas_port")};
        root_bench = tools_add_root(server, loop, config);
    }
#else
    (void)python;
#endif
#if RETORT_WITH_MLMM
    MlmmBench mlmm_bench = {loop, settings};
    if (mlmm)
        tools_add_mlmm(server, &mlmm_bench);
#endif
    tools_add_guide(server, root && RETORT_WITH_ROOT, mlmm && RETORT_WITH_MLMM);
    bool ok =
        !server->over_http || mcp_serve_http(loop, server, http, close_root, root_bench, error);
    if (!server->over_http)
        mcp_serve_stdio(loop, server, close_root, root_bench);
    mcp_server_free(server);
    console_flush();
    return ok;
}

static bool check_bench(const char *bench, Error *error) {
    const char *missing = RETORT_WITH_ROOT ? "mlmm" : "root";
    return (RETORT_WITH_ROOT && RETORT_WITH_MLMM) || strcmp(bench, missing) != 0 ||
           fail(error, ERROR_USAGE, "build Retort with both benches", "this build has no %s bench",
                bench);
}

/* A warning is an error here: nobody reads a server's log, and jobs would go to the wrong place. */
static bool refuse_warnings(const Settings *settings, const char *hint, Error *error) {
    return !json_array_size(settings->warnings) ||
           fail(error, ERROR_USAGE, hint, "%s",
                json_string_value(json_array_get(settings->warnings, 0)));
}

static const char *idle_keys(const char *bench) {
    if (!RETORT_WITH_MLMM || strcmp(bench, "root") == 0)
        return "config executor cores";
    if (!RETORT_WITH_ROOT || strcmp(bench, "mlmm") == 0)
        return "root_python rollback max_sessions session_lease canvas_port";
    return "";
}

static bool refuse_idle(const Settings *settings, const char *bench, Error *error) {
    g_auto(GStrv) keys = g_strsplit(idle_keys(bench), " ", -1);
    for (char **key = keys; *key; key++) {
        g_autofree char *name = option_name(option_by_key(&command_serve, *key), false);
        if (settings_given(settings, *key))
            return fail(error, ERROR_USAGE, "leave it out", "%s is for a bench that is not served",
                        name);
    }
    return true;
}

/* The environment's variables may be meant for another server, so they are only passed over. */
static void forget_idle(Settings *settings, const char *bench) {
    g_auto(GStrv) keys = g_strsplit(idle_keys(bench), " ", -1);
    for (char **key = keys; *key; key++)
        json_object_del(settings->given, *key);
}

bool serve_read_words(Settings *settings, const char **bench, char *const *words, Error *error) {
    if (!settings_parse(settings, words, error))
        return false;
    if (settings_given(settings, "tools"))
        *bench = settings_text(settings, "tools");
    if (!check_bench(*bench, error) || !refuse_idle(settings, *bench, error) ||
        !settings_finish(settings, error))
        return false;
    forget_idle(settings, *bench);
    return refuse_warnings(settings, "add that, or leave it out", error);
}

static bool read_config(Settings *settings, Error *error) {
#if RETORT_WITH_MLMM
    const char *chosen = settings_text(settings, "config");
    g_autofree char *path =
        chosen ? path_absolute(chosen)
               : g_build_filename(g_get_user_config_dir(), "retort", "config.yaml", NULL);
    if (!chosen && !g_file_test(path, G_FILE_TEST_EXISTS))
        return true;
    return settings_read_config(settings, path, error);
#else
    (void)settings;
    (void)error;
    return true;
#endif
}

static bool enter_workdir(const char *workdir, Error *error) {
    g_autofree char *path = workdir ? path_absolute(workdir) : NULL;
    return !path || chdir(path) == 0 || fail_errno(error, "work in", path);
}

int serve_main(const char *bench, char *const *words) {
    if (help_if_asked("retort", &command_serve, words))
        return 0;
    Settings settings;
    Error error;
    settings_init(&settings, &command_serve);
    bool ok = serve_read_words(&settings, &bench, words, &error);
    /* Resolved before the working directory changes; a bare name is left for PATH. */
    const char *chosen = settings_text(&settings, "root_python");
    g_autofree char *python =
        chosen && strchr(chosen, '/') ? path_absolute(chosen) : g_strdup(chosen);
    g_auto(HttpOptions) http = {0};
    ok = ok && read_config(&settings, &error) && http_options_read(&settings, &http, &error) &&
         enter_workdir(settings_text(&settings, "workdir"), &error) &&
         serve(&settings, &http, bench, python, &error);
    settings_clear(&settings);
    return ok ? 0 : error_report(&error);
}
