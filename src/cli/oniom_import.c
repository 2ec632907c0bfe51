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

static bool check_order(Job *job, const Deck *deck, const Structure *reference, const char *path,
                        Error *error) {
    g_autofree char *digest = deck_digest(reference);
    if (deck->digest)
        return strcmp(deck->digest, digest) == 0 ||
               fail(error, ERROR_INPUT, "give the file that the deck was exported from",
                    "%s has other names, or another order, than the deck's digest records", path);
    return !elements_repeat(reference) || settings_bool(&job->settings, "unverified") ||
           fail(error, ERROR_USAGE, "if you know that it is, pass --allow-unverified-ref-order",
                "the deck has no digest, so elements alone cannot show that %s is in its order",
                path);
}

static bool take_names(Job *job, Deck *deck, const char *path, Error *error) {
    Structure *structure = deck->structure;
    g_autoptr(Structure) reference = structure_read_pdb(path, error);
    if (!reference || !guess_elements(reference, path, &job->log, error) ||
        !check_same_atoms(reference, path, structure, settings_text(&job->settings, "input"),
                          &job->log, error) ||
        !check_order(job, deck, reference, path, error))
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

/* A layer cannot say that an ML atom is frozen. */
static void warn_of_held(const Structure *structure, Log *log) {
    g_autoptr(GString) list = g_string_new("");
    for (int i = 0; structure->held && i < structure->n_atoms; i++)
        if (structure->held[i])
            g_string_append_printf(list, "%s%d", list->len ? "," : "", i + 1);
    if (list->len)
        log_warning(log, "the deck freezes ML atoms; to do so too, pass --freeze-atoms %s",
                    list->str);
}

static Deck *read_deck(Job *job, const char *mode, Error *error) {
    const char *input = settings_text(&job->settings, "input");
    const char *reference = settings_text(&job->settings, "ref_pdb");
    g_autoptr(GString) text = file_read_text(input, error);
    g_autoptr(Deck) deck =
        text ? (strcmp(mode, "orca") == 0 ? orca_parse : gaussian_parse)(text, input, error) : NULL;
    if (!deck || (reference && !take_names(job, deck, reference, error)))
        return NULL;
    if (!reference)
        invent_names(deck->structure);
    if (!deck->has_layers)
        log_warning(&job->log, "%s has no layers, so every atom is taken as ML", input);
    else if (!deck->lists_movable)
        log_warning(&job->log, "%s lists no ActiveAtoms, so every MM atom is frozen", input);
    warn_of_held(deck->structure, &job->log);
    return g_steal_pointer(&deck);
}

static bool write_xyz(const char *path, const Deck *deck, const char *mode, const Layer *layers,
                      Error *error) {
    const Structure *structure = deck->structure;
    int counts[N_LAYERS];
    layers_count(layers, structure->n_atoms, counts);
    g_autofree char *comment =
        g_strdup_printf("mode=%s atoms=%d qm=%d movable=%d q=%d m=%d", mode, structure->n_atoms,
                        counts[LAYER_ML], counts[LAYER_MOVABLE], deck->charge, deck->multiplicity);
    Draft draft;
    if (!draft_open_anywhere(&draft, path, error))
        return false;
    xyz_write_commented(draft.stream, structure, structure->x, comment);
    return draft_commit(&draft, error);
}

bool run_oniom_import(Job *job, Error *error) {
    const Settings *settings = &job->settings;
    const char *input = settings_text(settings, "input");
    const char *given = settings_text(settings, "out_prefix");
    const char *mode = deck_mode(settings_text(settings, "mode"), input, error);
    g_autoptr(Deck) deck = mode ? read_deck(job, mode, error) : NULL;
    if (!deck)
        return false;
    const Structure *structure = deck->structure;
    g_autofree Layer *layers = g_new0(Layer, structure->n_atoms); /* all ML */
    if (deck->has_layers)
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
        (!write_xyz(xyz, deck, mode, layers, error) ||
         !write_with_companion(pdb, structure, reference ? reference : input, written, error)))
        return false;
    json_object_update_new(job->summary, describe_layers(layers, structure->n_atoms, &job->log));
    json_object_update_new(job->summary, json_pack("{s:s, s:s, s:i, s:i, s:O}", "status", "ok",
                                                   "mode", mode, "charge", deck->charge, "spin",
                                                   deck->multiplicity, "output_files", written));
    log_line(&job->log, LOG_MILESTONE, "ML region: charge %d, multiplicity %d\nOutput: %s and %s",
             deck->charge, deck->multiplicity, xyz, pdb);
    return true;
}
