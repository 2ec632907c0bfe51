/* mlmm extract */
#include "base/file.h"
#include "cli/commands.h"
#include "cli/settings/model_options.h"
#include "cli/settings/stage_options.h"
#include "cli/summary.h"
#include "report/preparation.h"

ExtractOptions extract_options_read(const Settings *settings) {
    return (ExtractOptions){.centre = settings_text(settings, "center"),
                            .selected = settings_text(settings, "selected_resn"),
                            .modified = settings_text(settings, "modified_residue"),
                            .ligand_charge = settings_text(settings, "ligand_charge"),
                            .radius = settings_real(settings, "radius"),
                            .hetero_radius = settings_real(settings, "radius_het2het"),
                            .with_water = settings_bool(settings, "include_h2o"),
                            .without_backbone = settings_bool(settings, "exclude_backbone"),
                            .add_caps = settings_bool(settings, "add_linkh")};
}

static char **default_outputs(const char *const *inputs) {
    char **outputs = g_new0(char *, strings_count(inputs) + 1);
    for (size_t i = 0; inputs[i]; i++) {
        g_autofree char *stem = path_stem(inputs[i]);
        outputs[i] = inputs[1] ? g_strdup_printf("pocket_%s.pdb", stem) : g_strdup("pocket.pdb");
    }
    return outputs;
}

static bool check_outputs(const char *const *inputs, const char *const *outputs, Error *error) {
    const char *hint = "give -o one new file for all inputs, or one for each";
    guint count = strings_count(outputs);
    if (count != 1 && count != strings_count(inputs))
        return fail(error, ERROR_USAGE, hint, "there are %u outputs for %u inputs", count,
                    strings_count(inputs));
    for (size_t i = 0; i < count; i++)
        for (size_t j = 0; inputs[j]; j++)
            if (path_is_same(outputs[i], inputs[j]) ||
                (j < i && g_str_equal(outputs[i], outputs[j])))
                return fail(error, ERROR_USAGE, hint, "%s would replace an input or another output",
                            outputs[i]);
    return true;
}

bool run_extract(Job *job, Error *error) {
    const Settings *settings = &job->settings;
    ExtractOptions options = extract_options_read(settings);
    g_auto(ExtractResult) result = {0};
    options.inputs = settings_strings(settings, "input");
    options.source = source_options_read(settings, NULL);
    g_auto(GStrv) defaults = default_outputs(options.inputs);
    const char *const *outputs = settings_given(settings, "output")
                                     ? settings_strings(settings, "output")
                                     : (const char *const *)defaults;
    options.outputs = job->dry_run ? NULL : outputs;
    if (!check_outputs(options.inputs, outputs, error) ||
        !summary_check_beside(job, outputs[0], error) ||
        !stage_extract(&options, &job->log, &result, error))
        return false;
    report_extract(&options, &result, job->summary);
    return summary_write_beside(job, outputs[0], error);
}
