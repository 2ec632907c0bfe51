#include "workflow/oniom_export.h"

#include "base/file.h"
#include "chem/extra_points.h"
#include "chem/selection.h"
#include "io/oniom_input_write.h"
#include "prep/scratch_directory.h"

#include <string.h>

/* A line break would let a text add commands of its own to the input file. */
static bool check_text(const char *flag, const char *text, const char *pattern, const char *hint,
                       Error *error) {
    return g_regex_match_simple(pattern, text,
                                G_REGEX_RAW | G_REGEX_CASELESS | G_REGEX_DOLLAR_ENDONLY, 0) ||
           fail(error, ERROR_USAGE, hint, "%s: '%.80s' cannot stand in an input file", flag, text);
}

static void freeze_far_residues(System *system, const Structure *structure, double radius) {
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

static const char *unfit_for_export(const Structure *structure) {
    for (int i = 0; i < structure->n_atoms; i++)
        if (structure->atoms[i].mm_only)
            return "LES copies, Drude particles or lone pairs";
    return extra_points_count(structure->extra_points) ? "extra points" : NULL;
}

static OniomInputOptions describe_system(const System *system, const Structure *structure,
                                         const ExportOptions *options) {
    double sum = 0;
    for (int i = 0; i < system->topology->n_atoms; i++)
        sum += system->topology->charge[i];
    return (OniomInputOptions){
        .structure = structure,
        .topology = system->topology,
        .in_qm = system->in_qm,
        .movable = system->movable,
        .charge = system->charge,
        .multiplicity = system->multiplicity,
        .total_charge = options->has_total_charge ? options->total_charge : (int)lround(sum),
        .total_multiplicity =
            options->total_multiplicity ? options->total_multiplicity : system->multiplicity,
        .method = options->method,
        .electrostatic = options->electrostatic,
        .n_cores = options->n_cores,
    };
}

static bool take_links(const System *system, const double *x, OniomInputLink *links, Error *error) {
    const QmRegion *model = system->region;
    for (int i = 0; i < model->n_links; i++) {
        const LinkAtom *link = &model->links[i];
        double length = atom_distance(x, link->q1, link->m1);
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

static void warn_of_losses(const char *program, const GPtrArray *losses, Log *log) {
    for (guint i = 0; i < losses->len; i++)
        log_warning(log, "%s's MM energy will differ from Retort's: the topology has %s", program,
                    (const char *)losses->pdata[i]);
}

static GString *for_gaussian(const ExportOptions *options, const System *system,
                             OniomInputOptions *content, Log *log, Error *error) {
    g_autofree char *stem = path_stem(options->output);
    g_autofree char *checkpoint = g_strconcat(
        g_strcanon(stem, G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "-.", '_'), ".chk", NULL);
    g_autofree OniomInputLink *links = g_new(OniomInputLink, system->region->n_links + 1);
    OniomInputOptions whole = *content;
    whole.memory = options->memory;
    whole.checkpoint = checkpoint;
    whole.links = links;
    whole.n_links = system->region->n_links;
    if (!check_text("--mem", whole.memory, "^\\d+([kmgt][bw])?$", "write it as 16GB", error) ||
        !take_links(system, content->structure->x, links, error))
        return NULL;
    if (!system->topology->type_names) {
        error_set(error, ERROR_INPUT, "save the topology again with tleap or ParmEd",
                  "%s has no AMBER_ATOM_TYPE section", system->options.topology);
        return NULL;
    }
    g_autoptr(GPtrArray) losses = g_ptr_array_new();
    GString *text = gaussian_compose(&whole, losses);
    warn_of_losses("Gaussian", losses, log);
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
    SubprocessOptions process = {
        (const char *[]){program, "-convff", "-AMBER", "system.prmtop", NULL},
        .directory = scratch.directory};
    return subprocess_run(&process, &result, error) &&
           (result.code == 0 ||
            fail(error, ERROR_SYSTEM, NULL, "orca_mm ended with status %d", result.code)) &&
           scratch_copy_out(&scratch, "system.ORCAFF.prms", path, error);
}

static GString *for_orca(const ExportOptions *options, const System *system,
                         OniomInputOptions *content, Log *log, char **force_field, Error *error) {
    const char *given = options->force_field;
    g_autofree char *stem = path_stem(system->options.topology);
    g_autofree char *name = given ? path_absolute(given) : g_strconcat(stem, ".ORCAFF.prms", NULL);
    g_autofree char *directory = g_path_get_dirname(options->output);
    g_autofree char *path = given ? g_strdup(name) : g_build_filename(directory, name, NULL);
    if (!check_text("the force-field file", name, "^[^\"#[:cntrl:]]+$",
                    "give --orcaff a name without quotes, # or line breaks", error))
        return NULL;
    Error why = {.message = "it is not converted"};
    bool wanted = options->convert_force_field && !options->dry_run &&
                  !(given && g_file_test(path, G_FILE_TEST_EXISTS));
    if (!(wanted && convert_force_field(system->options.topology, path, &why)) &&
        (wanted || !g_file_test(path, G_FILE_TEST_EXISTS)))
        log_warning(log, "%s was not made, as %s: make it with `orca_mm -convff -AMBER` on %s",
                    path, why.message, system->options.topology);
    *force_field = g_strdup(path);
    OniomInputOptions whole = *content;
    whole.force_field = name;
    g_autoptr(GPtrArray) losses = g_ptr_array_new();
    GString *text = orca_compose(&whole, losses);
    warn_of_losses("ORCA", losses, log);
    return text;
}

bool stage_export(const ExportOptions *options, Log *log, ExportResult *result, Error *error) {
    g_autofree double *x = NULL;
    g_autoptr(System) system = system_load(&options->system, log, &x, error);
    if (!system)
        return false;
    Structure structure = system_at(system, x);
    const char *unfit = unfit_for_export(&structure);
    if (unfit)
        return fail(error, ERROR_INPUT,
                    "build a plain topology with three-point water, as `mlmm mm-parm` does",
                    "%s has %s, which an input file cannot hold", system->options.topology, unfit);
    if (path_is_same(options->output, system->options.input) ||
        path_is_same(options->output, system->options.topology))
        return fail(error, ERROR_USAGE, "name a new file", "%s would replace an input",
                    options->output);
    if (!system->has_environment)
        freeze_far_residues(system, &structure, options->movable_radius);
    OniomInputOptions content = describe_system(system, &structure, options);
    if (!check_text("--method", content.method, "^[^[:cntrl:]]+$", "write it on one line", error))
        return false;
    g_autoptr(GString) text =
        options->for_orca ? for_orca(options, system, &content, log, &result->force_field, error)
                          : for_gaussian(options, system, &content, log, error);
    if (!text || (!options->dry_run && !file_write_anywhere(options->output, text, error)))
        return false;
    *result = (ExportResult){layers_announce(system->layers, structure.n_atoms, log),
                             !system->has_environment,
                             content.charge,
                             content.multiplicity,
                             content.total_charge,
                             system->region->n_links,
                             result->force_field};
    log_line(log, LOG_MILESTONE, "Output: %s", options->output);
    return true;
}
