#include "options/commands.h"

static const Option shared_options[] = {
    {.key = "one_based",
     .type = OPTION_BOOL,
     .traits = OPTION_ADVANCED,
     .flags = "--one-based",
     .off_flags = "--zero-based",
     .fallback = "true",
     .help = "Count the atoms of the scan lists from 1. A spec file's one_based wins."},
    {.key = "max_step_size",
     .type = OPTION_REAL,
     .traits = OPTION_POSITIVE,
     .flags = "--max-step-size",
     .parameter = "max_step_size",
     .fallback = "0.20",
     .unit = "Å",
     .help = "The most that a distance changes from one point to the next.",
     .brief = "Between two points."},
    {.key = "max_angle_step_size",
     .type = OPTION_REAL,
     .traits = OPTION_POSITIVE,
     .flags = "--max-angle-step-size",
     .fallback = "5",
     .unit = "°",
     .help = "The same for an angle."},
    {.key = "max_dihedral_step_size",
     .type = OPTION_REAL,
     .traits = OPTION_POSITIVE,
     .flags = "--max-dihedral-step-size",
     .fallback = "10",
     .unit = "°",
     .help = "The same for a torsion."},
    {.key = "bias_k",
     .type = OPTION_REAL,
     .traits = OPTION_POSITIVE,
     .flags = "--bias-k --restraint-k",
     .yaml = "bias.k",
     .fallback = "300",
     .unit = "eV/Å²",
     .help = "The restraints' k in E = k (r - target)² / 2; for angles, in eV/rad²."},
    {.key = "relax_max_cycles",
     .type = OPTION_INT,
     .traits = OPTION_POSITIVE,
     .flags = "--relax-max-cycles",
     .parameter = "relax_max_cycles",
     .help = "The most cycles for each point. It wins over --max-cycles.",
     .brief = "The most cycles for each point."},
    {.key = "max_cycles",
     .type = OPTION_INT,
     .traits = OPTION_POSITIVE | OPTION_ADVANCED,
     .flags = "--max-cycles",
     .yaml = "opt.max_cycles",
     .fallback = "10000",
     .help = "The most cycles for each point; each costs one high-level gradient."},
    {.key = "preopt",
     .type = OPTION_BOOL,
     .flags = "--preopt",
     .parameter = "preopt",
     .fallback = "false",
     .help = "Minimise the input freely first. Use it unless the input is a minimum already.",
     .brief = "Minimise the input first; set it unless that is done."},
    {.key = "dry_run",
     .type = OPTION_BOOL,
     .flags = "--dry-run",
     .fallback = "false",
     .help = "Check the inputs and print the atoms and distances that the scan lists name, but "
             "compute and write nothing."},
    {.key = "keep_last",
     .type = OPTION_INT,
     .traits = OPTION_POSITIVE,
     .yaml = "lbfgs.keep_last",
     .fallback = "24",
     .help = "The steps that L-BFGS remembers, those of earlier points included."},
    {.key = "print_every",
     .type = OPTION_INT,
     .traits = OPTION_POSITIVE | OPTION_ADVANCED,
     .flags = "--print-every",
     .yaml = "opt.print_every",
     .fallback = "1",
     .help = "Cycles between the rows that -v 3 prints for each point."},
    {0},
};

static const Option scan_options[] = {
    {.key = "scan_lists",
     .type = OPTION_LIST,
     .traits = OPTION_REQUIRED | OPTION_GROUPED,
     .flags = "-s --scan-lists",
     .parameter = "scan_lists",
     .help =
         "The distances to drive together, \"[(i,j,target),...]\" in Å, or a YAML or JSON file. "
         "Atoms are positions in the file, from 1, or selectors such as 'TYR,285,CA'. Several "
         "lists, or a list of lists, are successive stages. (i,j,start,end) scans both ways. "
         "('angle',i,j,k,target), ('torsion',i,j,k,l,target) and ('difference',i,j,k,l,target) "
         "drive an angle or a torsion in degrees, or r(i,j) - r(k,l).",
     .brief = "Distances to drive together, and their targets in Å: "
              "\"[(12,45,1.5),('TYR,285,OH',9,3.0)]\". An atom is its position in the file, from "
              "1, or 'RESIDUE,NUMBER,NAME' in quotes. A list of such lists is successive stages; "
              "(i,j,start,end) scans both ways. Also ('angle',i,j,k,°), ('torsion',i,j,k,l,°), "
              "('difference',i,j,k,l,Å)."},
    OUT_DIR_ROW("result_scan"),
    {.key = "endopt",
     .type = OPTION_BOOL,
     .flags = "--endopt",
     .parameter = "endopt",
     .fallback = "false",
     .help = "Minimise freely at the end of each stage."},
    {.key = "dump",
     .type = OPTION_BOOL,
     .traits = OPTION_ADVANCED,
     .flags = "--dump",
     .yaml = "opt.dump",
     .fallback = "false",
     .help = "Keep every cycle of every point too, as optimization_trj.xyz."},
    {0},
};

