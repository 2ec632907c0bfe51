#include "server/root/worker.h"

#include "base/file.h"
#include "base/python.h"
#include "server/event/line_buffer.h"
#include "server/event/loop.h"

#include <signal.h>
#include <sys/socket.h>
#include <unistd.h>

enum { CONTROL = N_STREAMS, KEEPER, N_CHANNELS };
enum { MESSAGE_MAX_BYTES = 4 << 20, DISMISS_MS = 3000 };

struct RootWorker {
    WorkerEvents events;
    AsyncProcess *child;
    Channel *channels[N_CHANNELS];
    LineBuffer messages, deaths;
    pid_t pid; /* 0 while no process is ready */
    bool has_died;
    Death last_death; /* of a worker that left no standby */
};

static void read_out(const char *data, size_t length, void *context) {
    const WorkerEvents *events = &((RootWorker *)context)->events;
    events->on_output(STREAM_OUT, data, length, events->context);
}

static void read_err(const char *data, size_t length, void *context) {
    const WorkerEvents *events = &((RootWorker *)context)->events;
    events->on_output(STREAM_ERR, data, length, events->context);
}

static void read_control(const char *data, size_t length, void *context) {
    line_buffer_feed(&((RootWorker *)context)->messages, data, length);
}

static void read_keeper(const char *data, size_t length, void *context) {
    line_buffer_feed(&((RootWorker *)context)->deaths, data, length);
}

static void drain_output(RootWorker *worker) {
    channel_drain(worker->channels[STREAM_OUT]);
    channel_drain(worker->channels[STREAM_ERR]);
}

static void drain_worker(RootWorker *worker) {
    if (worker->channels[CONTROL])
        channel_drain(worker->channels[CONTROL]);
    drain_output(worker);
}

static void read_message(const char *line, size_t length, void *context) {
    RootWorker *worker = context;
    json_auto_t *message = line ? json_loadb(line, length, JSON_ALLOW_NUL, NULL) : NULL;
    drain_output(worker);
    if (!json_is_object(message)) {
        worker_signal(worker, SIGKILL); /* a cell wrote to the socket */
        return;
    }
    if (json_object_get(message, "ready"))
        worker->pid = (pid_t)json_integer_value(json_object_get(message, "ready"));
    worker->events.on_message(message, worker->events.context);
}

static void read_death(const char *line, size_t length, void *context) {
    RootWorker *worker = context;
    json_auto_t *report = line ? json_loadb(line, length, 0, NULL) : NULL;
    Death death = {0};
    const char *where = "";
    int has_standby = 0;
    json_unpack(report, "{s:i, s:i, s:s, s:b}", "code", &death.exit.code, "signal",
                &death.exit.signal, "where", &where, "has_standby", &has_standby);
    g_strlcpy(death.where, where, sizeof death.where);
    drain_worker(worker);
    worker->pid = 0;
    line_buffer_clear(&worker->messages);
    if (!has_standby) {
        worker->has_died = true;
        worker->last_death = death;
    } else if (worker->channels[CONTROL]) {
        /* The standby drops all that comes before this, which was meant for the dead. */
        json_auto_t *resume = json_pack("{s:s}", "action", "resume");
        worker_send(worker, resume);
        worker->events.on_takeover(&death, worker->events.context);
    }
}

static void free_worker(RootWorker *worker) {
    for (int i = 0; i < N_CHANNELS; i++)
        channel_free(worker->channels[i]);
    line_buffer_clear(&worker->messages);
    line_buffer_clear(&worker->deaths);
    g_free(worker);
}

static void exited(ProcessExit exit, void *context) {
    RootWorker *worker = context;
    channel_drain(worker->channels[KEEPER]);
    drain_worker(worker);
    WorkerEvents events = worker->events;
    Death death = worker->has_died ? worker->last_death : (Death){.exit = exit};
    free_worker(worker);
    events.on_exit(&death, events.context);
}

/* Whoever has sourced thisroot.sh or a CVMFS view means that ROOT, and the Python that goes with
 * it. */
static char *find_python(const char *chosen) {
    if (chosen)
        return g_find_program_in_path(chosen);
    g_autofree char *own = path_installed("share/retort/environment/bin/python3");
    const char *rootsys = g_getenv("ROOTSYS");
    if ((rootsys && rootsys[0]) || !g_file_test(own, G_FILE_TEST_IS_EXECUTABLE))
        return g_find_program_in_path("python3");
    return g_steal_pointer(&own);
}

