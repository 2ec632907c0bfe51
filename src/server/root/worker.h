/* The processes that hold ROOT (workers/retort_root): a keeper, which is the server's child, the
 * worker, and the worker's standby. The server owns their descriptors 1 and 2, so output from C++
 * is caught too and none can reach the protocol stream. All else is lines of JSON.
 *
 * Descriptor 3, the worker's:
 *   {ready: pid, last_kept, notes}  at the start, and from a standby that has taken over
 *   {error}                         ROOT could not be imported
 *   {progress}                      how far the present request has come
 *   {action, number, ...}           a request. Its reply is an outcome (outcome.py) with either
 *                                   last_kept, the number of the last cell whose effects are in
 *                                   memory, or gives_way: the worker now dies, to undo the cell
 * Descriptor 4, the keeper's:
 *   {code, signal, where, has_standby}  the worker has died */
#pragma once

#include "base/json.h"
#include "server/event/async_process.h"

typedef enum { STREAM_OUT, STREAM_ERR, N_STREAMS } Stream;

typedef struct RootWorker RootWorker;

typedef struct {
    ProcessExit exit;
    char where[1024]; /* stack frames, innermost first and one to a line; often empty */
} Death;

/* Output that was written before a message or a death is always delivered before it. */
typedef struct {
    void (*on_output)(Stream stream, const char *data, size_t length, void *context);
    void (*on_message)(const json_t *message, void *context);
    void (*on_takeover)(const Death *death, void *context); /* `ready` or the exit follows */
    void (*on_exit)(const Death *death, void *context);     /* the Worker is then gone */
    void *context;
} WorkerEvents;

typedef struct {
    const char *python;    /* the user's choice, or NULL */
    const char *directory; /* for pictures of canvases */
    bool rollback;
    WorkerEvents events;
} RootWorkerOptions;

RootWorker *worker_start(uv_loop_t *loop, const RootWorkerOptions *plan, Error *error);

void worker_send(RootWorker *worker, const json_t *request);
/* Reaches the worker alone: not its standby, nor what its cells have started. */
void worker_signal(RootWorker *worker, int number);
/* Ends all of its processes. */
void worker_kill(RootWorker *worker);
/* Lets it leave in good order, so that ROOT closes its files, and kills it if it does not. */
void worker_dismiss(RootWorker *worker);
