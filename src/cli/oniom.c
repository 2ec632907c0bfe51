/* mlmm oniom-export and oniom-import */
#include "base/file.h"
#include "cli/commands.h"
#include "cli/settings/model_options.h"
#include "io/oniom_input.h"
#include "report/preparation.h"

static void warn_if_given(Job *job, const char *keys, const char *reason) {
    g_auto(GStrv) list = g_strsplit(keys, " ", -1);
    for (char **key = list; *key; key++) {
        g_autofree char *name = option_name(option_by_key(job->settings.command, *key), false);
        if (settings_given(&job->settings, *key))
            log_warning(&job->log, "%s has no effect %s", name, reason);
    }
}

static ExportOptions export_options_read(const Job *job, bool for_orca) {
    const Settings *settings = &job->settings;
    const char *usual_method = for_orca ? "B3LYP D3BJ def2-SVP" : "wB97XD/def2-TZVPD";
    ExportOptions options = {
        .system = system_options_of_input(settings),
        .movable_radius = settings_real(settings, "near") * BOHR_PER_ANGSTROM,
        .output = settings_text(settings, "output"),
        .for_orca = for_orca,
        .method =
            settings_given(settings, "method") ? settings_text(settings, "method") : usual_method,
        .electrostatic = settings_bool(settings, "embedcharge"),
        .has_total_charge = settings_given(settings, "total_charge"),
        .total_charge = settings_int(settings, "total_charge"),
        .total_multiplicity =
            settings_given(settings, "total_mult") ? settings_int(settings, "total_mult") : 0,
        .n_cores = settings_int(settings, "nproc"),
        .memory = settings_text(settings, "mem"),
        .force_field = settings_text(settings, "orcaff"),
        .convert_force_field = settings_bool(settings, "convert_orcaff"),
        .dry_run = job->dry_run};
    options.system.trust_order = !settings_bool(settings, "element_check");
    return options;
}

bool run_oniom_export(Job *job, Error *error) {
    const Settings *settings = &job->settings;
    const char *program =
        oniom_input_mode(settings_text(settings, "mode"), settings_text(settings, "output"), error);
    if (!program)
        return false;
    ExportOptions options = export_options_read(job, g_str_equal(program, "orca"));
    ExportResult result = {0};
    if (options.for_orca)
        warn_if_given(job, "mem link_atom_method", "on an ORCA input file");
    else
        warn_if_given(job, "orcaff convert_orcaff", "on a Gaussian input file");
    bool ok = stage_export(&options, &job->log, &result, error);
    if (ok && !result.used_radius)
        warn_if_given(job, "near", "where the layers say what moves");
    if (ok)
        report_export(program, &options, &result, job->summary);
    g_free(result.force_field);
    return ok;
}

bool run_oniom_import(Job *job, Error *error) {
    const Settings *settings = &job->settings;
    const char *input = settings_text(settings, "input");
    const char *given = settings_text(settings, "out_prefix");
    g_autofree char *prefix = given ? g_strdup(given) : path_stem(input);
    ImportOptions options = {input,
                             oniom_input_mode(settings_text(settings, "mode"), input, error),
                             settings_text(settings, "ref_pdb"),
                             settings_bool(settings, "unverified"),
                             prefix,
                             job->dry_run};
    if (!options.program)
        return false;
    ImportResult result;
    bool ok = stage_import(&options, &job->log, &result, error);
    if (ok)
        report_import(options.program, &result, job->summary);
    g_ptr_array_unref(result.written);
    return ok;
}
