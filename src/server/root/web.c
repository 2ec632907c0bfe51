#include "server/root/web.h"

#include "base/file.h"
#include "server/mcp/http_daemon.h"
#include "server/mcp/server.h"
#include "server/root/leftovers.h"
#include "server/root/result.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* A canvas can hold text from any file, so the page may talk to nobody else. JSROOT compiles the
 * formula of a TF1, and styles and draws inline. */
#define POLICY                                                                                     \
    "default-src 'self' data: blob:; script-src 'self' 'unsafe-eval'; "                            \
    "style-src 'self' 'unsafe-inline'"

struct Web {
    uv_loop_t *loop;
    int port;
    HttpDaemon *daemon;
    GPtrArray *sites;
};

struct Site {
    Web *web;
    char *secret, *directory;
};

typedef struct {
    const char *pattern; /* of the name after the secret */
    const char *type;
    const char *installed; /* the file, if it is not the session's own of that name */
} Route;

static const Route routes[] = {
    {"^\\z", "text/html; charset=utf-8", "share/retort/canvas/index.html"},
    {"^page\\.js\\z", "text/javascript; charset=utf-8", "share/retort/canvas/page.js"},
    {"^draw\\.js\\z", "text/javascript; charset=utf-8", "share/retort/canvas/draw.js"},
    {"^jsroot\\.js\\z", "text/javascript; charset=utf-8", NULL},
    {"^(index|[0-9]+)\\.json\\z", "application/json", NULL},
    {"^[0-9]+\\.png\\z", "image/png", NULL},
};

static enum MHD_Result respond(struct MHD_Connection *connection, unsigned status, const char *type,
                               struct MHD_Response *response) {
    const char *headers[][2] = {{"Content-Type", type},
                                {"Cache-Control", "no-store"},
                                {"Content-Security-Policy", POLICY},
                                {"Referrer-Policy", "no-referrer"},
                                {"X-Content-Type-Options", "nosniff"}};
    for (size_t i = 0; i < G_N_ELEMENTS(headers); i++)
        MHD_add_response_header(response, headers[i][0], headers[i][1]);
    enum MHD_Result result = MHD_queue_response(connection, status, response);
    MHD_destroy_response(response);
    return result;
}

static enum MHD_Result refuse(struct MHD_Connection *connection, unsigned status) {
    const char *text = MHD_get_reason_phrase_for(status);
    return respond(connection, status, "text/plain",
                   MHD_create_response_from_buffer_static(strlen(text), text));
}

static enum MHD_Result send_file(struct MHD_Connection *connection, const char *path,
                                 const char *type) {
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    struct stat status;
    if (fd >= 0 && fstat(fd, &status) == 0)
        return respond(connection, MHD_HTTP_OK, type,
                       MHD_create_response_from_fd64((uint64_t)status.st_size, fd));
    if (fd >= 0)
        close(fd);
    return refuse(connection, MHD_HTTP_NOT_FOUND);
}

static Site *find_site(const Web *web, const char *secret) {
    for (guint i = 0; i < web->sites->len; i++) {
        Site *site = web->sites->pdata[i];
        if (secret_matches(site->secret, secret))
            return site;
    }
    return NULL;
}

// NOLINTBEGIN(misc-unused-parameters): libmicrohttpd sets the signature
static enum MHD_Result serve(void *web, struct MHD_Connection *connection, const char *url,
                             const char *method, G_GNUC_UNUSED const char *version,
                             G_GNUC_UNUSED const char *body, G_GNUC_UNUSED size_t *body_size,
                             G_GNUC_UNUSED void **request) {
    // NOLINTEND(misc-unused-parameters)
    if (!http_is_local(connection))
        return refuse(connection, MHD_HTTP_FORBIDDEN);
    if (!g_str_equal(method, "GET") && !g_str_equal(method, "HEAD"))
        return refuse(connection, MHD_HTTP_METHOD_NOT_ALLOWED);
    g_auto(GStrv) parts = g_strsplit(url, "/", 3);
    Site *site = g_strv_length(parts) == 3 ? find_site(web, parts[1]) : NULL;
    for (const Route *route = routes; site && route < routes + G_N_ELEMENTS(routes); route++) {
        if (!g_regex_match_simple(route->pattern, parts[2], G_REGEX_RAW, 0))
            continue;
        g_autofree char *path = route->installed
                                    ? path_installed(route->installed)
                                    : g_build_filename(site_directory(site), parts[2], NULL);
        return send_file(connection, path, route->type);
    }
    return refuse(connection, MHD_HTTP_NOT_FOUND);
}

