/* The one interface between energies and searches. Positions are [n_atoms][3] in bohr, energies in
 * hartree. A potential keeps state (a wavefunction, scratch space), so it serves one thread; for
 * more, clone it.
 *
 * Its energy may split into a low level (force field, restraints) and a high level, which depends
 * only on the core atoms. A search that knows this can move the atoms many times on the low level
 * for each gradient of the high one. */
#pragma once

#include "base/error.h"
#include "chem/curvature.h"
#include "qm/engine.h"

typedef struct {
    const double *x;
    double energy;
    double *gradient; /* [n_atoms][3], the caller's; zero on frozen atoms */
} Point;

typedef struct Potential Potential;

/* The parts of the energy in dynamics, from the one that changes fastest to the slowest. */
typedef enum { GROUP_HIGH_LEVEL, GROUP_NEAR, GROUP_FAR, N_FORCE_GROUPS } ForceGroup;

/* In hartree: how far the energy of a rough low level may be off. Its forces are good enough for
 * a limit of ROUGH_FORCE_LIMIT, in hartree / bohr. */
#define ROUGH_ENERGY_NOISE 2e-5
#define ROUGH_FORCE_LIMIT 8e-6

typedef struct {
    /* Fills in a batch of geometries, in any order or all at once. */
    bool (*evaluate)(Potential *self, Point *points, size_t n_points, Error *error);
    Potential *(*clone)(const Potential *self, Error *error);
    void (*destroy)(Potential *self);

    /* The low level; these are all NULL if there is none. The second evaluates it faster than the
     * first, near the last exact evaluation. `primitives` appends its model Hessian to a GArray of
     * Primitive. `add_low_level_hessian` is as force_field_add_hessian, and `high_level` is
     * `evaluate` for the rest of the energy. */
    void (*low_level_exact)(Potential *self, Point *point);
    void (*low_level_approximate)(Potential *self, Point *point);
    void (*primitives)(const Potential *self, const double *x, GArray *primitives);
    void (*add_low_level_hessian)(Potential *self, const double *x, const int *slot,
                                  size_t dimension, double *hessian);
    bool (*high_level)(Potential *self, Point *points, size_t n_points, Error *error);

    /* Adds the high level's analytic Hessian. Only for a potential with POTENTIAL_HAS_HESSIAN. */
    bool (*add_high_level_hessian)(Potential *self, const double *x, const HessianView *hessian,
                                   QmHessianControl control, Error *error);

    /* These two are only for one with POTENTIAL_REACHES_OUT. The first is potential_refresh. The
     * second adds the gradient of the electrostatic potential at a core atom. */
    bool (*refresh)(Potential *self, const double *x, Error *error);
    void (*add_field_gradient)(Potential *self, const double *x, int atom, double *gradient);

    /* As low_level_exact, but in single precision, which low_level_approximate then has too. It
     * leaves the split between the levels as it is. May be NULL. */
    void (*low_level_rough)(Potential *self, Point *point);

    /* For dynamics. After the first, results depend on nothing that came before it. The second
     * gives one part of the energy; its calls for the high level must be a time step apart. */
    void (*start_trajectory)(Potential *self, const double *x);
    bool (*evaluate_group)(Potential *self, ForceGroup group, Point *point, Error *error);
} PotentialOps;

enum {
    POTENTIAL_HAS_HESSIAN = 1 << 0,
    /* The high level also pulls on atoms outside the core. The low level stands in for that with
     * the core's charges at one geometry, where it has the whole gradient on those atoms: the last
     * that was given alone to `evaluate`, or that `low_level_exact` has found among the recent
     * ones. So the split between the levels changes from point to point. */
    POTENTIAL_REACHES_OUT = 1 << 1,
    POTENTIAL_PREFERS_HESSIAN = 1 << 2, /* that is far faster than differences */
};

/* The first member of each kind of potential. */
struct Potential {
    const PotentialOps *ops;
    int n_atoms;
    const int *numbers;  /* atomic numbers */
    const bool *movable; /* the others are frozen */
    const bool *core;    /* what the high level depends on: the QM atoms, and M1 of each cut */
    unsigned traits;
};

static inline bool potential_evaluate(Potential *potential, Point *points, size_t n_points,
                                      Error *error) {
    return potential->ops->evaluate(potential, points, n_points, error);
}

/* The same without the low level. */
static inline bool potential_high_level(Potential *potential, Point *points, size_t n_points,
                                        Error *error) {
    const PotentialOps *ops = potential->ops;
    return (ops->high_level ? ops->high_level : ops->evaluate)(potential, points, n_points, error);
}

/* Makes the low level that of x. This costs a gradient unless x has been evaluated lately. */
static inline bool potential_refresh(Potential *potential, const double *x, Error *error) {
    return !(potential->traits & POTENTIAL_REACHES_OUT) ||
           potential->ops->refresh(potential, x, error);
}

/* An independent copy that starts from the same wavefunction. */
static inline Potential *potential_clone(const Potential *potential, Error *error) {
    return potential->ops->clone(potential, error);
}

static inline void potential_free(Potential *potential) {
    if (potential)
        potential->ops->destroy(potential);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Potential, potential_free)

static inline bool potential_has_low_level(const Potential *potential) {
    return potential->ops->low_level_exact != NULL;
}

static inline void potential_hold_frozen(const Potential *potential, double *gradient) {
    for (int atom = 0; atom < potential->n_atoms; atom++)
        if (!potential->movable[atom])
            vec_put(gradient, atom, (Vec){0, 0, 0});
}
