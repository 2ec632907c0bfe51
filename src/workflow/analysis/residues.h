/* What each residue's charges add to a barrier and to a reaction energy: the change of those when
 * the charges are set to zero, at the geometries of the three states (charge deletion). An amino
 * acid's side chain and backbone are taken apart. */
#pragma once

#include "workflow/pipeline/result.h"

/* Without the charges, less with them; in hartree. All but the first two are of first order. */
typedef enum {
    EFFECT_BARRIER,
    EFFECT_REACTION,
    EFFECT_FIRST_ORDER, /* on the barrier */
    EFFECT_DIRECT,      /* the part of that which comes from the QM region's charges */
    EFFECT_BACKBONE_BARRIER,
    EFFECT_BACKBONE_REACTION,
    /* And then for each reacting bond, the residue's field along it in the transition state. */
    N_EFFECTS
} Effect;

typedef struct {
    int start, end; /* its atoms */
    bool in_qm;     /* any of them */
    bool has_backbone, is_water;
    bool recomputed; /* self-consistently */
} ResidueInfo;

typedef struct {
    const Task *task; /* of the first conformer */
    int n_conformers, n_residues;
    ResidueInfo *residues;
    int *part;     /* by atom: twice its residue, and one more in a backbone */
    GArray *bonds; /* of BondChange */
    /* For each conformer: a row of effects for each residue, NAN for charges of the QM region; and
     * then the whole field, [bond][state]. Fields are in atomic units, at a bond's middle, and from
     * its first atom to its second. */
    double *values;
} ResidueAnalysis;

/* `states` are those of the first conformer. */
ResidueAnalysis residue_analysis_new(const Task *task, const Frames *states, int n_conformers);
void residue_analysis_clear(ResidueAnalysis *analysis);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ResidueAnalysis, residue_analysis_clear)

/* The two passes over the conformers, each with its own task. Between them, the `count` residues
 * that matter most are marked for the second. */
typedef bool (*ResiduePass)(ResidueAnalysis *analysis, int conformer, const Task *task,
                            const Frames *states, Error *error);
bool residues_to_first_order(ResidueAnalysis *analysis, int conformer, const Task *task,
                             const Frames *states, Error *error);
void residues_choose_leading(ResidueAnalysis *analysis, int count);
bool residues_recompute(ResidueAnalysis *analysis, int conformer, const Task *task,
                        const Frames *states, Error *error);

/* Over the conformers. With one, the deviation and the error are NAN. */
typedef struct {
    double mean, deviation, standard_error;
} Spread;

/* `effect` is an Effect, or N_EFFECTS plus the index of a bond. */
Spread residue_effect(const ResidueAnalysis *analysis, int residue, int effect);
Spread bond_field(const ResidueAnalysis *analysis, int bond, ReactionState state);
/* The residues by the size of their effect on the barrier, with those that have none last. The
 * caller frees it. */
int *residues_ranked(const ResidueAnalysis *analysis);
