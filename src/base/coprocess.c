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

struct Partner {
    GPid pid; /* 0 once it has ended */
    int status;
    int socket, output;
};

static void follow_parent(void *parent) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != *(pid_t *)parent)
        raise(SIGKILL);
}

Partner *partner_start(const PartnerPlan *plan, Error *error) {
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0) {
        error_set_errno(error, "connect to", plan->argv[0]);
        return NULL;
    }
    Partner *partner = g_new(Partner, 1);
    *partner = (Partner){0, 0, ends[0], program_open_stream()};
    int output = plan->show_output || partner->output < 0 ? STDERR_FILENO : partner->output;
    pid_t self = getpid();
    g_autoptr(GError) problem = NULL;
    g_spawn_async_with_pipes_and_fds(NULL, plan->argv, (const char *const *)plan->envp,
                                     G_SPAWN_DO_NOT_REAP_CHILD, follow_parent, &self, -1, output,
                                     output, &ends[1], &(int){CHILD_DESCRIPTOR}, 1, &partner->pid,
                                     NULL, NULL, NULL, &problem);
    close(ends[1]);
    if (!problem)
        return partner;
    error_set(error, ERROR_SYSTEM, NULL, "cannot start %s: %s", plan->argv[0], problem->message);
    partner_free(partner);
    return NULL;
}

static bool has_ended(Partner *partner) {
    if (partner->pid && waitpid(partner->pid, &partner->status, WNOHANG) != 0)
        partner->pid = 0;
    return !partner->pid;
}

static void finish(Partner *partner, double grace) {
    double deadline = system_seconds() + grace;
    while (!has_ended(partner)) {
        if (system_seconds() >= deadline)
            kill(partner->pid, SIGKILL);
        g_usleep(REAP_MICROSECONDS);
    }
}

void partner_free(Partner *partner) {
    if (!partner)
        return;
    close(partner->socket);
    finish(partner, GRACE_SECONDS);
    close(partner->output);
    g_free(partner);
}

static bool report_end(Partner *partner, Error *error) {
    finish(partner, system_interrupted() ? 0 : GRACE_SECONDS);
    if (system_interrupted())
        return fail(error, ERROR_INTERRUPTED, NULL, "interrupted");
    int status = partner->status;
    g_autofree char *how = child_describe_exit(
        "it", (ChildExit){WEXITSTATUS(status), WIFSIGNALED(status) ? WTERMSIG(status) : 0});
    return fail(error, ERROR_SYSTEM, NULL, "%s", how);
}

/* The child is watched as well as the socket, which its own children may hold open. */
static bool wait_until(Partner *partner, short event) {
    while (poll(&(struct pollfd){partner->socket, event, 0}, 1, POLL_MS) <= 0)
        if (system_interrupted() || has_ended(partner))
            return false;
    return true;
}

bool partner_write(Partner *partner, const void *data, size_t size, Error *error) {
    for (size_t done = 0; done < size;) {
        ssize_t count = wait_until(partner, POLLOUT)
                            ? send(partner->socket, (const char *)data + done, size - done,
                                   MSG_NOSIGNAL | MSG_DONTWAIT)
                            : 0;
        if (count <= 0)
            return report_end(partner, error);
        done += (size_t)count;
    }
    return true;
}

bool partner_read(Partner *partner, void *data, size_t size, Error *error) {
    for (size_t done = 0; done < size;) {
        ssize_t count = wait_until(partner, POLLIN)
                            ? recv(partner->socket, (char *)data + done, size - done, 0)
                            : 0;
        if (count <= 0)
            return report_end(partner, error);
        done += (size_t)count;
    }
    return true;
}

char *partner_last_words(const Partner *partner) {
    g_autoptr(GString) tail = descriptor_read_tail(partner->output, LAST_WORDS_BYTES);
    return g_strdup(text_last_line(tail->str));
}
