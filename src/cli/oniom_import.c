/* mlmm oniom-import */
#include "base/file.h"
#include "chem/element.h"
#include "cli/job.h"
#include "io/oniom_input.h"
#include "io/structure_file.h"
#include "io/xyz.h"
#include "prep/atom_order.h"
#include "prep/structures.h"

#include <string.h>

static bool elements_repeat(const Structure *structure) {
    bool seen[ELEMENT_LAST + 1] = {false};
    for (const Atom *atom = structure->atoms; atom < structure->atoms + structure->n_atoms;
         atom++) {
        if (seen[atom->number])
            return true;
        seen[atom->number] = true;
    }
    return false;
}

static bool check_order(Job *job, const OniomInput *oniom_input, const Structure *reference,
                        const char *path, Error *error) {
    g_autofree char *digest = oniom_input_digest(reference);
    if (oniom_input->digest)
        return strcmp(oniom_input->digest, digest) == 0 ||
               fail(error, ERROR_INPUT, "give the file that the input file was exported from",
                    "%s has other names, or another order, than the input file's digest records",
                    path);
    return !elements_repeat(reference) || settings_bool(&job->settings, "unverified") ||
           fail(error, ERROR_USAGE, "if you know that it is, pass --allow-unverified-ref-order",
                "the input file has no digest, so elements alone cannot show that %s is in its "
                "order",
                path);
}

static bool take_names(Job *job, OniomInput *oniom_input, const char *path, Error *error) {
    Structure *structure = oniom_input->structure;
    g_autoptr(Structure) reference = structure_read_pdb(path, error);
    if (!reference || !guess_elements(reference, path, &job->log, error) ||
        !check_same_atoms(reference, path, structure, settings_text(&job->settings, "input"),
                          &job->log, error) ||
        !check_order(job, oniom_input, reference, path, error))
        return false;
    for (int i = 0; i < structure->n_atoms; i++) {
        reference->atoms[i].b_factor = structure->atoms[i].b_factor;
        structure->atoms[i] = reference->atoms[i];
    }
    structure->from_cif = reference->from_cif;
    return true;
}

static void invent_names(Structure *structure) {
    for (Atom *atom = structure->atoms; atom < structure->atoms + structure->n_atoms; atom++) {
        g_strlcpy(atom->name, element_capitals(atom->number).text, sizeof atom->name);
        g_strlcpy(atom->residue_name, "MOL", sizeof atom->residue_name);
        atom->chain[0] = 'A';
        atom->residue_number[0] = '1';
    }
}

/* A layer cannot say that an QM atom is frozen. */
static void warn_of_held(const Structure *structure, Log *log) {
    g_autoptr(GString) list = g_string_new("");
    for (int i = 0; structure->held && i < structure->n_atoms; i++)
        if (structure->held[i])
            g_string_append_printf(list, "%s%d", list->len ? "," : "", i + 1);
    if (list->len)
        log_warning(log, "the input file freezes QM atoms; to do so too, pass --freeze-atoms %s",
                    list->str);
}

static OniomInput *read_deck(Job *job, const char *mode, Error *error) {
    const char *input = settings_text(&job->settings, "input");
    const char *reference = settings_text(&job->settings, "ref_pdb");
    g_autoptr(GString) text = file_read_text(input, error);
    g_autoptr(OniomInput) oniom_input =
        text ? (strcmp(mode, "orca") == 0 ? orca_parse : gaussian_parse)(text, input, error) : NULL;
    if (!oniom_input || (reference && !take_names(job, oniom_input, reference, error)))
        return NULL;
    if (!reference)
        invent_names(oniom_input->structure);
    if (!oniom_input->has_layers)
        log_warning(&job->log, "%s has no layers, so every atom is taken as ML", input);
    else if (!oniom_input->lists_movable)
        log_warning(&job->log, "%s lists no ActiveAtoms, so every MM atom is frozen", input);
    warn_of_held(oniom_input->structure, &job->log);
    return g_steal_pointer(&oniom_input);
}

static bool write_xyz(const char *path, const OniomInput *oniom_input, const char *mode,
                      const Layer *layers, Error *error) {
    const Structure *structure = oniom_input->structure;
    int counts[N_LAYERS];
    layers_count(layers, structure->n_atoms, counts);
    g_autofree char *comment = g_strdup_printf(
        "mode=%s atoms=%d qm=%d movable=%d q=%d m=%d", mode, structure->n_atoms, counts[LAYER_ML],
        counts[LAYER_MOVABLE], oniom_input->charge, oniom_input->multiplicity);
    AtomicFile atomic;
    if (!atomic_file_open_anywhere(&atomic, path, error))
        return false;
    xyz_write_commented(atomic.stream, structure, structure->x, comment);
    return atomic_file_commit(&atomic, error);
}

bool run_oniom_import(Job *job, Error *error) {
    const Settings *settings = &job->settings;
    const char *input = settings_text(settings, "input");
    const char *given = settings_text(settings, "out_prefix");
    const char *mode = oniom_input_mode(settings_text(settings, "mode"), input, error);
    g_autoptr(OniomInput) oniom_input = mode ? read_deck(job, mode, error) : NULL;
    if (!oniom_input)
        return false;
    const Structure *structure = oniom_input->structure;
    g_autofree Layer *layers = g_new0(Layer, structure->n_atoms); /* all ML */
    if (oniom_input->has_layers)
        layers_from_b_factors(structure, layers);
    g_autofree char *prefix = given ? g_strdup(given) : path_stem(input);
    g_autofree char *xyz = g_strconcat(prefix, ".xyz", NULL);
    g_autofree char *pdb = g_strconcat(prefix, "_layered.pdb", NULL);
    const char *reference = settings_text(settings, "ref_pdb");
    if (reference && path_is_same(pdb, reference))
        return fail(error, ERROR_USAGE, "give -o another prefix", "%s would replace the reference",
                    pdb);
    json_auto_t *written = json_pack("[o]", json_path(xyz));
    if (!job->dry_run &&
        (!write_xyz(xyz, oniom_input, mode, layers, error) ||
         !write_with_companion(pdb, structure, reference ? reference : input, written, error)))
        return false;
    json_object_update_new(job->summary, describe_layers(layers, structure->n_atoms, &job->log));
    json_object_update_new(job->summary,
                           json_pack("{s:s, s:s, s:i, s:i, s:O}", "status", "ok", "mode", mode,
                                     "charge", oniom_input->charge, "spin",
                                     oniom_input->multiplicity, "output_files", written));
    log_line(&job->log, LOG_MILESTONE, "QM region: charge %d, multiplicity %d\nOutput: %s and %s",
             oniom_input->charge, oniom_input->multiplicity, xyz, pdb);
    return true;
}
