#include "options/commands.h"

static const Option profile_options[] = {
    {.key = "input",
     .type = OPTION_PATH,
     .traits = OPTION_REQUIRED,
     .flags = "-i --input",
     .parameter = "input_trj_xyz",
     .help = "An XYZ trajectory with the energy in each frame's comment line, in hartree unless "
             "that names a unit or is extended XYZ."},
    {.key = "output",
     .type = OPTION_LIST,
     .traits = OPTION_TOOL_NEEDS | OPTION_GROUPED | OPTION_POSITIONAL,
     .flags = "-o --out --output",
     .parameter = "output_png",
     .help = "The file to write: .png, .jpg, .jpeg, .svg, .pdf, .html (interactive) or .csv. The "
             "command line takes several, and writes energy.png by default.",
     .brief = "The file to write: .png, .jpg, .svg, .pdf, .html or .csv."},
    {.key = "unit",
     .type = OPTION_CHOICE,
     .flags = "--unit",
     .parameter = "unit",
     .fallback = "kcal",
     .choices = "kcal hartree",
     .help = "The unit of the energy axis: kcal/mol or hartree."},
    {.key = "reference",
     .type = OPTION_TEXT,
     .flags = "-r --reference",
     .parameter = "reference",
     .fallback = "init",
     .help = "The zero of energy: init (the leftmost frame), none (absolute energies), or the "
             "number of a frame, from 0."},
    {.key = "reverse_x",
     .type = OPTION_BOOL,
     .flags = "--reverse-x",
     .parameter = "reverse_x",
     .fallback = "false",
     .help = "Put the last frame on the left."},
    {.key = "charge",
     .type = OPTION_INT,
     .flags = "-q --charge",
     .help = "Compute the energies anew, with every atom at the high level and this net charge (0 "
             "if only -m is given)."},
    {.key = "multiplicity",
     .type = OPTION_INT,
     .traits = OPTION_POSITIVE,
     .flags = "-m --multiplicity",
     .help = "Compute the energies anew, with this spin multiplicity (1 if only -q is given)."},
    {.key = "backend",
     .type = OPTION_TEXT,
     .flags = "-b --backend",
     .help = "The high level for -q and -m, as in `mlmm sp`."},
    {.key = "backend_model",
     .type = OPTION_TEXT,
     .traits = OPTION_ADVANCED,
     .flags = "--backend-model",
     .needs = "charge multiplicity",
     .help = "Its model, as in `mlmm sp`."},
    {.key = "calc_file",
     .type = OPTION_PATH,
     .traits = OPTION_ADVANCED,
     .flags = "--calc-file",
     .needs = "charge multiplicity",
     .help = "An ASE calculator in its place, as in `mlmm sp`."},
    {0},
};

const Command command_trj2fig = {
    .name = "trj2fig",
    .summary = "Plot the energies of an XYZ trajectory.",
    .tables = (const Option *const[]){profile_options, options_general, NULL},
    .tool = "plot_trajectory",
    .tool_title = "Plot an energy profile",
    .tool_description =
        "Plot energy against frame for a *_trj.xyz file from a scan, path, IRC or optimisation, "
        "and "
        "see the picture. The energies are read from the frames' comment lines. The "
        "suffix of output_png picks the format (png, jpg, svg, pdf, html or csv); the picture "
        "comes "
        "back whichever it is. summary.highest and summary.lowest give those frames (from 0) and "
        "their plotted values. Takes under a second.",
    .tool_returns_image = true,
};

static const Option diagram_options[] = {
    {.key = "input",
     .type = OPTION_LIST,
     .traits = OPTION_REQUIRED | OPTION_GROUPED,
     .flags = "-i --input",
     .parameter = "energies",
     .help = "Two or more energies, drawn as given: numbers, or a list such as \"[0, 12.5, 4.3]\".",
     .brief = "Two or more, as \"[0, 12.5, 4.3]\"."},
    {.key = "output",
     .type = OPTION_PATH,
     .traits = OPTION_TOOL_NEEDS,
     .flags = "-o --output",
     .parameter = "output_png",
     .help = "The file to write: .png, .jpg, .jpeg, .svg or .pdf. On the command line, "
             "energy_diagram.png by default.",
     .brief = "The file to write: .png, .jpg, .svg or .pdf."},
    {.key = "label_x",
     .type = OPTION_LIST,
     .traits = OPTION_GROUPED,
     .flags = "--label-x",
     .parameter = "labels[]",
     .help = "One name for each level, or one list such as \"['R', 'TS', 'P']\". S1, S2, ... by "
             "default.",
     .brief = "One name for each level."},
    {.key = "label_y",
     .type = OPTION_TEXT,
     .flags = "--label-y",
     .parameter = "label_y",
     .fallback = "ΔE (kcal/mol)",
     .help = "The title of the energy axis."},
    {.key = "out_json",
     .type = OPTION_BOOL,
     .flags = "--out-json",
     .fallback = "false",
     .help = "Write the summary as result.json and summary.json, beside the picture."},
    {0},
};

const Command command_energy_diagram = {
    .name = "energy-diagram",
    .summary = "Draw an energy level diagram from numbers.",
    .tables = (const Option *const[]){diagram_options, options_general, NULL},
    .tool = "plot_energy_diagram",
    .tool_title = "Draw an energy diagram",
    .tool_description =
        "Draw a level diagram of a reaction (reactant, transition states, intermediates, product) "
        "and see "
        "the "
        "picture. The energies are drawn as given, so subtract the reactant's and convert first (1 "
        "hartree = 627.509 kcal/mol), or change label_y. The suffix of output_png picks the format "
        "(png, jpg, svg or pdf); the picture comes back whichever it is. Takes under a second.",
    .tool_returns_image = true,
};