static char **put_in_front(char **envp, const char *name, const char *first) {
    const char *rest = g_environ_getenv(envp, name);
    g_autofree char *both = g_strconcat(first, rest && rest[0] ? ":" : NULL, rest, NULL);
    return g_environ_setenv(envp, name, both, TRUE);
}

/* cling runs a C++ compiler to find the standard headers, and desktop clients pass no PATH. */
static char **environment_for(const char *python) {
    g_autofree char *bin = g_path_get_dirname(python);
    const char *inherited = g_getenv("PATH");
    bool has_path = inherited && inherited[0];
    g_autofree char *path = g_strconcat(bin, ":", has_path ? inherited : "", has_path ? ":" : "",
                                        "/usr/bin:/bin", NULL);
    /* Without HOME, ROOT reports an error when it opens a window. */
    char **envp = g_environ_setenv(g_get_environ(), "HOME", g_get_home_dir(), FALSE);
    envp = python_environment(g_environ_setenv(envp, "PATH", path, TRUE), python);
    /* By its name alone, for LD_PRELOAD cannot hold a path with a space. */
    g_autofree char *preloads = path_installed("share/retort/preload");
    envp = put_in_front(envp, "LD_LIBRARY_PATH", preloads);
    return put_in_front(envp, "LD_PRELOAD", "libretort_file_guard.so");
}

/* Opens our ends as channels, and returns the child's in `fds`. */
static bool connect_channels(RootWorker *worker, uv_loop_t *loop, int fds[N_CHANNELS],
                             Error *error) {
    static const ChannelReader readers[] = {read_out, read_err, read_control, read_keeper};
    for (int i = 0; i < N_CHANNELS; i++) {
        int ends[2];
        /* Real pipes for output, because /dev/stdout cannot be opened on a socket. */
        int status = i >= CONTROL ? uv_socketpair(SOCK_STREAM, 0, ends, 0, 0) : uv_pipe(ends, 0, 0);
        if (status != 0)
            return fail(error, ERROR_SYSTEM, NULL, "cannot open a pipe: %s", uv_strerror(status));
        worker->channels[i] = channel_new(loop, ends[0], readers[i], worker);
        fds[i] = ends[1];
    }
    return true;
}

RootWorker *worker_start(uv_loop_t *loop, const RootWorkerOptions *plan, Error *error) {
    g_autofree char *program = find_python(plan->python);
    if (!program) {
        error_set(error, ERROR_NOT_FOUND, NULL, "there is no program %s",
                  plan->python ? plan->python : "python3");
        return NULL;
    }
    g_autofree char *script = path_installed("share/retort/workers/root_worker.py");
    g_auto(GStrv) envp = environment_for(program);
    RootWorker *worker = g_new0(RootWorker, 1);
    worker->events = plan->events;
    worker->messages =
        (LineBuffer){.limit = MESSAGE_MAX_BYTES, .on_line = read_message, .context = worker};
    worker->deaths =
        (LineBuffer){.limit = MESSAGE_MAX_BYTES, .on_line = read_death, .context = worker};
    int fds[N_CHANNELS] = {-1, -1, -1, -1};
    /* -u also unbuffers C's streams: output keeps its order, streams live and survives a crash. */
    char *argv[] = {
        program, "-u", script, (char *)plan->directory, plan->rollback ? "rollback" : "no-rollback",
        NULL};
    if (connect_channels(worker, loop, fds, error))
        worker->child = async_process_start(
            loop, &(AsyncProcessOptions){argv, envp, fds, N_CHANNELS, exited, worker}, error);
    for (int i = 0; i < N_CHANNELS && fds[i] >= 0; i++)
        close(fds[i]);
    if (worker->child)
        return worker;
    free_worker(worker);
    return NULL;
}

void worker_send(RootWorker *worker, const json_t *request) {
    g_autoptr(GString) line = g_string_append_c(json_to_line(request), '\n');
    channel_write(worker->channels[CONTROL], line->str, line->len);
}

void worker_signal(RootWorker *worker, int number) {
    if (worker->pid > 0)
        kill(worker->pid, number);
}

void worker_kill(RootWorker *worker) {
    async_process_signal(worker->child, SIGKILL);
}

void worker_dismiss(RootWorker *worker) {
    g_clear_pointer(&worker->channels[CONTROL], channel_free);
    async_process_stop(worker->child, 0, DISMISS_MS);
}
