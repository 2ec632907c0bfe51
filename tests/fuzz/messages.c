/* What begins with a capital is played as HTTP requests, and all else as standard input. */
#include "mock_server.h"
#include "server/event/line_buffer.h"
#include "server/mcp/connection.h"
#include "server/mcp/listing.h"
#include "server/mcp/request.h"
#include "targets.h"

/* Small, so that inputs reach the limit and lines arrive in pieces. */
enum { LINE_MAX_BYTES = 3000, PIECE_BYTES = 97 };

typedef struct {
    McpConnection *connection;
    size_t n_replies;
    bool served;
} Client;

static void take_message(const json_t *message, void *context) {
    Client *client = context;
    g_autoptr(GString) line = message_to_line(mock_server(), message);
    client->served &= check_outgoing((Span){line->str, line->len});
    client->n_replies += !json_object_get(message, "method");
}

static void send_line(const char *line, size_t length, void *context) {
    Client *client = context;
    json_auto_t *message = line ? json_loadb(line, length, JSON_ALLOW_NUL, NULL) : NULL;
    const json_t *id = json_get_string(message, "method") ? json_object_get(message, "id") : NULL;
    size_t n_before = client->n_replies;
    mcp_connection_receive(client->connection, line, length);
    /* No request is lost. */
    g_assert(!id || client->n_replies > n_before || request_find(client->connection, id));
}

static bool play_stdio(const GString *input) {
    Client client = {mcp_connection_new(mock_server(), take_message, &client), 0, true};
    LineBuffer lines = {.limit = LINE_MAX_BYTES, .on_line = send_line, .context = &client};
    for (size_t at = 0; at < input->len; at += PIECE_BYTES)
        line_buffer_feed(&lines, input->str + at, MIN(PIECE_BYTES, input->len - at));
    line_buffer_feed(&lines, "\n", 1);
    mcp_connection_free(client.connection);
    return client.served;
}

gboolean fuzz_messages(const GString *input) {
    bool served = g_ascii_isupper(input->str[0]) ? mock_http_play(input) : play_stdio(input);
    g_assert(mock_server_is_idle());
    return served;
}