const Command command_scan = {
    .name = "scan",
    .summary = "Drive distances in stages, relaxing everything else.",
    .tables = (const Option *const[]){options_system, scan_options, shared_options, options_level,
                                      options_minimiser, options_search, options_bonds,
                                      options_stage, options_general, NULL},
    .is_stage = true,
    .tool = "scan_1d",
    .tool_also = "opt_mode embedcharge_cutoff",
    .tool_title = "Scan distances",
    .tool_description =
        "Drive distances step by step and relax all else, to make a product or a guess of the "
        "transition state. A step takes about a second for 25 QM atoms. Check converged and "
        "bond_changes in "
        "summary.stages, and summary.warnings. out_dir holds stage_01/result.xyz (the end) and "
        "highest.xyz (the top, not yet a transition state), each with a .pdb, and "
        "scan_profile.png.",
};

static const Option grid_options[] = {
    {.key = "input",
     .type = OPTION_PATH,
     .traits = OPTION_TOOL_NEEDS,
     .flags = "-i --input",
     .parameter = "input_pdb",
     .help =
         "The whole system, as for `scan`: a layered PDB file, an XYZ file or an Amber restart. "
         "Needed unless --csv is given.",
     .brief = "The whole system, with hydrogens: a layered PDB file (define_layer), or XYZ."},
    {.key = "scan_lists",
     .type = OPTION_LIST,
     .traits = OPTION_TOOL_NEEDS | OPTION_GROUPED,
     .flags = "-s --scan-lists",
     .parameter = "scan_lists",
     .help = "One (i,j,low,high) for each axis, in Å, as \"[(1,5,1.4,3.0),...]\" or a YAML or JSON "
             "file. Atoms are positions in the file, from 1, or selectors such as 'TYR,285,CA'.",
     .brief = "One (i,j,low,high) for each axis, in Å: \"[(12,45,1.4,3.0),...]\". An atom is its "
              "position in the file, from 1, or 'RESIDUE,NUMBER,NAME' in quotes."},
    THRESH_ROW("baker"),
    {.key = "baseline",
     .type = OPTION_CHOICE,
     .flags = "--baseline",
     .fallback = "min",
     .choices = "min first",
     .help = "The zero of relative energies: the lowest point, or the first."},
    {.key = "zmin",
     .type = OPTION_REAL,
     .flags = "--zmin",
     .unit = "kcal/mol",
     .help = "The low end of the colour range; the lowest point by default."},
    {.key = "zmax",
     .type = OPTION_REAL,
     .flags = "--zmax",
     .unit = "kcal/mol",
     .help = "The high end of the colour range; the highest point by default."},
    {.key = "csv",
     .type = OPTION_PATH,
     .flags = "--csv",
     .help = "Compute nothing, but plot this surface.csv again."},
    {.key = "dump",
     .type = OPTION_BOOL,
     .traits = OPTION_ADVANCED,
     .flags = "--dump",
     .yaml = "opt.dump",
     .fallback = "false",
     .help = "Keep each line of points along the last axis as a trajectory."},
    {0},
};

#define GRID_TABLES(directory)                                                                     \
    (const Option *const[]) {                                                                      \
        grid_options, options_system, (const Option[]){OUT_DIR_ROW(directory), {0}},               \
            shared_options, options_level, options_minimiser, options_search, options_bonds,       \
            options_stage, options_sharing, options_general, NULL                                  \
    }

#define GRID_ADVICE                                                                                \
    "A point takes a second or two of one core for 25 QM atoms, and there may be 10,000. Check "   \
    "summary.n_unconverged and summary.warnings. out_dir holds surface.csv, each point's "         \
    "geometry under grid/, and "

const Command command_scan2d = {
    .name = "scan2d",
    .summary = "Map the relaxed energy over a grid of two distances.",
    .tables = GRID_TABLES("result_scan2d"),
    .is_stage = true,
    .tool = "scan_2d",
    .tool_title = "Map two distances",
    .tool_description = "Map the relaxed energy over a grid of two distances, to see whether two "
                        "bonds change together or in turn. " GRID_ADVICE "scan2d_map.png.",
};

const Command command_scan3d = {
    .name = "scan3d",
    .summary = "Map the relaxed energy over a grid of three distances.",
    .tables = GRID_TABLES("result_scan3d"),
    .is_stage = true,
    .tool = "scan_3d",
    .tool_title = "Map three distances",
    .tool_description = "Map the relaxed energy over a grid of three distances. " GRID_ADVICE
                        "the isosurfaces of scan3d_density.html.",
};
