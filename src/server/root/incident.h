/* Puts into words a cell that was stopped or undone, or a worker that died. */
#pragma once

#include "server/root/worker.h"

/* Why the server stopped a cell. */
typedef enum { STOP_NONE, STOP_TIMEOUT, STOP_INTERRUPT, STOP_CANCEL } Stop;

/* What became of the session's variables. */
typedef enum { FATE_KEPT, FATE_ROLLED_BACK, FATE_LOST } Fate;

typedef struct {
    Stop stop;
    double timeout_seconds;
    const json_t *reply; /* the worker's, or NULL if it died without one */
    const Death *death;  /* needed where there is no reply */
    Fate fate;
    const json_t *notes;    /* what could not be restored, a sentence each; may be NULL */
    json_int_t also_undone; /* the number of a finished cell that had no standby yet, or 0 */
} Incident;

/* The outcome of the cell that was running. */
json_t *incident_outcome(const Incident *incident);

/* Where no caller is there to be told: an outcome with only messages, state and not_restored, to
 * be merged into that of the next cell. */
json_t *incident_notice(const Incident *incident);
