#include "server/tools/serve_http.h"

#include "base/file.h"
#include "server/mcp/http_daemon.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>

#define VARIABLE "RETORT_TOKEN"
enum { SHORTEST_TOKEN = 16 };

static char *token_path(const Settings *settings, Error *error) {
    if (settings_given(settings, "token_file"))
        return path_absolute(settings_text(settings, "token_file"));
    g_autofree char *directory = path_state_directory("http", error);
    return directory ? g_build_filename(directory, "token", NULL) : NULL;
}

static bool make_token(const char *path, Error *error) {
    g_autofree char *secret = secret_new();
    mode_t earlier = umask(0077);
    bool ok = file_write(path, secret, strlen(secret), error);
    umask(earlier);
    return ok;
}

static char *token_in(const char *path, Error *error) {
    struct stat info = {0};
    if (stat(path, &info) != 0 && !make_token(path, error))
        return NULL;
    if (info.st_mode & 0077) {
        error_set(error, ERROR_USAGE, "delete it to get a new token, or run chmod 600 on it",
                  "other users may read or write the token file %s", path);
        return NULL;
    }
    g_autoptr(GString) text = file_read_text(path, error);
    return text ? g_strdup(g_strstrip(text->str)) : NULL;
}

static bool read_token(const Settings *settings, HttpOptions *options, Error *error) {
    if (g_getenv(VARIABLE) && !settings_given(settings, "token_file")) {
        options->token = g_strdup(g_getenv(VARIABLE));
        options->origin = g_strdup("$" VARIABLE);
    } else {
        options->origin = token_path(settings, error);
        options->token = options->origin ? token_in(options->origin, error) : NULL;
    }
    if (!options->token)
        return false;
    const char *token = options->token;
    size_t n_plain = 0;
    while (g_ascii_isgraph(token[n_plain]))
        n_plain++;
    return (n_plain >= SHORTEST_TOKEN && !token[n_plain]) ||
           fail(error, ERROR_USAGE, "use the output of `openssl rand -hex 32`",
                "the token in %s must be one word of at least %d ASCII characters", options->origin,
                SHORTEST_TOKEN);
}

bool http_options_read(const Settings *settings, HttpOptions *options, Error *error) {
    bool auth = settings_bool(settings, "auth");
    options->port = settings_int(settings, "port");
    if (options->port > G_MAXUINT16)
        return fail(error, ERROR_USAGE, "give one up to 65535", "there is no port %d",
                    options->port);
    if (!auth && settings_given(settings, "token_file"))
        return fail(error, ERROR_USAGE, "leave one out", "--no-auth contradicts --token-file");
    bool ok = !auth || !settings_bool(settings, "http") || read_token(settings, options, error);
    g_unsetenv(VARIABLE); /* or cells would print it with the environment, and jobs carry it off */
    return ok;
}

void http_options_clear(HttpOptions *options) {
    g_free(options->token);
    g_free(options->origin);
}
