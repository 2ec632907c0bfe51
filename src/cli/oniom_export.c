/* mlmm oniom-export */
#include "base/file.h"
#include "base/text.h"
#include "chem/extra_points.h"
#include "chem/selection.h"
#include "cli/job.h"
#include "io/oniom_input.h"
#include "io/oniom_input_write.h"
#include "prep/scratch_directory.h"
#include "prep/structures.h"
#include "workflow/model/system.h"

#include <string.h>

/* A line break would let a text add commands of its own to the input file. */
static bool check_text(const char *flag, const char *text, const char *pattern, const char *hint,
                       Error *error) {
    return g_regex_match_simple(pattern, text,
                                G_REGEX_RAW | G_REGEX_CASELESS | G_REGEX_DOLLAR_ENDONLY, 0) ||
           fail(error, ERROR_USAGE, hint, "%s: '%.80s' cannot stand in an input file", flag, text);
}

static void warn_if_given(Job *job, const char *keys, const char *reason) {
    g_auto(GStrv) list = g_strsplit(keys, " ", -1);
    for (char **key = list; *key; key++) {
        g_autofree char *name = option_name(option_by_key(job->settings.command, *key), false);
        if (settings_given(&job->settings, *key))
            log_warning(&job->log, "%s has no effect %s", name, reason);
    }
}

static void freeze_far_residues(System *system, double radius) {
    const Structure *structure = system->structure;
    g_autofree bool *near = g_new0(bool, structure->n_atoms);
    select_near(structure, system->in_qm, radius, near);
    for (int start = 0, end = 0; start < structure->n_atoms; start = end) {
        end = structure_residue_end(structure, start);
        bool far = !memchr(near + start, true, (size_t)(end - start));
        for (int i = start; far && i < end; i++) {
            system->movable[i] = false;
            system->layers[i] = LAYER_FROZEN;
        }
    }
}

static const char *unfit_for_deck(const Structure *structure) {
    for (int i = 0; i < structure->n_atoms; i++)
        if (structure->atoms[i].mm_only)
            return "LES copies, Drude particles or lone pairs";
    return extra_points_count(structure->extra_points) ? "extra points" : NULL;
}

static System *load_system(Job *job, Error *error) {
    const Settings *settings = &job->settings;
    g_autoptr(System) system =
        system_new(settings_text(settings, "input"), settings_text(settings, "ref_pdb"));
    system->trust_order = !settings_bool(settings, "element_check");
    if (!system_complete(system, settings, false, &job->log, error))
        return NULL;
    const char *unfit = unfit_for_deck(system->structure);
    if (unfit) {
        error_set(error, ERROR_INPUT,
                  "build a plain topology with three-point water, as `mlmm mm-parm` does",
                  "%s has %s, which an input file cannot hold", system->topology_path, unfit);
        return NULL;
    }
    if (system->has_environment)
        warn_if_given(job, "near", "where the layers say what moves");
    else
        freeze_far_residues(system, settings_real(settings, "near") * BOHR_PER_ANGSTROM);
    return g_steal_pointer(&system);
}

static OniomInputOptions plan_of(const System *system, const Settings *settings,
                                 const char *method) {
    double sum = 0;
    for (int i = 0; i < system->topology->n_atoms; i++)
        sum += system->topology->charge[i];
    return (OniomInputOptions){
        .structure = system->structure,
        .topology = system->topology,
        .in_qm = system->in_qm,
        .movable = system->movable,
        .charge = system->charge,
        .multiplicity = system->multiplicity,
        .total_charge = settings_given(settings, "total_charge")
                            ? settings_int(settings, "total_charge")
                            : (int)lround(sum),
        .total_multiplicity = settings_given(settings, "total_mult")
                                  ? settings_int(settings, "total_mult")
                                  : system->multiplicity,
        .method = settings_given(settings, "method") ? settings_text(settings, "method") : method,
        .n_cores = settings_int(settings, "nproc"),
    };
}

static bool take_links(const System *system, OniomInputLink *links, Error *error) {
    const QmRegion *model = system->model;
    for (int i = 0; i < model->n_links; i++) {
        const LinkAtom *link = &model->links[i];
        double length = atom_distance(system->structure->x, link->q1, link->m1);
        links[i] = (OniomInputLink){link->q1, link->m1,
                                    model->method == LINK_FIXED ? link->place / length : 0};
        for (int j = 0; j < i; j++)
            if (links[j].m1 == link->m1)
                return fail(error, ERROR_INPUT, "add it to the QM region",
                            "%s would need two link atoms, and Gaussian allows one",
                            atom_label(system->structure, link->m1).text);
    }
    return true;
}

