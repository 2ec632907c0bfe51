/* An Amber force field applied to one system, in bohr, hartree and radians. */
#pragma once

#include "chem/graph.h"
#include "chem/structure.h"
#include "chem/units.h"

typedef enum {
    TERM_BOND,
    TERM_ANGLE,
    TERM_TORSION,
    TERM_PAIR14,
    TERM_CMAP,
    TERM_PAIR,   /* added to the plain nonbonded term of two atoms */
    TERM_TETHER, /* the bond that holds a water's extra point */
    N_TERM_KINDS,
} TermKind;

typedef struct {
    int atoms[5];
    union {
        struct {
            double k, rest; /* k (value - rest)^2 */
        } harmonic;
        struct {
            double k, cos_phase, sin_phase; /* k (1 + cos(n phi - phase)) */
            int n;
            bool improper;
        } torsion;
        struct {
            double qq, a, b, c; /* qq / r + a / r^12 - b / r^6 - c / r^4, after any scaling */
        } pair;
        int map; /* index into Topology.maps */
    };
} Term;

/* A CMAP correction on a square grid that starts at -180 degrees: energy[phi][psi]. */
typedef struct {
    int size;
    double *energy;
} TorsionMap;

typedef struct {
    Structure *names; /* names, residues, elements, extra points and tleap's box; no positions */
    int n_atoms;
    double *charge;        /* [n_atoms], e */
    int *type;             /* [n_atoms], Lennard-Jones type */
    char (*type_names)[5]; /* [n_atoms], Amber's atom types; NULL if the file has none */
    int n_types;
    double *lj_a, *lj_b;         /* [n_types][n_types]: a / r^12 - b / r^6 */
    double *lj_c;                /* the same for - c / r^4; NULL without 12-6-4 terms */
    Graph *excluded;             /* pairs with no plain nonbonded term */
    GArray *terms[N_TERM_KINDS]; /* of Term */
    int n_maps;
    TorsionMap *maps;
    GPtrArray *cautions; /* static phrases, to follow "has": what a user must be told of the file */
    size_t n_routine_cautions; /* a box or a cap, which cast no doubt on a model */
} Topology;

/* Coulomb's constant as OpenMM has it, 332.0637133 kcal angstrom / mol, in atomic units. */
#define COULOMB (332.0637133 * BOHR_PER_ANGSTROM / KCAL_PER_HARTREE)

int term_n_atoms(TermKind kind);

Topology *topology_new(void);
void topology_free(Topology *topology);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Topology, topology_free)

typedef struct {
    int charge;
    bool is_sure;  /* no fragment's charge lies near the middle between two whole numbers */
    bool has_ions; /* some fragment is charged */
} FormalCharge;

/* Of the atoms of `mask`: the sum over its bonded fragments, each rounded, for a cut bond leaves a
 * fraction on either side. */
FormalCharge topology_formal_charge(const Topology *topology, const bool *mask);

/* Its bonds between real atoms. */
Graph *topology_bonds(const Topology *topology);
