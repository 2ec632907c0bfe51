#include "server/event/async_process.h"

#include "server/event/loop.h"

#include <signal.h>
#include <unistd.h>

struct Child {
    uv_process_t process; /* first, so that freeing the handle frees the child */
    Timer *deadline;
    void (*on_exit)(ChildExit exit, void *context);
    void *context;
};

static void exited(uv_process_t *process, int64_t code, int number) {
    Child *child = (Child *)process;
    child_signal(child, SIGKILL);
    timer_free(child->deadline);
    loop_close_and_free(child);
    child->on_exit((ChildExit){(int)code, number}, child->context);
}

static void kill_group(void *child) {
    child_signal(child, SIGKILL);
}

Child *child_start(uv_loop_t *loop, const ChildPlan *plan, Error *error) {
    g_autofree uv_stdio_container_t *stdio = g_new0(uv_stdio_container_t, plan->n_fds + 1);
    for (int i = 0; i < plan->n_fds; i++)
        stdio[i + 1] = (uv_stdio_container_t){.flags = UV_INHERIT_FD, .data.fd = plan->fds[i]};
    g_autofree char *pid = g_strdup_printf("%d", (int)getpid());
    g_auto(GStrv) envp = g_environ_setenv(g_strdupv(plan->envp), "RETORT_SERVER_PID", pid, TRUE);
    uv_process_options_t options = {.file = plan->argv[0],
                                    .args = plan->argv,
                                    .env = envp,
                                    .flags = UV_PROCESS_DETACHED,
                                    .stdio = stdio,
                                    .stdio_count = plan->n_fds + 1,
                                    .exit_cb = exited};
    Child *child = g_new0(Child, 1);
    int status = uv_spawn(loop, &child->process, &options);
    if (status != 0) {
        error_set(error, ERROR_SYSTEM, NULL, "cannot start %s: %s", plan->argv[0],
                  uv_strerror(status));
        loop_close_and_free(child);
        return NULL;
    }
    child->deadline = timer_new(loop, kill_group, child);
    child->on_exit = plan->on_exit;
    child->context = plan->context;
    return child;
}

void child_signal(Child *child, int number) {
    kill(-child->process.pid, number);
}

void child_stop(Child *child, int number, unsigned grace_ms) {
    child_signal(child, number);
    timer_start(child->deadline, grace_ms / 1000.0, false);
}

char *child_describe_exit(const char *who, ChildExit exit) {
    static const char *const names[] = {
        [SIGHUP] = "SIGHUP",   [SIGINT] = "SIGINT",   [SIGILL] = "SIGILL",
        [SIGABRT] = "SIGABRT", [SIGBUS] = "SIGBUS",   [SIGFPE] = "SIGFPE",
        [SIGKILL] = "SIGKILL", [SIGSEGV] = "SIGSEGV", [SIGTERM] = "SIGTERM"};
    if (!exit.signal)
        return g_strdup_printf("%s exited with status %d", who, exit.code);
    const char *name = (size_t)exit.signal < G_N_ELEMENTS(names) ? names[exit.signal] : NULL;
    return g_strdup_printf("%s was killed by %s (signal %d, %s)", who, name ? name : "a signal",
                           exit.signal, g_strsignal(exit.signal));
}
