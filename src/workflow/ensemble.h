/* The barriers of several conformers, and their statistics. */
#pragma once

#include "workflow/pipeline/result.h"

enum { MOST_CONFORMERS = 1000 };

/* What is kept of one. Energies are in hartree, of the best kind that its run has. */
typedef struct {
    int number; /* from 1 */
    int frame;  /* of the user's trajectory, from 1; else 0 */
    bool verified;
    bool lacks_gradients; /* the budget of --refine ended first, so a later run may go on with it */
    GString *problem;     /* the first check that failed */
    GString *warnings;    /* of its run, a line each */
    double barrier, reaction_energy;
    int n_gradients, n_upper_gradients; /* the second are those of --refine */
    /* Empty unless it is verified: the potential energy and the geometry of each state; and by atom
     * the B-factor of its layer. */
    GArray *states, *layers; /* of double */
} Conformer;

/* In hartree: do they differ by no more than two searches for one stationary point do? */
static inline bool same_energies(double a, double b) {
    return fabs(a - b) * KCAL_PER_HARTREE < 0.01;
}

Conformer conformer_new(int number, int frame);
void conformer_clear(void *conformer);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Conformer, conformer_clear)
/* From a run that has been judged. */
void conformer_set(Conformer *conformer, const Task *task, const PipelineResult *result);
/* An Archiver for one. */
void conformer_archive(Archive *archive, void *conformer);
/* Of one that is verified: hartree, and then [n_atoms][3] in bohr. */
const double *conformer_state(const Conformer *conformer, ReactionState state);
/* Its states, as reactant, ts and product in that directory, with the names of `structure`. */
bool conformer_write(const Conformer *conformer, const Structure *structure, const char *directory,
                     Error *error);
/* Of a GArray of them: did dynamics that was too short leave this one in the minimum of an earlier
 * one? Then it is no second sample. */
bool conformer_is_repeat(const GArray *conformers, guint index);
/* Its folder among the results of --conformers. The caller frees it. */
char *conformer_folder(const Conformer *conformer);

/* Over those that are verified and no repeats. With fewer than two, the errors are NAN. */
typedef struct {
    int n_verified, n;
    double mean, deviation, standard_error;
    /* -kT ln <exp(-barrier / kT)>, which gives the mean rate, with its error by the jackknife. */
    double exponential, exponential_error;
    double effective_n; /* how many conformers that average rests on */
    double mean_reaction_energy;
} EnsembleStatistics;

/* `conformers` is a GArray of Conformer. */
EnsembleStatistics ensemble_statistics(const GArray *conformers, double kt);
