#include "options/commands.h"

static const Option options[] = {
    {.key = "input",
     .type = OPTION_PATH,
     .flags = "-i --input",
     .parameter = "input_pdb",
     .help = "The reactant: the whole system, with hydrogens and layers, as for `mlmm opt`.",
     .brief = "The reactant, as a layered PDB file. Or give from_dir."},
    {.key = "scan_lists",
     .type = OPTION_LIST,
     .traits = OPTION_GROUPED,
     .flags = "-s --scan-lists",
     .parameter = "scan_lists",
     .help =
         "The reaction, as for `mlmm all`: the bonds that form and break, \"[(i,j,target),...]\". "
         "Or one tuple of any kind that `mlmm scan` takes, which is then the coordinate itself.",
     .brief = "The bonds that form and break, as in run_full_pipeline."},
    {.key = "from",
     .type = OPTION_PATH,
     .flags = "--from",
     .parameter = "from_dir",
     .help = "The result directory of an `mlmm all`, which gives the model, the reaction and a "
             "path to start on.",
     .brief = "The out_dir of run_full_pipeline, in the place of all other inputs."},
    OUT_DIR_ROW("result_pmf"),
    {.key = "target_error",
     .type = OPTION_REAL,
     .traits = OPTION_POSITIVE,
     .flags = "--target-error",
     .parameter = "target_error",
     .fallback = "0.5",
     .unit = "kcal/mol",
     .help = "Sample until the barrier's standard error is this small."},
    {.key = "window_time_ps",
     .type = OPTION_REAL,
     .traits = OPTION_POSITIVE | OPTION_ADVANCED,
     .flags = "--window-time-ps",
     .fallback = "8",
     .unit = "ps",
     .help = "The least that each window samples. A motion far slower than this can escape the "
             "error bar."},
    {.key = "max_time_ps",
     .type = OPTION_REAL,
     .traits = OPTION_POSITIVE,
     .flags = "--max-time-ps",
     .fallback = "3000",
     .unit = "ps",
     .help = "No window is lengthened beyond its least once all together have this much."},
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
        "Umbrella sampling along the bonds that change, until the barrier has the error asked for. "
        "Give "
        "from_dir, or a solvated, layered reactant (make_droplet) with parm7, charge and "
        "scan_lists. 25 QM "
        "atoms take about a quarter of an hour of one core. Read summary.verdict first; "
        "summary.status is "
        "\"success\" only if every check passed. For the enzyme's effect, subtract the barrier of "
        "the "
        "substrate alone in water. The reply has the profile, and report.html in out_dir the rest.",
    .tool_returns_image = true,
};
