/* What makes two calculations the same: the command, its settings and its inputs' contents. */
#pragma once

#include "base/manifest.h"
#include "options/settings.h"

#define RUN_IDENTITY_PATH CHECKPOINTS "/run.json" /* within a result directory */
#define MODEL_RECORD "model.json"                 /* the same; what `mlmm all` leaves for --from */

typedef struct {
    const Command *command;
    json_t *record; /* of what was given, so that a later release may add options */
    char *defaults; /* a digest of the release, and of all that was not given */
} RunIdentity;

RunIdentity run_identity_of(const Settings *settings);
void run_identity_clear(RunIdentity *identity);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(RunIdentity, run_identity_clear)

/* Was the calculation in `directory` given this? If not, the error says what differs. */
bool run_identity_check(const RunIdentity *identity, const char *directory, Error *error);
/* That, and the same defaults. */
bool run_identity_matches(const RunIdentity *identity, const char *directory);
