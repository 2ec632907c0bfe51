#include "options/commands.h"

/* `mlmm all` has the same rows, with --dft- before each flag. */
#define DFT_ROWS(PREFIX, TOOL_PARAMETER)                                                           \
    {.key = "dft_func_basis",                                                                      \
     .type = OPTION_TEXT,                                                                          \
     .flags = PREFIX "func-basis",                                                                 \
     .yaml = "dft.func_basis",                                                                     \
     .parameter = (TOOL_PARAMETER),                                                                \
     .fallback = "wb97m-v/def2-tzvpd",                                                             \
     .help = "FUNCTIONAL/BASIS by PySCF's names. A basis brings its effective core potentials."},  \
        {.key = "dft_max_cycle",                                                                   \
         .type = OPTION_INT,                                                                       \
         .traits = OPTION_POSITIVE,                                                                \
         .flags = PREFIX "max-cycle",                                                              \
         .yaml = "dft.max_cycle",                                                                  \
         .fallback = "100",                                                                        \
         .help = "The most cycles of one attempt at the SCF."},                                    \
        {.key = "dft_conv_tol",                                                                    \
         .type = OPTION_REAL,                                                                      \
         .traits = OPTION_POSITIVE,                                                                \
         .flags = PREFIX "conv-tol",                                                               \
         .yaml = "dft.conv_tol",                                                                   \
         .fallback = "1e-9",                                                                       \
         .unit = "hartree",                                                                        \
         .help = "The SCF has converged when its energy changes by less."},                        \
        {.key = "dft_grid_level",                                                                  \
         .type = OPTION_INT,                                                                       \
         .traits = OPTION_NOT_NEGATIVE,                                                            \
         .flags = PREFIX "grid-level",                                                             \
         .yaml = "dft.grid_level",                                                                 \
         .fallback = "3",                                                                          \
         .help = "The integration grid on PySCF's scale, from 0 to 9."},                           \
        {.key = "dft_engine",                                                                      \
         .type = OPTION_CHOICE,                                                                    \
         .flags = PREFIX "engine",                                                                 \
         .yaml = "dft.engine",                                                                     \
         .choices = "auto gpu cpu",                                                                \
         .fallback = "auto",                                                                       \
         .help = "gpu4pyscf or PySCF; auto takes the first if it finds a GPU."},                   \
        {.key = "dft_lowmem",                                                                      \
         .type = OPTION_BOOL,                                                                      \
         .traits = OPTION_ADVANCED,                                                                \
         .flags = PREFIX "lowmem",                                                                 \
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

const Option options_dft[] = {DFT_ROWS("--", "func_basis")};
const Option options_dft_stage[] = {DFT_ROWS("--dft-", NULL)};

/* Hides a row of options_level that chooses the high level, which DFT replaces. */
#define UNUSED(KEY, FLAGS)                                                                         \
    {.key = (KEY),                                                                                 \
     .type = OPTION_TEXT,                                                                          \
     .traits = OPTION_ADVANCED | OPTION_IGNORED,                                                   \
     .flags = (FLAGS),                                                                             \
     .help = "Kept for old scripts."}

static const Option options[] = {
    OUT_DIR_ROW("result_dft"),
    UNUSED("backend", "-b --backend"),
    UNUSED("backend_model", "--backend-model"),
    UNUSED("backend_python", "--backend-python"),
    UNUSED("precision", "--precision"),
    UNUSED("calc_file", "--calc-file"),
    UNUSED("calc_factory", "--calc-file-func-name --calc-factory"),
    UNUSED("workers", "--workers"),
    {.key = "convert_files",
     .type = OPTION_BOOL,
     .traits = OPTION_ADVANCED | OPTION_IGNORED,
     .flags = "--convert-files",
     .help = "Kept for old scripts."},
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
        "func_basis can take hours on a CPU; b3lyp/def2-svp takes minutes for 30 atoms. For "
        "barriers use summary.mlmm_energy.E_total_ml_dft_mm_hartree: summary.energy_hartree is the "
        "capped QM region ALONE. Check that summary.status is \"converged\", and read "
        "summary.warnings.",
};
