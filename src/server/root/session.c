#include "server/root/session.h"

#include "base/system.h"
#include "server/event/loop.h"
#include "server/root/cell_log.h"
#include "server/root/incident.h"
#include "server/root/journal_entry.h"
#include "server/root/output.h"
#include "server/root/result.h"

#include <signal.h>

#define START_SECONDS 300.0 /* a cold CVMFS cache is slow */
#define HANDOVER_SECONDS 60.0
#define PROGRESS_SECONDS 0.1
/* A cell that has to stop gets a signal at each tick. First SIGINT, again and again in case the
 * first came before it began. Only Python heeds that, so then SIGABRT, which leaves a stack trace.
 * Then SIGKILL. */
#define TICK_SECONDS 0.1
enum { TICKS_TO_ABORT = 10, TICKS_TO_KILL = 15 };

#define HOW_TO_GET_ROOT                                                                            \
    "; recover: run `make` in Retort's folder, which installs ROOT from conda-forge; or, for "     \
    "your own ROOT (https://root.cern/install), source its thisroot.sh before the server "         \
    "starts, or set RETORT_ROOT_PYTHON to a Python that can import it"

typedef enum {
    UNSTARTED,
    STARTING,
    READY,
    DYING,      /* the worker has been told to, or has said that it will */
    RECOVERING, /* it is dead, and its standby is taking over */
    LEAVING,    /* it has been dismissed */
} Phase;

struct Cell {
    Session *session;
    CellOptions plan; /* with a request of its own */
    Stop stop;
    int n_ticks;
    char progress[200];
    json_t *reply; /* of a worker that then gave way */
};

struct Session {
    uv_loop_t *loop;
    const char *python;
    bool rollback, released;
    char *name;
    bool is_handle;
    Journal *journal;
    Site *site;
    RootWorker *worker;
    Phase phase;
    char *refusal;  /* why the worker could not import ROOT */
    Death death;    /* while recovering */
    json_t *notice; /* what no caller has been told yet, as an outcome */
    json_int_t n_cells, last_kept;
    double idle_since;
    GQueue waiting;
    Cell *running;
    Output output;
    Timer *starter, *deadline, *reporter;
};

static void free_cell(Cell *cell) {
    json_decref(cell->plan.request);
    json_decref(cell->reply);
    journal_free(cell->plan.replayed);
    g_free(cell);
}

static void advance_soon(Session *session) {
    timer_start(session->starter, 0, false);
}

/* Takes ownership of the line. */
static bool write_in_journal(Session *session, json_t *line, Error *error) {
    if (!session->journal)
        session->journal = journal_new((JournalOwner){session->name, session->is_handle});
    journal_add(session->journal, line);
    return journal_flush(session->journal, error);
}

static bool record(Session *session, Cell *cell, const json_t *outcome, const json_t *result,
                   Error *error) {
    json_t *request = cell->plan.request;
    if (cell->plan.replayed && json_is_true(json_object_get(result, "ok"))) {
        journal_free(session->journal);
        session->journal = g_steal_pointer(&cell->plan.replayed);
        return write_in_journal(
            session, json_pack("{s:O}", "undone", json_object_get(request, "without")), error);
    }
    json_t *entry = journal_entry_new(request, outcome, result);
    return !entry || write_in_journal(session, entry, error);
}

/* Records the cell too, before its caller hears of it. */
static json_t *result_of(Session *session, Cell *cell, json_t *outcome) {
    Capture *captures = session->output.captures;
    if (cell->plan.replayed && json_get_string(outcome, "error_type"))
        outcome_add_notice(outcome, "The journal is unchanged. Put right what stopped the replay "
                                    "and restore, or give `cell`, the last one to replay.");
    json_auto_t *result = result_compose(outcome, captures, cell->plan.max_result_bytes);
    Error error;
    if (cell != session->running || record(session, cell, outcome, result, &error))
        return json_incref(result);
    g_autofree char *text = g_strconcat("This call is not yet on disk: ", error.message, NULL);
    outcome_add_notice(outcome, text);
    return result_compose(outcome, captures, cell->plan.max_result_bytes);
}

