#include "options/commands.h"

static const Option files[] = {
    {.key = "input",
     .type = OPTION_LIST,
     .traits = OPTION_REQUIRED | OPTION_GROUPED,
     .flags = "-i --input",
     .parameter = "complex_pdb",
     .help = "The whole system, with hydrogens, as a PDB or mmCIF file. Several must have the same "
             "atoms, and get one selection.",
     .brief = "The whole system, with hydrogens: PDB or mmCIF."},
    {.key = "center",
     .type = OPTION_TEXT,
     .traits = OPTION_REQUIRED,
     .flags = "-c --center",
     .parameter = "ligand_id",
     .help = "The residues at the centre: names (GPP,SAM), numbers (123, A:123, A:123B), or a PDB "
             "file of their atoms."},
    {.key = "output",
     .type = OPTION_LIST,
     .traits = OPTION_TOOL_NEEDS | OPTION_GROUPED,
     .flags = "-o --output",
     .parameter = "output_pdb",
     .help = "The pocket's PDB file: one for all inputs, or one for each. On the command line, "
             "pocket.pdb or pocket_<input>.pdb by default.",
     .brief = "The pocket's PDB file."},
    {.key = "ligand_charge",
     .type = OPTION_TEXT,
     .flags = "-l --ligand-charge",
     .parameter = "ligand_charge",
     .help = "The total charge of the unknown residues, or a map such as GPP:-3,SAM:1."},
    {.key = "out_json",
     .type = OPTION_BOOL,
     .flags = "--out-json",
     .fallback = "false",
     .help = "Write the summary as result.json and summary.json, beside the output."},
    {0},
};

const Option options_pocket[] = {
    {.key = "radius",
     .type = OPTION_REAL,
     .traits = OPTION_NOT_NEGATIVE | OPTION_TOOL_NEEDS,
     .flags = "-r --radius",
     .parameter = "radius_angstrom",
     .fallback = "2.6",
     .unit = "Å",
     .help =
         "Take the residues with any atom this near an atom of the centre, hydrogens included."},
    {.key = "radius_het2het",
     .type = OPTION_REAL,
     .traits = OPTION_NOT_NEGATIVE,
     .flags = "--radius-het2het",
     .fallback = "0",
     .unit = "Å",
     .help = "A second radius, between atoms that are neither carbon nor hydrogen."},
    {.key = "include_h2o",
     .type = OPTION_BOOL,
     .flags = "--include-h2o",
     .parameter = "include_h2o",
     .fallback = "true",
     .help = "Take waters that are in contact."},
    {.key = "exclude_backbone",
     .type = OPTION_BOOL,
     .flags = "--exclude-backbone",
     .parameter = "exclude_backbone",
     .fallback = "false",
     .help = "Take only the side chains of amino acids outside the centre."},
    {.key = "add_linkh",
     .type = OPTION_BOOL,
     .traits = OPTION_RARE,
     .flags = "--add-linkh",
     .parameter = "add_linkh",
     .fallback = "false",
     .help = "Cap the cut bonds with hydrogens, for a cluster model. ONIOM places its own."},
    {.key = "selected_resn",
     .type = OPTION_TEXT,
     .flags = "--selected-resn",
     .parameter = "selected_resn",
     .help = "More residues to take, such as A:123,B:45."},
    {.key = "modified_residue",
     .type = OPTION_TEXT,
     .traits = OPTION_ADVANCED,
     .flags = "--modified-residue",
     .help = "Residues to treat as amino acids, with their charges: HD1,SEP:-2."},
    {0},
};

const Command command_extract = {
    .name = "extract",
    .summary = "Cut out the active site that defines the QM region.",
    .tables = (const Option *const[]){files, options_source, options_pocket, options_general, NULL},
    .tool = "extract_pocket",
    .tool_also = "add_linkh parm7 frame",
    .tool_title = "Cut out an active site",
    .tool_description =
        "Cut the residues around a ligand out of a structure with hydrogens (use the PDB file that "
        "prepare_amber_topology wrote), trimming amino acids at C-C and backbone bonds, and work "
        "out the pocket's charge. Give the output to define_layer as model_pdb, and "
        "summary.total_charge to calculations as the charge. A radius of 2.6 Å takes every residue "
        "that touches the ligand, often 200 atoms or more; 2.0 Å with exclude_backbone takes about "
        "its hydrogen-bonded side chains, and 0 the ligand alone. If a ligand occurs more than "
        "once, name one copy, as A:123. Takes under a second. Read summary.warnings.",
};
