/* Redundant internal coordinates q about one geometry, the centre: a list of primitives, then the
 * Cartesians of the modelled atoms, each with a rough force constant K. B is dq/dx. Vectors in x
 * are compact. */
#pragma once

#include "chem/atom_set.h"

typedef enum {
    COORDINATES_REDUNDANT,   /* all of q */
    COORDINATES_CARTESIAN,   /* q taken as linear in x */
    COORDINATES_DELOCALISED, /* the combinations of q that can change at the centre (Baker 1996) */
    COORDINATES_TRIC,        /* those, with fragments' rigid motions (tric.h) */
} Coordinates;

/* The arrays must outlive the result. */
typedef struct {
    Coordinates coordinates;
    int n_atoms;
    const AtomSet *set;       /* the modelled atoms */
    const GArray *primitives; /* of Primitive */
    const double *diagonal;   /* by atom of the set: the constant of its Cartesians */
    const double *x;          /* [n_atoms][3]: the centre */
} InternalsOptions;

typedef struct Internals Internals;

Internals *internals_new(const InternalsOptions *options);
void internals_free(Internals *internals);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Internals, internals_free)

size_t internals_size(const Internals *internals);
const double *internals_constants(const Internals *internals);

/* B v and B' q, at the centre. */
void internals_apply_b(const Internals *internals, const double *compact, double *q);
void internals_apply_b_transposed(const Internals *internals, const double *q, double *compact);
/* Turns a Cartesian gradient into one in q, by the generalised inverse that weighs each coordinate
 * by its force constant: K B (B' K B)^-1 g. */
void internals_gradient_to_q(Internals *internals, const double *compact, double *q);

/* Writes q(x) - q(centre), for x as [n_atoms][3]. */
void internals_displacement(Internals *internals, const double *x, double *shift);
/* Turns a gradient in q into a Cartesian one, at the x of the last internals_displacement. */
void internals_gradient_to_x(Internals *internals, const double *q, double *compact);

/* The back-transformation. Moves the modelled atoms of x from the centre by a step that is straight
 * in q, and starts out as the compact Cartesian `step`. */
void internals_back_transform(Internals *internals, const double *step, double *x);
