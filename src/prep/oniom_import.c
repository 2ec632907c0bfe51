#include "prep/oniom_import.h"

#include "base/file.h"
#include "chem/element.h"
#include "io/oniom_input.h"
#include "io/structure_file.h"
#include "io/xyz.h"
#include "prep/atom_order.h"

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

static bool check_order(const ImportOptions *options, const OniomInput *parsed,
                        const Structure *reference, const char *path, Error *error) {
    g_autofree char *digest = oniom_input_digest(reference);
    if (parsed->digest)
        return strcmp(parsed->digest, digest) == 0 ||
               fail(error, ERROR_INPUT, "give the file that the input file was exported from",
                    "%s has other names, or another order, than the input file's digest records",
                    path);
    return !elements_repeat(reference) || options->trust_order ||
           fail(error, ERROR_USAGE, "if you know that it is, pass --allow-unverified-ref-order",
                "the input file has no digest, so elements alone cannot show that %s is in its "
                "order",
                path);
}

static bool take_names(const ImportOptions *options, OniomInput *parsed, Log *log, Error *error) {
    const char *path = options->reference;
    Structure *structure = parsed->structure;
    g_autoptr(Structure) reference = structure_read_pdb(path, error);
    if (!reference || !guess_elements(reference, path, log, error) ||
        !check_same_atoms(reference, path, structure, options->input, log, error) ||
        !check_order(options, parsed, reference, path, error))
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

static OniomInput *read_input(const ImportOptions *options, Log *log, Error *error) {
    const char *input = options->input;
    const char *reference = options->reference;
    g_autoptr(GString) text = file_read_text(input, error);
    g_autoptr(OniomInput) parsed =
        text ? (strcmp(options->program, "orca") == 0 ? orca_parse : gaussian_parse)(text, input,
                                                                                     error)
             : NULL;
    if (!parsed || (reference && !take_names(options, parsed, log, error)))
        return NULL;
    if (!reference)
        invent_names(parsed->structure);
    if (!parsed->has_layers)
        log_warning(log, "%s has no layers, so every atom is taken as QM", input);
    else if (!parsed->lists_movable)
        log_warning(log, "%s lists no ActiveAtoms, so every MM atom is frozen", input);
    warn_of_held(parsed->structure, log);
    return g_steal_pointer(&parsed);
}

static bool write_xyz(const char *path, const OniomInput *parsed, const char *mode,
                      const Layer *layers, Error *error) {
    const Structure *structure = parsed->structure;
    int counts[N_LAYERS];
    layers_count(layers, structure->n_atoms, counts);
    g_autofree char *comment = g_strdup_printf(
        "mode=%s atoms=%d qm=%d movable=%d q=%d m=%d", mode, structure->n_atoms, counts[LAYER_ML],
        counts[LAYER_MOVABLE], parsed->charge, parsed->multiplicity);
    AtomicFile atomic;
    if (!atomic_file_open_anywhere(&atomic, path, error))
        return false;
    xyz_write_commented(atomic.stream, structure, structure->x, comment);
    return atomic_file_commit(&atomic, error);
}

bool stage_import(const ImportOptions *options, Log *log, ImportResult *result, Error *error) {
    *result = (ImportResult){.written = strings_new()};
    g_autoptr(OniomInput) parsed = read_input(options, log, error);
    if (!parsed)
        return false;
    const Structure *structure = parsed->structure;
    g_autofree Layer *layers = g_new0(Layer, structure->n_atoms); /* all ML */
    if (parsed->has_layers)
        layers_from_b_factors(structure, layers);
    g_autofree char *xyz = g_strconcat(options->prefix, ".xyz", NULL);
    g_autofree char *pdb = g_strconcat(options->prefix, "_layered.pdb", NULL);
    const char *reference = options->reference;
    if (reference && path_is_same(pdb, reference))
        return fail(error, ERROR_USAGE, "give -o another prefix", "%s would replace the reference",
                    pdb);
    g_ptr_array_add(result->written, g_canonicalize_filename(xyz, NULL));
    if (!options->dry_run &&
        (!write_xyz(xyz, parsed, options->program, layers, error) ||
         !write_with_cif_copy(pdb, structure, reference ? reference : options->input,
                              result->written, error)))
        return false;
    result->layers = layers_announce(layers, structure->n_atoms, log);
    result->charge = parsed->charge;
    result->multiplicity = parsed->multiplicity;
    log_line(log, LOG_MILESTONE, "QM region: charge %d, multiplicity %d\nOutput: %s and %s",
             parsed->charge, parsed->multiplicity, xyz, pdb);
    return true;
}
