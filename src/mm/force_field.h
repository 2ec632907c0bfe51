/* The Amber energy and gradient: every term of a topology, with no cutoff and no box. Positions
 * are [n_atoms][3] in bohr, energies in hartree. A ForceField serves one thread at a time.
 * Extra points are rebuilt from their parents, whatever x says of them, and get no gradient. */
#pragma once

#include "chem/topology.h"
#include "mm/single_pairs.h"

typedef struct ForceField ForceField;

/* Masks are by atom, and are needed only while the force field is being made. */
typedef struct {
    const Topology *topology; /* must outlive the force field */
    const bool *only;         /* keep the terms whose atoms are all in here; NULL: every atom */
    const bool *omitted;      /* leave out the terms whose atoms are all in here; NULL: none */
    const bool *movable;      /* the atoms whose gradient is wanted; NULL: every atom */
    bool without_cmap;
    int max_threads;      /* 0: as many as OpenMP offers */
    Kernel kernel;        /* NULL: that of instruction_set() */
    GArray *const *terms; /* by TermKind, in the place of the topology's; may be NULL */
} ForceFieldOptions;

ForceField *force_field_new(const ForceFieldOptions *options);
void force_field_free(ForceField *field);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ForceField, force_field_free)

/* Each returns the energy and overwrites `gradient`, with zeros for frozen atoms. Terms among
 * frozen atoms are summed once, and again only if one of them moves. */
double force_field_evaluate(ForceField *field, const double *x, double *gradient);
/* The same, and centres force_field_approximate on x. */
double force_field_exact(ForceField *field, const double *x, double *gradient);
/* The same in single precision, which force_field_approximate then has too (single_pairs.h). */
double force_field_rough(ForceField *field, const double *x, double *gradient);
/* Several times faster, with a Taylor series for distant frozen atoms (far_field.h). Good near the
 * last centre. */
double force_field_approximate(ForceField *field, const double *x, double *gradient);

/* For multiple time steps, in single precision. The groups are those of single_pairs.h, and the
 * near or short-range one has all other terms too. The first function lists that one's pairs, by
 * the distances at x alone. */
void force_field_divide(ForceField *field, PairGroup fast, const double *x);
double force_field_group(ForceField *field, PairGroup group, const double *x, double *gradient);

/* Adds the second derivatives to `hessian`, [dimension][dimension], both triangles. `slot` gives
 * each atom's place in it (rows 3 slot ... 3 slot + 2), or -1; atoms that have one must be movable.
 */
void force_field_add_hessian(ForceField *field, const double *x, const int *slot, size_t dimension,
                             double *hessian);

/* Appends the Primitives of the terms that have a movable atom. */
void force_field_primitives(const ForceField *field, const double *x, GArray *primitives);
