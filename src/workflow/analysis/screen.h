/* The barriers of mutants, each paired with the wild type's in the same conformer. */
#pragma once

#include "prep/mutation/mutant.h"
#include "workflow/ensemble.h"

/* One variant in one conformer. */
typedef struct {
    bool verified;
    char *problem;                   /* the first check that failed, or NULL */
    double barrier, reaction_energy; /* hartree */
    MutantChanges changes;
} VariantRun;

typedef struct {
    const Task *task;       /* the wild type's, in its first conformer */
    const GArray *variants; /* of Variant, from the wild type */
    int n_conformers;
    int *numbers;     /* of the conformers, as their run has them */
    VariantRun *runs; /* [variant][conformer] */
    const char *force_field;
} Screen;

Screen screen_new(const Task *task, const GArray *variants, int n_conformers);
void screen_clear(Screen *screen);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Screen, screen_clear)

static inline VariantRun *screen_run(const Screen *screen, int variant, int conformer) {
    return &screen->runs[variant * screen->n_conformers + conformer];
}

/* A mean difference from the wild type, with its standard error; in hartree. */
typedef struct {
    double mean, error;
} PairedMean;

typedef struct {
    PipelineStatus status;               /* a success has pairs in most conformers */
    int n_pairs;                         /* in distinct conformers, of which both are verified */
    PairedMean barrier, reaction_energy; /* NAN without a pair */
} Comparison;

/* A few pairs may agree by chance, and one has no spread at all. So their variance is pooled with
 * one degree of freedom of a prior one: that of the difference of two barriers, each of which is
 * only verified to BARRIER_TOLERANCE. */
Comparison screen_compare(const Screen *screen, int variant);
/* The variants but the wild type, from the lowest barrier, and then those that have none. It is a
 * GArray of int. */
GArray *screen_ranked(const Screen *screen);

/* By atom: how much a unit charge there would move the barrier, in hartree. The caller frees it. */
double *screen_ion_costs(const Task *task, const Frames *states, Error *error);
/* Where a variant's structures in one conformer go, under the output directory. The caller frees
 * it. */
char *screen_folder(const Variant *variant, int conformer_number);