/* Takes ownership of the outcome. */
static void end_cell(Session *session, Cell *cell, json_t *outcome) {
    bool is_heard = cell->stop != STOP_CANCEL;
    timer_stop(session->deadline);
    timer_stop(session->reporter);
    if (is_heard && session->notice) {
        outcome_merge(outcome, session->notice);
        g_clear_pointer(&session->notice, json_decref);
    }
    site_link_canvases(session->site, outcome);
    json_auto_t *result = result_of(session, cell, outcome);
    session->running = NULL;
    if (is_heard)
        cell->plan.on_end(json_incref(result), cell->plan.context);
    if (json_object_get(cell->plan.request, "code"))
        cell_log_end(result);
    json_decref(outcome);
    free_cell(cell);
    output_forget(&session->output);
    session->idle_since = system_seconds();
    advance_soon(session);
}

static void fail_to_start(Session *session, const char *why) {
    Cell *cell = g_queue_pop_head(&session->waiting);
    if (cell)
        end_cell(session, cell,
                 outcome_of_failure("RootUnavailable",
                                    "ROOT could not be started: %s" HOW_TO_GET_ROOT, why));
}

/* Tells the running cell's caller, or else the next cell's. */
static void report(Session *session, Incident incident) {
    Cell *cell = session->running;
    if (cell) {
        incident.stop = cell->stop;
        incident.timeout_seconds = cell->plan.timeout_seconds;
        incident.reply = cell->reply;
    }
    if (!cell || cell->stop == STOP_CANCEL) {
        json_t *notice = incident_notice(&incident);
        outcome_merge(notice, session->notice);
        json_decref(session->notice);
        session->notice = notice;
    }
    Error error;
    if (incident.also_undone && session->journal)
        write_in_journal(session, json_pack("{s:[I]}", "undone", incident.also_undone), &error);
    if (incident.fate == FATE_LOST)
        site_empty(session->site);
    if (cell)
        end_cell(session, cell, incident_outcome(&incident));
    if (incident.fate == FATE_LOST)
        g_clear_pointer(&session->journal, journal_free);
}

static void become_ready(Session *session, const json_t *message) {
    json_int_t last_kept = json_integer_value(json_object_get(message, "last_kept"));
    if (session->phase == RECOVERING)
        report(session,
               (Incident){.death = &session->death,
                          .fate = FATE_ROLLED_BACK,
                          .notes = json_object_get(message, "notes"),
                          .also_undone = last_kept < session->last_kept ? session->last_kept : 0});
    session->last_kept = last_kept;
    session->phase = READY;
    timer_stop(session->deadline);
    advance_soon(session);
}

static void take_reply(Session *session, const json_t *reply) {
    Cell *cell = session->running;
    if (json_object_get(reply, "gives_way")) {
        cell->reply = json_deep_copy(reply);
        cell->n_ticks = TICKS_TO_KILL;
        session->phase = DYING;
        timer_start(session->deadline, HANDOVER_SECONDS, false); /* it may have files to close */
        return;
    }
    session->last_kept = json_integer_value(json_object_get(reply, "last_kept"));
    if (json_object_get(reply, "interrupted")) {
        cell->reply = json_deep_copy(reply);
        report(session, (Incident){.fate = FATE_KEPT});
    } else {
        end_cell(session, cell, json_deep_copy(reply));
    }
}

static void take_progress(Cell *cell, const char *text) {
    if (!cell || !text || cell->stop == STOP_CANCEL)
        return;
    g_strlcpy(cell->progress, text, sizeof cell->progress);
    cell->plan.on_progress(text, cell->plan.context);
}

static void on_message(const json_t *message, void *context) {
    Session *session = context;
    bool is_awaited = session->phase == STARTING || session->phase == RECOVERING;
    if (is_awaited && json_object_get(message, "ready"))
        become_ready(session, message);
    else if (json_object_get(message, "progress"))
        take_progress(session->running, json_get_string(message, "progress"));
    else if (session->phase == READY && session->running)
        take_reply(session, message);
    else if (session->phase == STARTING && !session->refusal)
        session->refusal = g_strdup(json_get_string(message, "error"));
}

static void on_output(Stream stream, const char *data, size_t length, void *context) {
    output_add(&((Session *)context)->output, stream, data, length);
}

static void on_takeover(const Death *death, void *context) {
    Session *session = context;
    if (session->phase != RECOVERING)
        session->death = *death;
    session->phase = RECOVERING;
    timer_start(session->deadline, HANDOVER_SECONDS, false);
}

