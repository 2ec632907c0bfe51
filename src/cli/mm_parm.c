/* mlmm mm-parm */
#include "base/file.h"
#include "cli/commands.h"
#include "cli/settings/model_options.h"
#include "cli/settings/stage_options.h"
#include "report/preparation.h"

TopologyOptions topology_options_read(const Settings *settings) {
    Relaxation asked = settings_given(settings, "relax_ligands") ? RELAX_ALL : RELAX_SMALL;
    return (TopologyOptions){.ligand_charge = settings_text(settings, "ligand_charge"),
                             .ligand_multiplicity = settings_text(settings, "ligand_mult"),
                             .templates = settings_strings(settings, "template"),
                             .frcmods = settings_strings(settings, "frcmod"),
                             .ff14sb = g_str_equal(settings_text(settings, "ff_set"), "ff14SB"),
                             .end_chains_at_gaps = settings_bool(settings, "add_ter"),
                             .ligands = settings_strings(settings, "ligand"),
                             .states = settings_text(settings, "states"),
                             .relaxation =
                                 settings_bool(settings, "relax_ligands") ? asked : RELAX_NONE,
                             .ph = 7,
                             .keep_scratch = settings_bool(settings, "keep_temp")};
}

bool run_mm_parm(Job *job, Error *error) {
    const Settings *settings = &job->settings;
    const char *given = settings_text(settings, "out_prefix");
    TopologyOptions options = topology_options_read(settings);
    g_auto(TopologyResult) result = {0};
    options.input = settings_text(settings, "input");
    StructureSource source = source_options_read(settings, options.input);
    options.reference = source.reference;
    options.topology = source.topology;
    options.frame = source.frame;
    options.chains = settings_text(settings, "chains");
    options.drop = settings_text(settings, "drop");
    options.altlocs = settings_text(settings, "altloc");
    options.keep = settings_text(settings, "keep");
    options.add_hydrogens = settings_bool(settings, "add_h");
    options.flip_side_chains = options.add_hydrogens && settings_bool(settings, "flip");
    options.completes_assembly =
        options.add_hydrogens && settings_bool(settings, "assembly") && source_is_plain(&source);
    options.ph = settings_real(settings, "ph");
    options.dry_run = job->dry_run;
    g_autofree char *prefix = given ? g_strdup(given) : path_stem(options.input);
    g_autofree char *pdb = given || options.add_hydrogens
                               ? g_strconcat(prefix, given ? ".pdb" : "_parm.pdb", NULL)
                               : NULL;
    options.prefix = prefix;
    options.pdb = pdb;
    g_autofree char *built = g_strconcat(prefix, ".parm7", NULL);
    g_autofree char *restart = g_strconcat(prefix, ".rst7", NULL);
    if (path_is_same(restart, source.input) ||
        (source.topology && path_is_same(built, source.topology)))
        return fail(error, ERROR_USAGE, "give -o another prefix",
                    "the output would replace %s or its topology", source.input);
    bool ok = stage_topology(&options, &job->log, &result, error);
    report_ligands(&result, job->summary);
    if (ok)
        report_topology(&options, &result, job->summary);
    return ok;
}
