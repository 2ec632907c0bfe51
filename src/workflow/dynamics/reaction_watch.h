/* Notices a bond of the QM region that forms or breaks during dynamics. A bond that is only
 * stretched for a vibration or two does not count. */
#pragma once

#include "qmmm/collective_variable.h"
#include "workflow/task.h"

/* It is looked at this often, and a change counts once it has been seen three times running. */
#define WATCH_INTERVAL (40 * TIME_PER_FEMTOSECOND)

/* It starts zeroed. */
typedef struct {
    BondChange suspect;
    int n_sightings;
} ReactionWatch;

/* Compares x with `before`, but for the bonds of `intended`, which may be NULL. Returns true if the
 * suspect has just come to count. */
bool reaction_watch_look(ReactionWatch *watch, const Task *task, const CollectiveVariable *intended,
                         const double *before, const double *x);
bool reaction_watch_has_seen(const ReactionWatch *watch);
void reaction_watch_archive(Archive *archive, ReactionWatch *watch);
/* "forms O1-H2 (...)". The caller frees it. */
char *reaction_watch_describe(const ReactionWatch *watch, const System *system);
