#include "options/commands.h"

const Option options_refine[] = {
    {.key = "refine",
     .type = OPTION_TEXT,
     .flags = "--refine",
     .yaml = "refine.level",
     .parameter = "refine",
     .help = "An upper level to carry the result to, by learning how it differs from -b: dft, "
             "FUNCTIONAL/BASIS, another backend's name, or a Python file as for --calc-file.",
     .brief = "An upper level for the result: \"dft\", FUNCTIONAL/BASIS or a backend."},
    {.key = "refine_max_gradients",
     .type = OPTION_INT,
     .traits = OPTION_NOT_NEGATIVE,
     .flags = "--refine-max-gradients",
     .yaml = "refine.max_gradients",
     .fallback = "200",
     .needs = "refine config",
     .help = "The most gradients of the upper level that this run may take; with 0 it has only the "
             "training points of earlier runs."},
    {.key = "refine_dir",
     .type = OPTION_PATH,
     .traits = OPTION_ADVANCED,
     .flags = "--refine-dir",
     .yaml = "refine.directory",
     .needs = "refine config",
     .help = "Where the training points are kept for later runs; by default training_points "
             "beside the output directory."},
    {0},
};
