#include "options/commands.h"

static const Option options[] = {
    {.key = "out_dir",
     .type = OPTION_PATH,
     .flags = "-o --out-dir",
     .yaml = "opt.out_dir",
     .fallback = "result_opt",
     .help = "The directory for the results."},
    {.key = "mm_only",
     .type = OPTION_BOOL,
     .traits = OPTION_ADVANCED,
     .flags = "--mm-only",
     .fallback = "false",
     .help = "Minimise with the force field alone, including the QM atoms."},
    {0},
};

const Option options_restraints[] = {
    {.key = "dist_freeze",
     .type = OPTION_LIST,
     .flags = "--dist-freeze --distance-restraint",
     .parameter = "dist_freeze",
     .help = "Harmonic distance restraints: \"[(i,j,target),(i,j)]\", or a YAML or JSON file. "
             "Targets are in Å; "
             "without one the present distance is held. Atoms are numbers or selectors such as "
             "'TYR,285,CA'. Angles, torsions and differences are written as for scan.",
     .brief = "Restraints: \"[(i,j,Å),(i,j)]\", as in scan_1d."},
    {.key = "one_based",
     .type = OPTION_BOOL,
     .traits = OPTION_ADVANCED,
     .flags = "--one-based",
     .off_flags = "--zero-based",
     .fallback = "true",
     .needs = "dist_freeze",
     .help = "Count the atoms of restraints from 1."},
    {.key = "bias_k",
     .type = OPTION_REAL,
     .traits = OPTION_POSITIVE,
     .flags = "--bias-k --restraint-k",
     .yaml = "bias.k",
     .parameter = "bias_k",
     .fallback = "300",
     .unit = "eV/Å²",
     .needs = "dist_freeze",
     .help = "The force constant k of the restraints, in E = k (r - target)² / 2.",
     .brief = "Their force constant."},
    {0},
};

const Command command_opt = {
    .name = "opt",
    .summary = "Minimise the energy of a structure.",
    .tables =
        (const Option *const[]){options_system, options, options_restraints, options_minimiser,
                                options_search, options_flatten, options_hessian, options_curvature,
                                options_level, options_bonds, options_stage, options_general, NULL},
    .is_stage = true,
    .tool = "optimize_geometry",
    .tool_also = "opt_mode microiter coord_type dump_trajectory print_every embedcharge_cutoff",
    .tool_title = "Minimise a structure",
    .tool_description = "Minimise the energy of a structure; the frozen layer stays fixed. An "
                        "enzyme with 25 QM atoms takes seconds, and one with hundreds takes "
                        "minutes. The result is final_geometry.xyz in out_dir, with a PDB copy.",
};
