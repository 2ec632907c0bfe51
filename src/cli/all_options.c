/* Each stage of `mlmm all` reads its settings as its own subcommand would: from that command's
 * defaults, the YAML file, and those options of `all` that stand for its own. */
#include "workflow/pipeline/stage.h"

#include "options/config.h"

/* A search that has not ended by then is lost, and a second way is the better use of the time. */
enum { USUAL_SADDLE_CYCLES = 300 };
enum { MOST_ATOMS_OF_A_MOLECULE = 50 };

#define SEARCH_OPTIONS "coord_type dump stop_plateau plateau_thresh plateau_window "
#define HESSIAN_OPTIONS "hessian_calc_mode "

bool pipeline_mode(const Settings *settings, PipelineMode *mode, Error *error) {
    bool scans = settings_given(settings, "scan_lists");
    bool several = json_array_size(settings_list(settings, "input")) > 1;
    *mode = scans ? MODE_SCAN : MODE_SADDLE;
    if (several)
        *mode = MODE_PATH;
    if (several && scans)
        return fail(error, ERROR_USAGE,
                    "give one structure to scan from, or leave out --scan-lists",
                    "a scan cannot start from several structures");
    return *mode != MODE_SADDLE || settings_bool(settings, "tsopt") ||
           fail(error, ERROR_USAGE,
                "add a product structure, or --scan-lists to make one, or --tsopt if this is a "
                "guess of the transition state",
                "one structure does not say which reaction is meant");
}

static void hand_on(Settings *part, const char *key, const Settings *all, const char *own_key) {
    if (!settings_typed(all, own_key))
        return;
    json_object_set(part->values, key, json_object_get(all->values, own_key));
    json_object_set_new(part->given, key, json_true());
}

/* `options` lists keys of the command: "key" if `all` has the same, else "key=key of all". A later
 * entry wins. */
static Settings *new_part(PipelineOptions *plan, const Command *command, const Settings *all,
                          const char *options, Error *error) {
    g_array_set_size(plan->parts, plan->parts->len + 1);
    Settings *part = &g_array_index(plan->parts, Settings, plan->parts->len - 1);
    settings_init(part, command);
    g_auto(GStrv) entries = g_strsplit(options, " ", -1);
    for (char **entry = entries; *entry; entry++) {
        g_auto(GStrv) keys = g_strsplit(*entry, "=", 2);
        hand_on(part, keys[0], all, keys[keys[1] != NULL]);
    }
    const char *config = settings_text(all, "config");
    return !config || settings_read_config(part, config, error) ? part : NULL;
}

/* What `all` has in the place of the command's own default. */
static void prefer(Settings *part, const char *key, json_t *value) {
    if (settings_given(part, key))
        json_decref(value);
    else
        json_object_set_new(part->values, key, value);
}

static bool read_scan(PipelineOptions *plan, const Settings *all, const System *system, Log *log,
                      Error *error) {
    Settings *part =
        new_part(plan, &command_scan, all,
                 SEARCH_OPTIONS "scan_lists thresh opt_mode reject_uphill convert_files "
                                "one_based=scan_one_based max_step_size=scan_max_step_size "
                                "bias_k=scan_bias_k relax_max_cycles=scan_relax_max_cycles "
                                "preopt preopt=scan_preopt endopt=scan_endopt",
                 error);
    if (!part)
        return false;
    prefer(part, "preopt", json_true());
    plan->scan_endopt = settings_bool(part, "endopt");
    return scan_settings_read(&plan->scan, part, system, 1, log, error) &&
           scan_check(&plan->scan, system->structure->x, error);
}

static bool read_path(PipelineOptions *plan, const Settings *all, Error *error) {
    Settings *part =
        new_part(plan, &command_path_search, all,
                 SEARCH_OPTIONS "thresh opt_mode reject_uphill mep_mode max_nodes max_cycles "
                                "climb preopt thresh_gsm thresh_dmf gsm_param max_depth",
                 error);
    if (!part || !split_settings_read(&plan->split, part, error))
        return false;
    plan->split.mep.refined_later = plan->with_saddle;
    if (!settings_bool(all, "refine_path"))
        plan->split.max_depth = 0;
    return settings_bool(all, "refine_path") || !settings_typed(all, "max_depth") ||
           fail(error, ERROR_USAGE, "add it, or leave out --max-depth",
                "--max-depth needs --refine-path");
}

static bool read_saddle(PipelineOptions *plan, const Settings *all, const System *system,
                        Error *error) {
    Settings *part = new_part(plan, &command_tsopt, all,
                              SEARCH_OPTIONS HESSIAN_OPTIONS
                              "opt_mode opt_mode=opt_mode_post thresh=thresh_post flatten "
                              "skip_final_freq max_cycles=tsopt_max_cycles",
                              error);
    if (part)
        prefer(part, "max_cycles", json_integer(USUAL_SADDLE_CYCLES));
    if (!part || !tsopt_settings_read(&plan->tsopt, part, system, error))
        return false;
    part = new_part(plan, &command_irc, all,
                    HESSIAN_OPTIONS "step_size=irc_step_size never_stop=irc_never_stop", error);
    if (!part || !irc_settings_read(&plan->irc, part, system, error))
        return false;
    plan->irc.full_hessian = true;
    return (plan->irc.directions[0] && plan->irc.directions[1]) ||
           fail(error, ERROR_USAGE, "take irc.forward and irc.backward out of the YAML file",
                "a transition state is verified by following it both ways");
}

