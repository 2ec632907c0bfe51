#include "options/settings.h"

#include "base/text.h"

#include <math.h>
#include <string.h>

#define HELP_HINT "run the command with --help-advanced to see its options"

static json_t *convert_number(const Option *option, const char *text, Error *error) {
    double value = 0;
    bool whole = option->type == OPTION_INT;
    const char *problem = NULL;
    if (!span_to_double(span_of(text), &value))
        problem = "a number, with a point as the decimal mark";
    else if (whole && (ABS(value) > G_MAXINT || value != (int)value))
        problem = "a whole number";
    else if (option->traits & OPTION_POSITIVE && value <= 0)
        problem = "a number above 0";
    else if (option->traits & OPTION_NOT_NEGATIVE && value < 0)
        problem = "0 or more";
    if (!problem)
        return whole ? json_integer((int)value) : json_real(value);
    g_autofree char *hint = g_strconcat("give ", problem, NULL);
    error_set(error, ERROR_USAGE, hint, "'%.80s' is not a valid value", text);
    return NULL;
}

static json_t *convert_choice(const Option *option, const char *text, Error *error) {
    Span rest = span_of(option->choices);
    for (Span choice = span_next_word(&rest); choice.length; choice = span_next_word(&rest))
        if (span_is(choice, text))
            return json_stringn(choice.data, choice.length);
    g_autofree char *hint = g_strconcat("choose one of: ", option->choices, NULL);
    error_set(error, ERROR_USAGE, hint, "'%.80s' is not a valid value", text);
    return NULL;
}

static json_t *convert(const Option *option, const char *text, Error *error) {
    bool truth = false;
    switch (option->type) {
    case OPTION_BOOL:
        if (text_to_bool(text, &truth))
            return json_boolean(truth);
        error_set(error, ERROR_USAGE, "give true or false", "'%.80s' is not a valid value", text);
        return NULL;
    case OPTION_INT:
    case OPTION_REAL:
        return convert_number(option, text, error);
    case OPTION_CHOICE:
        return convert_choice(option, text, error);
    default:
        if (text[0])
            return json_string_nocheck(text); /* a file's name need not be UTF-8 */
        error_set(error, ERROR_USAGE, "give a value, or leave it out", "the value is empty");
        return NULL;
    }
}

void settings_init(Settings *settings, const Command *command) {
    *settings = (Settings){command, json_object(), json_object(), json_array(), strings_new()};
    Error error;
    for (OptionWalk walk = {.command = command}; option_next(&walk);)
        if (walk.row->fallback)
            json_object_set_new(settings->values, walk.row->key,
                                convert(walk.row, walk.row->fallback, &error));
}

void settings_clear(Settings *settings) {
    json_decref(settings->values);
    json_decref(settings->given);
    json_decref(settings->warnings);
    g_clear_pointer(&settings->lent, g_ptr_array_unref);
}

bool settings_set(Settings *settings, const Option *option, const char *text, Error *error) {
    json_t *value = convert(option, text, error);
    if (!value)
        return false;
    if (option->type == OPTION_LIST) {
        json_t *list = json_object_get(settings->values, option->key);
        list = list ? json_incref(list) : json_array();
        json_array_append_new(list, value);
        value = list;
    }
    json_object_set_new(settings->values, option->key, value);
    json_object_set_new(settings->given, option->key, json_true());
    return true;
}

/* Splits --name=value and -oVALUE. The caller frees the flag. */
static char *split_flag(const char *word, const char **attached) {
    bool is_long = g_str_has_prefix(word, "--");
    size_t length = is_long ? strcspn(word, "=") : MIN(strlen(word), 2);
    *attached = word[length] ? word + length + is_long : NULL;
    return g_strndup(word, length);
}

/* Neither a flag nor the end of the words. */
static bool is_bare(const char *word) {
    double number = 0;
    return word && (word[0] != '-' || span_to_double(span_of(word), &number));
}

static bool take_bare_words(Settings *settings, const Option *option, char *const **words,
                            Error *error) {
    while (is_bare(**words))
        if (!settings_set(settings, option, *(*words)++, error))
            return false;
    return true;
}

static const Option *positional_option(const Command *command) {
    for (OptionWalk walk = {.command = command}; option_next(&walk);)
        if (walk.row->traits & OPTION_POSITIONAL)
            return walk.row;
    return NULL;
}