static void on_worker_exit(const Death *death, void *context) {
    Session *session = context;
    g_autofree char *refusal = g_steal_pointer(&session->refusal);
    Phase phase = session->phase;
    session->worker = NULL;
    session->phase = UNSTARTED;
    timer_stop(session->deadline);
    if (phase == STARTING) {
        g_autofree char *how = process_describe_exit("the ROOT process", death->exit);
        fail_to_start(session, refusal ? refusal : how);
    } else if (phase == LEAVING) {
        output_forget(&session->output);
    } else {
        report(session, (Incident){.death = phase == RECOVERING ? &session->death : death,
                                   .fate = FATE_LOST});
    }
    advance_soon(session);
}

static void report_progress(void *context) {
    Session *session = context;
    g_autofree char *lines = output_take_news(&session->output);
    if (lines)
        session->running->plan.on_progress(lines, session->running->plan.context);
}

static void tick(Session *session) {
    int n = session->running->n_ticks++;
    if (n < TICKS_TO_ABORT) {
        worker_signal(session->worker, SIGINT);
    } else if (n == TICKS_TO_ABORT || n >= TICKS_TO_KILL) {
        session->phase = DYING;
        worker_signal(session->worker, n == TICKS_TO_ABORT ? SIGABRT : SIGKILL);
    }
    timer_start(session->deadline, TICK_SECONDS, false);
}

static void stop_running_cell(Session *session, Stop reason) {
    Cell *cell = session->running;
    bool is_going = cell->stop == STOP_NONE && session->phase == READY;
    if (is_going || reason == STOP_CANCEL)
        cell->stop = reason;
    if (is_going)
        tick(session);
}

static void deadline_passed(void *context) {
    Session *session = context;
    if (session->phase == STARTING || session->phase == RECOVERING)
        worker_kill(session->worker);
    else if (session->phase == LEAVING)
        worker_signal(session->worker, SIGKILL); /* and its standby closes the files */
    else if (session->running->n_ticks == 0)
        stop_running_cell(session, STOP_TIMEOUT);
    else
        tick(session);
}

/* Tells the worker where to read it. */
static bool add_journal(Session *session, Cell *cell, Error *error) {
    bool is_export = g_str_equal(json_get_string(cell->plan.request, "action"), "export");
    Journal *journal = is_export ? session->journal : cell->plan.replayed;
    if (journal && !journal_flush(journal, error))
        return false;
    if (journal)
        json_object_set_new(cell->plan.request, "journal", json_text(journal_path(journal)));
    return true;
}

static void run_next_cell(Session *session) {
    Cell *cell = session->running = g_queue_pop_head(&session->waiting);
    Error error;
    if (!add_journal(session, cell, &error)) {
        g_autofree char *why = error_text(&error);
        end_cell(session, cell, outcome_of_failure("InputError", "%s", why));
        return;
    }
    worker_send(session->worker, cell->plan.request);
    const char *code = json_get_string(cell->plan.request, "code");
    if (code)
        cell_log_start(json_get_string(cell->plan.request, "action"), code);
    timer_start(session->reporter, PROGRESS_SECONDS, true);
    if (cell->plan.timeout_seconds > 0)
        timer_start(session->deadline, cell->plan.timeout_seconds, false);
}

static void start_worker(Session *session) {
    Error error;
    RootWorkerOptions plan = {session->python,
                              site_directory(session->site),
                              session->rollback,
                              {on_output, on_message, on_takeover, on_worker_exit, session}};
    session->worker = worker_start(session->loop, &plan, &error);
    if (!session->worker) {
        fail_to_start(session, error.message);
        return;
    }
    session->phase = STARTING;
    timer_start(session->deadline, START_SECONDS, false);
}

static void free_session(Session *session) {
    timer_free(session->starter);
    timer_free(session->deadline);
    timer_free(session->reporter);
    output_clear(&session->output);
    json_decref(session->notice);
    journal_free(session->journal);
    g_free(session->name);
    g_free(session);
}

/* Always reached from the loop, never from inside another callback. */
static void advance(void *context) {
    Session *session = context;
    const Cell *next = g_queue_peek_head(&session->waiting);
    if (session->running || (session->phase != UNSTARTED && session->phase != READY))
        return;
    if (!next) {
        if (session->released)
            free_session(session);
    } else if (!next->plan.request) {
        end_cell(session, g_queue_pop_head(&session->waiting), json_object());
    } else if (session->phase == READY) {
        run_next_cell(session);
    } else {
        start_worker(session);
    }
}

