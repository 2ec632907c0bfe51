/* A ROOT session: cells run one after another in a worker that starts with the first of them. If
 * the worker dies, its standby takes over; if there is none, the next cell starts a new one. */
#pragma once

#include "base/json.h"
#include "server/root/journal.h"
#include "server/root/web.h"

#include <uv.h>

typedef struct Session Session;
typedef struct Cell Cell;

typedef struct {
    /* Borrowed: the action and its arguments, as the worker takes them. NULL only waits until all
     * earlier cells have ended. */
    json_t *request;
    double timeout_seconds; /* from when it starts to run; 0: no limit */
    size_t max_result_bytes;
    void (*on_progress)(const char *output, void *context);
    void (*on_end)(json_t *result, void *context); /* owns the result; the Cell is then gone */
    void *context;
    /* For the action "replay"; ownership passes. If that succeeds, the session goes on with this
     * journal, in which the cells that the request lists as `without` are then undone. */
    Journal *replayed;
} CellOptions;

/* `python` may be NULL, and like `web` must outlive the session's cells. */
Session *session_new(uv_loop_t *loop, const char *python, bool rollback, Web *web,
                     JournalOwner owner);
/* Takes no more cells, and frees itself once it has none and its worker has gone. */
void session_release(Session *session);

/* Ends every cell as interrupted, dismisses the worker and ends the journal. Later cells run once
 * the worker has gone. */
void session_reset(Session *session, bool rollback);
/* False if no cell was running. */
bool session_interrupt(Session *session);

bool session_rolls_back(const Session *session);
bool session_is_busy(const Session *session);
/* Has it ever been given a cell? */
bool session_has_been_used(const Session *session);
/* NULL until a call has ended. */
Journal *session_journal(Session *session);
/* Ownership passes. */
Journal *session_take_journal(Session *session);
/* So that no later cell has the number of one in a journal. */
void session_number_after(Session *session, json_int_t number);
/* Since its last cell ended; 0 while it has any. */
double session_idle_seconds(const Session *session);
/* status (unstarted, starting, idle or busy), n_queued and rollback. */
json_t *session_describe(const Session *session);

/* No callback is made before this returns. */
Cell *session_submit(Session *session, const CellOptions *plan);
/* Counts from 1 in each session; 0 for one that only waits. */
json_int_t cell_number(const Cell *cell);
/* A result with the output so far. */
json_t *cell_peek(Cell *cell);
/* No callback follows, and the caller must forget the cell. */
void cell_cancel(Cell *cell);
