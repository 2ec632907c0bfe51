/* What defines the energy: a system, the high level and the embedding. A model never changes, and
 * holds no positions. */
#pragma once

#include "base/checkpoint.h"
#include "qmmm/embedding_charges.h"
#include "workflow/model/level.h"
#include "workflow/model/system.h"

typedef struct {
    Level level;              /* of no kind if the system has no QM region */
    bool electrostatic;       /* wherever there are both QM and MM atoms */
    bool embedding_asked_for; /* so that it is a mistake if there are not */
    double embedding_cutoff;  /* bohr, or INFINITY */
    bool without_cmap;
    bool with_openmm;
    int max_mm_threads;
} ModelOptions;

typedef struct {
    const System *system;
    ModelOptions options;
    EmbeddingCharges *charges; /* NULL without electrostatic embedding */
    char name[128];        /* "ONIOM(GFN2-xTB:Amber)", with ONIOM-EE for electrostatic embedding */
    const char *embedding; /* "mechanical" or "electrostatic"; NULL without both QM and MM */
    /* Of all that an energy depends on, defaults included. Two energies can be compared if their
     * models' hashes agree. Which atoms are frozen is no part of it. */
    char hash[MODEL_HASH_LENGTH + 1];
} Model;

/* The system must outlive it. `x` is where an embedding cutoff is applied, unless the system has a
 * reference PDB. */
Model *model_new(const System *system, const ModelOptions *options, const double *x, Log *log,
                 Error *error);
/* The same system and embedding at another level. */
Model *model_at_level(const Model *model, const Level *level);
void model_free(Model *model);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Model, model_free)

/* The QM region with its link atoms, as an engine sees it. */
QmMolecule model_molecule(const Model *model);
PointCharges model_point_charges(const Model *model);
/* What its engine is given for the positions x: those atoms, and then the charges. The caller frees
 * it. */
double *model_sites(const Model *model, const double *x);
size_t model_site_dimension(const Model *model);
/* Did release 0.1.0 give it another energy? It counted a cut bond twice, and it embedded only on
 * request and within 12 angstrom. Its default models for UMA and Orb were others. */
bool model_differs_from_first_release(const Model *model);
/* Prints its level. */
void model_announce(const Model *model, const Log *log);
