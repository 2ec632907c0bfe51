/* Asks workers/components.py, once for all residues, what they are. */
#include "prep/topology/cluster.h"

#include "chem/element.h"
#include "chem/residue.h"
#include "prep/states.h"

#include <string.h>

/* Names that programs give to any molecule. */
#define PLACEHOLDERS "LIG MOL UNL UNK UNX DRG INH SUB"
#define EXAMPLE "write a residue's name and its SMILES or file: ACT=CC(=O)[O-] or LIG=lig.sdf"

bool definition_parse(const char *text, GHashTable *table, Error *error) {
    Span rest = span_of(text);
    Span name = span_trim(span_next_field(&rest, '='));
    rest = span_trim(rest);
    if (!name.length || name.length >= sizeof(Atom){0}.residue_name || !rest.length)
        return fail(error, ERROR_USAGE, EXAMPLE, "'%.80s' is not a name with a definition", text);
    return g_hash_table_insert(table, g_ascii_strup(name.data, (gssize)name.length),
                               g_strndup(rest.data, rest.length)) ||
           fail(error, ERROR_USAGE, "keep one", "%.*s is defined twice", SPAN_ARG(name));
}

static char *dictionary_name(const Build *build, const Member *member) {
    const char *name = member_atom(build, member)->residue_name;
    const State *state = state_find(name);
    if (!build->residues[member->residue].is_standard)
        return g_ascii_strup(name, -1);
    if (residue_is_nucleotide(name))
        return g_strndup(name, strcspn(name, "35N"));
    return g_strdup(state ? state->family : words_contain("CYX", name) ? "CYS" : name);
}

/* Without the bonds' lengths it is the same for each copy. */
static json_t *request_for(const Cluster *cluster, int residue, bool with_lengths) {
    const Molecule *molecule = &cluster->molecule;
    json_t *atoms = json_array();
    json_t *bonds = json_array();
    int first = -1;
    for (int a = 0; a < molecule->n_atoms; a++) {
        const MoleculeAtom *atom = &molecule->atoms[a];
        if (atom->residue != residue)
            continue;
        first = first < 0 ? a : first;
        json_array_append_new(atoms,
                              json_pack("[o, i]", json_text(atom->atom.name), atom->atom.number));
        for (int i = 0; i < atom->n_bonds; i++) {
            const MoleculeAtom *other = &molecule->atoms[atom->partners[i]];
            double length = vec_norm(vec_sub(atom->position, other->position)) * ANGSTROM_PER_BOHR;
            if (other > atom && other->residue == residue)
                json_array_append_new(bonds,
                                      json_pack("[i, i, f]", a - first, atom->partners[i] - first,
                                                with_lengths * length));
        }
    }
    return json_pack("{s:o, s:o}", "atoms", atoms, "bonds", bonds);
}

typedef struct {
    GHashTable *given;  /* name -> SMILES or path */
    GHashTable *places; /* the text of a request -> the array of the members that make it */
    GPtrArray *askers;  /* those arrays, by request */
    json_t *requests;
} Questions;

static void ask_about(const Build *build, const Cluster *cluster, Member *member,
                      Questions *questions) {
    g_autofree char *name = dictionary_name(build, member);
    const char *given = g_hash_table_lookup(questions->given, name);
    member->bonds_from = given ? "--ligand" : "dictionary";
    if (build_is_ion(build, member->residue) || (!given && words_contain(PLACEHOLDERS " OH", name)))
        return;
    json_t *outline = request_for(cluster, member->residue, false);
    GString *key = g_string_append(json_to_line(outline), name);
    json_decref(outline);
    GPtrArray *askers = g_hash_table_lookup(questions->places, key->str);
    if (!askers) {
        json_t *request = request_for(cluster, member->residue, true);
        json_object_set_new(request, "name", json_text(name));
        json_object_set_new(request, "given", json_text(given));
        json_array_append_new(questions->requests, request);
        askers = g_ptr_array_new();
        g_ptr_array_add(questions->askers, askers);
        g_hash_table_insert(questions->places, g_strdup(key->str), askers);
    }
    g_ptr_array_add(askers, member);
    g_string_free(key, TRUE);
}

static bool check_all_used(const Questions *questions, Error *error) {
    g_autoptr(GList) names = g_hash_table_get_keys(questions->given);
    for (const GList *name = names; name; name = name->next) {
        bool used = false;
        for (size_t i = 0; i < json_array_size(questions->requests); i++)
            used |= strcmp(json_get_string(json_array_get(questions->requests, i), "name"),
                           name->data) == 0;
        if (!used)
            return fail(error, ERROR_USAGE, "spell the name as the structure does, or leave it out",
                        "no residue named %s needs a template", (const char *)name->data);
    }
    return true;
}

static json_t *ask_worker(const Questions *questions, Error *error) {
    if (!questions->askers->len)
        return json_array();
    g_autoptr(GString) input = json_to_line(questions->requests);
    g_autoptr(GString) output = subprocess_run_worker(
        "components.py", (const char *[]){NULL}, input,
        "give the whole molecule as SMILES or in a .sdf, .mol or .cif file, or leave out --ligand",
        error);
    json_t *answers = output ? json_loadb(output->str, output->len, 0, NULL) : NULL;
    if (output && !answers)
        error_set(error, ERROR_SYSTEM, "", "components.py gave no JSON: %.200s", output->str);
    for (guint i = 0; answers && i < questions->askers->len; i++) {
        const GPtrArray *askers = questions->askers->pdata[i];
        json_t *answer = json_array_get(answers, i);
        for (guint j = 0; json_is_object(answer) && j < askers->len; j++)
            ((Member *)askers->pdata[j])->definition = answer;
    }
    return answers;
}

json_t *clusters_define(const Build *build, GArray *clusters, Error *error) {
    g_autoptr(GHashTable) given = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    g_autoptr(GHashTable) places = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GPtrArray) askers = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
    json_auto_t *requests = json_array();
    Questions questions = {given, places, askers, requests};
    bool understood = true;
    for (const char *const *text = build->options->ligands; understood && text && *text; text++)
        understood = definition_parse(*text, given, error);
    for (Cluster *cluster = (Cluster *)(void *)clusters->data;
         cluster < (Cluster *)(void *)clusters->data + clusters->len; cluster++)
        EACH_MEMBER(member, cluster) {
            ask_about(build, cluster, member, &questions);
        }
    if (understood && check_all_used(&questions, error))
        return ask_worker(&questions, error);
    error_prefix(error, "--ligand: ");
    return NULL;
}
