#include "base/coprocess.h"

#include "base/file.h"
#include "base/subprocess.h"
#include "base/system.h"
#include "base/text.h"
#include "server/event/async_process.h"

#include <poll.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#define GRACE_SECONDS 5.0

enum { CHILD_DESCRIPTOR = 3, POLL_MS = 100, REAP_MICROSECONDS = 1000, LAST_WORDS_BYTES = 400 };

struct Coprocess {
    GPid pid; /* 0 once it has ended */
    int status;
    int socket, output;
};

static void follow_parent(void *parent) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != *(pid_t *)parent)
        raise(SIGKILL);
}

Coprocess *coprocess_start(const CoprocessOptions *options, Error *error) {
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0) {
        error_set_errno(error, "connect to", options->argv[0]);
        return NULL;
    }
    Coprocess *coprocess = g_new(Coprocess, 1);
    *coprocess = (Coprocess){0, 0, ends[0], subprocess_open_stream()};
    int output = options->show_output || coprocess->output < 0 ? STDERR_FILENO : coprocess->output;
    pid_t self = getpid();
    g_autoptr(GError) problem = NULL;
    g_spawn_async_with_pipes_and_fds(NULL, options->argv, (const char *const *)options->envp,
                                     G_SPAWN_DO_NOT_REAP_CHILD, follow_parent, &self, -1, output,
                                     output, &ends[1], &(int){CHILD_DESCRIPTOR}, 1, &coprocess->pid,
                                     NULL, NULL, NULL, &problem);
    close(ends[1]);
    if (!problem)
        return coprocess;
    error_set(error, ERROR_SYSTEM, NULL, "cannot start %s: %s", options->argv[0], problem->message);
    coprocess_free(coprocess);
    return NULL;
}

static bool has_ended(Coprocess *coprocess) {
    if (coprocess->pid && waitpid(coprocess->pid, &coprocess->status, WNOHANG) != 0)
        coprocess->pid = 0;
    return !coprocess->pid;
}

static void finish(Coprocess *coprocess, double grace) {
    double deadline = system_seconds() + grace;
    while (!has_ended(coprocess)) {
        if (system_seconds() >= deadline)
            kill(coprocess->pid, SIGKILL);
        g_usleep(REAP_MICROSECONDS);
    }
}

void coprocess_free(Coprocess *coprocess) {
    if (!coprocess)
        return;
    close(coprocess->socket);
    finish(coprocess, GRACE_SECONDS);
    close(coprocess->output);
    g_free(coprocess);
}

static bool report_end(Coprocess *coprocess, Error *error) {
    finish(coprocess, system_interrupted() ? 0 : GRACE_SECONDS);
    if (system_interrupted())
        return fail(error, ERROR_INTERRUPTED, NULL, "interrupted");
    int status = coprocess->status;
    g_autofree char *how = process_describe_exit(
        "it", (ProcessExit){WEXITSTATUS(status), WIFSIGNALED(status) ? WTERMSIG(status) : 0});
    return fail(error, ERROR_SYSTEM, NULL, "%s", how);
}

/* The child is watched as well as the socket, which its own children may hold open. */
static bool wait_until(Coprocess *coprocess, short event) {
    while (poll(&(struct pollfd){coprocess->socket, event, 0}, 1, POLL_MS) <= 0)
        if (system_interrupted() || has_ended(coprocess))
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
