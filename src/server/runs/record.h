/* What a run leaves on disk, in <state directory>/runs/<run_id>/:
 *
 *   run.json      the record, rewritten whole, and only by the holder of the lock
 *   lock          locked for as long as the run's supervisor lives
 *   cancel        made by whoever wants the run stopped
 *   stdout.log    written by `mlmm` itself
 *   stderr.log
 *   summary.json  the summary of a utility, or of a calculation that left its out_dir alone
 *
 * Nothing else passes between a run and the servers that ask about it, so any server may, on any
 * host that shares the directory. docs/long-runs.md describes the format. */
#pragma once

#include "base/json.h"

typedef enum { RUN_QUEUED, RUN_RUNNING, RUN_ENDED, RUN_CANCELLED, RUN_DIED } RunState;

typedef struct {
    char *id; /* a version-4 UUID */
    char *directory;
    json_t *fields;
    RunState state;
    bool supervised; /* when it was loaded */
} RunRecord;

/* Makes the directory and a queued run. Takes ownership of `plan`, whose members become fields.
 * `lock` receives a descriptor that holds the lock. */
RunRecord *record_create(json_t *plan, int *lock, Error *error);
/* A local run that has neither an end nor a supervisor is given the state RUN_DIED. */
RunRecord *record_load(const char *id, Error *error);
RunRecord *record_load_from(const char *directory, Error *error);
void record_free(RunRecord *record);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RunRecord, record_free)

/* The ids of this user's runs, newest first. */
GPtrArray *record_ids(Error *error);

const char *record_text(const RunRecord *record, const char *key);
bool record_flag(const RunRecord *record, const char *key);
/* A setting of options_execution, or NULL. */
json_t *record_setting(const RunRecord *record, const char *key);
bool record_uses_slurm(const RunRecord *record);
bool record_is_over(const RunRecord *record);
const char *run_state_name(RunState state);

/* The path of a file in the record's directory, which the caller frees. */
char *record_path(const RunRecord *record, const char *name);
bool record_has_file(const RunRecord *record, const char *name);

/* Notes the state and the time, and writes run.json. */
bool record_save(RunRecord *record, RunState state, Error *error);
/* Deletes the directory of a run that is over. */
bool record_delete(const RunRecord *record, Error *error);

bool record_ask_to_cancel(const RunRecord *record, Error *error);
