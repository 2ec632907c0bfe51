#include "options/commands.h"

static const Option options[] = {
    {.key = "measure",
     .type = OPTION_BOOL,
     .flags = "--measure",
     .parameter = "measure",
     .fallback = "true",
     .help = "Compute three gradients, to time them and to see whether the SCF converges.",
     .brief = "Time the SCF."},
    WITHDRAWN_ROW("refine_dir", OPTION_PATH),
    {.key = "config",
     .type = OPTION_PATH,
     .flags = "--config",
     .help = "The calculation's YAML file of settings."},
    {0},
};

const Command command_check = {
    .name = "check",
    .summary = "Look for faults in a model, and estimate its cost, before hours are spent.",
    .tables = (const Option *const[]){options_system, options, options_refine, options_level,
                                      options_general, NULL},
    .tool = "check_model",
    .tool_omits_output = true,
    .tool_also = "model model_pdb model_indices",
    .tool_title = "Check a model",
    .tool_description =
        "Check a model in seconds, before a long calculation: hydrogens, clashes, atom order, "
        "layers, cut bonds, QM charge and electron parity. summary.ml_atoms names the QM atoms for "
        "scans, and summary.cost estimates the times, also for refine.",
};
