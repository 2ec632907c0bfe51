/* The QM region as the high level sees it: its own atoms, then a hydrogen link atom on each bond
 * that the boundary cuts. Q1 is the QM atom of such a bond, and M1 its MM atom. Cut bonds come from
 * the topology, never from distances or names. */
#pragma once

#include "chem/topology.h"
#include "qmmm/dependent_site.h"

typedef enum { LINK_SCALED, LINK_FIXED } LinkMethod;

typedef struct {
    int q1, m1;   /* the QM atom and the MM atom of the cut bond */
    double place; /* LINK_SCALED: the fraction of the bond. LINK_FIXED: the distance, bohr. */
    /* What is left of the cut bond's MM term, k (r - rest)^2, once the link atom's own bond has
     * been subtracted (link_terms.h). In hartree / bohr^2, and bohr. */
    double k, rest;
} LinkAtom;

typedef struct {
    LinkMethod method;
    int n_real, n_links;
    int *real; /* [n_real]: index in the whole system */
    LinkAtom *links;
    int *numbers; /* [n_real + n_links] */
} QmRegion;

/* `model` marks the QM atoms. Without a topology nothing is cut. */
QmRegion *qm_region_new(const Structure *structure, const Topology *topology, const bool *model,
                        LinkMethod method, Error *error);
void qm_region_free(QmRegion *region);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(QmRegion, qm_region_free)

static inline int qm_region_size(const QmRegion *region) {
    return region->n_real + region->n_links;
}

/* A new mask of its real atoms, by atom of the whole system. `region` may be NULL. */
bool *qm_region_mask(const QmRegion *region, int n_atoms);

/* How far along `bond`, from Q1 to M1, a link atom lies. */
double qm_region_bond_fraction(const QmRegion *region, const LinkAtom *link, Vec bond);
/* The model's positions, from those of the whole system. */
void qm_region_place(const QmRegion *region, const double *x, double *model_x);
/* Adds the model's gradient to the whole system's, passing each link atom's on to Q1 and M1. */
void qm_region_add_gradient(const QmRegion *region, const double *x, const double *model_gradient,
                            double *gradient);
/* How one of the model's atoms follows the real ones. */
DependentSite qm_region_site(const QmRegion *region, const double *x, int index);
/* As the gradient, for its Hessian, [3 size][3 size]. */
void qm_region_add_hessian(const QmRegion *region, const double *x, const double *model_gradient,
                           const double *model_hessian, const HessianView *hessian);
