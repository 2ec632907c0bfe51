#include "server/event/async_process.h"

#include "server/event/loop.h"

#include <signal.h>
#include <unistd.h>

struct AsyncProcess {
    uv_process_t process; /* first, so that freeing the handle frees the child */
    Timer *deadline;
    void (*on_exit)(ProcessExit exit, void *context);
    void *context;
};

static void exited(uv_process_t *process, int64_t code, int number) {
    AsyncProcess *child = (AsyncProcess *)process;
    async_process_signal(child, SIGKILL);
    timer_free(child->deadline);
    loop_close_and_free(child);
    child->on_exit((ProcessExit){(int)code, number}, child->context);
}

static void kill_group(void *child) {
    async_process_signal(child, SIGKILL);
}

AsyncProcess *async_process_start(uv_loop_t *loop, const AsyncProcessOptions *options,
                                  Error *error) {
    g_autofree uv_stdio_container_t *stdio = g_new0(uv_stdio_container_t, options->n_fds + 1);
    for (int i = 0; i < options->n_fds; i++)
        stdio[i + 1] = (uv_stdio_container_t){.flags = UV_INHERIT_FD, .data.fd = options->fds[i]};
    g_autofree char *pid = g_strdup_printf("%d", (int)getpid());
    g_auto(GStrv) envp = g_environ_setenv(g_strdupv(options->envp), "RETORT_SERVER_PID", pid, TRUE);
    uv_process_options_t spawn = {.file = options->argv[0],
                                  .args = options->argv,
                                  .env = envp,
                                  .flags = UV_PROCESS_DETACHED,
                                  .stdio = stdio,
                                  .stdio_count = options->n_fds + 1,
                                  .exit_cb = exited};
    AsyncProcess *child = g_new0(AsyncProcess, 1);
    int status = uv_spawn(loop, &child->process, &spawn);
    if (status != 0) {
        error_set(error, ERROR_SYSTEM, NULL, "cannot start %s: %s", options->argv[0],
                  uv_strerror(status));
        loop_close_and_free(child);
        return NULL;
    }
    child->deadline = timer_new(loop, kill_group, child);
    child->on_exit = options->on_exit;
    child->context = options->context;
    return child;
}

void async_process_signal(AsyncProcess *child, int number) {
    kill(-child->process.pid, number);
}

void async_process_stop(AsyncProcess *child, int number, unsigned grace_ms) {
    async_process_signal(child, number);
    timer_start(child->deadline, grace_ms / 1000.0, false);
}
