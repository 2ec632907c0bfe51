#include "options/commands.h"

static const Option shared_options[] = {
    {.key = "one_based",
     .type = OPTION_BOOL,
     .traits = OPTION_ADVANCED,
     .flags = "--one-based",
     .off_flags = "--zero-based",
     .fallback = "true",
     .help = "Count the atoms of the scan lists from 1. The key one_based in a scan file overrides "
             "this."},
    {.key = "max_step_size",
     .type = OPTION_REAL,
     .traits = OPTION_POSITIVE,
     .flags = "--max-step-size",
     .parameter = "max_step_size",
     .fallback = "0.20",
     .unit = "Å",
     .help = "The largest change of a distance from one point to the next.",
     .brief = "Per point."},
    {.key = "max_angle_step_size",
     .type = OPTION_REAL,
     .traits = OPTION_POSITIVE,
     .flags = "--max-angle-step-size",
     .fallback = "5",
     .unit = "°",
     .help = "The largest change of an angle from one point to the next."},
    {.key = "max_dihedral_step_size",
     .type = OPTION_REAL,
     .traits = OPTION_POSITIVE,
     .flags = "--max-dihedral-step-size",
     .fallback = "10",
     .unit = "°",
     .help = "The largest change of a torsion from one point to the next."},
    {.key = "bias_k",
     .type = OPTION_REAL,
     .traits = OPTION_POSITIVE,
     .flags = "--bias-k --restraint-k",
     .yaml = "bias.k",
     .fallback = "300",
     .unit = "eV/Å²",
     .help = "The force constant k of the restraints, in E = k (r - target)² / 2. For angles it is "
             "in eV/rad²."},
    {.key = "relax_max_cycles",
     .type = OPTION_INT,
     .traits = OPTION_POSITIVE,
     .flags = "--relax-max-cycles",
     .parameter = "relax_max_cycles",
     .help = "The maximum number of cycles for each point. It overrides --max-cycles.",
     .brief = ""},
    {.key = "max_cycles",
     .type = OPTION_INT,
     .traits = OPTION_POSITIVE | OPTION_ADVANCED,
     .flags = "--max-cycles",
     .yaml = "opt.max_cycles",
     .fallback = "10000",
     .help = "The maximum number of cycles for each point. Each costs one high-level gradient."},
    {.key = "preopt",
     .type = OPTION_BOOL,
     .flags = "--preopt",
     .parameter = "preopt",
     .fallback = "false",
     .help = "Minimise the input without restraints first. Use it unless the input is a minimum "
             "already.",
     .brief = "Minimise the input first."},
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
     .help = "The number of steps that L-BFGS remembers, including those of earlier points."},
    {.key = "print_every",
     .type = OPTION_INT,
     .traits = OPTION_POSITIVE | OPTION_ADVANCED,
     .flags = "--print-every",
     .yaml = "opt.print_every",
     .fallback = "1",
     .help = "The number of cycles between the rows that -v 3 prints for each point."},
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
     .brief =
         "Distances to drive together, to targets in Å: \"[(12,45,1.5),('TYR,285,OH',9,3.0)]\". A "
         "list of lists is stages. Also (i,j,start,end), ('angle',i,j,k,°), ('torsion',i,j,k,l,°), "
         "('difference',i,j,k,l,Å)."},
    OUT_DIR_ROW("result_scan"),
    {.key = "endopt",
     .type = OPTION_BOOL,
     .flags = "--endopt",
     .parameter = "endopt",
     .fallback = "false",
     .help = "Minimise without restraints at the end of each stage.",
     .brief = "Minimise after each stage."},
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
        "Run a relaxed scan: drive distances step by step and minimise all else, to make a product "
        "or a guess of the transition state. A point takes about a second for 25 QM atoms. An atom "
        "is its position in the file, from 1, or 'RESIDUE,NUMBER,NAME'.",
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
     .brief = "Layered PDB, or XYZ."},
    {.key = "scan_lists",
     .type = OPTION_LIST,
     .traits = OPTION_TOOL_NEEDS | OPTION_GROUPED,
     .flags = "-s --scan-lists",
     .parameter = "scan_lists",
     .help = "One (i,j,low,high) for each axis, in Å, as \"[(1,5,1.4,3.0),...]\" or a YAML or JSON "
             "file. Atoms are positions in the file, from 1, or selectors such as 'TYR,285,CA'.",
     .brief = "(i,j,low,high) in Å for each axis: \"[(12,'TYR,285,OH',1.4,3.0),...]\"."},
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
     .help = "The low end of the colour range. By default it is the lowest point."},
    {.key = "zmax",
     .type = OPTION_REAL,
     .flags = "--zmax",
     .unit = "kcal/mol",
     .help = "The high end of the colour range. By default it is the highest point."},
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

const Command command_scan2d = {
    .name = "scan2d",
    .summary = "Map the relaxed energy over a grid of two distances.",
    .tables = GRID_TABLES("result_scan2d"),
    .is_stage = true,
    .tool = "scan_2d",
    .tool_title = "Map two distances",
    .tool_description = "Map the relaxed energy over a grid of two distances, to see whether two "
                        "bonds change together or in turn. A point takes a second or two of one "
                        "core for 25 QM atoms, and a grid may have up to 10,000 points.",
};

const Command command_scan3d = {
    .name = "scan3d",
    .summary = "Map the relaxed energy over a grid of three distances.",
    .tables = GRID_TABLES("result_scan3d"),
    .is_stage = true,
    .tool = "scan_3d",
    .tool_title = "Map three distances",
    .tool_description = "Map the relaxed energy over a grid of three distances, to see in which "
                        "order three bonds form or break. A point takes a second or two of one "
                        "core for 25 QM atoms, and a grid may have up to 10,000 points.",
};
