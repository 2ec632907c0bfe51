/* mlmm path-opt and path-search */
#include "cli/calculation.h"
#include "cli/settings/search_options.h"
#include "cli/settings/stage_options.h"
#include "report/paths.h"
#include "workflow/hints.h"

#define HARTREE_BOHR_PER_EV_ANGSTROM (ANGSTROM_PER_BOHR / EV_PER_HARTREE)
enum { NODE_MEMORY = 12 }; /* steps; a node moves on, so older ones mislead it */

/* MaxFlux is judged by the largest force across the path alone. */
static bool read_flux_limit(const char *text, Preset *limits, Error *error) {
    double force = words_contain("tight", text) ? 0.04 : 0.1; /* eV / angstrom */
    if (words_contain("loose", text))
        force = 0.2;
    if (!words_contain("tight middle loose", text) &&
        !(span_to_double(span_of(text), &force) && force > 0))
        return fail(error, ERROR_USAGE, "give tight, middle, loose or a force in eV/Å above 0",
                    "--thresh-dmf: '%.80s' is not a valid value", text);
    force *= HARTREE_BOHR_PER_EV_ANGSTROM;
    *limits = (Preset){text, {force, force, INFINITY, INFINITY}, INFINITY};
    return true;
}

static bool mep_options_read(MepOptions *mep, const Settings *settings, Error *error) {
    bool flux = g_str_equal(settings_text(settings, "mep_mode"), "dmf");
    *mep = (MepOptions){
        .path = {.method = flux ? PATH_MAXFLUX : PATH_GROWING_STRING,
                 .node = minimum_options_read(settings),
                 .n_inner = settings_int(settings, "max_nodes"),
                 .crowd_the_top = g_str_equal(settings_text(settings, "gsm_param"), "energy"),
                 .climb = settings_bool(settings, "climb"),
                 .climb_rms = settings_real(settings, "climb_rms"),
                 .beta = MAXFLUX_BETA},
        .ends = {minimum_options_read(settings), settings_bool(settings, "preopt"), true},
        .dump = settings_bool(settings, "dump"),
        .print_every = settings_int(settings, "print_every")};
    MinimumOptions *node = &mep->path.node;
    mep->ends.search.max_cycles = settings_int(settings, "preopt_max_cycles");
    node->preset = flux ? &mep->limits : preset_by_name(settings_text(settings, "thresh_gsm"));
    if (node->method == MINIMISE_LBFGS && !settings_given(settings, "keep_last"))
        node->memory = NODE_MEMORY;
    if (flux && settings_given(settings, "dmf_max_cycles") &&
        !settings_typed(settings, "max_cycles"))
        node->max_cycles = settings_int(settings, "dmf_max_cycles");
    const char *own_limit = flux ? "max_cycles_dmf" : "max_cycles_gsm";
    if (settings_given(settings, own_limit))
        node->max_cycles = settings_int(settings, own_limit);
    if (mep->path.n_inner > MEP_MAX_NODES)
        return fail(error, ERROR_USAGE, "20 are usual", "--max-nodes is above the limit of %d",
                    MEP_MAX_NODES);
    return read_flux_limit(settings_text(settings, "thresh_dmf"), &mep->limits, error);
}

void mep_warn_of_idle_limit(const Settings *settings, Log *log) {
    bool flux = g_strcmp0(settings_text(settings, "mep_mode"), "dmf") == 0;
    if (settings_typed(settings, flux ? "thresh_gsm" : "thresh_dmf"))
        log_warning(log, "--thresh-%s has no effect with --mep-mode %s", flux ? "gsm" : "dmf",
                    flux ? "dmf" : "gsm");
    if (settings_typed(settings, flux ? "max_cycles_gsm" : "max_cycles_dmf"))
        log_warning(log, "--max-cycles-%s has no effect with --mep-mode %s", flux ? "gsm" : "dmf",
                    flux ? "dmf" : "gsm");
}

