#include "server/mcp/http_daemon.h"

#include "base/text.h"
#include "server/event/loop.h"

#include <arpa/inet.h>
#include <errno.h>
#include <string.h>

enum { IDLE_SECONDS = 300, MAX_CONNECTIONS = 256, SECRET_BYTES = 32, LAST_RUNS = 100 };

struct HttpDaemon {
    uv_poll_t poll; /* first, so that freeing the handle frees the daemon */
    struct MHD_Daemon *mhd;
    Timer *timer;
    bool made_room; /* a connection has been closed during this run */
};

static void note_connection(void *daemon, struct MHD_Connection *connection, void **own,
                            enum MHD_ConnectionNotificationCode event) {
    (void)connection;
    (void)own;
    ((HttpDaemon *)daemon)->made_room |= event == MHD_CONNECTION_NOTIFY_CLOSED;
}

static void run(void *context) {
    HttpDaemon *daemon = context;
    daemon->made_room = false;
    MHD_run(daemon->mhd);
    /* At its limit libmicrohttpd stops watching for new connections, and starts again only at the
     * beginning of a run. If the last ones have just closed, nothing else would bring that about.
     */
    int64_t ms = daemon->made_room ? 0 : MHD_get_timeout64s(daemon->mhd);
    if (ms >= 0)
        timer_start(daemon->timer, (double)ms / 1000, false);
}

static void became_ready(uv_poll_t *poll, int status, int events) {
    (void)status;
    (void)events;
    run(poll);
}

HttpDaemon *http_daemon_start(uv_loop_t *loop, const HttpDaemonOptions *plan, Error *error) {
    struct sockaddr_in address = {.sin_family = AF_INET,
                                  .sin_port = htons((uint16_t)plan->port),
                                  .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    HttpDaemon *daemon = g_new0(HttpDaemon, 1);
    struct MHD_Daemon *mhd = MHD_start_daemon(
        MHD_USE_EPOLL | MHD_ALLOW_SUSPEND_RESUME, 0, NULL, NULL, plan->on_request, plan->context,
        MHD_OPTION_SOCK_ADDR, &address, MHD_OPTION_NOTIFY_COMPLETED, plan->on_completed,
        plan->context, MHD_OPTION_CONNECTION_TIMEOUT, (unsigned)IDLE_SECONDS,
        MHD_OPTION_CONNECTION_LIMIT, (unsigned)MAX_CONNECTIONS, MHD_OPTION_NOTIFY_CONNECTION,
        note_connection, daemon, MHD_OPTION_END);
    if (!mhd) {
        error_set(error, ERROR_SYSTEM, "choose another port, or 0 for any that is free",
                  "cannot listen on 127.0.0.1:%d: %s", plan->port, g_strerror(errno));
        g_free(daemon);
        return NULL;
    }
    daemon->mhd = mhd;
    daemon->timer = timer_new(loop, run, daemon);
    uv_poll_init(loop, &daemon->poll, MHD_get_daemon_info(mhd, MHD_DAEMON_INFO_EPOLL_FD)->epoll_fd);
    uv_poll_start(&daemon->poll, UV_READABLE, became_ready);
    return daemon;
}

int http_daemon_port(const HttpDaemon *daemon) {
    return MHD_get_daemon_info(daemon->mhd, MHD_DAEMON_INFO_BIND_PORT)->port;
}

void http_daemon_stop(HttpDaemon *daemon) {
    struct MHD_Daemon *mhd = daemon->mhd;
    /* Takes in the connections that were just resumed, and sends what is ready for them. */
    for (int i = 0; i < LAST_RUNS && (i == 0 || MHD_get_timeout64s(mhd) == 0); i++)
        MHD_run(mhd);
    timer_free(daemon->timer);
    loop_close_and_free(daemon);
    MHD_stop_daemon(mhd);
}

const char *http_header(struct MHD_Connection *connection, const char *name) {
    return MHD_lookup_connection_value(connection, MHD_HEADER_KIND, name);
}

/* The port of an http URL whose host is this machine; else 0. */
static int loopback_port(const char *url) {
    g_autoptr(GUri) uri = g_uri_parse(url, G_URI_FLAGS_SCHEME_NORMALIZE, NULL);
    bool local = uri && g_str_equal(g_uri_get_scheme(uri), "http") && !g_uri_get_userinfo(uri) &&
                 g_uri_get_host(uri) &&
                 words_contain("localhost 127.0.0.1 ::1", g_uri_get_host(uri));
    return local ? g_uri_get_port(uri) : 0;
}

bool http_is_local(struct MHD_Connection *connection) {
    const char *origin = http_header(connection, MHD_HTTP_HEADER_ORIGIN);
    g_autofree char *url =
        g_strconcat("http://", http_header(connection, MHD_HTTP_HEADER_HOST), NULL);
    int port = loopback_port(url);
    return port > 0 && (!origin || loopback_port(origin) == port);
}

char *secret_new(void) {
    guchar bytes[SECRET_BYTES];
    if (uv_random(NULL, NULL, bytes, sizeof bytes, 0, NULL) != 0)
        g_error("the system gives no random numbers");
    return g_compute_checksum_for_data(G_CHECKSUM_SHA256, bytes, sizeof bytes);
}

bool secret_matches(const char *secret, const char *guess) {
    /* How far two digests agree says nothing of how far their texts do. */
    g_autofree char *right = g_compute_checksum_for_string(G_CHECKSUM_SHA256, secret, -1);
    g_autofree char *given =
        g_compute_checksum_for_string(G_CHECKSUM_SHA256, guess ? guess : "", -1);
    return guess && strcmp(right, given) == 0;
}
