/* A run of `mlmm all` within another command, on a reaction that is known: for a conformer, a
 * mutant or a larger region. Its stages lie among the checkpoints until it ends, and then only its
 * three states are kept. */
#pragma once

#include "cli/calculation.h"
#include "cli/settings/all_options.h"
#include "workflow/ensemble.h"

/* It starts zeroed, and must then stay where it is. */
typedef struct {
    Job job;
    Calculation calculation;
    AllOptions all;
    PipelineResult result;
    Pipeline pipeline;
} Rerun;

/* Gives it a quiet job with those settings, in a directory of that name. */
void rerun_begin(Rerun *rerun, const Job *parent, const Settings *settings, const char *name);
void rerun_clear(Rerun *rerun);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Rerun, rerun_clear)

/* Starts the calculation, at x unless that is NULL. */
bool rerun_open(Rerun *rerun, const SystemOptions *system, const double *x, Error *error);
/* Reads the options of the pipeline, which the caller may change before it runs that. */
bool rerun_read_options(Rerun *rerun, const KnownReaction *known, Error *error);
bool rerun_run(Rerun *rerun, Conformer *outcome, Error *error);
/* The last two in one, for the potential energies alone. `guesses` has the three states, and the
 * calculation was opened at the second. */
bool rerun_from_top(Rerun *rerun, const Frames *guesses, Conformer *outcome, Error *error);

/* Removes its directory. A failure that stops only this run becomes the outcome's problem. */
bool rerun_end(Rerun *rerun, bool ok, Conformer *outcome, const Error *error);

/* Gives the parent's log the warnings of a verified run that it has not had yet. */
void rerun_pass_warnings(const Conformer *outcome, const char *name, Log *log);

/* The options that load a system with the same electrons and link atoms as this one, whatever its
 * inputs. The QM region is `qm_atoms`, a list from 1. */
SystemOptions rerun_options_like(const System *system, const char *qm_atoms);

/* Why a run that has been judged cannot lead others, or NULL. */
const char *rerun_obstacle(const Pipeline *first);
