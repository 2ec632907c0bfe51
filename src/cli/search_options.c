#include "cli/search_options.h"

#include "base/system.h"
#include "base/text.h"

#include <string.h>

/* Steps that the rational-function method remembers; older ones describe another geometry. */
enum { RFO_MEMORY = 60 };

static const char *const coordinate_names[] = {[COORDINATES_REDUNDANT] = "redund",
                                               [COORDINATES_CARTESIAN] = "cart",
                                               [COORDINATES_DELOCALISED] = "dlc",
                                               [COORDINATES_TRIC] = "tric"};

const char *coordinates_name(Coordinates coordinates) {
    return coordinate_names[coordinates];
}

static Coordinates coordinates_named(const char *name) {
    for (size_t i = 0; i < G_N_ELEMENTS(coordinate_names); i++)
        if (strcmp(name, coordinate_names[i]) == 0)
            return (Coordinates)i;
    return COORDINATES_REDUNDANT; /* auto: docs/searches.md has the comparison */
}

void search_trust_read(const Settings *settings, MinimumOptions *search) {
    search->trust_start = settings_real(settings, "trust_radius");
    search->trust_max = settings_real(settings, "trust_max");
    if (!settings_given(settings, "trust_max"))
        search->trust_max = MAX(search->trust_max, search->trust_start);
    search->trust_start = MIN(search->trust_start, search->trust_max);
    search->trust_min = MIN(settings_real(settings, "trust_min"), search->trust_start);
}

static void choose_method(const Settings *settings, MinimumOptions *search) {
    if (words_contain("hess rfo heavy", settings_text(settings, "opt_mode"))) {
        search->method = MINIMISE_RFO;
        search->update = strcmp(settings_text(settings, "hessian_update"), "bofill") == 0
                             ? UPDATE_BOFILL
                             : UPDATE_BFGS;
        search->memory = RFO_MEMORY;
        search_trust_read(settings, search);
    } else {
        search->method = MINIMISE_LBFGS;
        search->update = UPDATE_BFGS;
        search->memory = settings_int(settings, "keep_last");
        search->trust_start = search->trust_max = settings_real(settings, "max_step");
        search->trust_min = MIN(settings_real(settings, "trust_min"), search->trust_start);
    }
}

MinimumOptions search_settings(const Settings *settings) {
    const char *micro_thresh = settings_text(settings, "micro_thresh");
    return (MinimumOptions){
        .coordinates = coordinates_named(settings_text(settings, "coord_type")),
        .microiterations = settings_bool(settings, "microiter"),
        .preset = preset_by_name(settings_text(settings, "thresh")),
        .micro_preset = micro_thresh ? preset_by_name(micro_thresh) : NULL,
        .max_cycles = settings_int(settings, "max_cycles"),
        .max_micro_steps = settings_int(settings, "micro_max_cycles"),
        .min_step = settings_real(settings, "min_step"),
        .plateau_window =
            settings_bool(settings, "stop_plateau") ? settings_int(settings, "plateau_window") : 0,
        .plateau_range = settings_real(settings, "plateau_thresh"),
        .cancelled = system_interrupted,
    };
}

MinimumOptions minimum_settings(const Settings *settings) {
    MinimumOptions search = search_settings(settings);
    search.reject_uphill = settings_bool(settings, "reject_uphill");
    choose_method(settings, &search);
    return search;
}
