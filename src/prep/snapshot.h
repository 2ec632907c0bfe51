/* Makes a periodic snapshot whole, as every command does that reads one. */
#pragma once

#include "base/log.h"
#include "chem/topology.h"

/* All but the path may be NULL. */
typedef struct {
    const char *path;
    const Topology *topology;
    const bool *region; /* what the rest gathers around; without atoms, the largest molecule */
    /* A whole structure that may come from the same snapshot, such as a reference PDB or a path's
     * first end. If it does, it lends its box, and the molecules take its images. */
    const Structure *alike;
} SnapshotOptions;

/* Moves atoms by box vectors, redraws layers that were measured before that, and says so.
 * Returns whether any moved. A structure without a box stays as it is. */
bool snapshot_make_whole(Structure *structure, const SnapshotOptions *options, Log *log);

/* For a structure that is still without a box after that. The box of its topology, or of `alike`,
 * is that of another time, so nothing is moved by it. But it shows whether the structure is
 * wrapped, which is a fault. */
bool snapshot_check_whole(const Structure *structure, const SnapshotOptions *options, Log *log,
                          Error *error);

/* Is this warning the one that says what was moved? */
bool snapshot_is_notice(const char *warning);
