/* The options of DFT, which `mlmm dft`, `mlmm all` and -b dft spell in their own ways. FLAGS picks
 * one of those three. */
#pragma once

#define OF_DFT(dft, all, backend) (dft)
#define OF_ALL(dft, all, backend) (all)
#define OF_BACKEND(dft, all, backend) (backend)

#define WITH_METALS ", but with a transition metal the functional is b3lyp-d3bj."

#define DFT_ROWS(FLAGS)                                                                            \
    {.key = "dft_func_basis",                                                                      \
     .type = OPTION_TEXT,                                                                          \
     .flags = FLAGS("--func-basis", "--dft-func-basis --func-basis", "--func-basis"),              \
     .yaml = "dft.func_basis",                                                                     \
     .parameter = FLAGS("func_basis", NULL, NULL),                                                 \
     .fallback = FLAGS(SINGLE_POINT_DFT, SINGLE_POINT_DFT, GRADIENT_DFT),                          \
     .help = FLAGS(FUNC_BASIS_HELP,                                                                \
                   FUNC_BASIS_HELP                                                                 \
                   " For -b dft and --refine dft the default is " GRADIENT_DFT WITH_METALS,        \
                   "For -b dft: " FUNC_BASIS_HELP                                                  \
                   " A transition metal changes the default functional to b3lyp-d3bj.")},          \
        {.key = "dft_max_cycle",                                                                   \
         .type = OPTION_INT,                                                                       \
         .traits = OPTION_POSITIVE | FLAGS(0, 0, OPTION_ADVANCED),                                 \
         .flags = FLAGS("--max-cycle --scf-max-cycles", "--dft-max-cycle --scf-max-cycles",        \
                        "--scf-max-cycles"),                                                       \
         .yaml = "dft.max_cycle",                                                                  \
         .fallback = "100",                                                                        \
         .help = "The maximum number of cycles in one attempt at DFT's SCF."},                     \
        {.key = "dft_conv_tol",                                                                    \
         .type = OPTION_REAL,                                                                      \
         .traits = OPTION_POSITIVE | FLAGS(0, 0, OPTION_ADVANCED),                                 \
         .flags = FLAGS("--conv-tol --scf-tol", "--dft-conv-tol --scf-tol", "--scf-tol"),          \
         .yaml = "dft.conv_tol",                                                                   \
         .fallback = "1e-9",                                                                       \
         .unit = "hartree",                                                                        \
         .help = "DFT's SCF has converged when its energy changes by less than this."},            \
        {.key = "dft_grid_level",                                                                  \
         .type = OPTION_INT,                                                                       \
         .traits = OPTION_NOT_NEGATIVE | FLAGS(0, 0, OPTION_ADVANCED),                             \
         .flags = FLAGS("--grid-level --dft-grid-level", "--dft-grid-level", "--dft-grid-level"),  \
         .yaml = "dft.grid_level",                                                                 \
         .fallback = "3",                                                                          \
         .help = "DFT's integration grid on PySCF's scale, from 0 to 9."},                         \
        {.key = "dft_density_fit",                                                                 \
         .type = OPTION_BOOL,                                                                      \
         .traits = OPTION_ADVANCED,                                                                \
         .flags = "--density-fit",                                                                 \
         .yaml = "dft.density_fit",                                                                \
         .help = "Use density fitting. By default DFT's gradients use it, and its single points "  \
                 "do not."},                                                                       \
        {.key = "dft_engine",                                                                      \
         .type = OPTION_CHOICE,                                                                    \
         .traits = FLAGS(0, 0, OPTION_ADVANCED),                                                   \
         .flags = FLAGS("--engine --dft-engine", "--dft-engine", "--dft-engine"),                  \
         .yaml = "dft.engine",                                                                     \
         .choices = "auto gpu cpu",                                                                \
         .fallback = "auto",                                                                       \
         .help = "Run DFT with gpu4pyscf (gpu) or PySCF (cpu); auto takes gpu4pyscf if it finds "  \
                 "a GPU."},                                                                        \
        {.key = "dft_python",                                                                      \
         .type = OPTION_PATH,                                                                      \
         .traits = OPTION_ADVANCED,                                                                \
         .flags = "--dft-python",                                                                  \
         .yaml = "dft.python",                                                                     \
         .help = "A Python that has PySCF, instead of Retort's own."}

#define FUNC_BASIS_HELP                                                                            \
    "FUNCTIONAL/BASIS by PySCF's names. A basis brings its effective core potentials."
