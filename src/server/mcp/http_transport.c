#include "server/mcp/http_transport.h"

#include "server/event/console.h"
#include "server/mcp/http_exchange.h"

typedef struct {
    Endpoint endpoint;
    void (*on_close)(void *context);
    void *context;
    HttpDaemon *daemon; /* NULL once closed */
} Transport;

static void take_leave(void *context) {
    Transport *transport = context;
    if (!transport->daemon)
        return;
    endpoint_close(&transport->endpoint);
    http_daemon_stop(g_steal_pointer(&transport->daemon));
    transport->on_close(transport->context);
}

static void announce(int port, const HttpOptions *options) {
    GString *text = g_string_new("");
    g_string_printf(text, "Serving MCP at http://127.0.0.1:%d" ENDPOINT_PATH "\n", port);
    if (options->token)
        g_string_append_printf(text, "The bearer token is in %s\n", options->origin);
    else
        g_string_append(text,
                        "Warning: with no token, any user of this machine can run code as you\n");
    console_write_take(text);
}

bool mcp_serve_http(uv_loop_t *loop, const McpServer *server, const HttpOptions *options,
                    void (*on_close)(void *context), void *context, Error *error) {
    Transport transport = {endpoint_make(loop, server, options->token), on_close, context, NULL};
    HttpDaemonOptions plan = {options->port, endpoint_on_request, endpoint_on_completed,
                              &transport.endpoint};
    transport.daemon = http_daemon_start(loop, &plan, error);
    bool listens = transport.daemon != NULL;
    if (listens)
        announce(http_daemon_port(transport.daemon), options);
    else
        on_close(context);
    loop_run(loop, take_leave, &transport);
    uv_run(loop, UV_RUN_DEFAULT);
    endpoint_clear(&transport.endpoint);
    return listens;
}