/* An end is made sure to be a minimum where its Hessian is needed anyway, and for a small molecule,
 * whose symmetry may hold it on a transition state. */
static bool read_ends(PipelineOptions *plan, const Settings *all, const System *system,
                      Error *error) {
    Settings *part =
        new_part(plan, &command_opt, all,
                 SEARCH_OPTIONS HESSIAN_OPTIONS
                 "opt_mode opt_mode=opt_mode_post thresh=thresh_post reject_uphill flatten",
                 error);
    if (!part)
        return false;
    prefer(part, "opt_mode", json_string("hess"));
    prefer(part, "thresh", json_string("baker"));
    prefer(part, "max_cycles", json_integer(10000));
    prefer(
        part, "flatten",
        json_boolean(plan->with_thermo || system->structure->n_atoms <= MOST_ATOMS_OF_A_MOLECULE));
    prefer(part, "flatten_max_iter", json_integer(5));
    return opt_settings_read(&plan->ends, part, system, error);
}

static bool read_freq(PipelineOptions *plan, const Settings *all, const System *system,
                      Error *error) {
    Settings *part =
        new_part(plan, &command_freq, all,
                 HESSIAN_OPTIONS "dump max_write=freq_max_write amplitude=freq_amplitude "
                                 "n_frames=freq_n_frames sort=freq_sort "
                                 "temperature=freq_temperature pressure=freq_pressure",
                 error);
    if (!part)
        return false;
    prefer(part, "dump", json_true());
    prefer(part, "max_write", json_integer(1)); /* ten of an enzyme's, thrice, fill 500 MB */
    return freq_settings_read(&plan->freq, part, system, error);
}

/* An option whose stage is not run would otherwise be passed over in silence. */
static void warn_of_idle_options(const PipelineOptions *plan, const Settings *all, Log *log) {
    const struct {
        const char *keys, *needs; /* each is the start of a key */
        bool used;
    } groups[] = {{"scan_", "--scan-lists", plan->mode == MODE_SCAN},
                  {"tsopt_ irc_ thresh_post opt_mode_post flatten skip_final_freq", "--tsopt",
                   plan->with_saddle},
                  {"freq_", "--thermo", plan->with_thermo},
                  {"dft_", "--dft", plan->with_dft},
                  {"radius include_h2o exclude_backbone add_linkh selected_resn modified_residue",
                   "--center", settings_given(all, "center")},
                  {"ff_set template frcmod ligand_mult relax_ligands add_ter keep_temp",
                   "a topology to build", plan->builds_topology},
                  {"mep_mode max_nodes max_cycles max_depth climb preopt gsm_param refine_path "
                   "thresh_gsm thresh_dmf thresh$ tsopt_from",
                   "a path; the transition state has --thresh-post and --tsopt-max-cycles",
                   plan->mode != MODE_SADDLE}};
    for (size_t i = 0; i < G_N_ELEMENTS(groups); i++) {
        g_autofree char *pattern = g_strdelimit(g_strdup_printf("^(%s)", groups[i].keys), " ", '|');
        for (OptionWalk walk = {.command = all->command}; !groups[i].used && option_next(&walk);)
            if (settings_typed(all, walk.row->key) &&
                g_regex_match_simple(pattern, walk.row->key, 0, 0)) {
                g_autofree char *name = option_name(walk.row, false);
                log_warning(log, "%s has no effect without %s", name, groups[i].needs);
            }
    }
    mep_warn_of_idle_limit(all, log);
}

static void clear_part(void *part) {
    settings_clear(part);
}

bool pipeline_plan_read(PipelineOptions *plan, const Settings *settings, const System *system,
                        Log *log, Error *error) {
    *plan = (PipelineOptions){.builds_topology = plan->builds_topology,
                              .with_saddle = settings_bool(settings, "tsopt"),
                              .with_thermo = settings_bool(settings, "thermo"),
                              .with_dft = settings_bool(settings, "dft"),
                              .along_tangent = settings_bool(settings, "tsopt_from_mep_tan"),
                              .parts = g_array_new(FALSE, TRUE, sizeof(Settings))};
    g_array_set_clear_func(plan->parts, clear_part);
    if (!pipeline_mode(settings, &plan->mode, error))
        return false;
    warn_of_idle_options(plan, settings, log);
    return (plan->mode != MODE_SCAN || read_scan(plan, settings, system, log, error)) &&
           read_path(plan, settings, error) &&
           (!plan->with_saddle || (read_saddle(plan, settings, system, error) &&
                                   read_ends(plan, settings, system, error))) &&
           (!plan->with_thermo || read_freq(plan, settings, system, error));
}

void pipeline_plan_clear(PipelineOptions *plan) {
    g_clear_pointer(&plan->parts, g_array_unref);
    scan_settings_clear(&plan->scan);
    tsopt_settings_clear(&plan->tsopt);
    opt_settings_clear(&plan->ends);
    freq_settings_clear(&plan->freq);
}
