/* Hessians and normal modes as the stages need them. */
#pragma once

#include "vib/vibrations.h"
#include "workflow/task.h"

typedef struct {
    bool *active; /* the atoms of the Hessian */
    HessianMethod method;
    double zero_cutoff; /* 1/cm: a mode above minus this does not count as imaginary */
} ModeOptions;

typedef enum { HESSIAN_PARTIAL, HESSIAN_QM_ONLY, HESSIAN_UNFROZEN, HESSIAN_ALL } HessianExtent;

typedef struct {
    HessianExtent extent;
    /* These two narrow HESSIAN_PARTIAL down from every movable atom. */
    double cutoff;        /* bohr; NAN for none */
    const char *mm_atoms; /* a list, or NULL */
} HessianAtoms;

/* Sets `active`. The atoms are chosen once, at x, so that the vibrations of all the system's
 * geometries can be compared. The caller clears the options either way. */
bool mode_options_choose_atoms(ModeOptions *modes, HessianAtoms atoms, const System *system,
                               const double *x, Error *error);
void mode_options_clear(ModeOptions *modes);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ModeOptions, mode_options_clear)

/* Counts its gradients, shows progress and keeps a checkpoint. */
HessianOptions modes_hessian_options(const Task *task, HessianMethod method);

Hessian *modes_hessian(const Task *task, const double *x, const ModeOptions *options, Error *error);

/* The lowest `count` frequencies (1/cm), as a GArray of double. */
GArray *modes_list(const Vibrations *vibrations, size_t count);

typedef struct {
    double amplitude; /* bohr */
    int n_frames;
} Animation;

/* Writes one period of a mode about x, as <prefix>_<frequency>cm-1_trj.xyz. Its frames
 * have no energies. Adds the names of the files to the array `names`. */
bool modes_animate(const Task *task, const char *prefix, const double *x, const double *mode,
                   double wavenumber, Animation animation, GPtrArray *names, Error *error);

/* Gets rid of unwanted imaginary modes by stepping down them. */
typedef struct {
    bool wanted;
    double amplitude; /* bohr */
    int max_rounds;
} Flatten;

/* Moves x along each of `count` modes but number `spared` (-1 for none), to its lower side. */
bool flatten_displace(const Task *task, const Flatten *flatten, const double *modes, size_t count,
                      int spared, double *x, Error *error);
