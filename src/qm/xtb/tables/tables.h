/* The published figures that GFN1-xTB and GFN2-xTB rest on. Arrays by element begin with H. */
#pragma once

enum { XTB_LAST_ELEMENT = 86, MOST_SHELLS = 3, MOST_GAUSSIANS = 6, N_D4_FREQUENCIES = 23 };

typedef struct {
    int n, l, n_gaussians;
    double zeta;        /* 1 / bohr: the Slater exponent */
    double occupation;  /* in the neutral atom */
    double level;       /* eV */
    double level_shift; /* eV: how far each unit of coordination lowers it */
    double polynomial;  /* its part in the distance dependence of the Hueckel term */
    double hardness;    /* over the element's */
} XtbShell;

/* In atomic units. */
typedef struct {
    double hardness, third_order;
    double repulsion_charge, repulsion_exponent;
    double electronegativity;
    double halogen_bond;
    double dipole_kernel, quadrupole_kernel; /* of the on-site energy of those moments */
    double multipole_radius, valence;        /* the radius grows with coordination beyond this */
    int n_shells;
    XtbShell shells[MOST_SHELLS];
} XtbElement;

extern const XtbElement gfn1_elements[XTB_LAST_ELEMENT], gfn2_elements[XTB_LAST_ELEMENT];

typedef struct {
    double atomic_radius, covalent_radius; /* angstrom */
    double electronegativity;              /* Pauling's */
    double r4_over_r2;                     /* bohr^2 */
    double hardness, nuclear_charge;       /* hartree, and e less a core potential's */
    double spin[6];                        /* hartree: ss, sp, pp, sd, pd, dd */
} ElementConstants;

extern const ElementConstants element_constants[XTB_LAST_ELEMENT];

typedef struct {
    int n, l, n_gaussians;
    double exponents[MOST_GAUSSIANS], coefficients[MOST_GAUSSIANS];
} StoExpansion;

typedef struct {
    int number;
    double coordination;
} D3Reference;

typedef struct {
    int number, n_gaussians; /* in its weight */
    double coordination, charge;
    double polarisability[N_D4_FREQUENCIES]; /* bohr^3, at imaginary frequencies */
} D4Reference;

/* Each ends with zeros. */
extern const StoExpansion sto_expansions[];
extern const D3Reference d3_references[];
extern const D4Reference d4_references[];
/* In hartree bohr^6: the lower triangle, by rows, of a matrix over d3_references. */
extern const double d3_c6[];
