#include "options/commands.h"
#include "options/tables/dft_rows.h"

#define LOWMEM_ROW(its_flags)                                                                      \
    {.key = "dft_lowmem",                                                                          \
     .type = OPTION_BOOL,                                                                          \
     .traits = OPTION_ADVANCED,                                                                    \
     .flags = (its_flags),                                                                         \
     .yaml = "dft.lowmem",                                                                         \
     .fallback = "true",                                                                           \
     .help = "On a GPU, use the low-memory SCF for closed shells without embedding charges."}

const Option options_dft[] = {DFT_ROWS(OF_DFT), LOWMEM_ROW("--lowmem"), {0}};
const Option options_dft_stage[] = {DFT_ROWS(OF_ALL), LOWMEM_ROW("--dft-lowmem"), {0}};

static const Option options[] = {
    OUT_DIR_ROW("result_dft"),
    WITHDRAWN_ROW("convert_files", OPTION_BOOL),
    /* These choose the high level, which DFT replaces. */
    WITHDRAWN_ROW("backend", OPTION_TEXT),
    WITHDRAWN_ROW("backend_model", OPTION_TEXT),
    WITHDRAWN_ROW("backend_python", OPTION_PATH),
    WITHDRAWN_ROW("precision", OPTION_TEXT),
    WITHDRAWN_ROW("calc_file", OPTION_PATH),
    WITHDRAWN_ROW("calc_factory", OPTION_TEXT),
    WITHDRAWN_ROW("workers", OPTION_INT),
    {0},
};

const Command command_dft = {
    .name = "dft",
    .summary = "Compute a single point with DFT as the high level.",
    .tables = (const Option *const[]){options_system, options_dft, options, options_level,
                                      options_stage, options_general, NULL},
    .is_stage = true,
    .tool = "run_single_point_dft",
    .tool_title = "DFT single point",
    .tool_description =
        "Compute the energy of a stationary point with DFT (PySCF) on the QM region. The default "
        "func_basis can take hours on a CPU; b3lyp/def2-svp takes minutes for 30 atoms. For DFT's "
        "own geometries, give refine to run_full_pipeline.",
};