static GString *for_gaussian(Job *job, const System *system, OniomInputOptions *plan,
                             Error *error) {
    g_autofree char *stem = path_stem(settings_text(&job->settings, "output"));
    g_autofree char *checkpoint = g_strconcat(
        g_strcanon(stem, G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "-.", '_'), ".chk", NULL);
    g_autofree OniomInputLink *links = g_new(OniomInputLink, system->model->n_links + 1);
    OniomInputOptions whole = *plan;
    whole.memory = settings_text(&job->settings, "mem");
    whole.checkpoint = checkpoint;
    whole.links = links;
    whole.n_links = system->model->n_links;
    if (!check_text("--mem", whole.memory, "^\\d+([kmgt][bw])?$", "write it as 16GB", error) ||
        !take_links(system, links, error))
        return NULL;
    if (!system->topology->type_names) {
        error_set(error, ERROR_INPUT, "save the topology again with tleap or ParmEd",
                  "%s has no AMBER_ATOM_TYPE section", system->topology_path);
        return NULL;
    }
    warn_if_given(job, "orcaff convert_orcaff", "on a Gaussian input file");
    g_autoptr(GPtrArray) losses = g_ptr_array_new();
    GString *text = gaussian_compose(&whole, losses);
    for (guint i = 0; i < losses->len; i++)
        log_warning(&job->log,
                    "Gaussian's MM energy will differ from Retort's: the topology has %s",
                    (const char *)losses->pdata[i]);
    return text;
}

static bool convert_force_field(const char *topology, const char *path, Error *error) {
    g_autofree char *program = program_find("orca_mm");
    if (!program)
        return fail(error, ERROR_SYSTEM, NULL, "orca_mm is not on PATH");
    g_auto(ScratchDirectory) scratch = {0};
    g_auto(SubprocessResult) result = {0};
    if (!scratch_open(&scratch, false, error) ||
        !scratch_copy_in(&scratch, topology, "system.prmtop", error))
        return false;
    SubprocessOptions plan = {(const char *[]){program, "-convff", "-AMBER", "system.prmtop", NULL},
                              .directory = scratch.directory};
    return subprocess_run(&plan, &result, error) &&
           (result.code == 0 ||
            fail(error, ERROR_SYSTEM, NULL, "orca_mm ended with status %d", result.code)) &&
           scratch_copy_out(&scratch, "system.ORCAFF.prms", path, error);
}

static GString *for_orca(Job *job, const System *system, OniomInputOptions *plan, Error *error) {
    const Settings *settings = &job->settings;
    const char *given = settings_text(settings, "orcaff");
    g_autofree char *stem = path_stem(system->topology_path);
    g_autofree char *name = given ? path_absolute(given) : g_strconcat(stem, ".ORCAFF.prms", NULL);
    g_autofree char *directory = g_path_get_dirname(settings_text(settings, "output"));
    g_autofree char *path = given ? g_strdup(name) : g_build_filename(directory, name, NULL);
    if (!check_text("the force-field file", name, "^[^\"#[:cntrl:]]+$",
                    "give --orcaff a name without quotes, # or line breaks", error))
        return NULL;
    warn_if_given(job, "mem link_atom_method", "on an ORCA input file");
    Error why = {.message = "it is not converted"};
    bool wanted = settings_bool(settings, "convert_orcaff") && !job->dry_run &&
                  !(given && g_file_test(path, G_FILE_TEST_EXISTS));
    if (!(wanted && convert_force_field(system->topology_path, path, &why)) &&
        (wanted || !g_file_test(path, G_FILE_TEST_EXISTS)))
        log_warning(&job->log,
                    "%s was not made, as %s: make it with `orca_mm -convff -AMBER` on %s", path,
                    why.message, system->topology_path);
    json_object_set_new(job->summary, "orcaff", json_path(path));
    OniomInputOptions whole = *plan;
    whole.force_field = name;
    return orca_compose(&whole);
}

bool run_oniom_export(Job *job, Error *error) {
    const Settings *settings = &job->settings;
    const char *output = settings_text(settings, "output");
    const char *mode = oniom_input_mode(settings_text(settings, "mode"), output, error);
    g_autoptr(System) system = mode ? load_system(job, error) : NULL;
    if (!system)
        return false;
    if (path_is_same(output, system->input_path) || path_is_same(output, system->topology_path))
        return fail(error, ERROR_USAGE, "name a new file", "%s would replace an input", output);
    bool orca = strcmp(mode, "orca") == 0;
    OniomInputOptions plan =
        plan_of(system, settings, orca ? "B3LYP D3BJ def2-SVP" : "wB97XD/def2-TZVPD");
    if (!check_text("--method", plan.method, "^[^[:cntrl:]]+$", "write it on one line", error))
        return false;
    g_autoptr(GString) text = (orca ? for_orca : for_gaussian)(job, system, &plan, error);
    if (!text || (!job->dry_run && !file_write_anywhere(output, text, error)))
        return false;
    json_object_update_new(job->summary,
                           describe_layers(system->layers, system->structure->n_atoms, &job->log));
    json_object_update_new(job->summary,
                           json_pack("{s:s, s:s, s:i, s:i, s:i, s:i, s:o}", "status", "ok", "mode",
                                     mode, "charge", plan.charge, "spin", plan.multiplicity,
                                     "total_charge", plan.total_charge, "n_link_atoms",
                                     system->model->n_links, "output_file", json_path(output)));
    log_line(&job->log, LOG_MILESTONE, "Output: %s", output);
    return true;
}