bool split_options_read(SplitOptions *split, const Settings *settings, Error *error) {
    const char *refine = settings_text(settings, "refine_mode");
    *split = (SplitOptions){.max_depth = settings_int(settings, "max_depth"),
                            .n_bridge_nodes = settings_int(settings, "max_nodes_bridge"),
                            .n_kink_nodes = settings_int(settings, "kink_max_nodes"),
                            .max_kinks = settings_int(settings, "max_seq_kink"),
                            .stitch = settings_real(settings, "stitch_rmsd") * BOHR_PER_ANGSTROM,
                            .bridge = settings_real(settings, "bridge_rmsd") * BOHR_PER_ANGSTROM};
    if (!mep_options_read(&split->mep, settings, error))
        return false;
    if (settings_given(settings, "max_nodes_segment") && !settings_typed(settings, "max_nodes"))
        split->mep.path.n_inner = settings_int(settings, "max_nodes_segment");
    split->mep.ends.superpose = settings_bool(settings, "align");
    split->from_minima =
        refine ? g_str_equal(refine, "minima") : split->mep.path.method == PATH_MAXFLUX;
    return MAX(split->mep.path.n_inner, MAX(split->n_bridge_nodes, split->n_kink_nodes)) <=
               MEP_MAX_NODES ||
           fail(error, ERROR_USAGE, "20 are usual", "a path may have %d nodes at most",
                MEP_MAX_NODES);
}

static bool open_ends(Calculation *calculation, Job *job, bool just_two, GPtrArray *ends,
                      Error *error) {
    const char *const *inputs = settings_strings(&job->settings, "input");
    SystemOptions options = system_options_read(&job->settings);
    guint count = strings_count(inputs);
    if (count < 2 || (just_two && count > 2))
        return fail(error, ERROR_USAGE,
                    "give -i REACTANT PRODUCT; path-search also takes structures between them",
                    "a path needs two structures, and --input has %u", count);
    mep_warn_of_idle_limit(&job->settings, &job->log);
    return calculation_load_ends(calculation, job, &options, inputs, ends, error) &&
           calculation_start(calculation, job, NULL, FORCES_ON_MOVABLE, error);
}

bool run_path_opt(Job *job, Error *error) {
    static const char *const keys[] = {"fix_first", "fix_last"};
    const Settings *settings = &job->settings;
    g_auto(Calculation) calculation = {0};
    g_autoptr(GPtrArray) ends = endpoints_new();
    g_auto(PathResult) result = {0};
    const Task *task = &calculation.task;
    MepOptions options;
    if (!mep_options_read(&options, settings, error) ||
        !open_ends(&calculation, job, true, ends, error))
        return false;
    for (int end = 0; end < 2; end++)
        options.path.free_ends[end] =
            !settings_bool(settings, settings_typed(settings, "fix_ends") ? "fix_ends" : keys[end]);
    if (job->dry_run)
        return true;
    if (!stage_path(task, ends, &options, &result, error))
        return false;
    job->hint = path_hint(result.converged);
    return report_path(task, &options, &result, job->summary, error);
}

bool run_path_search(Job *job, Error *error) {
    g_auto(Calculation) calculation = {0};
    g_autoptr(GPtrArray) ends = endpoints_new();
    g_auto(SegmentsResult) result = {0};
    const Task *task = &calculation.task;
    SplitOptions options;
    if (!split_options_read(&options, &job->settings, error) ||
        !open_ends(&calculation, job, false, ends, error))
        return false;
    if (job->dry_run)
        return true;
    if (!stage_path_search(task, ends, &options, &result, error))
        return false;
    job->hint = path_hint(result.converged);
    job->status = result.converged ? "success" : "partial";
    json_object_update_new(job->summary, json_pack("{s:s, s:s}", "status", job->status,
                                                   "pipeline_mode", "path-search"));
    report_segments(task, &result, job->summary, job->text);
    return draw_segments(task, &result, error);
}
