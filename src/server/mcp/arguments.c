#include "server/mcp/arguments.h"

#include "base/text.h"

#include <math.h>
#include <string.h>

/* The JSON that a string spells, or else the value itself. */
static json_t *unwrap(json_t *value) {
    json_t *inner =
        json_is_string(value) ? json_loads(json_string_value(value), JSON_DECODE_ANY, NULL) : NULL;
    return inner ? inner : json_incref(value);
}

static json_t *to_string(json_t *value) {
    if (json_is_string(value))
        return json_incref(value);
    /* A list of numbers or tuples keeps its meaning as text; a list of lines would not. */
    if (!json_is_number(value) &&
        (!json_is_array(value) || json_is_string(json_array_get(value, 0))))
        return NULL;
    g_autoptr(GString) text = json_to_line(value);
    return json_string(text->str);
}

static json_t *to_number(const json_t *value, bool whole) {
    double number = json_number_value(value);
    if (json_is_string(value) ? !span_to_double(span_of(json_string_value(value)), &number)
                              : !json_is_number(value))
        return NULL;
    if (!whole)
        return json_real(number);
    return number == trunc(number) && fabs(number) < 1e15 ? json_integer((json_int_t)number) : NULL;
}

static json_t *to_boolean(json_t *value) {
    if (json_is_boolean(value))
        return value;
    json_auto_t *text = to_string(value);
    if (text && words_contain("true yes on 1", json_string_value(text)))
        return json_true();
    return text && words_contain("false no off 0", json_string_value(text)) ? json_false() : NULL;
}

static json_t *convert(const json_t *property, json_t *value) {
    const char *type = json_get_string(property, "type");
    if (json_is_string(value) && strlen(json_string_value(value)) != json_string_length(value))
        return NULL;
    if (strcmp(type, "string") == 0)
        return to_string(value);
    if (strcmp(type, "boolean") == 0)
        return to_boolean(value);
    if (strcmp(type, "object") == 0)
        return json_is_object(value) ? json_incref(value) : NULL;
    if (strcmp(type, "array") != 0)
        return to_number(value, strcmp(type, "integer") == 0);
    json_auto_t *items = unwrap(value);
    json_auto_t *list = json_is_array(items) ? json_array() : NULL;
    for (size_t i = 0; i < json_array_size(items); i++)
        if (json_array_append_new(
                list, convert(json_object_get(property, "items"), json_array_get(items, i))) != 0)
            return NULL;
    return json_incref(list);
}

static bool is_required(const json_t *schema, const char *name) {
    const json_t *required = json_object_get(schema, "required");
    for (size_t i = 0; i < json_array_size(required); i++)
        if (strcmp(json_string_value(json_array_get(required, i)), name) == 0)
            return true;
    return false;
}

static bool is_unset(const json_t *value, bool required) {
    const char *text = json_string_value(value);
    return json_is_null(value) ||
           (!required && text && (json_string_length(value) == 0 || strcmp(text, "null") == 0));
}

static bool refuse_unknown(const json_t *schema, const char *name, Error *error) {
    g_autoptr(GString) hint = g_string_new("use only:");
    const char *known = NULL;
    json_t *property = NULL;
    json_object_foreach (json_object_get(schema, "properties"), known, property)
        g_string_append_printf(hint, " %s", known);
    return fail(error, ERROR_USAGE, hint->str, "there is no argument '%.80s'", name);
}

static bool take_argument(const json_t *schema, const char *name, json_t *value, json_t *clean,
                          Error *error) {
    const json_t *property = json_object_get(json_object_get(schema, "properties"), name);
    if (is_unset(value, is_required(schema, name)))
        return true;
    if (!property)
        return refuse_unknown(schema, name, error);
    const json_t *minimum = json_object_get(property, "minimum");
    if (json_object_set_new(clean, name, convert(property, value)) != 0)
        return fail(error, ERROR_USAGE, "follow the tool's input schema",
                    "the argument '%s' must be of type %s, with no NUL character", name,
                    json_get_string(property, "type"));
    return !minimum || json_get_number(clean, name) >= json_number_value(minimum) ||
           fail(error, ERROR_USAGE, "follow the tool's input schema",
                "the argument '%s' must be at least %g", name, json_number_value(minimum));
}

json_t *arguments_coerce(const json_t *schema, json_t *arguments, Error *error) {
    json_auto_t *given =
        !arguments || is_unset(arguments, false) ? json_object() : unwrap(arguments);
    json_auto_t *clean = json_object();
    const char *name = NULL;
    json_t *value = NULL;
    if (!json_is_object(given)) {
        error_set(error, ERROR_USAGE, "follow the tool's input schema",
                  "the arguments must be an object");
        return NULL;
    }
    json_object_foreach (given, name, value) {
        if (!take_argument(schema, name, value, clean, error))
            return NULL;
    }
    json_object_foreach (json_object_get(schema, "properties"), name, value) {
        if (is_required(schema, name) && !json_object_get(clean, name)) {
            error_set(error, ERROR_USAGE, "give it", "the argument '%s' is required", name);
            return NULL;
        }
    }
    return json_incref(clean);
}
