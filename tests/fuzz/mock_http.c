/* The part of libmicrohttpd that the endpoint calls. These definitions take the place of the
 * library's, and hold the endpoint to its rules. */
#include "mock_server.h"
#include "server/mcp/http_exchange.h"

#include <string.h>
#include <sys/eventfd.h>
#include <unistd.h>

#define TOKEN "secret"
/* In a script, this value stands for the session that was opened last, and a request with this
 * header hangs up without reading. */
#define LAST_SESSION "last"
#define HANG_UP "Hang-Up"
enum { PIECE_BYTES = 61 };

struct MHD_Response {
    GString *body;
    MHD_ContentReaderCallback read; /* NULL unless it is a stream */
    void *context;
    char *session;
};

struct MHD_Connection {
    GHashTable *headers; /* by their names in lower case */
    union MHD_ConnectionInfo info;
    void *exchange;
    unsigned status; /* 0 until there is a response */
    struct MHD_Response *response;
    bool suspended;
};

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name, misc-unused-parameters)
const char *MHD_lookup_connection_value(struct MHD_Connection *http,
                                        G_GNUC_UNUSED enum MHD_ValueKind kind, const char *name) {
    g_autofree char *key = g_ascii_strdown(name, -1);
    return g_hash_table_lookup(http->headers, key);
}

const union MHD_ConnectionInfo *
MHD_get_connection_info(struct MHD_Connection *http, G_GNUC_UNUSED enum MHD_ConnectionInfoType type,
                        ...) {
    return &http->info;
}

struct MHD_Response *
MHD_create_response_from_callback(G_GNUC_UNUSED uint64_t size, G_GNUC_UNUSED size_t block,
                                  MHD_ContentReaderCallback read, void *context,
                                  G_GNUC_UNUSED MHD_ContentReaderFreeCallback release) {
    return g_memdup2(&(struct MHD_Response){g_string_new(""), read, context, NULL},
                     sizeof(struct MHD_Response));
}

struct MHD_Response *
MHD_create_response_from_buffer_with_free_callback(size_t size, void *buffer,
                                                   MHD_ContentReaderFreeCallback release) {
    struct MHD_Response *response = MHD_create_response_from_callback(0, 0, NULL, NULL, NULL);
    g_string_append_len(response->body, buffer, (gssize)size);
    release(buffer);
    return response;
}

enum MHD_Result MHD_add_response_header(struct MHD_Response *response, const char *name,
                                        const char *value) {
    g_assert(!strpbrk(value, "\r\n"));
    if (g_str_equal(name, SESSION_HEADER))
        response->session = g_strdup(value);
    return MHD_YES;
}

enum MHD_Result MHD_queue_response(struct MHD_Connection *http, unsigned status,
                                   struct MHD_Response *response) {
    g_assert(!http->status);
    http->status = status;
    http->response = response;
    return MHD_YES;
}

/* The connection keeps it to the end. */
void MHD_destroy_response(G_GNUC_UNUSED struct MHD_Response *response) {
}

void MHD_suspend_connection(struct MHD_Connection *http) {
    g_assert(!http->suspended);
    http->suspended = true;
}

void MHD_resume_connection(struct MHD_Connection *http) {
    g_assert(http->suspended);
    http->suspended = false;
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name, misc-unused-parameters)

typedef struct {
    Endpoint endpoint;
    GPtrArray *connections;
    char *session;
    bool served;
} Client;

static char *text_of(Span span) {
    return g_strndup(span.data, span.length);
}

static struct MHD_Connection *read_headers(const Client *client, Span *script) {
    struct MHD_Connection *http = g_new0(struct MHD_Connection, 1);
    http->headers = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    http->info.connect_fd = eventfd(0, EFD_CLOEXEC);
    for (Span line; (line = span_next_field(script, '\n')).length;) {
        g_autofree char *name = text_of(span_next_field(&line, ':'));
        line = span_trim(line);
        g_hash_table_insert(http->headers, g_ascii_strdown(name, -1),
                            span_is(line, LAST_SESSION) ? g_strdup(client->session)
                                                        : text_of(line));
    }
    return http;
}

static void send_request(Client *client, Span *script) {
    Span line = span_next_field(script, '\n');
    g_autofree char *method = text_of(span_next_word(&line));
    g_autofree char *path = text_of(span_next_word(&line));
    struct MHD_Connection *http = read_headers(client, script);
    Span body = span_next_field(script, '\n');
    g_ptr_array_add(client->connections, http);
    for (Span piece = {"", 0}; !http->status; body = span_slice(body, PIECE_BYTES, SIZE_MAX)) {
        enum MHD_Result result = endpoint_on_request(&client->endpoint, http, path, method, "1.1",
                                                     piece.data, &piece.length, &http->exchange);
        g_assert(result == MHD_YES && piece.length == 0);
        piece = span_slice(body, 0, PIECE_BYTES);
    }
    const char *bearer = http_header(http, "Authorization");
    g_assert(http->status >= MHD_HTTP_BAD_REQUEST || g_str_has_suffix(bearer, " " TOKEN));
    client->served &= http->status < MHD_HTTP_BAD_REQUEST;
    if (http->response->session) {
        g_free(client->session);
        client->session = g_strdup(http->response->session);
    }
}

/* Returns whether the response is at its end. */
static bool read_response(struct MHD_Connection *http) {
    struct MHD_Response *response = http->response;
    while (response->read && !http_header(http, HANG_UP)) {
        char block[4096];
        if (http->suspended)
            return false;
        ssize_t count = response->read(response->context, 0, block, sizeof block);
        g_assert((count == 0) == http->suspended);
        if (count < 0)
            break;
        g_string_append_len(response->body, block, count);
    }
    return true;
}

static void finish(Client *client, struct MHD_Connection *http) {
    g_autoptr(GString) body = http->response->body;
    endpoint_on_completed(&client->endpoint, http, &http->exchange,
                          MHD_REQUEST_TERMINATED_COMPLETED_OK);
    for (Span rest = {body->str, body->len}; rest.length;) {
        Span line = span_next_field(&rest, '\n');
        if (span_starts_with(line, "data: "))
            span_next_word(&line);
        if (line.length && !span_is(line, "event: message"))
            client->served &= check_outgoing(line);
    }
    close(http->info.connect_fd);
    g_hash_table_unref(http->headers);
    g_free(http->response->session);
    g_free(http->response);
    g_free(http);
}

static void read_responses(Client *client) {
    for (guint i = client->connections->len; i-- > 0;)
        if (read_response(client->connections->pdata[i]))
            finish(client, g_ptr_array_remove_index(client->connections, i));
    uv_run(client->endpoint.loop, UV_RUN_NOWAIT);
}

bool mock_http_play(const GString *script) {
    g_autoptr(GPtrArray) connections = g_ptr_array_new();
    Client client = {endpoint_make(uv_default_loop(), mock_server(), TOKEN), connections, NULL,
                     true};
    for (Span rest = {script->str, script->len}; rest.length; read_responses(&client))
        send_request(&client, &rest);
    endpoint_close(&client.endpoint);
    read_responses(&client);
    g_assert(connections->len == 0);
    uv_run(client.endpoint.loop, UV_RUN_DEFAULT);
    g_assert(client.endpoint.exchanges->len == 0);
    endpoint_clear(&client.endpoint);
    g_free(client.session);
    return client.served;
}
