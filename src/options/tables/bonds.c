#include "options/commands.h"

const Option options_bonds[] = {
    {.key = "bond_factor",
     .type = OPTION_REAL,
     .traits = OPTION_POSITIVE | OPTION_ADVANCED,
     .flags = "--bond-factor",
     .yaml = "bond.bond_factor",
     .fallback = "1.20",
     .help = "T, the reach of a bond, is this times the sum of the two covalent radii."},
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
     .brief = "The structure before: a PDB, XYZ or Gaussian file.\nThe structure after, with the "
              "same atoms in the same order."},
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
        "List the covalent bonds that form and break between two structures with the same atoms in "
        "the same order (PDB, XYZ or Gaussian input), such as the ends of a scan or an IRC. Use it "
        "to check that the intended reaction happened, and nothing else. Atoms are bonded within "
        "1.14 times the sum of their covalent radii. summary.comparisons[0].formed and .broken "
        "hold "
        "labels such as \"C12-O45\" (element and position in the file, from 1); stdout_tail gives "
        "the distances before and after. Takes under a second, for a whole enzyme too.",
    .tool_only_reads = true,
};
