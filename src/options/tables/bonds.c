#include "options/commands.h"

const Option options_bonds[] = {
    {.key = "bond_factor",
     .type = OPTION_REAL,
     .traits = OPTION_POSITIVE | OPTION_ADVANCED,
     .flags = "--bond-factor",
     .yaml = "bond.bond_factor",
     .fallback = "1.20",
     .help = "The threshold T for a bond is this factor times the sum of the two covalent radii."},
    {.key = "bond_margin",
     .type = OPTION_REAL,
     .traits = OPTION_NOT_NEGATIVE | OPTION_ADVANCED,
     .flags = "--bond-margin",
     .yaml = "bond.margin_fraction",
     .fallback = "0.05",
     .help = "Atoms are bonded if their distance is below T by this fraction of it."},
    {.key = "bond_delta",
     .type = OPTION_REAL,
     .traits = OPTION_NOT_NEGATIVE | OPTION_ADVANCED,
     .flags = "--bond-delta",
     .yaml = "bond.delta_fraction",
     .fallback = "0.05",
     .help = "A change counts only if the distance moves by this fraction of T."},
    {0},
};

static const Option options[] = {
    {.key = "input",
     .type = OPTION_LIST,
     .traits = OPTION_REQUIRED | OPTION_GROUPED | OPTION_POSITIONAL,
     .flags = "-i --input",
     .parameter = "reactant_pdb product_pdb",
     .help = "The structures to compare, in the order of the reaction: PDB, XYZ or Gaussian input "
             "files with the same elements in the same order.",
     .brief = "PDB, XYZ or Gaussian input.\nThe same atoms, in order."},
    {.key = "one_based",
     .type = OPTION_BOOL,
     .flags = "--one-based",
     .off_flags = "--zero-based",
     .fallback = "true",
     .help = "Count the atoms of the report from 1."},
    {.key = "json",
     .type = OPTION_BOOL,
     .flags = "--json",
     .fallback = "false",
     .help = "Print JSON instead of text."},
    {0},
};

const Command command_bond_summary = {
    .name = "bond-summary",
    .summary = "List the bonds that form and break between successive structures.",
    .tables =
        (const Option *const[]){options, options_source, options_bonds, options_general, NULL},
    .tool = "detect_bond_changes",
    .tool_title = "Find bond changes",
    .tool_description =
        "List the covalent bonds that form and break between two structures, such as the ends of a "
        "scan or an IRC, to check that only the intended reaction happened. A label such as "
        "C12-O45 has elements and positions in the file; stdout_tail gives the distances.",
    .tool_only_reads = true,
};
