#include "base/coprocess.h"

#include "base/file.h"
#include "base/subprocess.h"
#include "base/system.h"
#include "base/text.h"

#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#define GRACE_SECONDS 5.0

enum { POLL_MS = 100, LAST_WORDS_BYTES = 400 };

struct Coprocess {
    Subprocess process;
    int socket, output;
};

Coprocess *coprocess_start(const CoprocessOptions *options, Error *error) {
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0) {
        error_set_errno(error, "connect to", options->argv[0]);
        return NULL;
    }
    Coprocess *coprocess = g_new(Coprocess, 1);
    *coprocess = (Coprocess){{0}, ends[0], subprocess_open_stream()};
    int output = options->show_output || coprocess->output < 0 ? STDERR_FILENO : coprocess->output;
    int fds[] = {-1, output, output, ends[1]};
    bool started = subprocess_start(&coprocess->process, options->argv, options->envp, NULL, fds,
                                    G_N_ELEMENTS(fds), error);
    close(ends[1]);
    if (started)
        return coprocess;
    coprocess_free(coprocess);
    return NULL;
}

void coprocess_free(Coprocess *coprocess) {
    if (!coprocess)
        return;
    close(coprocess->socket);
    subprocess_wait(&coprocess->process, GRACE_SECONDS);
    close(coprocess->output);
    g_free(coprocess);
}

static bool report_end(Coprocess *coprocess, Error *error) {
    subprocess_wait(&coprocess->process, GRACE_SECONDS);
    if (system_interrupted())
        return fail(error, ERROR_INTERRUPTED, NULL, "interrupted");
    g_autofree char *how = process_describe_exit("it", coprocess->process.exit);
    return fail(error, ERROR_SYSTEM, NULL, "%s", how);
}

/* The child is watched as well as the socket, which its own children may hold open. */
static bool wait_until(Coprocess *coprocess, short event) {
    while (poll(&(struct pollfd){coprocess->socket, event, 0}, 1, POLL_MS) <= 0)
        if (system_interrupted() || subprocess_has_ended(&coprocess->process))
            return false;
    return true;
}

bool coprocess_write(Coprocess *coprocess, const void *data, size_t size, Error *error) {
    for (size_t done = 0; done < size;) {
        ssize_t count = wait_until(coprocess, POLLOUT)
                            ? send(coprocess->socket, (const char *)data + done, size - done,
                                   MSG_NOSIGNAL | MSG_DONTWAIT)
                            : 0;
        if (count <= 0)
            return report_end(coprocess, error);
        done += (size_t)count;
    }
    return true;
}

bool coprocess_read(Coprocess *coprocess, void *data, size_t size, Error *error) {
    for (size_t done = 0; done < size;) {
        ssize_t count = wait_until(coprocess, POLLIN)
                            ? recv(coprocess->socket, (char *)data + done, size - done, 0)
                            : 0;
        if (count <= 0)
            return report_end(coprocess, error);
        done += (size_t)count;
    }
    return true;
}

char *coprocess_last_words(const Coprocess *coprocess) {
    g_autoptr(GString) tail = descriptor_read_tail(coprocess->output, LAST_WORDS_BYTES);
    return g_strdup(text_last_line(tail->str));
}
