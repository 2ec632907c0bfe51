#include "options/commands.h"

static const Option options[] = {
    {.key = "input",
     .type = OPTION_PATH,
     .traits = OPTION_REQUIRED,
     .flags = "-i --input",
     .parameter = "input_pdb",
     .help = "Any structure, such as a PDB entry as it was deposited.",
     .brief = "Any structure."},
    {.key = "near",
     .type = OPTION_TEXT,
     .flags = "--near",
     .parameter = "near",
     .help = "List the contacts of these atoms, such as \"LIG A:301\" or \"SER 195 atoms OG\"; by "
             "default those of the largest ligand.",
     .brief =
         "List contacts of \"LIG A:301\" or \"SER 195 atoms OG\". Default: the largest ligand."},
    {.key = "radius",
     .type = OPTION_REAL,
     .traits = OPTION_POSITIVE,
     .flags = "-r --radius",
     .parameter = "radius_angstrom",
     .fallback = "4.0",
     .unit = "Å",
     .help = "The maximum length of a contact.",
     .brief = "Of contacts."},
    {.key = "measure",
     .type = OPTION_LIST,
     .flags = "--measure",
     .parameter = "measure?",
     .help = "Distances, angles and torsions, as tuples of two to four atoms: "
             "\"[(12,45),('A:SER,195,OG','LIG,1,C1',7)]\".",
     .brief = "Distances, angles, torsions: \"[(12,45),('A:SER,195,OG','LIG,1,C1',7)]\"."},
    ALTLOC_ROW,
    {.key = "directory",
     .type = OPTION_PATH,
     .flags = "-o --out-dir",
     .fallback = ".",
     .needs = "out_json",
     .help = "The directory into which --out-json writes."},
    {.key = "out_json",
     .type = OPTION_BOOL,
     .flags = "--out-json",
     .fallback = "false",
     .help = "Write the summary as result.json and summary.json."},
    {0},
};

const Command command_inspect = {
    .name = "inspect",
    .summary = "List a structure's chains, ligands, metals and contacts, and measure it.",
    .tables = (const Option *const[]){options, options_source, options_general, NULL},
    .tool = "inspect_structure",
    .tool_also = "parm7 frame altloc",
    .tool_title = "Look into a structure",
    .tool_description = "Start here, with a PDB entry. Lists chains and gaps, ligands with their "
                        "atoms and bonds, metals with their first shells, and contacts. A "
                        "`selection` names a residue for `model` and `near`; A:SER,195,OG names an "
                        "atom for scans. Names survive preparation, but atom numbers do not.",
    .tool_only_reads = true,
};
