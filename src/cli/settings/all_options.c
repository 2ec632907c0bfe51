/* Each stage of `mlmm all` reads its settings as its own subcommand would: from that command's
 * defaults, the YAML file, and those options of `all` that stand for its own. */
#include "cli/settings/all_options.h"

#include "cli/settings/level_options.h"
#include "cli/settings/model_options.h"
#include "cli/settings/stage_options.h"
#include "options/commands.h"
#include "options/config.h"

/* A search that has not ended by then is lost, and a second way is the better use of the time. */
enum { USUAL_TS_CYCLES = 300 };
/* Each node relaxes the whole environment, and the IRC will give the reaction's true path. */
enum { NODES_FOR_A_GUESS = 10 };
enum { MOST_ATOMS_OF_A_MOLECULE = 50 };

#define SEARCH_OPTIONS "coord_type dump stop_plateau plateau_thresh plateau_window "
#define HESSIAN_OPTIONS "hessian_calc_mode "

static bool searches_ts(const Settings *settings) {
    return settings_bool(settings, "tsopt") || settings_text(settings, "refine") ||
           settings_int(settings, "conformers") > 1 || settings_bool(settings, "converge_region");
}

bool pipeline_mode_read(const Settings *settings, PipelineMode *mode, Error *error) {
    bool scans = settings_given(settings, "scan_lists");
    bool several = json_array_size(settings_list(settings, "input")) > 1;
    *mode = scans ? MODE_SCAN : MODE_TS_GUESS;
    if (several)
        *mode = MODE_PATH;
    if (several && scans)
        return fail(error, ERROR_USAGE,
                    "give one structure to scan from, or leave out --scan-lists",
                    "a scan cannot start from several structures");
    return *mode != MODE_TS_GUESS || searches_ts(settings) ||
           fail(error, ERROR_USAGE,
                "add a product structure, or --scan-lists to make one, or --tsopt if this is a "
                "guess of the transition state",
                "one structure does not say which reaction is meant");
}

/* `--model auto` reads the scan's atoms before they could be numbered anew. */
static bool region_follows_numbers(const Settings *settings) {
    const char *model = settings_text(settings, "model");
    bool has_number = false;
    for (const char *const *list = settings_strings(settings, "scan_lists"); *list; list++)
        has_number |=
            g_regex_match_simple("\\(\\s*\\d+\\s*,|['\"]\\s*,\\s*\\d+\\s*,", *list, G_REGEX_RAW, 0);
    return has_number && model &&
           g_regex_match_simple("\\bauto\\b", model, G_REGEX_RAW | G_REGEX_CASELESS, 0);
}

PreparationOptions preparation_options_read(const Settings *settings) {
    PreparationOptions options = {
        settings_strings(settings, "input"),
        system_options_read(settings),
        extract_options_read(settings),
        topology_options_read(settings),
        settings_given(settings, "freeze_atoms") || settings_given(settings, "model_indices") ||
            settings_given(settings, "config") || region_follows_numbers(settings),
        settings_bool(settings, "solvate")};
    options.system.reference = settings_strings(settings, "ref_pdb")[0];
    options.pocket.source.topology = options.system.topology;
    return options;
}

typedef struct {
    const Settings *all;
    const Task *task;
    const double *x;
    PipelineOptions *options;
    GPtrArray *parts;
} PartReader;

static void hand_on(Settings *part, const char *key, const Settings *all, const char *own_key) {
    if (!settings_typed(all, own_key))
        return;
    json_object_set(part->values, key, json_object_get(all->values, own_key));
    json_object_set_new(part->given, key, json_true());
}

/* `keys` lists keys of the command: "key" if `all` has the same, else "key=key of all". A later
 * entry wins. */
