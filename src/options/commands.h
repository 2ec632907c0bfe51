/* The option tables of every subcommand. */
#pragma once

#include "options/option.h"

extern const Command command_serve, command_runs, command_doctor, command_config,
    command_completion, command_install_backend;
/* No subcommand: what the library's calculator takes. */
extern const Command command_calculator;
#define CLIENT_NAMES "claude-desktop claude-code cursor vscode codex windsurf gemini"
/* Where and how a calculation runs: the server's defaults, some of which a call may replace. */
extern const Option options_execution[];

/* Each name has its table, command_<name>, and its function in cli/, run_<name>. */
// clang-format off
#define MLMM_COMMANDS(X)                                                                           \
    X(inspect) X(fix_altloc) X(add_elem_info) X(mm_parm) X(droplet) X(extract) X(define_layer) X(check) X(oniom_export)  \
    X(oniom_import) X(sp) X(opt) X(tsopt) X(irc) X(freq) X(path_opt) X(path_search) X(all) X(dft)  \
    X(scan) X(scan2d) X(scan3d) X(md) X(pmf) X(residues) X(screen) X(trj2fig) X(energy_diagram) X(bond_summary)
// clang-format on

#define DECLARE_COMMAND(name) extern const Command command_##name;
MLMM_COMMANDS(DECLARE_COMMAND)

/* The subcommands of `mlmm`, ended by NULL. */
extern const Command *const mlmm_commands[];

/* Tables that several subcommands share. */
extern const Option options_general[];
extern const Option options_stage[];
extern const Option options_sharing[];
extern const Option options_source[];
extern const Option options_system[];
extern const Option options_level[];
extern const Option options_restraints[];
extern const Option options_sampling[]; /* of every run of dynamics; hides rows of options_level */
extern const Option options_minimiser[];
extern const Option options_search[];    /* goes with options_minimiser */
extern const Option options_curvature[]; /* how second derivatives are taken and judged */
extern const Option options_hessian_files[];
extern const Option options_hessian[]; /* over which atoms; goes with options_curvature */
extern const Option options_flatten[];
extern const Option options_bonds[];  /* the rule for bond changes */
extern const Option options_pocket[]; /* which residues an active site takes, and their trimming */
extern const Option options_topology[];
extern const Option options_topology_stage[]; /* the same, as `all` spells them */
extern const Option options_dft[];
extern const Option options_dft_stage[]; /* the same, as `all` spells them */
extern const Option options_refine[];    /* goes with options_level */

/* The default functionals and bases: for energies alone, and where gradients are needed. */
#define SINGLE_POINT_DFT "wb97m-v/def2-tzvpd"
#define GRADIENT_DFT "m062x-d3zero/def2-svp"

#define ALTLOC_ROW                                                                                 \
    {.key = "altloc",                                                                              \
     .type = OPTION_TEXT,                                                                          \
     .traits = OPTION_RARE,                                                                        \
     .flags = "--altloc",                                                                          \
     .parameter = "altloc",                                                                        \
     .help = "Take these alternate locations, in place of the most occupied: A:502=B,A:25=B.",     \
     .brief = "As A:502=B."}

#define BACKEND_NAMES "gfn2 gfn1 uma orb mace aimnet2 dft"
#define PRESETS "gau_loose gau gau_tight gau_vtight baker never"
#define THRESH_ROW(preset)                                                                         \
    {.key = "thresh",                                                                              \
     .type = OPTION_CHOICE,                                                                        \
     .flags = "--thresh",                                                                          \
     .yaml = "opt.thresh",                                                                         \
     .parameter = "thresh",                                                                        \
     .fallback = (preset),                                                                         \
     .choices = PRESETS,                                                                           \
     .help = "The convergence criteria for forces and steps.",                                     \
     .brief = "Convergence criteria."}
#define FRAME_ROW                                                                                  \
    {.key = "frame",                                                                               \
     .type = OPTION_INT,                                                                           \
     .traits = OPTION_RARE,                                                                        \
     .flags = "--frame",                                                                           \
     .parameter = "frame",                                                                         \
     .help = "The frame or model of the input to use, counted from 1; -1 is the last.",            \
     .brief = "From 1; -1 is the last."}
#define MODEL_ROW(its_traits)                                                                      \
    {.key = "model",                                                                               \
     .type = OPTION_TEXT,                                                                          \
     .traits = (its_traits),                                                                       \
     .flags = "--model",                                                                           \
     .parameter = "model",                                                                         \
     .help = "The QM region by names, such as \"CHO, ARG 203 sidechain, water within 3 of CHO\". " \
             "\"auto\" takes the groups of the reacting atoms with any metal's first shell, and "  \
             "\"auto ZN\" those of the atoms named. With a topology it gives the charge too.",     \
     .brief = "The QM region: \"LIG, ARG A:90 sidechain, auto SER 195 atoms OG\"."}
/* Takes a later table's option from a command that has no use for it: nothing can set this row. */
#define WITHDRAWN_ROW(its_key, its_type) {.key = (its_key), .type = (its_type)}
#define OUT_DIR_ROW(directory)                                                                     \
    {.key = "out_dir",                                                                             \
     .type = OPTION_PATH,                                                                          \
     .flags = "-o --out-dir",                                                                      \
     .fallback = (directory),                                                                      \
     .help = "The directory for the results."}
