#include "server/runs/digest.h"

#include <math.h>
#include <string.h>

enum {
    HARTREE_DECIMALS = 8,
    USUAL_DECIMALS = 3,
    LEAST_DIGITS = 3, /* of a small number whose unit is not in the table, such as a force */
    SHORT_ARRAY = 5,
    LONG_ARRAY = 80,
    SMALL_MEMBER = 400, /* bytes */
};

/* A field's name says its unit, which holds for all that is inside it. */
static const struct {
    const char *names;
    int decimals;
} units[] = {
    {"_(hartree|ha|au)$|^energy_terms$", HARTREE_DECIMALS},
    {"_kcal(_per_mol)?$|_cal_per_mol", 2},
    {"_cm$", 1},
};

static int decimals_of(const char *key, int inherited) {
    for (size_t i = 0; i < G_N_ELEMENTS(units); i++)
        if (g_regex_match_simple(units[i].names, key, 0, 0))
            return units[i].decimals;
    return inherited;
}

static double rounded(double value, int decimals) {
    char text[G_ASCII_DTOSTR_BUF_SIZE];
    char format[16];
    if (fabs(value) > 1e15)
        return value;
    if (decimals < 0 && fabs(value) < 1)
        g_snprintf(format, sizeof format, "%%.%dg", LEAST_DIGITS);
    else
        g_snprintf(format, sizeof format, "%%.%df", decimals < 0 ? USUAL_DECIMALS : decimals);
    return g_ascii_strtod(g_ascii_formatd(text, sizeof text, format, value), NULL) +
           0.0 /* not -0 */;
}

/* `decimals` is -1 where no unit is known. */
static void round_numbers(json_t *value, int decimals) {
    const char *key = NULL;
    json_t *member = NULL;
    if (g_strcmp0(json_get_string(value, "unit"), "hartree") == 0)
        decimals = HARTREE_DECIMALS;
    json_object_foreach (value, key, member)
        round_numbers(member, decimals_of(key, decimals));
    for (size_t i = 0; i < json_array_size(value); i++)
        round_numbers(json_array_get(value, i), decimals);
    if (json_is_real(value))
        json_real_set(value, rounded(json_real_value(value), decimals));
}

static void remove_members(json_t *object, const char *keys) {
    g_auto(GStrv) names = g_strsplit(keys, " ", -1);
    for (char **name = names; *name; name++)
        json_object_del(object, *name);
}

/* A step repeats its entry in `segments`, and each of its levels lists its two energies again. */
static void remove_repeats(json_t *step) {
    const char *key = NULL;
    json_t *level = NULL;
    remove_members(step, "bond_changes mep_barrier_kcal mep_delta_kcal");
    json_object_foreach (step, key, level)
        if (json_object_get(level, "barrier_kcal"))
            remove_members(level, "energies_kcal");
}

/* At any depth. Was there one? */
static bool remove_everywhere(json_t *value, const char *unwanted) {
    bool found = json_object_del(value, unwanted) == 0;
    const char *key = NULL;
    json_t *member = NULL;
    json_object_foreach (value, key, member)
        found |= remove_everywhere(member, unwanted);
    for (size_t i = 0; i < json_array_size(value); i++)
        found |= remove_everywhere(json_array_get(value, i), unwanted);
    return found;
}

static void note_left_out(json_t *summary, const char *key, const char *path) {
    const char *note = json_get_string(summary, "left_out");
    json_object_set_new(summary, "left_out",
                        note ? json_text_printf("%s, %s", key, note)
                             : json_text_printf("%s: see %s", key, path));
}

void digest_summary(json_t *summary, const char *path) {
    static const char *const details[] = {"files", "energy_diagrams", "timings", "config"};
    const json_t *steps = json_object_get(summary, "post_segments");
    for (size_t i = 0; i < json_array_size(steps); i++)
        remove_repeats(json_array_get(steps, i));
    for (size_t i = 0; json_object_get(summary, "verdict") && i < G_N_ELEMENTS(details); i++)
        if (json_object_del(summary, details[i]) == 0)
            note_left_out(summary, details[i], path);
    round_numbers(summary, -1);
}

/* A long list of bare numbers tells little, so it is cut the most. */
static void shorten_arrays(json_t *value, size_t most, const char *path) {
    const char *key = NULL;
    json_t *member = NULL;
    json_object_foreach (value, key, member)
        shorten_arrays(member, most, path);
    size_t size = json_array_size(value);
    size_t kept = size > most && json_is_number(json_array_get(value, 0)) ? SHORT_ARRAY : most;
    for (size_t i = 0; i < MIN(size, kept); i++)
        shorten_arrays(json_array_get(value, i), most, path);
    if (size <= kept)
        return;
    while (json_array_size(value) > kept)
        json_array_remove(value, json_array_size(value) - 1);
    json_array_append_new(value, json_text_printf("... %zu more in %s", size - kept, path));
}

/* The last resort, for many steps or very long paths. The methods stay. */
static bool leave_out_largest(json_t *summary) {
    const char *key = NULL;
    const char *largest = NULL;
    json_t *member = NULL;
    size_t most = SMALL_MEMBER;
    json_object_foreach (summary, key, member)
        if (json_line_length(member) > most && strcmp(key, "methods") != 0) {
            most = json_line_length(member);
            largest = key;
        }
    return largest &&
           json_object_set_new(summary, largest, json_string("... in summary.json")) == 0;
}

void digest_fit(json_t *envelope, size_t limit, const char *path) {
    static const char *const spare[] = {"references", "profile", "conformers"};
    json_auto_t *whole = json_incref(json_object_get(envelope, "summary"));
    for (size_t i = 0; i < G_N_ELEMENTS(spare) && json_line_length(envelope) > limit; i++)
        if (remove_everywhere(whole, spare[i]))
            note_left_out(whole, spare[i], path);
    for (size_t most = LONG_ARRAY; most >= SHORT_ARRAY && json_line_length(envelope) > limit;
         most /= 2) {
        json_object_set_new(envelope, "summary", json_deep_copy(whole));
        shorten_arrays(json_object_get(envelope, "summary"), most, path);
    }
    while (json_line_length(envelope) > limit &&
           leave_out_largest(json_object_get(envelope, "summary")))
        continue;
}
