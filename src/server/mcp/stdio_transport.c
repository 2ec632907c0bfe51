/* A reply can be 2,000 times as long as its request. So while the client is behind with its
 * reading, requests wait as they came, and when many wait, no more are read. */
#include "server/mcp/stdio_transport.h"

#include "server/event/line_buffer.h"
#include "server/event/loop.h"
#include "server/mcp/connection.h"
#include "server/mcp/listing.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

/* How often to look for the parent's death, and how long after the end to wait for a client that
 * is not reading its last replies. */
#define WATCH_SECONDS 1.0
enum {
    PIPE_BYTES = 256 << 10,
    UNREAD_MAX_BYTES = 1 << 20,  /* of replies */
    WAITING_MAX_BYTES = 4 << 20, /* of requests */
    LINES_PER_TURN = 32,         /* so that calls which end in the loop's next turn are counted */
};

typedef struct {
    const McpServer *server;
    McpConnection *connection; /* NULL once closed */
    GString *waiting;          /* input, of which the first `n_served` bytes are done with */
    size_t n_served;
    bool input_ended;
    bool moved; /* the client has read something since the last watch */
    LineBuffer lines;
    Channel *input, *output; /* NULL for a file or terminal, which cannot or need not be polled */
    Timer *file_reader, *next_turn, *watch;
    pid_t parent;
    void (*on_close)(void *context);
    void *context;
} Stdio;

static bool is_behind(const Stdio *stdio) {
    return stdio->output && channel_backlog(stdio->output) > UNREAD_MAX_BYTES;
}

static bool is_full(const Stdio *stdio) {
    return stdio->waiting->len - stdio->n_served > WAITING_MAX_BYTES;
}

static void send_message(const json_t *message, void *context) {
    Stdio *stdio = context;
    if (is_behind(stdio) &&
        g_strcmp0(json_get_string(message, "method"), "notifications/progress") == 0)
        return;
    g_autoptr(GString) line = g_string_append_c(message_to_line(stdio->server, message), '\n');
    if (stdio->output) {
        channel_write(stdio->output, line->str, line->len);
    } else {
        fwrite(line->str, 1, line->len, stdout);
        fflush(stdout);
    }
}

static void receive_line(const char *line, size_t length, void *context) {
    mcp_connection_receive(((Stdio *)context)->connection, line, length);
}

static void close_connection(Stdio *stdio) {
    if (!stdio->connection)
        return;
    mcp_connection_end_subscriptions(stdio->connection, true);
    g_clear_pointer(&stdio->connection, mcp_connection_free);
    g_clear_pointer(&stdio->input, channel_free);
    g_clear_pointer(&stdio->file_reader, timer_free);
    g_clear_pointer(&stdio->next_turn, timer_free);
    timer_start(stdio->watch, WATCH_SECONDS, true);
    timer_detach(stdio->watch);
    stdio->on_close(stdio->context);
}

static void serve_waiting(void *context) {
    Stdio *stdio = context;
    GString *waiting = stdio->waiting;
    for (int i = 0; i < LINES_PER_TURN && stdio->n_served < waiting->len && !is_behind(stdio);
         i++) {
        const char *start = waiting->str + stdio->n_served;
        const char *newline = memchr(start, '\n', waiting->len - stdio->n_served);
        size_t length = newline ? (size_t)(newline + 1 - start) : waiting->len - stdio->n_served;
        stdio->n_served += length;
        line_buffer_feed(&stdio->lines, start, length);
    }
    if (2 * stdio->n_served >= waiting->len) {
        g_string_erase(waiting, 0, (gssize)stdio->n_served);
        stdio->n_served = 0;
    }
    if (stdio->input && !stdio->input_ended)
        channel_pause(stdio->input, is_full(stdio));
    if ((stdio->input_ended && !waiting->len) || ferror(stdout))
        close_connection(stdio);
    else if (waiting->len && !is_behind(stdio))
        timer_start(stdio->next_turn, 0, false);
}

static void receive_bytes(const char *data, size_t length, void *context) {
    Stdio *stdio = context;
    /* A last line counts even without its newline. */
    g_string_append_len(stdio->waiting, length ? data : "\n", (gssize)MAX(length, 1));
    stdio->input_ended = length == 0;
    stdio->moved |= stdio->input_ended;
    serve_waiting(stdio);
}

static void note_written(bool ok, void *context) {
    Stdio *stdio = context;
    stdio->moved = true;
    if (!ok)
        close_connection(stdio);
    else if (stdio->connection && stdio->waiting->len)
        timer_start(stdio->next_turn, 0, false);
}

static void read_file_input(void *context) {
    Stdio *stdio = context;
    if (stdio->input_ended || is_full(stdio))
        return;
    char data[1 << 16];
    ssize_t count = read(STDIN_FILENO, data, sizeof data);
    receive_bytes(data, (size_t)MAX(count, 0), stdio);
}

/* Another process may hold the input open after the client has died. */
static void watch(void *context) {
    Stdio *stdio = context;
    bool stalled = !stdio->moved;
    stdio->moved = false;
    if (!stdio->connection && stalled)
        g_clear_pointer(&stdio->output, channel_free);
    else if (getppid() != stdio->parent || (stdio->input_ended && is_behind(stdio) && stalled))
        close_connection(stdio);
}

static void take_leave(void *stdio) {
    close_connection(stdio);
}

static void open_streams(Stdio *stdio, uv_loop_t *loop) {
    uv_handle_type output = uv_guess_handle(STDOUT_FILENO);
    if (output != UV_FILE && output != UV_TTY) {
        stdio->output = channel_new(loop, STDOUT_FILENO, NULL, stdio);
        channel_on_written(stdio->output, note_written);
    }
    /* So that the list of tools goes out in one write, and not in turns with a busy client. */
    loop_widen_pipe(STDOUT_FILENO, PIPE_BYTES);
    if (uv_guess_handle(STDIN_FILENO) != UV_FILE) {
        stdio->input = channel_new(loop, STDIN_FILENO, receive_bytes, stdio);
    } else {
        stdio->file_reader = timer_new(loop, read_file_input, stdio);
        timer_start(stdio->file_reader, 0.001, true);
    }
}

void mcp_serve_stdio(uv_loop_t *loop, const McpServer *server, void (*on_close)(void *context),
                     void *context) {
    g_autoptr(GString) waiting = g_string_new("");
    Stdio stdio = {.server = server,
                   .waiting = waiting,
                   .parent = getppid(),
                   .on_close = on_close,
                   .context = context};
    stdio.connection = mcp_connection_new(server, send_message, &stdio);
    stdio.lines =
        (LineBuffer){.limit = MCP_MESSAGE_MAX_BYTES, .on_line = receive_line, .context = &stdio};
    stdio.next_turn = timer_new(loop, serve_waiting, &stdio);
    stdio.watch = timer_new(loop, watch, &stdio);
    timer_start(stdio.watch, WATCH_SECONDS, true);
    open_streams(&stdio, loop);
    loop_run(loop, take_leave, &stdio);
    channel_free(stdio.output);
    timer_free(stdio.watch);
    line_buffer_clear(&stdio.lines);
    uv_run(loop, UV_RUN_DEFAULT);
}
