#include "options/commands.h"

/* `mlmm all` has the same rows. FLAGS takes the flags of `mlmm dft` and those of `mlmm all`. */
#define OF_DFT(dft, all) (dft)
#define OF_ALL(dft, all) (all)
#define DFT_ROWS(FLAGS, TOOL_PARAMETER)                                                            \
    {.key = "dft_func_basis",                                                                      \
     .type = OPTION_TEXT,                                                                          \
     .flags = FLAGS("--func-basis", "--dft-func-basis --func-basis"),                              \
     .yaml = "dft.func_basis",                                                                     \
     .parameter = (TOOL_PARAMETER),                                                                \
     .fallback = "wb97m-v/def2-tzvpd",                                                             \
     .help = "FUNCTIONAL/BASIS by PySCF's names. A basis brings its effective core potentials."},  \
        {.key = "dft_max_cycle",                                                                   \
         .type = OPTION_INT,                                                                       \
         .traits = OPTION_POSITIVE,                                                                \
         .flags = FLAGS("--max-cycle --scf-max-cycles", "--dft-max-cycle --scf-max-cycles"),       \
         .yaml = "dft.max_cycle",                                                                  \
         .fallback = "100",                                                                        \
         .help = "The most cycles of one attempt at the SCF."},                                    \
        {.key = "dft_conv_tol",                                                                    \
         .type = OPTION_REAL,                                                                      \
         .traits = OPTION_POSITIVE,                                                                \
         .flags = FLAGS("--conv-tol --scf-tol", "--dft-conv-tol --scf-tol"),                       \
         .yaml = "dft.conv_tol",                                                                   \
         .fallback = "1e-9",                                                                       \
         .unit = "hartree",                                                                        \
         .help = "The SCF has converged when its energy changes by less."},                        \
        {.key = "dft_grid_level",                                                                  \
         .type = OPTION_INT,                                                                       \
         .traits = OPTION_NOT_NEGATIVE,                                                            \
         .flags = FLAGS("--grid-level --dft-grid-level", "--dft-grid-level"),                      \
         .yaml = "dft.grid_level",                                                                 \
         .fallback = "3",                                                                          \
         .help = "The integration grid on PySCF's scale, from 0 to 9."},                           \
        {.key = "dft_engine",                                                                      \
         .type = OPTION_CHOICE,                                                                    \
         .flags = FLAGS("--engine --dft-engine", "--dft-engine"),                                  \
         .yaml = "dft.engine",                                                                     \
         .choices = "auto gpu cpu",                                                                \
         .fallback = "auto",                                                                       \
         .help = "gpu4pyscf or PySCF; auto takes the first if it finds a GPU."},                   \
        {.key = "dft_lowmem",                                                                      \
         .type = OPTION_BOOL,                                                                      \
         .traits = OPTION_ADVANCED,                                                                \
         .flags = FLAGS("--lowmem", "--dft-lowmem"),                                               \
         .yaml = "dft.lowmem",                                                                     \
         .fallback = "true",                                                                       \
         .help = "On a GPU, use the low-memory SCF for closed shells without embedding charges."}, \
        {.key = "dft_python",                                                                      \
         .type = OPTION_PATH,                                                                      \
         .traits = OPTION_ADVANCED,                                                                \
         .flags = "--dft-python",                                                                  \
         .yaml = "dft.python",                                                                     \
         .help = "A Python that has PySCF, in the place of Retort's own."},                        \
        {0}

const Option options_dft[] = {DFT_ROWS(OF_DFT, "func_basis")};
const Option options_dft_stage[] = {DFT_ROWS(OF_ALL, NULL)};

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
        "Refine the energy of a stationary point with DFT (PySCF) on the QM region. The default "
        "func_basis can take hours on a CPU; b3lyp/def2-svp takes minutes for 30 atoms. "
        "summary.energy_hartree is the whole system's energy, from which barriers are taken. Check "
        "that summary.status is \"converged\", and read "
        "summary.warnings.",
};
