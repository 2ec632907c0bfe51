#include "cli/distance_list.h"

#include "base/text.h"
#include "chem/geometry.h"
#include "chem/selection.h"
#include "chem/units.h"
#include "options/literal.h"
#include "qmmm/restraints.h"

#define LONGEST_DISTANCE 1e4 /* angstrom */

typedef struct {
    const Structure *structure;
    int base;
    TupleForm form;
    GArray *tuples;
} Reader;

static bool read_distance(const Reader *reader, const char *text, DistanceTuple *tuple,
                          Error *error) {
    double distance = 0;
    if (!span_to_double(span_of(text), &distance) || distance <= 0 || distance >= LONGEST_DISTANCE)
        return fail(error, ERROR_USAGE, reader->form.hint, "'%.80s' is not a distance", text);
    tuple->distances[tuple->n_distances++] = distance * BOHR_PER_ANGSTROM;
    return true;
}

/* The number of its entries, less a last one that is None. 0 if any other is not a scalar. */
static size_t count_entries(const json_t *entries) {
    size_t size = json_array_size(entries);
    const json_t *last = json_array_get(entries, size - 1);
    if (json_is_null(last) ||
        (json_is_string(last) && words_contain("None", json_string_value(last))))
        size--;
    for (size_t i = 0; i < size; i++)
        if (!json_is_string(json_array_get(entries, i)))
            return 0;
    return size;
}

static bool read_tuple(Reader *reader, const json_t *entries, int group, Error *error) {
    size_t size = count_entries(entries);
    DistanceTuple tuple = {.group = group};
    if (size < 2 + (size_t)reader->form.fewest || size > 2 + (size_t)reader->form.most)
        return fail(error, ERROR_USAGE, reader->form.hint,
                    "it is not two atoms and the right number of distances");
    for (size_t i = 0; i < size; i++) {
        const char *text = json_string_value(json_array_get(entries, i));
        if (!(i < 2 ? select_atom(reader->structure, text, reader->base, &tuple.atoms[i], error)
                    : read_distance(reader, text, &tuple, error)))
            return false;
    }
    if (tuple.atoms[0] == tuple.atoms[1])
        return fail(error, ERROR_USAGE, reader->form.hint, "it names one atom twice");
    g_array_append_val(reader->tuples, tuple);
    return true;
}

static bool is_tuple(const json_t *list) {
    return json_is_string(json_array_get(list, 0));
}

/* A list is a tuple, or holds tuples, or stages of them. A group takes its first tuple's number. */
static bool read_list(Reader *reader, const json_t *list, int group, Error *error) {
    if (!json_is_array(list))
        return fail(
            error, ERROR_USAGE, reader->form.hint,
            "expected a list of tuples, in a file under `constraints`, `pairs` or `stages`");
    if (is_tuple(list)) {
        if (read_tuple(reader, list, group, error))
            return true;
        error_prefix(error, "tuple %u: ", reader->tuples->len + 1);
        return false;
    }
    for (size_t i = 0; i < json_array_size(list); i++) {
        const json_t *member = json_array_get(list, i);
        if (i == 0 || !is_tuple(member) || !is_tuple(json_array_get(list, i - 1)))
            group = (int)reader->tuples->len;
        if (!read_list(reader, member, group, error))
            return false;
    }
    return true;
}

static bool read_spec(Reader reader, json_t *spec, Error *error) {
    static const char *const keys[] = {"constraints", "pairs", "stages"};
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach (spec, key, value)
        if (!words_contain("constraints pairs stages one_based", key))
            return fail(error, ERROR_USAGE, "the keys are constraints, pairs, stages and one_based",
                        "the key '%.80s' is unknown", key);
    const char *one_based = json_get_string(spec, "one_based");
    bool truth = reader.base;
    if (one_based && !text_to_bool(one_based, &truth))
        return fail(error, ERROR_USAGE, "give true or false", "one_based is '%.80s'", one_based);
    reader.base = truth;
    bool found = false;
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++) {
        const json_t *list = json_object_get(spec, keys[i]);
        found |= list != NULL;
        if (list && !read_list(&reader, list, (int)reader.tuples->len, error))
            return false;
    }
    return found || read_list(&reader, spec, (int)reader.tuples->len, error);
}

GArray *tuples_from_texts(const json_t *texts, const Structure *structure, int base, TupleForm form,
                          Error *error) {
    g_autoptr(GArray) tuples = g_array_new(FALSE, FALSE, sizeof(DistanceTuple));
    for (size_t i = 0; i < json_array_size(texts); i++) {
        json_auto_t *spec = literal_or_file(json_string_value(json_array_get(texts, i)), error);
        if (!spec || !read_spec((Reader){structure, base, form, tuples}, spec, error))
            return NULL;
    }
    return g_steal_pointer(&tuples);
}

GArray *restraints_from_texts(const json_t *texts, const Structure *structure, int base, double k,
                              Error *error) {
    TupleForm form = {0, 1, "write (i, j, target in Å), or (i, j) to hold the present distance"};
    g_autoptr(GArray) tuples = tuples_from_texts(texts, structure, base, form, error);
    if (!tuples) {
        error_prefix(error, "--dist-freeze: ");
        return NULL;
    }
    GArray *restraints = g_array_new(FALSE, FALSE, sizeof(Restraint));
    for (guint i = 0; i < tuples->len; i++) {
        const DistanceTuple *tuple = &g_array_index(tuples, DistanceTuple, i);
        Restraint restraint = {{tuple->atoms[0], tuple->atoms[1]}, tuple->distances[0], k};
        if (!tuple->n_distances)
            restraint.target = atom_distance(structure->x, tuple->atoms[0], tuple->atoms[1]);
        g_array_append_val(restraints, restraint);
    }
    return restraints;
}
