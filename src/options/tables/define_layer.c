#include "options/commands.h"

static const Option options[] = {
    {.key = "input",
     .type = OPTION_PATH,
     .traits = OPTION_REQUIRED,
     .flags = "-i --input",
     .parameter = "input_pdb",
     .help = "The whole system as a PDB or mmCIF file.",
     .brief = "PDB or mmCIF."},
    {.key = "output",
     .type = OPTION_PATH,
     .traits = OPTION_TOOL_NEEDS,
     .flags = "-o --output",
     .parameter = "output_pdb",
     .help =
         "The layered PDB file to write. On the command line it is <input>_layered.pdb by default.",
     .brief = ""},
    MODEL_ROW(0),
    {.key = "model_indices",
     .type = OPTION_ATOMS,
     .flags = "--model-indices",
     .parameter = "model_indices",
     .help = "The QM atoms by position in the file (not by serial number), such as 1,5,8-12.",
     .brief = "QM atoms by position: 1,5,8-12."},
    {.key = "model_pdb",
     .type = OPTION_PATH,
     .flags = "--model-pdb",
     .parameter = "model_pdb",
     .help = "A PDB file of the QM atoms, matched by chain, residue and atom name. Indices "
             "override it.",
     .brief = "The QM atoms, from extract_pocket."},
    {.key = "one_based",
     .type = OPTION_BOOL,
     .flags = "--one-based",
     .off_flags = "--zero-based",
     .parameter = "one_based",
     .fallback = "true",
     .help = "Count the model indices from 1.",
     .brief = "For model_indices."},
    {.key = "radius_freeze",
     .type = OPTION_REAL,
     .traits = OPTION_NOT_NEGATIVE,
     .flags = "--radius-freeze --movable-cutoff",
     .parameter = "radius_freeze",
     .fallback = "8.0",
     .unit = "Å",
     .help = "Residues with an atom within this distance of the QM region are movable, and the "
             "rest are frozen.",
     .brief = "Reach of the movable layer."},
    {0},
};

const Command command_define_layer = {
    .name = "define-layer",
    .summary = "Mark the QM, movable and frozen layers in a PDB file's B-factors.",
    .tables = (const Option *const[]){options, options_source, options_general, NULL},
    .tool = "define_layer",
    .tool_also = "parm7 frame",
    .tool_title = "Define ONIOM layers",
    .tool_description =
        "Write the ONIOM layers into the B-factors of a solvated structure: 0 for the QM region, "
        "10 for movable MM atoms, 20 for frozen ones. Cut only single, non-polar bonds such as "
        "C-C. For a dry structure use make_droplet instead.",
};
