#include "options/commands.h"

static const Option options[] = {
    {.key = "measure",
     .type = OPTION_BOOL,
     .flags = "--measure",
     .parameter = "measure",
     .fallback = "true",
     .help = "Compute three gradients, to time them and to see whether the SCF converges."},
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
    .tool_also = "model model_pdb model_indices",
    .tool_title = "Check a model",
    .tool_description =
        "Check a model in seconds, before a long calculation: hydrogens, clashes, atom order, "
        "layers, cut bonds, the QM charge against summary.topology_charge, and electron parity. "
        "summary.ml_atoms has the numbers and selectors that scans take, and summary.cost rough "
        "times, also for refine. summary.status is ok, doubtful (read summary.warnings) or "
        "error (fix summary.faults).",
};