Session *session_new(uv_loop_t *loop, const char *python, bool rollback, Web *web,
                     JournalOwner owner) {
    Session *session = g_new(Session, 1);
    *session = (Session){.loop = loop,
                         .python = python,
                         .rollback = rollback,
                         .name = g_strdup(owner.name),
                         .is_handle = owner.is_handle,
                         .site = site_new(web),
                         .idle_since = system_seconds(),
                         .starter = timer_new(loop, advance, session),
                         .deadline = timer_new(loop, deadline_passed, session),
                         .reporter = timer_new(loop, report_progress, session)};
    output_init(&session->output);
    return session;
}

void session_reset(Session *session, bool rollback) {
    bool was_busy = session->running != NULL;
    session->rollback = rollback;
    g_clear_pointer(&session->notice, json_decref);
    if (was_busy)
        g_queue_push_head(&session->waiting, session->running);
    for (Cell *cell; (cell = g_queue_pop_head(&session->waiting));) {
        json_t *outcome = outcome_of_failure("Interrupted", "The session was reset or closed.");
        json_object_set_new(outcome, "state", json_string("lost"));
        end_cell(session, cell, outcome);
    }
    site_empty(session->site);
    g_clear_pointer(&session->journal, journal_free);
    if (session->phase == UNSTARTED || session->phase == LEAVING)
        return;
    timer_stop(session->deadline);
    if (session->phase == STARTING)
        worker_kill(session->worker);
    else
        worker_dismiss(session->worker);
    if (was_busy) {
        worker_signal(session->worker, SIGINT);
        timer_start(session->deadline, (double)TICKS_TO_ABORT * TICK_SECONDS, false);
    }
    session->phase = LEAVING;
}

void session_release(Session *session) {
    session->released = true;
    g_clear_pointer(&session->site, site_free);
    advance_soon(session);
}

bool session_interrupt(Session *session) {
    if (session->running)
        stop_running_cell(session, STOP_INTERRUPT);
    return session->running != NULL;
}

bool session_rolls_back(const Session *session) {
    return session->rollback;
}

bool session_is_busy(const Session *session) {
    return session->running || session->waiting.length;
}

bool session_has_been_used(const Session *session) {
    return session->n_cells > 0;
}

Journal *session_journal(Session *session) {
    return session->journal;
}

Journal *session_take_journal(Session *session) {
    return g_steal_pointer(&session->journal);
}

void session_number_after(Session *session, json_int_t number) {
    session->n_cells = MAX(session->n_cells, number);
}

double session_idle_seconds(const Session *session) {
    return session_is_busy(session) ? 0 : system_seconds() - session->idle_since;
}

json_t *session_describe(const Session *session) {
    const char *status = session->running ? "busy" : "idle";
    if (session->phase == UNSTARTED || session->phase == LEAVING)
        status = "unstarted";
    else if (session->phase == STARTING)
        status = "starting";
    return json_pack("{s:s, s:i, s:b}", "status", status, "n_queued", (int)session->waiting.length,
                     "rollback", session->rollback);
}

Cell *session_submit(Session *session, const CellOptions *plan) {
    Cell *cell = g_new(Cell, 1);
    *cell = (Cell){.session = session, .plan = *plan};
    cell->plan.request = json_copy(plan->request);
    if (plan->request)
        json_object_set_new(cell->plan.request, "number", json_integer(++session->n_cells));
    g_queue_push_tail(&session->waiting, cell);
    advance_soon(session);
    return cell;
}

json_int_t cell_number(const Cell *cell) {
    return json_integer_value(json_object_get(cell->plan.request, "number"));
}

json_t *cell_peek(Cell *cell) {
    Session *session = cell->session;
    Output nothing;
    output_init(&nothing);
    Output *output = cell == session->running ? &session->output : &nothing;
    json_t *result = result_compose(NULL, output->captures, cell->plan.max_result_bytes / 2);
    if (cell->progress[0])
        json_object_set_new(result, "progress", json_text(cell->progress));
    output_clear(&nothing);
    return result;
}

void cell_cancel(Cell *cell) {
    Session *session = cell->session;
    if (cell == session->running) {
        timer_stop(session->reporter);
        stop_running_cell(session, STOP_CANCEL);
        return;
    }
    g_queue_remove(&session->waiting, cell);
    free_cell(cell);
    advance_soon(session);
}
