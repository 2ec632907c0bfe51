#include "cli/settings/tuple_list.h"

#include "base/text.h"
#include "chem/selection.h"
#include "chem/units.h"
#include "cli/settings/search_options.h"
#include "options/literal.h"
#include "qmmm/restraints.h"
#include "workflow/bond_changes.h"

#define LONGEST_DISTANCE 1e4 /* angstrom */

typedef struct {
    const Structure *structure;
    int base;
    TupleForm form;
    GArray *tuples;
} Reader;

static bool read_value(const Reader *reader, const char *text, ScanTuple *tuple, Error *error) {
    const CollectiveVariable *variable = &tuple->variable;
    bool is_signed = variable->kind != VARIABLE_ANGLE && !variable_is_distance(variable);
    bool is_length = variable->kind == VARIABLE_DISTANCES;
    double most = is_length ? LONGEST_DISTANCE : variable->kind == VARIABLE_ANGLE ? 180 : 720;
    double value = 0;
    if (!span_to_double(span_of(text), &value) || fabs(value) > most || (value <= 0 && !is_signed))
        return fail(error, ERROR_USAGE, reader->form.hint, "'%.80s' is not %s", text,
                    is_length ? "a distance" : "an angle in degrees");
    tuple->values[tuple->n_values++] = value * (is_length ? BOHR_PER_ANGSTROM : G_PI / 180);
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

/* A tuple may begin with the name of its kind. Without one, its length says which it is. */
static CollectiveVariable choose_variable(const Reader *reader, const char *first, size_t size,
                                          bool *named) {
    *named = true;
    if (words_contain("angle", first))
        return (CollectiveVariable){VARIABLE_ANGLE, .n_atoms = 3};
    if (words_contain("torsion dihedral", first))
        return (CollectiveVariable){VARIABLE_TORSION, .n_atoms = 4};
    if (words_contain("difference", first))
        return (CollectiveVariable){VARIABLE_DISTANCES, 4, .weights = {1, -1}};
    if (words_contain("distances", first)) /* whose weights are yet to be read */
        return (CollectiveVariable){VARIABLE_DISTANCES,
                                    .n_atoms =
                                        2 * (int)CLAMP((size - 1) / 3, 1, VARIABLE_MOST_DISTANCES)};
    *named = false;
    if (reader->form.most == 2 && (size == 5 || size == 6))
        return (CollectiveVariable){size == 5 ? VARIABLE_ANGLE : VARIABLE_TORSION,
                                    .n_atoms = (int)size - 2};
    if (reader->form.most == 0 && (size == 3 || size == 4))
        return (CollectiveVariable){size == 3 ? VARIABLE_ANGLE : VARIABLE_TORSION,
                                    .n_atoms = (int)size};
    return variable_distance(0, 0);
}

static bool has_weights_to_read(const CollectiveVariable *variable) {
    return variable->kind == VARIABLE_DISTANCES && variable->weights[0] == 0;
}

static const char *next_entry(const json_t *entries, size_t *place) {
    return json_string_value(json_array_get(entries, (*place)++));
}

static bool read_atoms(const Reader *reader, const json_t *entries, size_t *place,
                       CollectiveVariable *variable, Error *error) {
    bool weighted = has_weights_to_read(variable);
    for (int i = 0; i < variable->n_atoms; i++) {
        double *weight = &variable->weights[i / 2];
        const char *text = weighted && i % 2 == 0 ? next_entry(entries, place) : NULL;
        if (text &&
            (!span_to_double(span_of(text), weight) || *weight == 0 || fabs(*weight) > 1000))
            return fail(error, ERROR_USAGE, "write ('distances', w, i, j, w, k, l, ...)",
                        "'%.80s' is not a weight", text);
        if (!select_atom(reader->structure, next_entry(entries, place), reader->base,
                         &variable->atoms[i], error))
            return false;
        for (int j = variable->kind == VARIABLE_DISTANCES ? i - i % 2 : 0; j < i; j++)
            if (variable->atoms[j] == variable->atoms[i])
                return fail(error, ERROR_USAGE, reader->form.hint, "it names one atom twice");
    }
    return true;
}

static bool read_tuple(Reader *reader, const json_t *entries, int group, Error *error) {
    size_t size = count_entries(entries);
    bool named = false;
    ScanTuple tuple = {
        choose_variable(reader, json_string_value(json_array_get(entries, 0)), size, &named),
        .group = group};
    size_t place = named;
    size_t n_atoms = (size_t)tuple.variable.n_atoms;
    size_t before_values =
        place + n_atoms + (has_weights_to_read(&tuple.variable) ? n_atoms / 2 : 0);
    if (size < before_values + (size_t)reader->form.fewest ||
        size > before_values + (size_t)reader->form.most)
        return fail(error, ERROR_USAGE, reader->form.hint,
                    named ? "it has not the right number of atoms and values for its kind"
                          : "it is not two atoms and the right number of distances");
    if (!read_atoms(reader, entries, &place, &tuple.variable, error))
        return false;
    while (place < size)
        if (!read_value(reader, next_entry(entries, &place), &tuple, error))
            return false;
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
    g_autoptr(GArray) tuples = g_array_new(FALSE, FALSE, sizeof(ScanTuple));
    for (size_t i = 0; i < json_array_size(texts); i++) {
        json_auto_t *spec = literal_or_file(json_string_value(json_array_get(texts, i)), error);
        if (!spec || !read_spec((Reader){structure, base, form, tuples}, spec, error))
            return NULL;
    }
    return g_steal_pointer(&tuples);
}

void tuples_set_stiffness(GArray *tuples, double k, const double *max_steps) {
    for (guint i = 0; i < tuples->len; i++) {
        ScanTuple *tuple = &g_array_index(tuples, ScanTuple, i);
        bool is_length = tuple->variable.kind == VARIABLE_DISTANCES;
        tuple->k = is_length ? k : k * BOHR_PER_ANGSTROM * BOHR_PER_ANGSTROM;
        tuple->max_step = max_steps ? max_steps[tuple->variable.kind] : 0;
    }
}

char *variable_name(const System *system, const CollectiveVariable *variable) {
    return variable_is_distance(variable)
               ? g_strdup_printf("%s to %s", atom_label(system->structure, variable->atoms[0]).text,
                                 atom_label(system->structure, variable->atoms[1]).text)
               : variable_label(system, variable);
}

bool variable_check_movable(const System *system, const CollectiveVariable *variable,
                            Error *error) {
    for (int i = 0; i < variable->n_atoms; i++)
        if (system->movable[variable->atoms[i]])
            return true;
    return fail(error, ERROR_USAGE, "check the atom numbers, or let one of them move",
                "%s and %s are %s frozen", atom_label(system->structure, variable->atoms[0]).text,
                atom_label(system->structure, variable->atoms[1]).text,
                variable->n_atoms == 2 ? "both" : "with the tuple's other atoms");
}

static GArray *make_restraints(const GArray *tuples, const System *system, const double *x,
                               const Log *log, Error *error) {
    g_autoptr(GArray) restraints = g_array_new(FALSE, FALSE, sizeof(Restraint));
    for (guint i = 0; i < tuples->len; i++) {
        const ScanTuple *t = &g_array_index(tuples, ScanTuple, i);
        Restraint restraint = {t->variable, t->n_values ? t->values[0] : scan_tuple_value(t, x),
                               t->k};
        if (!variable_check_movable(system, &t->variable, error))
            return NULL;
        g_autofree char *name = variable_name(system, &t->variable);
        log_line(log, LOG_MILESTONE, "Restraint: %s at %.3f %s", name,
                 restraint.target * variable_scale(&t->variable), variable_unit(&t->variable));
        g_array_append_val(restraints, restraint);
    }
    return g_steal_pointer(&restraints);
}

GArray *restraints_read(const Settings *settings, const System *system, const double *x,
                        const Log *log, Error *error) {
    TupleForm form = {0, 1, "write (i, j, target in Å), or (i, j) to hold the present distance"};
    g_autoptr(GArray) tuples =
        tuples_from_texts(settings_list(settings, "dist_freeze"), system->structure,
                          settings_bool(settings, "one_based"), form, error);
    if (tuples)
        tuples_set_stiffness(tuples, restraint_constant_read(settings), NULL);
    GArray *restraints = tuples ? make_restraints(tuples, system, x, log, error) : NULL;
    if (!restraints)
        error_prefix(error, "--dist-freeze: ");
    return restraints;
}
