/* Cuts an active site out of one or more structures with the same atoms. */
#pragma once

#include "prep/pocket_charge.h"
#include "prep/structure_source.h"

/* Lists end with NULL, and texts that are not given are NULL. */
typedef struct {
    const char *const *inputs;
    StructureSource source;     /* what names the atoms of each */
    const char *const *outputs; /* one for all, as models, or one for each; NULL: write nothing */
    const char *centre, *selected, *modified, *ligand_charge;
    double radius, hetero_radius; /* angstrom */
    bool with_water, without_backbone, add_caps;
    bool images_quietly; /* as a later step will say what it moves in a periodic snapshot */
} ExtractOptions;

typedef struct {
    int n_atoms, n_atoms_untrimmed, n_caps;
    GPtrArray *residues; /* their labels */
    PocketCharge charge;
    GPtrArray *written; /* absolute paths */
} ExtractResult;

void extract_result_clear(ExtractResult *result);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ExtractResult, extract_result_clear)

bool stage_extract(const ExtractOptions *options, Log *log, ExtractResult *result, Error *error);