Web *web_new(uv_loop_t *loop, int port) {
    Web *web = g_new(Web, 1);
    *web = (Web){.loop = loop, .port = port, .sites = g_ptr_array_new()};
    return web;
}

void web_free(Web *web) {
    if (web->daemon)
        http_daemon_stop(web->daemon);
    g_ptr_array_unref(web->sites);
    g_free(web);
}

Site *site_new(Web *web) {
    Site *site = g_new(Site, 1);
    *site = (Site){.web = web, .secret = secret_new()};
    g_ptr_array_add(web->sites, site);
    return site;
}

void site_free(Site *site) {
    g_ptr_array_remove_fast(site->web->sites, site);
    g_free(site->secret);
    g_free(site->directory);
    g_free(site);
}

const char *site_directory(Site *site) {
    if (!site->directory)
        site->directory = leftover_path_new("canvases", "");
    return site->directory;
}

void site_empty(Site *site) {
    if (!site || !site->directory)
        return;
    g_autofree char *index = g_build_filename(site->directory, "index.json", NULL);
    unlink(index);
}

/* The worker replaces a canvas's description as it changes. An App in the chat must go on showing
 * what its result showed, so that version is kept beside the picture. Without it, the App shows
 * the picture. */
static bool keep_description(Site *site, json_int_t number, const char *picture) {
    g_autofree char *stem = path_stem(picture);
    g_autofree char *kept = g_strdup_printf("%s/%s.json", site_directory(site), stem);
    g_autofree char *base =
        g_strdup_printf("%s/%" JSON_INTEGER_FORMAT, site_directory(site), number);
    g_autofree char *latest = g_strconcat(base, ".json", NULL);
    g_autofree char *latest_picture = g_strconcat(base, ".png", NULL);
    g_autofree char *published = g_file_read_link(latest_picture, NULL);
    struct stat status;
    return g_strcmp0(published, picture) == 0 && stat(latest, &status) == 0 &&
           status.st_size <= MCP_RESOURCE_MAX_BYTES && link(latest, kept) == 0;
}

void site_link_canvases(Site *site, json_t *outcome) {
    const json_t *canvases = json_object_get(outcome, "canvases");
    if (!json_array_size(canvases))
        return;
    Web *web = site->web;
    Error error;
    if (web->port > G_MAXUINT16)
        error_set(&error, ERROR_USAGE, "give --canvas-port at most 65535", "there is no port %d",
                  web->port);
    else if (!web->daemon)
        web->daemon =
            http_daemon_start(web->loop, &(HttpDaemonOptions){web->port, serve, NULL, web}, &error);
    if (!web->daemon) {
        g_autofree char *why = error_text(&error);
        g_autofree char *text = g_strconcat("Canvases have no URL: ", why, NULL);
        outcome_add_notice(outcome, text);
    }
    for (size_t i = 0; i < json_array_size(canvases); i++) {
        json_t *canvas = json_array_get(canvases, i);
        json_int_t number = json_integer_value(json_object_get(canvas, "number"));
        json_object_del(canvas, "number");
        keep_description(site, number, json_get_string(canvas, "path"));
        if (web->daemon)
            json_object_set_new(canvas, "url",
                                json_sprintf("http://127.0.0.1:%d/%s/#%" JSON_INTEGER_FORMAT,
                                             http_daemon_port(web->daemon), site->secret, number));
    }
}
