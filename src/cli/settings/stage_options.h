/* From the rows of a stage's own subcommand to its typed options, for that subcommand and for
 * `all`. `x` is the input's geometry. The caller clears the options either way. */
#pragma once

#include "options/settings.h"
#include "prep/extract.h"
#include "prep/topology.h"
#include "workflow/freq.h"
#include "workflow/irc.h"
#include "workflow/opt.h"
#include "workflow/path/path_splitting.h"
#include "workflow/tsopt.h"

/* But for the restraints. */
bool opt_options_read(OptOptions *opt, const Settings *settings, const System *system,
                      const double *x, Error *error);
bool tsopt_options_read(TsoptOptions *tsopt, const Settings *settings, const System *system,
                        const double *x, Error *error);
bool irc_options_read(IrcStageOptions *irc, const Settings *settings, const System *system,
                      Error *error);
bool freq_options_read(FreqOptions *freq, const Settings *settings, const System *system,
                       const double *x, Error *error);
/* They must then stay where they are. */
bool split_options_read(SplitOptions *split, const Settings *settings, Error *error);
/* Warns of a limit that was typed for the other method of finding a path. */
void mep_warn_of_idle_limit(const Settings *settings, Log *log);

/* But for their files: from options_pocket or options_topology, and "ligand_charge". */
ExtractOptions extract_options_read(const Settings *settings);
TopologyOptions topology_options_read(const Settings *settings);
