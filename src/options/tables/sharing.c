#include "options/commands.h"

const Option options_sharing[] = {
    {.key = "share",
     .type = OPTION_TEXT,
     .traits = OPTION_ADVANCED,
     .flags = "--share",
     .help = "K/N: as task K of a job array of N, do only that share of the work, and keep it "
             "under parts/K in the output directory for --merge."},
    {.key = "merge",
     .type = OPTION_BOOL,
     .traits = OPTION_ADVANCED,
     .flags = "--merge",
     .fallback = "false",
     .help = "Take up the work of the same command's runs with --share, compute what they left "
             "undone, and write the results."},
    {0},
};
