#include "options/commands.h"

const Option options_sharing[] = {
    {.key = "share",
     .type = OPTION_TEXT,
     .traits = OPTION_ADVANCED,
     .flags = "--share",
     .help = "Give K/N to run as task K of a job array of N tasks. The task does only its share of "
             "the work, and keeps it under parts/K in the output directory for --merge."},
    {.key = "merge",
     .type = OPTION_BOOL,
     .traits = OPTION_ADVANCED,
     .flags = "--merge",
     .fallback = "false",
     .help = "Collect the work of the same command's runs with --share, compute what they left "
             "undone, and write the results."},
    {0},
};