static Settings *new_part(const PartReader *reader, const Command *command, const char *keys,
                          Error *error) {
    const Settings *all = reader->all;
    Settings *part = g_new(Settings, 1);
    g_ptr_array_add(reader->parts, part);
    settings_init(part, command);
    g_auto(GStrv) entries = g_strsplit(keys, " ", -1);
    for (char **entry = entries; *entry; entry++) {
        g_auto(GStrv) pair = g_strsplit(*entry, "=", 2);
        hand_on(part, pair[0], all, pair[pair[1] != NULL]);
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

static bool read_scan(const PartReader *reader, ScanNumbering numbering, Error *error) {
    PipelineOptions *options = reader->options;
    Settings *part =
        new_part(reader, &command_scan,
                 SEARCH_OPTIONS "scan_lists thresh opt_mode reject_uphill convert_files "
                                "one_based=scan_one_based max_step_size=scan_max_step_size "
                                "max_angle_step_size=scan_max_angle_step_size "
                                "max_dihedral_step_size=scan_max_dihedral_step_size "
                                "bias_k=scan_bias_k relax_max_cycles=scan_relax_max_cycles "
                                "preopt preopt=scan_preopt endopt=scan_endopt",
                 error);
    if (!part)
        return false;
    prefer(part, "preopt", json_true());
    if (!scan_options_read(&options->scan, part, reader->task, reader->x, 1, numbering, error))
        return false;
    /* A scan both ways starts at neither end. */
    options->scan.keeps_start = g_array_index(options->scan.tuples, ScanTuple, 0).n_values == 1;
    return scan_check(&options->scan, reader->x, error);
}

static bool read_path(const PartReader *reader, Error *error) {
    PipelineOptions *options = reader->options;
    Settings *part = new_part(
        reader, &command_path_search,
        SEARCH_OPTIONS
        "thresh opt_mode reject_uphill mep_mode max_nodes max_cycles "
        "climb preopt thresh_gsm thresh_dmf gsm_param max_depth max_cycles_gsm max_cycles_dmf",
        error);
    if (part && options->with_ts && !settings_bool(reader->all, "refine_path") &&
        has_movable_environment(task_potential(reader->task)))
        prefer(part, "max_nodes", json_integer(NODES_FOR_A_GUESS));
    if (!part || !split_options_read(&options->split, part, error))
        return false;
    options->split.mep.refined_later = options->with_ts;
    if (!settings_bool(reader->all, "refine_path"))
        options->split.max_depth = 0;
    return settings_bool(reader->all, "refine_path") || !settings_typed(reader->all, "max_depth") ||
           fail(error, ERROR_USAGE, "add it, or leave out --max-depth",
                "--max-depth needs --refine-path");
}

static bool read_ts_and_irc(const PartReader *reader, Error *error) {
    PipelineOptions *options = reader->options;
    Settings *part = new_part(reader, &command_tsopt,
                              SEARCH_OPTIONS HESSIAN_OPTIONS
                              "opt_mode opt_mode=opt_mode_post thresh=thresh_post flatten "
                              "skip_final_freq max_cycles=tsopt_max_cycles",
                              error);
    if (part)
        prefer(part, "max_cycles", json_integer(USUAL_TS_CYCLES));
    if (!part ||
        !tsopt_options_read(&options->tsopt, part, task_system(reader->task), reader->x, error))
        return false;
    part = new_part(reader, &command_irc,
                    HESSIAN_OPTIONS
                    "step_size=irc_step_size never_stop=irc_never_stop max_cycles=irc_max_cycles",
                    error);
    if (!part || !irc_options_read(&options->irc, part, task_system(reader->task), error))
        return false;
    options->irc.full_hessian = true;
    return (options->irc.directions[0] && options->irc.directions[1]) ||
           fail(error, ERROR_USAGE, "take irc.forward and irc.backward out of the YAML file",
                "a transition state is verified by following it both ways");
}

/* An end is made sure to be a minimum where its Hessian is needed anyway, and for a small molecule,
 * whose symmetry may hold it on a transition state. */
static bool read_ends(const PartReader *reader, Error *error) {
    PipelineOptions *options = reader->options;
    Settings *part =
        new_part(reader, &command_opt,
                 SEARCH_OPTIONS HESSIAN_OPTIONS
                 "opt_mode opt_mode=opt_mode_post thresh=thresh_post reject_uphill flatten",
                 error);
    if (!part)
        return false;
    prefer(part, "opt_mode", json_string("hess"));
    prefer(part, "thresh", json_string("baker"));
    prefer(part, "max_cycles", json_integer(10000));
    prefer(part, "flatten",
           json_boolean(options->with_thermo ||
                        task_potential(reader->task)->n_atoms <= MOST_ATOMS_OF_A_MOLECULE));
    prefer(part, "flatten_max_iter", json_integer(5));
    return opt_options_read(&options->ends, part, task_system(reader->task), reader->x, error);
}

static bool read_freq(const PartReader *reader, Error *error) {
    PipelineOptions *options = reader->options;
    Settings *part =
        new_part(reader, &command_freq,
                 HESSIAN_OPTIONS "dump max_write=freq_max_write amplitude=freq_amplitude "
                                 "n_frames=freq_n_frames sort=freq_sort "
                                 "temperature=freq_temperature pressure=freq_pressure",
                 error);
    if (!part)
        return false;
    prefer(part, "dump", json_true());
    prefer(part, "max_write", json_integer(1)); /* ten of an enzyme's, thrice, fill 500 MB */
    return freq_options_read(&options->freq, part, task_system(reader->task), reader->x, error);
}

/* An option whose stage is not run would otherwise be passed over in silence. */
static void warn_of_idle_options(const PipelineOptions *options, bool builds_topology,
                                 const Settings *all, Log *log) {
    bool has_dft = options->with_dft || options->refine.level.kind == LEVEL_DFT ||
                   g_str_equal(settings_text(all, "backend"), "dft");
    const struct {
        const char *keys, *needs; /* each is the start of a key */
        bool used;
    } groups[] = {{"scan_", "--scan-lists", options->mode == MODE_SCAN},
                  {"tsopt_ irc_ thresh_post opt_mode_post flatten skip_final_freq", "--tsopt",
                   options->with_ts},
                  {"freq_", "--thermo", options->with_thermo},
                  {"conformer_ seed", "--conformers", settings_int(all, "conformers") > 1},
                  {"dft_", "--dft", has_dft},
                  {"dft_out_dir dft_lowmem", "--dft", options->with_dft},
                  {"radius include_h2o exclude_backbone add_linkh selected_resn modified_residue",
                   "--center", settings_given(all, "center")},
                  {"ff_set template frcmod ligand_mult relax_ligands add_ter keep_temp solvate",
                   "a topology to build", builds_topology},
                  {"mep_mode max_nodes max_cycles max_depth climb preopt gsm_param refine_path "
                   "thresh_gsm thresh_dmf thresh$ tsopt_from",
                   "a path; the transition state has --thresh-post and --tsopt-max-cycles",
                   options->mode != MODE_TS_GUESS}};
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

static void free_part(void *part) {
    settings_clear(part);
    g_free(part);
}

bool all_options_read(AllOptions *all, const Settings *settings, const Pipeline *pipeline,
                      const Preparation *preparation, const KnownReaction *known, Error *error) {
    PipelineOptions *options = &all->pipeline;
    *options = (PipelineOptions){.with_ts = searches_ts(settings),
                                 .with_thermo = settings_bool(settings, "thermo"),
                                 .with_dft = settings_bool(settings, "dft"),
                                 .along_tangent = settings_bool(settings, "tsopt_from_mep_tan"),
                                 .scan_directory = settings_text(settings, "scan_out_dir"),
                                 .ts_directory = settings_text(settings, "tsopt_out_dir"),
                                 .freq_directory = settings_text(settings, "freq_out_dir"),
                                 .dft_directory = settings_text(settings, "dft_out_dir")};
    all->parts = g_ptr_array_new_with_free_func(free_part);
    PartReader reader = {settings, &pipeline->task, pipeline->x, options, all->parts};
    const Level *level = &pipeline->task.calculator->model->options.level;
    if (!pipeline_mode_read(settings, &options->mode, error) ||
        !refine_options_read(&options->refine, settings, level, pipeline->task.place.directory,
                             pipeline->task.log, error))
        return false;
    if (options->refine.level.kind && settings_bool(settings, "skip_final_freq"))
        return fail(error, ERROR_USAGE, "leave out --skip-final-freq",
                    "--refine starts from a verified transition state");
    warn_of_idle_options(options, preparation->topology != NULL, settings, pipeline->task.log);
    options->mode = known ? MODE_KNOWN_REACTION : options->mode;
    options->known = known;
    return (options->mode != MODE_SCAN ||
            read_scan(&reader, (ScanNumbering){preparation->given, preparation->places}, error)) &&
           read_path(&reader, error) &&
           (!(options->with_ts || has_movable_environment(task_potential(reader.task))) ||
            (read_ts_and_irc(&reader, error) && read_ends(&reader, error))) &&
           (!options->with_thermo || read_freq(&reader, error)) &&
           (!options->with_dft || dft_level_read(&options->dft, settings, error));
}

void all_options_clear(AllOptions *options) {
    pipeline_options_clear(&options->pipeline);
    g_clear_pointer(&options->parts, g_ptr_array_unref);
}
