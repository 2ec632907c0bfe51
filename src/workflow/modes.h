/* Hessians and normal modes as the stages need them. */
#pragma once

#include "vib/vibrations.h"
#include "workflow/task.h"

typedef struct {
    bool *active; /* the atoms of the Hessian */
    bool analytic;
    double zero_cutoff; /* 1/cm: a mode above minus this does not count as imaginary */
} ModeOptions;

/* From the rows of options_hessian. The atoms are chosen once, at the system's own geometry, so
 * that the vibrations of all its geometries can be compared. The caller clears it either way. */
bool mode_settings_read(ModeOptions *modes, const Settings *settings, const System *system,
                        Error *error);
void mode_settings_clear(ModeOptions *modes);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ModeOptions, mode_settings_clear)

/* Warns of those that were typed, in a run that computes no Hessian for the reason given. */
void mode_settings_unused(const Settings *settings, const char *reason, Log *log);

/* Counts its gradients, shows progress and keeps a checkpoint. */
HessianOptions modes_plan(const Task *task, bool analytic);

Hessian *modes_hessian(const Task *task, const double *x, const ModeOptions *settings,
                       Error *error);
Vibrations *modes_at(const Task *task, const double *x, const ModeOptions *settings, Error *error);

/* The lowest `count` frequencies (1/cm). */
json_t *modes_list(const Vibrations *vibrations, size_t count);

typedef struct {
    double amplitude; /* bohr */
    int n_frames;
} Animation;

/* Writes one period of a mode about x, as <prefix>_<frequency>cm-1_trj.xyz. Its frames
 * have no energies. Adds the names of the files to the array `names`. */
bool modes_animate(const Task *task, const char *prefix, const double *x, const double *mode,
                   double wavenumber, Animation animation, json_t *names, Error *error);

/* Gets rid of unwanted imaginary modes by stepping down them. */
typedef struct {
    bool wanted;
    double amplitude; /* bohr */
    int max_rounds;
} Flatten;

/* From the rows of options_flatten. */
Flatten flatten_read(const Settings *settings);
/* Moves x along each of `count` modes but number `spared` (-1 for none), to its lower side. */
bool flatten_displace(const Task *task, const Flatten *flatten, const double *modes, size_t count,
                      int spared, double *x, Error *error);
