#include "options/commands.h"

static const Option options[] = {
    OUT_DIR_ROW("result_sp"),
    {.key = "hess",
     .type = OPTION_BOOL,
     .traits = OPTION_ADVANCED,
     .flags = "--hess",
     .parameter = "do_hess",
     .fallback = "false",
     .help = "Also compute the Hessian, as hessian.npy. It is 3N x 3N, with zeros for the atoms "
             "that it leaves out.",
     .brief = "Write hessian.npy."},
    WITHDRAWN_ROW("convert_files", OPTION_BOOL),
    {0},
};

const Command command_sp = {
    .name = "sp",
    .summary = "Compute the ONIOM energy and forces of one structure.",
    .tables = (const Option *const[]){options_system, options, options_hessian, options_curvature,
                                      options_level, options_stage, options_general, NULL},
    .is_stage = true,
    .tool = "run_single_point_oniom",
    .tool_also = "detect_layer model_pdb model_indices movable_cutoff embedcharge_cutoff "
                 "hess_cutoff hessian_calc_mode",
    .tool_title = "ONIOM energy and forces",
    .tool_description = "Compute the ONIOM (QM/MM) energy and forces of one structure, in about a "
                        "second. summary.energy_au is the energy in hartree, summary.energy_terms "
                        "its parts, and summary.forces_path a NumPy file (N x 3, hartree/bohr).",
};
