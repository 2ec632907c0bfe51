/* A server's wait for a run, which it may or may not have started itself. */
#pragma once

#include "server/runs/record.h"

#include <uv.h>

typedef struct Watch Watch;

typedef struct {
    double seconds; /* at most; may be INFINITY */
    int lifeline;   /* from supervisor_start, whose ownership passes; or -1 */
    void (*on_progress)(const char *text, void *context); /* may be NULL */
    /* The run is over or the time is up. `record` is NULL if it can no longer be read, and `error`
     * then says why. The Watch is gone afterwards. */
    void (*on_end)(const RunRecord *record, const Error *error, void *context);
    void *context;
} WatchOptions;

/* No callback is made before this returns. */
Watch *watch_start(uv_loop_t *loop, const RunRecord *record, const WatchOptions *plan);
/* After these two no callback follows, and the caller must forget the watch. The first lets the run
 * go on. The second cancels it, and keeps the loop alive for a few seconds, until it has gone. */
void watch_stop(Watch *watch);
void watch_cancel_run(Watch *watch);
