#include "options/commands.h"

static const Option options[] = {
    {.key = "input",
     .type = OPTION_PATH,
     .traits = OPTION_REQUIRED,
     .flags = "-i --input",
     .parameter = "input_pdb",
     .help = "The whole system as a PDB or mmCIF file."},
    {.key = "output",
     .type = OPTION_PATH,
     .traits = OPTION_TOOL_NEEDS,
     .flags = "-o --output",
     .parameter = "output_pdb",
     .help = "The layered PDB file to write; on the command line, <input>_layered.pdb by default.",
     .brief = "The layered PDB file to write."},
    MODEL_ROW(0),
    {.key = "model_indices",
     .type = OPTION_ATOMS,
     .flags = "--model-indices",
     .parameter = "model_indices",
     .help = "The QM atoms by position in the file (not by serial number), such as 1,5,8-12."},
    {.key = "model_pdb",
     .type = OPTION_PATH,
     .flags = "--model-pdb",
     .parameter = "model_pdb",
     .help = "A PDB file of the QM atoms, matched by chain, residue and atom name. Indices win "
             "over it."},
    {.key = "one_based",
     .type = OPTION_BOOL,
     .flags = "--one-based",
     .off_flags = "--zero-based",
     .parameter = "one_based",
     .fallback = "true",
     .help = "Count the model indices from 1."},
    {.key = "radius_freeze",
     .type = OPTION_REAL,
     .traits = OPTION_NOT_NEGATIVE,
     .flags = "--radius-freeze --movable-cutoff",
     .parameter = "radius_freeze",
     .fallback = "8.0",
     .unit = "Å",
     .help = "Residues with an atom this near the QM region are movable, and the rest frozen."},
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
        "Write the layers that QM/MM (ONIOM) calculations need into a PDB file's B-factors: 0 for "
        "the QM region (the reacting atoms), 10 for movable MM atoms around it, 20 for frozen "
        "ones. Name the QM atoms by model or model_indices, or by model_pdb from extract_pocket; "
        "cut only "
        "single, non-polar bonds such as C-C. The output is the input of check_model and of every "
        "calculation.",
};
