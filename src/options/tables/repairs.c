#include "options/commands.h"

static const Option altloc_options[] = {
    {.key = "input",
     .type = OPTION_PATH,
     .traits = OPTION_REQUIRED,
     .flags = "-i --input",
     .parameter = "input_pdb",
     .help = "A PDB or mmCIF file, or a directory of them."},
    {.key = "output",
     .type = OPTION_PATH,
     .traits = OPTION_TOOL_NEEDS,
     .flags = "-o --out --output",
     .parameter = "output_pdb",
     .help = "The file or directory to write; on the command line, <input>_clean by default.",
     .brief = "The file or directory to write."},
    {.key = "recursive",
     .type = OPTION_BOOL,
     .flags = "--recursive",
     .fallback = "false",
     .help = "Go into a directory's subdirectories too."},
    {.key = "inplace",
     .type = OPTION_BOOL,
     .flags = "--inplace",
     .fallback = "false",
     .help = "Replace the input, and keep it as <input>.bak."},
    {.key = "overwrite",
     .type = OPTION_BOOL,
     .flags = "--overwrite",
     .parameter = "overwrite",
     .fallback = "false",
     .help = "Replace an output or backup that exists."},
    {.key = "force",
     .type = OPTION_BOOL,
     .traits = OPTION_ADVANCED,
     .flags = "--force",
     .fallback = "false",
     .needs = "inplace",
     .help = "With --inplace, also rewrite files that have no alternate locations."},
    {0},
};

const Command command_fix_altloc = {
    .name = "fix-altloc",
    .summary = "Keep one conformer of each residue that has alternate locations.",
    .tables = (const Option *const[]){altloc_options, options_general, NULL},
    .tool = "fix_altloc",
    .tool_title = "Keep one conformer",
    .tool_description =
        "Remove alternate locations (altLoc) from a crystal structure, as a PDB or mmCIF file, "
        "before prepare_amber_topology. Each residue keeps the one conformer of highest mean "
        "occupancy; no residue is lost and nothing is renumbered. The output is written even if "
        "there was nothing to remove. Takes under a second; summary.n_altloc_residues and "
        "summary.n_atoms_removed say what changed.",
    .tool_reserved = "--inplace",
};

static const Option element_options[] = {
    {.key = "input",
     .type = OPTION_PATH,
     .traits = OPTION_REQUIRED,
     .flags = "-i --input",
     .parameter = "input_pdb",
     .help = "A PDB or mmCIF file."},
    {.key = "output",
     .type = OPTION_PATH,
     .traits = OPTION_TOOL_NEEDS,
     .flags = "-o --out --output",
     .parameter = "output_pdb",
     .help = "The file to write; on the command line, <input>_add_elem.pdb by default.",
     .brief = "The file to write."},
    {.key = "inplace",
     .type = OPTION_BOOL,
     .flags = "--inplace",
     .fallback = "false",
     .help = "Replace the input."},
    {.key = "overwrite",
     .type = OPTION_BOOL,
     .flags = "--overwrite",
     .parameter = "overwrite",
     .fallback = "false",
     .help = "Also redo the elements that the file has."},
    {0},
};

const Command command_add_elem_info = {
    .name = "add-elem-info",
    .summary = "Fill in a PDB file's element columns from its atom and residue names.",
    .tables = (const Option *const[]){element_options, options_general, NULL},
    .tool = "add_element_info",
    .tool_title = "Fill in elements",
    .tool_description =
        "Fill in the element columns (77-78) of a PDB file, or the type symbols of an mmCIF file, "
        "from atom and residue names, and change nothing else. It tells a calcium ion from an "
        "alpha carbon, and a haem's NA from sodium. Calculations that are given a topology do not "
        "need it. Takes under a second; summary.elements is the tally, and summary.n_unassigned "
        "counts the atoms that it could not tell, which stdout_tail lists.",
    .tool_reserved = "--inplace",
};
