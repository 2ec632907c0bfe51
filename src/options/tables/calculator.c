#include "options/commands.h"

static const Option options[] = {
    {.key = "frozen_forces",
     .type = OPTION_BOOL,
     .flags = "--frozen-forces",
     .fallback = "true",
     .help = "Give the true forces on frozen atoms too. Without it those are zero, and a large "
             "system is several times faster as long as they stay in place."},
    {.key = "mm_only",
     .type = OPTION_BOOL,
     .flags = "--mm-only",
     .fallback = "false",
     .help = "Use the force field alone, for the QM atoms too."},
    {.key = "workers", .type = OPTION_INT, .fallback = "1"}, /* one geometry comes at a time */
    WITHDRAWN_ROW("dry_run", OPTION_BOOL),
    WITHDRAWN_ROW("out_json", OPTION_BOOL),
    WITHDRAWN_ROW("resume", OPTION_BOOL),
    WITHDRAWN_ROW("convert_files", OPTION_BOOL),
    WITHDRAWN_ROW("show_config", OPTION_BOOL),
    {0},
};

const Command command_calculator = {
    .name = "calculator",
    .summary = "The options of retort.Calculator in Python, and of retort_calculator_new in C.",
    .tables = (const Option *const[]){options_system, options, options_level, options_stage,
                                      options_general, NULL},
};
