#include "server/event/console.h"

#include <stdatomic.h>
#include <stdio.h>
#include <unistd.h>

enum { BACKLOG_MAX_BYTES = 4 << 20, FLUSH_WAIT_MS = 200 };

static GAsyncQueue *backlog;
static atomic_size_t backlog_bytes;

static void *write_backlog(void *unused) {
    for (;;) {
        g_autoptr(GString) text = g_async_queue_pop(backlog);
        /* Not stdio: exit() would wait for the lock of a stream that is stuck. */
        ssize_t count = 1;
        for (size_t done = 0; done < text->len && count > 0; done += (size_t)count)
            count = write(STDERR_FILENO, text->str + done, text->len - done);
        backlog_bytes -= text->len;
    }
    return unused;
}

void console_write_take(GString *text) {
    if (!backlog) {
        backlog = g_async_queue_new();
        g_thread_unref(g_thread_new("console", write_backlog, NULL));
    }
    if (backlog_bytes > BACKLOG_MAX_BYTES) {
        g_string_free(text, TRUE);
        return;
    }
    backlog_bytes += text->len;
    g_async_queue_push(backlog, text);
}

void console_flush(void) {
    for (int waited = 0; backlog_bytes && waited < FLUSH_WAIT_MS; waited++)
        g_usleep(1000);
}
