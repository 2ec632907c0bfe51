#include "options/commands.h"

static const Option options[] = {
    {.key = "input",
     .type = OPTION_PATH,
     .traits = OPTION_REQUIRED,
     .flags = "-i --input",
     .parameter = "input_pdb",
     .help = "The whole system as a PDB or mmCIF file.",
     .brief = "PDB or mmCIF."},
    {.key = "out_prefix",
     .type = OPTION_PATH,
     .traits = OPTION_TOOL_NEEDS,
     .flags = "-o --out-prefix",
     .parameter = "output_prefix",
     .help = "The prefix of the files <prefix>.parm7, .rst7 and .pdb. On the command line it is "
             "the input's stem by default.",
     .brief = "Of .parm7, .rst7 and .pdb."},
    {.key = "ligand_charge",
     .type = OPTION_TEXT,
     .flags = "-l --ligand-charge",
     .parameter = "ligand_charge",
     .help = "The charges of ligands and metal ions: GPP:-3,SAM:1,FE:2. Others get what their "
             "hydrogens or the pH imply.",
     .brief = "As GPP:-3,FE:2. Default: from hydrogens or pH."},
    {.key = "add_h",
     .type = OPTION_BOOL,
     .flags = "--add-h",
     .parameter = "add_h",
     .fallback = "false",
     .help = "Add the missing hydrogens, with protonation states chosen from bound metals, "
             "catalytic triads and PROPKA's pKa values.",
     .brief = "Add hydrogens."},
    {.key = "ph",
     .type = OPTION_REAL,
     .flags = "--ph",
     .parameter = "ph",
     .fallback = "7.0",
     .needs = "add_h",
     .help = "The pH at which hydrogens are added. A residue named HID, HIE, HIP, ASH, GLH, LYN or "
             "CYM keeps that state.",
     .brief = "For add_h."},
    {.key = "flip",
     .type = OPTION_BOOL,
     .traits = OPTION_RARE,
     .flags = "--flip",
     .parameter = "flip",
     .fallback = "true",
     .needs = "add_h",
     .help = "Turn over each side chain of Asn, Gln and His that has no hydrogens, and that makes "
             "clearly better hydrogen bonds or binds a metal the other way round.",
     .brief = "Asn, Gln, His."},
    {.key = "assembly",
     .type = OPTION_BOOL,
     .traits = OPTION_RARE,
     .flags = "--assembly",
     .parameter = "assembly",
     .fallback = "true",
     .needs = "add_h",
     .help = "Add each symmetry copy of a chain that the entry's biological assembly has, and that "
             "touches a ligand or a metal.",
     .brief = "Add symmetry copies at sites."},
    {.key = "chains",
     .type = OPTION_TEXT,
     .flags = "--chains",
     .parameter = "chains",
     .help = "Keep only these chains, with their ligands and waters: A,B,C.",
     .brief = "Keep only these: A,B."},
    {.key = "drop",
     .type = OPTION_TEXT,
     .flags = "--drop",
     .parameter = "drop",
     .help = "Leave out these residues, by name or number: SO4,GOL,B:201. An amino acid's name "
             "means only its free copies.",
     .brief = "Leave out: SO4,GOL,B:201."},
    ALTLOC_ROW,
    {.key = "keep",
     .type = OPTION_TEXT,
     .flags = "--keep",
     .parameter = "keep",
     .help = "Keep only these atoms, named as for --model, for a reference reaction in water. Each "
             "cut C-C bond gets a hydrogen, and the residues that are cut become the free "
             "molecules FR1, FR2 and so on.",
     .brief =
         "Only these, as free molecules for a reference in water: \"LIG, ASP A:124 sidechain\"."},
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
     .help = "The protein force field: ff19SB with OPC3 water, or ff14SB with TIP3P.",             \
     .brief = ""},                                                                                 \
        {.key = "ligand",                                                                          \
         .type = OPTION_LIST,                                                                      \
         .traits = OPTION_RARE,                                                                    \
         .flags = "--ligand",                                                                      \
         .parameter = "ligands[]",                                                                 \
         .help = "Define a residue, as NAME=SMILES or NAME=FILE (.sdf, .mol, .cif). The PDB's "    \
                 "own ligands need no definition.",                                                \
         .brief = "NAME=SMILES or NAME=FILE (.sdf, .mol, .cif)."},                                 \
        {.key = "states",                                                                          \
         .type = OPTION_TEXT,                                                                      \
         .traits = OPTION_RARE,                                                                    \
         .flags = "--states",                                                                      \
         .parameter = "states",                                                                    \
         .help = "Set protonation states, as in A:57=HIP,A:102=ASH,A:301=OH. HIS is a neutral "    \
                 "histidine in whichever tautomer suits its neighbours.",                          \
         .brief = "As A:57=HIS (neutral),A:9=HIP,A:102=ASH,A:301=OH."},                            \
        {.key = "template",                                                                        \
         .type = OPTION_LIST,                                                                      \
         .traits = OPTION_GROUPED,                                                                 \
         .flags = "--template",                                                                    \
         .parameter = "templates[]",                                                               \
         .help = "Your own residue templates (.mol2, .lib, .off, .prepi, .prepc), which override " \
                 "the force field's.",                                                             \
         .brief = ".mol2, .lib or .prepi."},                                                       \
        {.key = "frcmod",                                                                          \
         .type = OPTION_LIST,                                                                      \
         .traits = OPTION_GROUPED,                                                                 \
         .flags = "--frcmod",                                                                      \
         .parameter = "frcmods[]",                                                                 \
         .help = "Your own parameter files, which override the force field's.",                    \
         .brief = ""},                                                                             \
        {.key = "ligand_mult",                                                                     \
         .type = OPTION_TEXT,                                                                      \
         .traits = OPTION_RARE | OPTION_ADVANCED,                                                  \
         .flags = FLAGS("ligand-mult"),                                                            \
         .parameter = "ligand_mult",                                                               \
         .help = "The multiplicities of ligands, as a map. Others are singlets.",                  \
         .brief = "As HEM:2."},                                                                    \
        {.key = "relax_ligands",                                                                   \
         .type = OPTION_BOOL,                                                                      \
         .traits = OPTION_RARE | OPTION_ADVANCED,                                                  \
         .flags = "--relax-ligands",                                                               \
         .parameter = "relax_ligands",                                                             \
         .fallback = "true",                                                                       \
         .help = "Compute the charges of every free ligand at its AM1 minimum, as AM1-BCC "        \
                 "prescribes, or of none, which is far quicker. By default only small ligands "    \
                 "are relaxed.",                                                                   \
         .brief = "At AM1; unset, only small ones."},                                              \
        {.key = "add_ter",                                                                         \
         .type = OPTION_BOOL,                                                                      \
         .traits = OPTION_RARE | OPTION_ADVANCED,                                                  \
         .flags = FLAGS("add-ter"),                                                                \
         .parameter = "add_ter",                                                                   \
         .fallback = "true",                                                                       \
         .help = "End a chain wherever a residue is not bonded to the next, and cap its gaps.",    \
         .brief = "Cap chain gaps."},                                                              \
        {.key = "keep_temp",                                                                       \
         .type = OPTION_BOOL,                                                                      \
         .traits = OPTION_RARE | OPTION_ADVANCED,                                                  \
         .flags = FLAGS("keep-temp"),                                                              \
         .parameter = "keep_temp",                                                                 \
         .fallback = "false",                                                                      \
         .help = "Keep AmberTools' files, in parm7build_* in the working directory.",              \
         .brief = ""},                                                                             \
        {0}

const Option options_topology[] = {TOPOLOGY_ROWS(PLAIN)};
const Option options_topology_stage[] = {TOPOLOGY_ROWS(ALSO_AUTO_MM)};

const Command command_mm_parm = {
    .name = "mm-parm",
    .summary = "Build an Amber topology with AmberTools, and add hydrogens.",
    .tables =
        (const Option *const[]){options, options_topology, options_source, options_general, NULL},
    .tool = "prepare_amber_topology",
    .tool_omits_output = true,
    .tool_also =
        "ligands[] states flip assembly altloc ligand_mult relax_ligands add_ter keep_temp",
    .tool_title = "Build an Amber topology",
    .tool_description = "Build the Amber topology (parm7) from a PDB or mmCIF file. For a raw "
                        "entry set add_h, choose one assembly with chains, and drop additives. "
                        "Metals, cofactors, the PDB's ligands, covalent links, alternate locations "
                        "and gaps need nothing more; define other ligands in `ligands`. Give "
                        "states for the residues that your mechanism needs charged or neutral.",
    .tool_reserved = "--out-prefix",
};
