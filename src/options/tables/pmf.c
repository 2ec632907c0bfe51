#include "options/commands.h"

static const Option options[] = {
    {.key = "input",
     .type = OPTION_PATH,
     .flags = "-i --input",
     .parameter = "input_pdb",
     .help = "The reactant: the whole system, with hydrogens and layers, as for `mlmm opt`.",
     .brief = "The layered reactant."},
    {.key = "scan_lists",
     .type = OPTION_LIST,
     .traits = OPTION_GROUPED,
     .flags = "-s --scan-lists",
     .parameter = "scan_lists",
     .help = "The reaction, as for `mlmm all`: the bonds that form and break, "
             "\"[(i,j,target),...]\". A single tuple of another kind that `mlmm scan` takes is the "
             "reaction coordinate itself, such as ('distances',1,i,j,target) for one distance.",
     .brief = "As in run_full_pipeline."},
    {.key = "from",
     .type = OPTION_PATH,
     .flags = "--from",
     .parameter = "from_dir",
     .help = "The result directory of an `mlmm all`, which gives the model, the reaction and a "
             "path to start on.",
     .brief = "The out_dir of run_full_pipeline."},
    OUT_DIR_ROW("result_pmf"),
    {.key = "target_error",
     .type = OPTION_REAL,
     .traits = OPTION_POSITIVE,
     .flags = "--target-error",
     .parameter = "target_error",
     .fallback = "0.5",
     .unit = "kcal/mol",
     .help = "Sample until the barrier's standard error is this small.",
     .brief = "Of the barrier."},
    {.key = "window_time_ps",
     .type = OPTION_REAL,
     .traits = OPTION_POSITIVE | OPTION_ADVANCED,
     .flags = "--window-time-ps",
     .fallback = "3",
     .unit = "ps",
     .help = "The minimum sampling time of each window in each replica."},
    {.key = "replicas",
     .type = OPTION_INT,
     .traits = OPTION_POSITIVE | OPTION_ADVANCED,
     .flags = "--replicas",
     .fallback = "5",
     .help =
         "The number of independent sets of windows to begin with. Their spread enters the error, "
         "and more are added if it is too large. With one, the error misses the slow motions."},
    {.key = "max_time_ps",
     .type = OPTION_REAL,
     .traits = OPTION_POSITIVE,
     .flags = "--max-time-ps",
     .fallback = "3000",
     .unit = "ps",
     .help = "The budget for all windows together. Once it is spent, no window is extended beyond "
             "its minimum sampling time, and no replica is added."},
    {0},
};

const Command command_pmf = {
    .name = "pmf",
    .summary =
        "Compute a free-energy profile, and a barrier with an error bar, by umbrella sampling.",
    .tables = (const Option *const[]){options, options_system, options_sampling, options_refine,
                                      options_level, options_bonds, options_sharing, options_stage,
                                      options_general, NULL},
    .is_stage = true,
    .always_summary = true,
    .tool = "compute_free_energy_profile",
    .tool_title = "Free-energy barrier with an error bar",
    .tool_description =
        "Compute a free-energy barrier with an error bar, by umbrella sampling along the bonds "
        "that change. Give from_dir alone, or a reactant from make_droplet with parm7, charge and "
        "scan_lists. 25 QM atoms take about 15 minutes of one core. For the enzyme's effect, "
        "subtract the barrier in water (make_droplet with alone).",
    .tool_returns_image = true,
};
