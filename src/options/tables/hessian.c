/* What the commands that compute Hessians share. */
#include "options/commands.h"

const Option options_curvature[] = {
    {.key = "hessian_calc_mode",
     .type = OPTION_CHOICE,
     .traits = OPTION_RARE | OPTION_ADVANCED,
     .flags = "--hessian-calc-mode",
     .yaml = "calc.hessian_calc_mode",
     .parameter = "hessian_calc_mode",
     .choices = "FiniteDifference Analytical",
     .help = "How the high level's Hessian is computed. By default that is analytic for xTB, and "
             "by differences for the other levels and in a job array.",
     .brief = "For the high level."},
    {.key = "zero_cutoff",
     .type = OPTION_REAL,
     .traits = OPTION_NOT_NEGATIVE,
     .yaml = "freq.zero_cutoff_cm",
     .fallback = "5",
     .unit = "cm⁻¹",
     .help = "A mode counts as imaginary only beyond this, and enters the thermochemistry only "
             "above it."},
    {0},
};

const Option options_hessian[] = {
    {.key = "hess_cutoff",
     .type = OPTION_REAL,
     .traits = OPTION_RARE | OPTION_NOT_NEGATIVE,
     .flags = "--hess-cutoff --hessian-cutoff",
     .yaml = "calc.hess_cutoff",
     .parameter = "hess_cutoff",
     .unit = "Å",
     .help = "Only movable MM atoms this near the QM region enter the Hessian; without it, all do.",
     .brief = "Only MM atoms this near the QM region enter the Hessian."},
    {.key = "active_dof_mode",
     .type = OPTION_CHOICE,
     .traits = OPTION_ADVANCED,
     .flags = "--active-dof-mode",
     .fallback = "partial",
     .choices = "partial ml-only unfrozen all",
     .help = "The atoms of the Hessian: QM atoms and the movable MM atoms within the cutoff "
             "(partial), QM atoms alone, every movable atom (unfrozen), or every atom."},
    {0},
};

const Option options_flatten[] = {
    {.key = "flatten",
     .type = OPTION_BOOL,
     .flags = "--flatten",
     .parameter = "flatten",
     .fallback = "false",
     .help = "Step down any imaginary mode that should not be there, and search again. Each round "
             "costs a Hessian."},
    {.key = "flatten_amp",
     .type = OPTION_REAL,
     .traits = OPTION_POSITIVE,
     .yaml = "hessian_dimer.flatten_amp_ang",
     .fallback = "0.10",
     .unit = "Å",
     .help = "The length of that step."},
    {.key = "flatten_max_iter",
     .type = OPTION_INT,
     .traits = OPTION_NOT_NEGATIVE,
     .yaml = "hessian_dimer.flatten_max_iter",
     .fallback = "50",
     .help = "The most rounds of flattening."},
    {0},
};

const Option options_hessian_files[] = {
    {.key = "read_hess",
     .type = OPTION_PATH,
     .flags = "--read-hess",
     .parameter = "read_hess",
     .help = "Start from the Hessian that --dump-hess kept at this geometry and level.",
     .brief = "An .npz file from dump_hess, at this geometry."},
    {.key = "dump_hess",
     .type = OPTION_PATH,
     .flags = "--dump-hess",
     .parameter = "dump_hess",
     .help = "Keep the Hessian in this .npz file, for --read-hess of freq, tsopt or irc. That of "
             "tsopt is the final one, and that of irc the first.",
     .brief = "Keep the Hessian in this .npz file."},
    {0},
};
