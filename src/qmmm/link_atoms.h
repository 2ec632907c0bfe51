/* The ML region as the high level sees it: its own atoms, then one hydrogen on each bond that the
 * boundary cuts. Cut bonds come from the topology, never from distances or names. */
#pragma once

#include "chem/topology.h"
#include "qmmm/dependent_site.h"

typedef enum { LINK_SCALED, LINK_FIXED } LinkMethod;

typedef struct {
    int inner, host; /* the ML atom and the MM atom of the cut bond */
    double place;    /* LINK_SCALED: the fraction of the bond. LINK_FIXED: the distance, bohr. */
} Link;

typedef struct {
    LinkMethod method;
    int n_real, n_links;
    int *real; /* [n_real]: index in the whole system */
    Link *links;
    int *numbers; /* [n_real + n_links] */
} ModelSystem;

/* `model` marks the ML atoms. Without a topology nothing is cut. */
ModelSystem *model_system_new(const Structure *structure, const Topology *topology,
                              const bool *model, LinkMethod method, Error *error);
void model_system_free(ModelSystem *system);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ModelSystem, model_system_free)

static inline int model_system_size(const ModelSystem *system) {
    return system->n_real + system->n_links;
}

/* How far along `bond`, from its ML atom to its host, a link atom lies. */
double model_system_bond_fraction(const ModelSystem *system, const Link *link, Vec bond);
/* The model's positions, from those of the whole system. */
void model_system_place(const ModelSystem *system, const double *x, double *model_x);
/* Adds the model's gradient to the whole system's, passing each link atom's on to its two hosts. */
void model_system_add_gradient(const ModelSystem *system, const double *x,
                               const double *model_gradient, double *gradient);
/* The same for its Hessian, [3 size][3 size]. */
void model_system_add_hessian(const ModelSystem *system, const double *x,
                              const double *model_gradient, const double *model_hessian,
                              const HessianView *hessian);
