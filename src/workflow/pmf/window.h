/* One umbrella window: a trajectory under a harmonic bias, and what it has sampled. */
#pragma once

#include "md/dynamics.h"
#include "md/mbar.h"
#include "md/time_series.h"
#include "workflow/dynamics/reaction_watch.h"
#include "workflow/pmf/coordinate.h"

/* What the windows of a profile share. */
typedef struct {
    const Task *task;
    ReactionCoordinate coordinate;
    const double *reactant;
    Dynamics *dynamics;
    double *masses; /* by atom: the true ones, and 0 for a frozen atom */
    GArray *hidden; /* of Edge: distances near the reaction, which ought to change smoothly */
    double kt;
    guint64 seed;
    int block;   /* the cycles of a segment */
    int replica; /* to which a new window belongs */
} Umbrella;

/* The task and the reactant must outlive it. */
Umbrella umbrella_new(const Task *task, const ReactionCoordinate *coordinate,
                      const double *reactant, double kt, guint64 seed);
void umbrella_clear(Umbrella *umbrella);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Umbrella, umbrella_clear)

/* Lengths of time are in segments. */
typedef struct {
    int replica, id; /* the second in the order of their making within it */
    double centre, k;
    int n_settling; /* its first, which only serve to place it */
    int goal;
    bool retired; /* its samples are not used */
    MdState state;
    GArray *values; /* of double: the coordinate after each cycle */
    /* Over the looks at it since it has settled: their number, the sum of the root of the
     * coordinate's mobility, and for each hidden distance its sum and that of its square. */
    GArray *sums;
    ReactionWatch watch;
} Window;

/* Takes ownership of the state, which may be zeroed for one that is to be read. */
Window *window_new(const Umbrella *umbrella, int id, double centre, double k, MdState state,
                   int n_settling);
void window_free(Window *window);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Window, window_free)
void window_archive(Archive *archive, const Umbrella *umbrella, Window *window);

int window_length(const Umbrella *umbrella, const Window *window);
/* Runs it to its goal, or to a reaction that is not the intended one. It first takes up its own
 * checkpoint, if that is further on. `store` may be NULL. */
bool window_run(const Umbrella *umbrella, Window *window, Potential *potential,
                const CheckpointStore *store, Error *error);

/* The equilibrated ones; while it is settling, the later half. */
UmbrellaSamples window_samples(const Umbrella *umbrella, const Window *window);
/* These two are NAN while it is settling. */
double window_speed(const Window *window);
Moments window_hidden_distance(const Window *window, guint index);
