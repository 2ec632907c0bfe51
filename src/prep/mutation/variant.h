/* Point mutations and their combinations, as users write them: "R90A,A:E78Q+A:R7K". */
#pragma once

#include "chem/structure.h"

enum { MOST_VARIANTS = 2000, MOST_MUTATIONS = 20 /* of one variant */ };

typedef struct {
    int residue;  /* counted from 0 among all of the structure */
    char name[4]; /* Amber's, of what it becomes */
} Mutation;

typedef struct {
    char *name;
    GArray *mutations; /* in the order of their residues; empty for the wild type */
} Variant;

/* What is to be mutated. */
typedef struct {
    const Structure *structure;
    const Graph *bonds;
    const bool *in_qm, *reacting;
} WildType;

/* A GArray of Variant that starts with the wild type. */
GArray *variants_new(void);
/* Adds those of a list that are not there yet. A mutation that does not fit the structure, or that
 * cannot be built, is an error. */
bool variants_add_listed(GArray *variants, const WildType *wild, const char *list, Error *error);
/* Adds the mutation to alanine of each side chain within `radius` (bohr) of the QM region, but for
 * glycine and proline. `passed_over` gets those that cannot be mutated. */
void variants_add_alanine_scan(GArray *variants, const WildType *wild, double radius,
                               GPtrArray *passed_over);
/* A name for its folder, which the caller frees. */
char *variant_folder(const Variant *variant);
