#include "options/commands.h"

static const Option options[] = {
    {.key = "input",
     .type = OPTION_PATH,
     .traits = OPTION_REQUIRED,
     .flags = "-i --input",
     .parameter = "input_pdb",
     .help = "The whole system as a PDB or mmCIF file."},
    {.key = "out_prefix",
     .type = OPTION_PATH,
     .traits = OPTION_TOOL_NEEDS,
     .flags = "-o --out-prefix",
     .parameter = "output_prefix",
     .help = "Where <prefix>.parm7, .rst7 and .pdb go; on the command line, the input's stem by "
             "default.",
     .brief = "Where <prefix>.parm7, .rst7 and .pdb go."},
    {.key = "ligand_charge",
     .type = OPTION_TEXT,
     .flags = "-l --ligand-charge",
     .parameter = "ligand_charge",
     .help = "The charges of ligands and metal ions: GPP:-3,SAM:1,FE:2. Others get what their "
             "hydrogens or the pH imply."},
    {.key = "add_h",
     .type = OPTION_BOOL,
     .flags = "--add-h",
     .parameter = "add_h",
     .fallback = "false",
     .help =
         "Add the missing hydrogens, for the states that metals and PROPKA's pKa values call for."},
    {.key = "ph",
     .type = OPTION_REAL,
     .flags = "--ph",
     .parameter = "ph",
     .fallback = "7.0",
     .needs = "add_h",
     .help = "The pH for those hydrogens. A residue named HID, HIE, HIP, ASH, GLH, LYN or CYM "
             "keeps that state."},
    {.key = "chains",
     .type = OPTION_TEXT,
     .flags = "--chains",
     .parameter = "chains",
     .help = "Keep only these chains, with their ligands and waters: A,B,C."},
    {.key = "drop",
     .type = OPTION_TEXT,
     .flags = "--drop",
     .parameter = "drop",
     .help = "Leave out these residues, by name or number: SO4,GOL,B:201."},
    {0},
};

/* `mlmm all` has the same rows, some of them with mlmm-toolkit's spelling too. */
#define PLAIN(name) ("--" name)
#define ALSO_AUTO_MM(name) ("--" name " --auto-mm-" name)
#define TOPOLOGY_ROWS(FLAGS)                                                                       \
    {.key = "ff_set",                                                                              \
     .type = OPTION_CHOICE,                                                                        \
     .flags = FLAGS("ff-set"),                                                                     \
     .parameter = "ff_set",                                                                        \
     .choices = "ff19SB ff14SB",                                                                   \
     .fallback = "ff19SB",                                                                         \
     .help = "The protein force field: ff19SB with OPC3 water, or ff14SB with TIP3P."},            \
        {.key = "ligand",                                                                          \
         .type = OPTION_LIST,                                                                      \
         .traits = OPTION_RARE,                                                                    \
         .flags = "--ligand",                                                                      \
         .parameter = "ligands[]",                                                                 \
         .help = "What a residue is, as NAME=SMILES or NAME=FILE (.sdf, .mol, .cif). The PDB's "   \
                 "own ligands need none."},                                                        \
        {.key = "states",                                                                          \
         .type = OPTION_TEXT,                                                                      \
         .traits = OPTION_RARE,                                                                    \
         .flags = "--states",                                                                      \
         .parameter = "states",                                                                    \
         .help = "Protonation states of your choice: A:57=HIP,A:102=ASH,A:301=OH."},               \
        {.key = "template",                                                                        \
         .type = OPTION_LIST,                                                                      \
         .traits = OPTION_GROUPED,                                                                 \
         .flags = "--template",                                                                    \
         .parameter = "templates[]",                                                               \
         .help =                                                                                   \
             "Your own residue templates (.mol2, .lib, .off, .prepi, .prepc), which win over the " \
             "force field's."},                                                                    \
        {.key = "frcmod",                                                                          \
         .type = OPTION_LIST,                                                                      \
         .traits = OPTION_GROUPED,                                                                 \
         .flags = "--frcmod",                                                                      \
         .parameter = "frcmods[]",                                                                 \
         .help = "Your own parameter files, which win over the force field's."},                   \
        {.key = "ligand_mult",                                                                     \
         .type = OPTION_TEXT,                                                                      \
         .traits = OPTION_RARE | OPTION_ADVANCED,                                                  \
         .flags = FLAGS("ligand-mult"),                                                            \
         .parameter = "ligand_mult",                                                               \
         .help = "The multiplicities of ligands, as a map. Others are singlets."},                 \
        {.key = "relax_ligands",                                                                   \
         .type = OPTION_BOOL,                                                                      \
         .traits = OPTION_RARE | OPTION_ADVANCED,                                                  \
         .flags = "--relax-ligands",                                                               \
         .parameter = "relax_ligands",                                                             \
         .fallback = "true",                                                                       \
         .help =                                                                                   \
             "Take each free ligand's charges at its AM1 minimum, as AM1-BCC prescribes, or "      \
             "none's, which is far quicker. Unless this is given, only small ones are relaxed."},  \
        {.key = "add_ter",                                                                         \
         .type = OPTION_BOOL,                                                                      \
         .traits = OPTION_RARE | OPTION_ADVANCED,                                                  \
         .flags = FLAGS("add-ter"),                                                                \
         .parameter = "add_ter",                                                                   \
         .fallback = "true",                                                                       \
         .help = "End a chain wherever a residue is not bonded to the next, and cap its gaps."},   \
        {.key = "keep_temp",                                                                       \
         .type = OPTION_BOOL,                                                                      \
         .traits = OPTION_RARE | OPTION_ADVANCED,                                                  \
         .flags = FLAGS("keep-temp"),                                                              \
         .parameter = "keep_temp",                                                                 \
         .fallback = "false",                                                                      \
         .help = "Keep AmberTools' files, in parm7build_* in the working directory."},             \
        {0}

const Option options_topology[] = {TOPOLOGY_ROWS(PLAIN)};
const Option options_topology_stage[] = {TOPOLOGY_ROWS(ALSO_AUTO_MM)};

const Command command_mm_parm = {
    .name = "mm-parm",
    .summary = "Build an Amber topology with AmberTools, and add hydrogens.",
    .tables =
        (const Option *const[]){options, options_topology, options_source, options_general, NULL},
    .tool = "prepare_amber_topology",
    .tool_also = "ligands[] states ligand_mult relax_ligands add_ter keep_temp",
    .tool_title = "Build an Amber topology",
    .tool_description =
        "Build the Amber topology (parm7) that QM/MM calculations need, from a PDB or mmCIF file. "
        "For a raw crystal structure set add_h, choose one assembly with chains, and leave out "
        "additives with drop. Metals, cofactors such as haem, covalent ligands, modified residues "
        "and chain gaps need nothing more. A ligand that is not the PDB's own is best defined in "
        "ligands. Check each formula and charge in summary.ligands, each site's charge in "
        "summary.metals, summary.protonation and summary.warnings; correct them with ligand_charge "
        "and states. Go on with summary.pdb, which is in the topology's atom order.",
    .tool_reserved = "--out-prefix",
};
