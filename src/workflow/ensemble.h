/* The barriers of several conformers, and their statistics. */
#pragma once

#include "workflow/pipeline/result.h"

enum { MOST_CONFORMERS = 1000 };

/* What is kept of one. Energies are in hartree, of the best kind that its run has. */
typedef struct {
    int number; /* from 1 */
    int frame;  /* of the user's trajectory, from 1; else 0 */
    bool verified;
    GString *problem; /* the first check that failed */
    double barrier, reaction_energy;
    int n_gradients;
    /* Empty unless it is verified: the potential energy and the geometry of each state; and by atom
     * the B-factor of its layer. */
    GArray *states, *layers; /* of double */
} Conformer;

Conformer conformer_new(int number, int frame);
void conformer_clear(void *conformer);
/* From a run that has been judged. */
void conformer_set(Conformer *conformer, const Task *task, const PipelineResult *result);
/* An Archiver for one. */
void conformer_archive(Archive *archive, void *conformer);
/* Its states, as conformers/NN/reactant, ts and product under the task's directory. */
bool conformer_write(const Conformer *conformer, const Task *task, Error *error);
/* That folder, as a relative path. The caller frees it. */
char *conformer_folder(const Conformer *conformer);

/* Over those that are verified. With fewer than two, the errors are NAN. */
typedef struct {
    int n;
    double mean, deviation, standard_error;
    /* -kT ln <exp(-barrier / kT)>, which gives the mean rate, with its error by the jackknife. */
    double exponential, exponential_error;
    double effective_n; /* how many conformers that average rests on */
    double mean_reaction_energy;
} EnsembleStatistics;

/* `conformers` is a GArray of Conformer. */
EnsembleStatistics ensemble_statistics(const GArray *conformers, double kt);
