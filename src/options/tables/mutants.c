/* The commands that start from a finished `mlmm all`, and ask what its residues do. */
#include "options/commands.h"

static const Option earlier_run[] = {
    {.key = "from",
     .type = OPTION_PATH,
     .traits = OPTION_REQUIRED,
     .flags = "--from",
     .parameter = "from_dir",
     .help = "The result directory of an `mlmm all`, which gives the model, the layers, the level "
             "and the conformers.",
     .brief = "The out_dir of run_full_pipeline."},
    {.key = "input",
     .type = OPTION_PATH,
     .traits = OPTION_ADVANCED,
     .flags = "-i --input",
     .help = "This is refused, because --from gives the structures."},
    {0},
};

static const Option residues[] = {
    OUT_DIR_ROW("result_residues"),
    {.key = "recompute",
     .type = OPTION_INT,
     .traits = OPTION_NOT_NEGATIVE,
     .flags = "--recompute",
     .parameter = "recompute",
     .fallback = "20",
     .help = "How many of the leading residues are recomputed self-consistently."},
    {0},
};

const Command command_residues = {
    .name = "residues",
    .summary = "Find what each residue's charges contribute to a barrier.",
    .tables = (const Option *const[]){earlier_run, residues, options_system, options_level,
                                      options_bonds, options_stage, options_general, NULL},
    .is_stage = true,
    .always_summary = true,
    .tool = "analyse_residues",
    .tool_title = "Which residues lower the barrier",
    .tool_description =
        "Ranks every residue by what its side chain's charges do to the barrier of a finished "
        "run_full_pipeline, in seconds. A positive delta_barrier_kcal means that the barrier is "
        "higher without them, so the residue catalyses. It also gives the electric field along "
        "the reacting bonds. Test the leading residues with screen_mutants.",
    .tool_returns_image = true,
};

static const Option screen[] = {
    {.key = "mutations",
     .type = OPTION_LIST,
     .traits = OPTION_GROUPED,
     .flags = "--mutations",
     .parameter = "mutations",
     .help = "The variants, such as R90A,E78Q+R90K. A chain goes before a mutation, as in A:R90A. "
             "Three-letter names work too, and choose a protonation state: E78GLH.",
     .brief = "Such as R90A,A:E78Q+A:R90K. Those of earlier calls with this out_dir are kept."},
    {.key = "alanine_scan",
     .type = OPTION_BOOL,
     .flags = "--alanine-scan",
     .parameter = "alanine_scan",
     .fallback = "false",
     .help = "Add the mutation to alanine of each side chain near the QM region."},
    {.key = "site_radius",
     .type = OPTION_REAL,
     .traits = OPTION_POSITIVE,
     .flags = "--site-radius",
     .fallback = "3",
     .needs = "alanine_scan",
     .unit = "Å",
     .help = "How near an atom of such a side chain must come to one of the QM region."},
    OUT_DIR_ROW("result_screen"),
    {0},
};

const Command command_screen = {
    .name = "screen",
    .summary = "Build mutants, and compare their barriers with the wild type's.",
    .tables =
        (const Option *const[]){earlier_run, screen, options_system, options_level, options_bonds,
                                options_sharing, options_stage, options_general, NULL},
    .parts = (const Command *const[]){&command_tsopt, &command_irc, &command_opt, NULL},
    .is_stage = true,
    .always_summary = true,
    .tool = "screen_mutants",
    .tool_title = "Barriers of mutants",
    .tool_description =
        "Builds mutants of a finished run_full_pipeline, verifies each one's transition state in "
        "every conformer of that run, and ranks them by the change of the barrier, with its error. "
        "Five conformers give errors of about 0.5 kcal/mol. With 25 QM atoms each variant takes "
        "about 10 s a conformer. Report each variant's verdict.",
    .tool_returns_image = true,
};
