/* mlmm tsopt: from its options to its stage. */
#include "base/text.h"
#include "cli/calculation.h"
#include "cli/settings/search_options.h"
#include "cli/settings/stage_options.h"
#include "io/npy.h"
#include "math/vector.h"
#include "report/searches.h"
#include "workflow/hints.h"

static TsMethod method_named(const char *word) {
    if (words_contain("grad dimer", word))
        return TS_DIMER;
    if (words_contain("rsirfo", word))
        return TS_RS_I_RFO;
    return words_contain("trim", word) ? TS_TRIM : TS_RS_P_RFO;
}

static TsSearchOptions ts_search_options_read(const Settings *settings) {
    TsSearchOptions search = {.base = search_options_read(settings),
                              .method = method_named(settings_text(settings, "opt_mode")),
                              .track_mode = settings_bool(settings, "track_mode") ||
                                            settings_given(settings, "ref_mode"),
                              .orient_by_core = settings_bool(settings, "orient_by_core")};
    bool dimer = search.method == TS_DIMER;
    const char *own_thresh = settings_text(settings, dimer ? "dimer_thresh" : "hessian_thresh");
    if (own_thresh && !settings_typed(settings, "thresh"))
        search.base.preset = preset_by_name(own_thresh);
    search.probe_every = settings_int(settings, dimer ? "dimer_recalc" : "hessian_recalc");
    search.base.update = g_str_equal(settings_text(settings, "hessian_update"), "bofill")
                             ? UPDATE_BOFILL
                             : UPDATE_FIT;
    search.base.memory = TS_MEMORY;
    search_trust_read(settings, &search.base);
    return search;
}

bool tsopt_options_read(TsoptOptions *tsopt, const Settings *settings, const System *system,
                        const double *x, Error *error) {
    int n_atoms = system->structure->n_atoms;
    *tsopt = (TsoptOptions){.search = ts_search_options_read(settings),
                            .dump = settings_bool(settings, "dump"),
                            .print_every = settings_int(settings, "print_every"),
                            .verify = !settings_bool(settings, "skip_final_freq"),
                            .flatten = flatten_read(settings),
                            .flatten_all = !settings_bool(settings, "partial_flatten"),
                            .read_path = settings_text(settings, "read_hess"),
                            .dump_path = settings_text(settings, "dump_hess")};
    if (tsopt->dump_path && !tsopt->verify)
        return fail(error, ERROR_USAGE, "leave one of them out",
                    "with --skip-final-freq there is no Hessian for --dump-hess to keep");
    if (system->n_frozen && g_str_equal(settings_text(settings, "active_dof_mode"), "all"))
        return fail(error, ERROR_USAGE, "use unfrozen, or run `mlmm freq` on the result",
                    "--active-dof-mode all cannot verify a transition state, for the frozen atoms "
                    "are not at "
                    "a stationary point");
    bool needs_whole =
        !tsopt->search.base.microiterations || (tsopt->flatten.wanted && tsopt->flatten_all);
    return (!needs_whole || hessian_check_size(n_atoms, system->movable, error)) &&
           (!(tsopt->verify || tsopt->flatten.wanted) ||
            mode_options_read(&tsopt->modes, settings, system, x, error));
}

static double *read_mode(const char *path, const Potential *potential, Error *error) {
    size_t n = 3 * (size_t)potential->n_atoms;
    g_autoptr(GArray) numbers = numbers_read(path, error);
    if (!numbers)
        return NULL;
    const char *hint = "give x, y and z of the direction for every atom of the system";
    if (numbers->len != n) {
        error_set(error, ERROR_INPUT, hint, "%s holds %u numbers, and %d atoms need %zu", path,
                  numbers->len, potential->n_atoms, n);
        return NULL;
    }
    g_autofree double *mode = vector_copy(n, (double *)numbers->data);
    double on_core = 0;
    for (size_t i = 0; i < n; i++) {
        if (!potential->movable[i / 3])
            mode[i] = 0;
        if (potential->core[i / 3])
            on_core += fabs(mode[i]);
    }
    if (on_core > 0 && isfinite(vector_normalise(n, mode)))
        return g_steal_pointer(&mode);
    error_set(error, ERROR_INPUT, hint, "the direction in %s moves no QM atom, or is not finite",
              path);
    return NULL;
}

bool run_tsopt(Job *job, Error *error) {
    const Settings *settings = &job->settings;
    g_auto(Calculation) calculation = {0};
    g_auto(TsoptOptions) options = {0};
    g_auto(TsoptResult) result = {0};
    if (!calculation_open(&calculation, job, FORCES_ON_MOVABLE, error) ||
        !tsopt_options_read(&options, settings, calculation.system, calculation.x, error))
        return false;
    if (!options.modes.active)
        mode_options_warn_unused(settings, "with --skip-final-freq", &job->log);
    const char *path = settings_text(settings, "ref_mode");
    g_autofree double *mode =
        path ? read_mode(path, task_potential(&calculation.task), error) : NULL;
    if (path && !mode)
        return false;
    if (job->dry_run)
        return true;
    if (!stage_tsopt(&calculation.task, calculation.x, mode, &options, &result, error))
        return false;
    job->hint = tsopt_hint(&result);
    report_tsopt(&calculation.task, &options, &result, job->summary);
    return true;
}
