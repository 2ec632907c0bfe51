#include "options/commands.h"

const Option options_refine[] = {
    {.key = "refine",
     .type = OPTION_TEXT,
     .flags = "--refine",
     .yaml = "refine.level",
     .parameter = "refine",
     .help =
         "Refine the result at an upper level, by learning its difference from the level of -b. "
         "Give dft, FUNCTIONAL/BASIS, another backend's name, or a Python file as for --calc-file.",
     .brief = "Upper level: \"dft\", FUNCTIONAL/BASIS or a backend."},
    {.key = "refine_max_gradients",
     .type = OPTION_INT,
     .traits = OPTION_NOT_NEGATIVE,
     .flags = "--refine-max-gradients",
     .yaml = "refine.max_gradients",
     .fallback = "200",
     .needs = "refine config",
     .help = "The maximum number of upper-level gradients in this run, or in each of its "
             "conformers. With 0, only the training "
             "points of earlier runs are used."},
    {.key = "refine_dir",
     .type = OPTION_PATH,
     .traits = OPTION_ADVANCED,
     .flags = "--refine-dir",
     .yaml = "refine.directory",
     .needs = "refine config",
     .help = "The directory that keeps the training points for later runs. By default it is "
             "training_points, beside the output directory."},
    {0},
};