/* Takes one option, and its value if it has one, off the front of the words. */
static bool parse_option(Settings *settings, char *const **words, Error *error) {
    const char *word = *(*words)++;
    const char *value = NULL;
    const char *next = **words;
    bool negated = false;
    bool truth = false;
    g_autofree char *flag = split_flag(word, &value);
    const Option *option = option_by_flag(settings->command, flag, &negated);
    if (!option)
        return fail(error, ERROR_USAGE, HELP_HINT, "%s '%.200s'",
                    word[0] == '-' ? "no such option:" : "unexpected word", word);
    if (negated && value)
        return fail(error, ERROR_USAGE, "give the flag alone", "%s takes no value", flag);
    if (!value && next && !negated && (option->type != OPTION_BOOL || text_to_bool(next, &truth)))
        value = *(*words)++;
    if (!value && option->type != OPTION_BOOL)
        return fail(error, ERROR_USAGE, HELP_HINT, "%s needs a value", flag);
    if (!value)
        value = negated ? "false" : "true";
    if (settings_set(settings, option, value, error) &&
        (!(option->traits & OPTION_GROUPED) || take_bare_words(settings, option, words, error)))
        return true;
    error_prefix(error, "%s: ", flag);
    return false;
}

bool settings_parse(Settings *settings, char *const *words, Error *error) {
    const Option *positional = positional_option(settings->command);
    while (*words)
        if (!(positional && is_bare(*words) ? take_bare_words(settings, positional, &words, error)
                                            : parse_option(settings, &words, error)))
            return false;
    return true;
}

static bool apply_variable(Settings *settings, const Option *option, Error *error) {
    const char *text = option->variable ? g_getenv(option->variable) : NULL;
    if (!text || !text[0] || settings_given(settings, option->key) ||
        settings_set(settings, option, text, error))
        return true;
    error_prefix(error, "the environment variable %s: ", option->variable);
    return false;
}

static void warn_if_idle(Settings *settings, const Option *option, const char *name) {
    g_auto(GStrv) keys = g_strsplit(option->needs, " ", -1);
    g_autoptr(GString) needed = g_string_new("");
    for (char **key = keys; *key; key++) {
        const json_t *value = json_object_get(settings->values, *key);
        if (value && !json_is_false(value))
            return;
        g_autofree char *other = option_name(option_by_key(settings->command, *key), false);
        g_string_append_printf(needed, "%s%s", needed->len ? " or " : "", other);
    }
    json_array_append_new(settings->warnings,
                          json_sprintf("%s has no effect without %s", name, needed->str));
}

static bool check_option(Settings *settings, const Option *option, Error *error) {
    g_autofree char *name = option_name(option, false);
    if (!settings_given(settings, option->key))
        return !(option->traits & OPTION_REQUIRED) ||
               fail(error, ERROR_USAGE, HELP_HINT, "%s is required", name);
    if (option->needs)
        warn_if_idle(settings, option, name);
    return true;
}

bool settings_finish(Settings *settings, Error *error) {
    for (OptionWalk walk = {.command = settings->command}; option_next(&walk);)
        if (!apply_variable(settings, walk.row, error) || !check_option(settings, walk.row, error))
            return false;
    return true;
}

static const json_t *lookup(const Settings *settings, const json_t *table, const char *key) {
    g_assert(option_by_key(settings->command, key));
    return json_object_get(table, key);
}

bool settings_given(const Settings *settings, const char *key) {
    return lookup(settings, settings->given, key) != NULL;
}

bool settings_typed(const Settings *settings, const char *key) {
    const json_t *given = lookup(settings, settings->given, key);
    return json_is_true(given);
}

bool settings_bool(const Settings *settings, const char *key) {
    const json_t *value = lookup(settings, settings->values, key);
    return json_is_true(value);
}

int settings_int(const Settings *settings, const char *key) {
    return (int)json_integer_value(lookup(settings, settings->values, key));
}

double settings_real(const Settings *settings, const char *key) {
    return json_number_value(lookup(settings, settings->values, key));
}

const char *settings_text(const Settings *settings, const char *key) {
    return json_string_value(lookup(settings, settings->values, key));
}

const json_t *settings_list(const Settings *settings, const char *key) {
    return lookup(settings, settings->values, key);
}

/* Runs that go side by side read the same settings. */
G_LOCK_DEFINE_STATIC(lending);

const char *const *settings_strings(const Settings *settings, const char *key) {
    const json_t *list = settings_list(settings, key);
    const char **strings = g_new0(const char *, json_array_size(list) + 1);
    for (size_t i = 0; i < json_array_size(list); i++)
        strings[i] = json_string_value(json_array_get(list, i));
    G_LOCK(lending);
    g_ptr_array_add(settings->lent, (void *)strings);
    G_UNLOCK(lending);
    return strings;
}

double settings_real_if_given(const Settings *settings, const char *key) {
    return settings_given(settings, key) ? settings_real(settings, key) : NAN;
}
