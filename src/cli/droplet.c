/* mlmm droplet */
#include "report/droplet.h"
#include "base/file.h"
#include "cli/commands.h"
#include "cli/settings/model_options.h"
#include "cli/summary.h"

static bool check_outputs(const DropletOptions *options, Error *error) {
    const char *inputs[] = {options->source.input, options->source.topology,
                            options->source.reference};
    for (size_t i = 0; i < G_N_ELEMENTS(inputs); i++)
        if (inputs[i] && (path_is_same(inputs[i], options->output_pdb) ||
                          path_is_same(inputs[i], options->output_topology)))
            return fail(error, ERROR_USAGE, "give -o another prefix", "the output would replace %s",
                        inputs[i]);
    return true;
}

bool run_droplet(Job *job, Error *error) {
    const Settings *settings = &job->settings;
    const char *given = settings_text(settings, "output");
    g_autofree char *prefix =
        path_has_format(given, ".pdb .parm7") ? path_with_ending(given, "") : g_strdup(given);
    g_autofree char *pdb = g_strconcat(prefix, ".pdb", NULL);
    g_autofree char *topology = g_strconcat(prefix, ".parm7", NULL);
    DropletOptions options = {
        source_options_read(settings, settings_text(settings, "input")),
        settings_text(settings, "center"),
        settings_text(settings, "model"),
        settings_given(settings, "radius") ? settings_real(settings, "radius") : 0,
        settings_given(settings, "radius_freeze") ? settings_real(settings, "radius_freeze") : NAN,
        settings_bool(settings, "alone"),
        false,
        settings_bool(settings, "neutralize"),
        settings_text(settings, "water_model"),
        (guint64)settings_int(settings, "seed"),
        pdb,
        topology,
        job->dry_run};
    DropletResult result;
    if (!check_outputs(&options, error) || !summary_check_beside(job, pdb, error) ||
        !stage_droplet(&options, &job->log, &result, error))
        return false;
    report_droplet(&result, job->summary);
    json_object_update_new(job->summary, json_pack("{s:s, s:o, s:o}", "status", "ok", "output_pdb",
                                                   json_path(pdb), "parm7", json_path(topology)));
    log_line(&job->log, LOG_MILESTONE, "Output: %s and %s", pdb, topology);
    return summary_write_beside(job, pdb, error);
}
