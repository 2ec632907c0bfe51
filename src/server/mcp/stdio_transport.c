#include "server/mcp/stdio_transport.h"

#include "server/event/line_buffer.h"
#include "server/event/loop.h"
#include "server/mcp/connection.h"
#include "server/mcp/listing.h"

#include <stdio.h>
#include <unistd.h>

/* How often to look for the parent's death, and how long after the end to wait for a client that
 * is not reading its last replies. */
#define WATCH_SECONDS 1.0
enum { PIPE_BYTES = 256 << 10 };

typedef struct {
    const McpServer *server;
    McpConnection *connection; /* NULL once closed */
    LineBuffer lines;
    Channel *input, *output; /* NULL for a file or terminal, which cannot or need not be polled */
    Timer *file_reader, *watch;
    pid_t parent;
    void (*on_close)(void *context);
    void *context;
} Stdio;

static void send_message(const json_t *message, void *context) {
    Stdio *stdio = context;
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
    g_clear_pointer(&stdio->connection, mcp_connection_free);
    g_clear_pointer(&stdio->input, channel_free);
    g_clear_pointer(&stdio->file_reader, timer_free);
    timer_start(stdio->watch, WATCH_SECONDS, false);
    timer_detach(stdio->watch);
    stdio->on_close(stdio->context);
}

static void receive_bytes(const char *data, size_t length, void *context) {
    Stdio *stdio = context;
    /* A last line counts even without its newline. */
    line_buffer_feed(&stdio->lines, length ? data : "\n", MAX(length, 1));
    if (length == 0)
        close_connection(stdio);
}

static void read_file_input(void *context) {
    char data[1 << 16];
    ssize_t count = read(STDIN_FILENO, data, sizeof data);
    receive_bytes(data, (size_t)MAX(count, 0), context);
}

/* Another process may hold the input open after the client has died. */
static void watch(void *context) {
    Stdio *stdio = context;
    if (!stdio->connection)
        g_clear_pointer(&stdio->output, channel_free);
    else if (getppid() != stdio->parent)
        close_connection(stdio);
}

static void take_leave(void *stdio) {
    close_connection(stdio);
}

static void open_streams(Stdio *stdio, uv_loop_t *loop) {
    uv_handle_type output = uv_guess_handle(STDOUT_FILENO);
    if (output != UV_FILE && output != UV_TTY)
        stdio->output = channel_new(loop, STDOUT_FILENO, NULL, NULL);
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
    Stdio stdio = {.server = server, .parent = getppid(), .on_close = on_close, .context = context};
    stdio.connection = mcp_connection_new(server, send_message, &stdio);
    stdio.lines =
        (LineBuffer){.limit = MCP_MESSAGE_MAX_BYTES, .on_line = receive_line, .context = &stdio};
    stdio.watch = timer_new(loop, watch, &stdio);
    timer_start(stdio.watch, WATCH_SECONDS, true);
    open_streams(&stdio, loop);
    loop_run(loop, take_leave, &stdio);
    channel_free(stdio.output);
    timer_free(stdio.watch);
    line_buffer_clear(&stdio.lines);
    uv_run(loop, UV_RUN_DEFAULT);
}
