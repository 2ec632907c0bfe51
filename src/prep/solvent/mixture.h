/* A structure with the solvent that is taken from it and added to it. */
#pragma once

#include "chem/residue.h"
#include "io/parm7_assemble.h"
#include "prep/solvent/library.h"

typedef struct {
    Vec oxygen, hydrogens[2];
} Water;

/* Where it keeps the position of an atom of its residue; NULL for an extra point. The count is of
 * the hydrogens that have been asked for. */
Vec *water_place(Water *water, const Atom *atom, int *n_hydrogens);

typedef struct {
    Parm7Source source;
    const Structure *structure;
    bool is_periodic; /* by its box, or that of its topology */
    bool *kept;
    Vec centre;
    double radius, rim;     /* bohr: of the sphere, and where its frozen shell begins */
    SolventLibrary library; /* zeroed until something is to be added */
    GArray *waters;         /* of Water */
    GArray *ions;           /* of Vec */
    bool ions_are_chloride;
} Mixture;

/* The kept atoms in their order, then the ions, then the water. */
typedef struct {
    GString *text; /* of the topology */
    Topology *topology;
    Structure *structure;
    int first_ion, first_water;
} Solvated;

void solvated_clear(Solvated *solvated);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Solvated, solvated_clear)

/* With the atoms of `kept`, which may be fewer than the mixture's. */
bool mixture_build(const Mixture *mixture, const bool *kept, Solvated *solvated, Error *error);
/* Takes the added water's positions from x, a geometry of `solvated`. */
void mixture_update(Mixture *mixture, const Solvated *solvated, const double *x);

static inline double mixture_distance(const Mixture *mixture, Vec position) {
    return vec_norm(vec_sub(position, mixture->centre));
}
