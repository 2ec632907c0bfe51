#include "server/runs/execute.h"

#include "server/event/async_process.h"
#include "server/event/loop.h"

#include <fcntl.h>
#include <signal.h>
#include <unistd.h>

#define ASK_SECONDS 0.1
enum { TIMEOUT_GRACE_MS = 1000 }; /* lets it save its last geometry */

typedef struct {
    const RunRecord *record;
    const ExecuteOptions *plan;
    AsyncProcess *child;
    Timer *clock, *asker;
    double timeout;
    bool timed_out, stopped;
    ProcessExit exit;
} Execution;

static void stop_timers(Execution *execution) {
    timer_stop(execution->clock);
    timer_stop(execution->asker);
}

static void child_ended(ProcessExit exit, void *context) {
    ((Execution *)context)->exit = exit;
    stop_timers(context);
}

static void clock_rang(void *context) {
    Execution *execution = context;
    execution->timed_out = true;
    stop_timers(execution);
    async_process_stop(execution->child, SIGTERM, TIMEOUT_GRACE_MS);
}

static void ask(void *context) {
    Execution *execution = context;
    execution->stopped = execution->plan->must_stop(execution->record);
    if (!execution->stopped)
        return;
    stop_timers(execution);
    async_process_stop(execution->child, execution->plan->stop_signal, execution->plan->grace_ms);
}

static int open_log(const RunRecord *record, const char *name, Error *error) {
    g_autofree char *path = record_path(record, name);
    int fd = open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666);
    if (fd < 0)
        error_set_errno(error, "write", path);
    return fd;
}

static char **words_of(const RunRecord *record, char *const *more) {
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    const json_t *argv = json_object_get(record->fields, "argv");
    for (size_t i = 0; i < json_array_size(argv); i++)
        g_strv_builder_add(words, json_string_value(json_array_get(argv, i)));
    if (more)
        g_strv_builder_addv(words, (const char **)more);
    return g_strv_builder_end(words);
}

static char **environment_of(const RunRecord *record, int threads) {
    g_autofree char *summary = record_path(record, "summary.json");
    g_autofree char *count = g_strdup_printf("%d", threads);
    char **envp = g_environ_setenv(g_get_environ(), "MLMM_RUN_ID", record->id, TRUE);
    envp = g_environ_setenv(envp, "MLMM_SUMMARY_FILE", summary, TRUE);
    return threads ? g_environ_setenv(envp, "OMP_NUM_THREADS", count, TRUE) : envp;
}

static bool start_child(uv_loop_t *loop, Execution *execution, Error *error) {
    const RunRecord *record = execution->record;
    const char *log = execution->plan->log;
    g_auto(GStrv) argv = words_of(record, execution->plan->more_words);
    g_auto(GStrv) envp = environment_of(record, execution->plan->threads);
    int fds[] = {open_log(record, log ? log : "stdout.log", error),
                 open_log(record, log ? log : "stderr.log", error)};
    AsyncProcessOptions plan = {.argv = argv,
                                .envp = envp,
                                .fds = fds,
                                .n_fds = G_N_ELEMENTS(fds),
                                .on_exit = child_ended,
                                .context = execution};
    if (fds[0] >= 0 && fds[1] >= 0) {
        execution->child = async_process_start(loop, &plan, error);
        g_strlcpy(error->hint, "mlmm could not be started: it must lie beside the server",
                  sizeof error->hint);
    }
    for (size_t i = 0; i < G_N_ELEMENTS(fds); i++)
        if (fds[i] >= 0)
            close(fds[i]);
    return execution->child != NULL;
}

static RunEnding ending_of(const Execution *execution) {
    ProcessExit exit = execution->exit;
    if (execution->timed_out)
        return ending_cut_short(EXIT_TIMED_OUT,
                                "the run timed out: raise timeout_seconds, or leave it out",
                                "TIMEOUT after %g s", execution->timeout);
    if (!exit.signal)
        return (RunEnding){.exit_code = exit.code, .cut_short = exit.code == 128 + SIGINT};
    g_autofree char *note = process_describe_exit("mlmm", exit);
    return ending_cut_short(128 + exit.signal,
                            exit.signal == SIGKILL ? "it may have run out of memory" : NULL, "%s",
                            note);
}

RunEnding execute(const RunRecord *record, const ExecuteOptions *plan, bool *stopped) {
    uv_loop_t *loop = uv_default_loop();
    Execution execution = {.record = record,
                           .plan = plan,
                           .clock = timer_new(loop, clock_rang, &execution),
                           .asker = timer_new(loop, ask, &execution),
                           .timeout = json_get_number(record->fields, "timeout_seconds")};
    Error error;
    bool started = start_child(loop, &execution, &error);
    if (started)
        timer_start(execution.asker, ASK_SECONDS, true);
    if (started && execution.timeout > 0)
        timer_start(execution.clock, execution.timeout, false);
    uv_run(loop, UV_RUN_DEFAULT);
    timer_free(execution.clock);
    timer_free(execution.asker);
    uv_run(loop, UV_RUN_DEFAULT);
    *stopped = execution.stopped;
    return started ? ending_of(&execution) : ending_not_started(&error);
}
