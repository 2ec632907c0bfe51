#include "cli/settings/search_options.h"

#include "base/system.h"
#include "base/text.h"
#include "workflow/driver.h"

#include <string.h>

/* Steps that the rational-function method remembers; older ones describe another geometry. */
enum { RFO_MEMORY = 60 };

static Coordinates coordinates_named(const char *name) {
    for (size_t i = 0; i < G_N_ELEMENTS(coordinates_names); i++)
        if (strcmp(name, coordinates_names[i]) == 0)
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
    if (words_contain("hess rfo", settings_text(settings, "opt_mode"))) {
        search->method = MINIMISE_RFO;
        search->update = strcmp(settings_text(settings, "hessian_update"), "bofill") == 0
                             ? UPDATE_BOFILL
                             : UPDATE_BFGS;
        search->memory = RFO_MEMORY;
        search->memory_grows = true;
        search_trust_read(settings, search);
    } else {
        search->method = MINIMISE_LBFGS;
        search->update = UPDATE_BFGS;
        search->memory = settings_int(settings, "keep_last");
        search->trust_start = search->trust_max = settings_real(settings, "max_step");
        search->trust_min = MIN(settings_real(settings, "trust_min"), search->trust_start);
    }
}

MinimumOptions search_options_read(const Settings *settings) {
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

MinimumOptions minimum_options_read(const Settings *settings) {
    MinimumOptions search = search_options_read(settings);
    search.reject_uphill = settings_bool(settings, "reject_uphill");
    choose_method(settings, &search);
    return search;
}

HessianMethod hessian_method_read(const Settings *settings) {
    const char *word = settings_text(settings, "hessian_calc_mode");
    if (!word)
        return HESSIAN_BY_DEFAULT;
    return g_str_equal(word, "Analytical") ? HESSIAN_ANALYTIC : HESSIAN_BY_DIFFERENCES;
}

bool mode_options_read(ModeOptions *modes, const Settings *settings, const System *system,
                       const double *x, Error *error) {
    static const char *const extents[] = {[HESSIAN_PARTIAL] = "partial",
                                          [HESSIAN_QM_ONLY] = "ml-only",
                                          [HESSIAN_UNFROZEN] = "unfrozen",
                                          [HESSIAN_ALL] = "all"};
    const char *word = settings_text(settings, "active_dof_mode");
    HessianAtoms atoms = {HESSIAN_PARTIAL,
                          settings_real_if_given(settings, "hess_cutoff") * BOHR_PER_ANGSTROM,
                          settings_text(settings, "hess_mm_atoms")};
    while (atoms.extent < HESSIAN_ALL && !g_str_equal(word, extents[atoms.extent]))
        atoms.extent++;
    *modes =
        (ModeOptions){NULL, hessian_method_read(settings), settings_real(settings, "zero_cutoff")};
    if (atoms.extent != HESSIAN_PARTIAL && !isnan(atoms.cutoff))
        return fail(error, ERROR_USAGE, "leave one of them out",
                    "--hess-cutoff needs --active-dof-mode partial, not %s", word);
    return mode_options_choose_atoms(modes, atoms, system, x, error);
}

void mode_options_warn_unused(const Settings *settings, const char *reason, Log *log) {
    static const char *const keys[] = {"hess_cutoff", "active_dof_mode", "hessian_calc_mode"};
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++) {
        g_autofree char *name = option_name(option_by_key(settings->command, keys[i]), false);
        if (settings_typed(settings, keys[i]))
            log_warning(log, "%s has no effect %s", name, reason);
    }
}

Flatten flatten_read(const Settings *settings) {
    return (Flatten){settings_bool(settings, "flatten"),
                     settings_real(settings, "flatten_amp") * BOHR_PER_ANGSTROM,
                     settings_int(settings, "flatten_max_iter")};
}

double restraint_constant_read(const Settings *settings) {
    return settings_real(settings, "bias_k") / EV_PER_HARTREE * ANGSTROM_PER_BOHR *
           ANGSTROM_PER_BOHR;
}
