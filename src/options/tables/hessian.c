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
     .help = "The method for the high level's Hessian. By default it is analytic for xTB, and by "
             "finite differences for the other levels and in a job array.",
     .brief = "Default: the fastest."},
    {.key = "zero_cutoff",
     .type = OPTION_REAL,
     .traits = OPTION_NOT_NEGATIVE,
     .yaml = "freq.zero_cutoff_cm",
     .fallback = "5",
     .unit = "cm⁻¹",
     .help = "A mode counts as imaginary only if its magnitude exceeds this, and a real mode "
             "enters the thermochemistry only above it."},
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
     .help = "Include in the Hessian only the movable MM atoms within this distance of the QM "
             "region. By default all movable atoms are included.",
     .brief = "Reach of the MM Hessian."},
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
     .help = "Displace the structure along any surplus imaginary mode, and search again. Each "
             "round costs a Hessian.",
     .brief = "Remove surplus imaginary modes."},
    {.key = "flatten_amp",
     .type = OPTION_REAL,
     .traits = OPTION_POSITIVE,
     .yaml = "hessian_dimer.flatten_amp_ang",
     .fallback = "0.10",
     .unit = "Å",
     .help = "The length of the displacement along a surplus imaginary mode."},
    {.key = "flatten_max_iter",
     .type = OPTION_INT,
     .traits = OPTION_NOT_NEGATIVE,
     .yaml = "hessian_dimer.flatten_max_iter",
     .fallback = "50",
     .help = "The maximum number of rounds of --flatten."},
    {0},
};

const Option options_hessian_files[] = {
    {.key = "read_hess",
     .type = OPTION_PATH,
     .flags = "--read-hess",
     .parameter = "read_hess",
     .help = "Start from a Hessian that --dump-hess saved at this geometry and level.",
     .brief = "An .npz of dump_hess."},
    {.key = "dump_hess",
     .type = OPTION_PATH,
     .flags = "--dump-hess",
     .parameter = "dump_hess",
     .help = "Save the Hessian in this .npz file, for --read-hess of freq, tsopt or irc. tsopt "
             "saves its final Hessian, and irc its first.",
     .brief = "An .npz to write."},
    {0},
};
