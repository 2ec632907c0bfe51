#include "server/runs/supervisor.h"

#include "base/file.h"
#include "server/runs/envelope.h"
#include "server/runs/execute.h"
#include "server/runs/lock.h"
#include "server/runs/queue.h"
#include "server/runs/slurm_run.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/socket.h>
#include <unistd.h>

enum { LOCK_FD = 3, LIFELINE_FD, CANCEL_GRACE_MS = 1000 };

static void leave_session(void *unused) {
    (void)unused;
    setsid();
}

/* The supervisor inherits `lock`. Returns the lifeline, or -1. */
static int spawn(const RunRecord *record, int lock, Error *error) {
    g_autofree char *program = path_installed("bin/retort");
    g_autofree char *log_path = record_path(record, "supervisor.log");
    const char *argv[] = {program, "runs", "supervise", record->directory, NULL};
    int ends[2] = {-1, -1};
    int log = open(log_path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666);
    g_autoptr(GError) problem = NULL;
    bool ok = (log >= 0 && socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) == 0) ||
              fail_errno(error, "start a run in", record->directory);
    /* GLib forks twice, so a client that kills its server's descendants does not find this one. */
    if (ok && !g_spawn_async_with_pipes_and_fds(
                  NULL, argv, NULL, G_SPAWN_STDIN_FROM_DEV_NULL, leave_session, NULL, -1, log, log,
                  (int[]){lock, ends[1]}, (int[]){LOCK_FD, LIFELINE_FD}, 2, NULL, NULL, NULL, NULL,
                  &problem))
        ok = fail(error, ERROR_SYSTEM, "the program `retort` must lie beside the server", "%s",
                  problem->message);
    int spent[] = {log, ends[1], ok ? -1 : ends[0]};
    for (size_t i = 0; i < G_N_ELEMENTS(spent); i++)
        if (spent[i] >= 0)
            close(spent[i]);
    return ok ? ends[0] : -1;
}

RunRecord *supervisor_start(json_t *plan, int *lifeline, Error *error) {
    int lock = -1;
    g_autoptr(RunRecord) record = record_create(plan, &lock, error);
    if (!record)
        return NULL;
    bool joined = !queue_is_for(record) || queue_join(record, error);
    *lifeline = joined ? spawn(record, lock, error) : -1;
    close(lock);
    if (*lifeline >= 0)
        return g_steal_pointer(&record);
    directory_remove(record->directory);
    return NULL;
}

bool supervisor_revive(const RunRecord *record) {
    if (record->supervised || record_is_over(record))
        return false;
    Error error;
    g_autofree char *path = record_path(record, "lock");
    int lock = lock_take(path, false, &error);
    if (lock < 0)
        return false;
    int lifeline = spawn(record, lock, &error);
    close(lock);
    return lifeline >= 0 && close(lifeline) == 0;
}

static bool is_cancelled(const RunRecord *record) {
    return record_has_file(record, "cancel");
}

/* 0 if the run was cancelled while it waited. */
static int wait_for_threads(const RunRecord *record, Ticket *ticket) {
    for (double pause = 0; !is_cancelled(record); g_usleep((gulong)(pause * G_USEC_PER_SEC))) {
        int threads = queue_try(ticket, &pause);
        if (threads)
            return threads;
    }
    return 0;
}

static RunState run_here(RunRecord *record, Ticket *ticket, RunEnding *ending) {
    Error error;
    ExecuteOptions plan = {
        .must_stop = is_cancelled, .stop_signal = SIGTERM, .grace_ms = CANCEL_GRACE_MS};
    if (ticket) {
        plan.threads = wait_for_threads(record, ticket);
        if (!plan.threads)
            return RUN_CANCELLED;
        json_object_set_new(record->fields, "threads", json_integer(plan.threads));
    }
    if (!record_save(record, RUN_RUNNING, &error)) {
        *ending = ending_not_started(&error);
        return RUN_ENDED;
    }
    bool stopped = false;
    *ending = execute(record, &plan, &stopped);
    if (!stopped || ending->exit_code == 0)
        return RUN_ENDED;
    *ending = ending_cut_short(ending->exit_code, NULL, "CANCELLED on request");
    return RUN_CANCELLED;
}

static bool supervise(RunRecord *record, Error *error) {
    RunEnding ending = {.exit_code = EXIT_UNKNOWN};
    if (record_is_over(record))
        return true;
    bool revived = json_object_get(record->fields, "supervisor_pid") != NULL;
    json_object_set_new(record->fields, "supervisor_pid", json_integer(getpid()));
    if (!record_save(record, record->state, error))
        return false;
    g_autoptr(Ticket) ticket = queue_is_for(record) ? queue_ticket(record) : NULL;
    RunState state = record_uses_slurm(record) ? slurm_run(record, revived, is_cancelled, &ending)
                                               : run_here(record, ticket, &ending);
    if (state >= RUN_ENDED)
        json_object_set_new(record->fields, "envelope", envelope_build(record, state, &ending));
    return record_save(record, state, error);
}

int supervisor_main(const char *directory) {
    Error error;
    bool started_well = (fcntl(LOCK_FD, F_SETFD, FD_CLOEXEC) == 0 &&
                         fcntl(LIFELINE_FD, F_SETFD, FD_CLOEXEC) == 0) ||
                        fail(&error, ERROR_USAGE, NULL, "only a server starts a supervisor");
    g_autoptr(RunRecord) record = started_well ? record_load_from(directory, &error) : NULL;
    if (record && supervise(record, &error))
        return 0;
    fprintf(stderr, "%s\n", error.message);
    return 1;
}
