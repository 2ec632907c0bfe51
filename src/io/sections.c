#include "io/sections.h"

#include "base/text.h"

#include <string.h>

#define DAMAGED_HINT "the topology is damaged or cut short: copy it again, or rebuild it with tleap"

typedef struct {
    Lines body;   /* positioned after the %FLAG line */
    size_t width; /* of a field, from %FORMAT */
} Section;

struct Sections {
    GHashTable *by_flag;
    GPtrArray *arrays, *flags;
    const char *path;
    Error *error;
    bool failed;
};

/* %FORMAT(5E16.8) gives 16, and so does %FORMAT(5(E16.8)). */
static size_t field_width(Span format) {
    size_t at = strlen("%FORMAT");
    while (at < format.length && !g_ascii_isalpha(format.data[at]))
        at++;
    size_t width = 0;
    for (at++; at < format.length && g_ascii_isdigit(format.data[at]) && width < 1000; at++)
        width = 10 * width + (size_t)(format.data[at] - '0');
    return width;
}

Sections *sections_new(const GString *text, const char *path, Error *error) {
    Sections *sections = g_new(Sections, 1);
    *sections = (Sections){g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
                           g_ptr_array_new_with_free_func(g_free),
                           strings_new(),
                           path,
                           error,
                           false};
    Lines lines = lines_of(text);
    Section *current = NULL;
    for (Span line; lines_next(&lines, &line);) {
        if (span_starts_with(line, "%FLAG")) {
            Span name = span_trim(span_slice(line, strlen("%FLAG"), SIZE_MAX));
            char *flag = g_ascii_strup(name.data, (gssize)name.length);
            if (section_exists(sections, flag))
                section_fail(sections, flag, "it appears twice");
            g_ptr_array_add(sections->flags, g_strdup(flag));
            current = g_new(Section, 1);
            *current = (Section){lines, 0};
            g_hash_table_insert(sections->by_flag, flag, current);
        } else if (current && span_starts_with(line, "%FORMAT")) {
            current->width = field_width(line);
        }
    }
    return sections;
}

void sections_free(Sections *sections) {
    g_hash_table_unref(sections->by_flag);
    g_ptr_array_unref(sections->arrays);
    g_ptr_array_unref(sections->flags);
    g_free(sections);
}

bool sections_failed(const Sections *sections) {
    return sections->failed;
}

bool section_exists(const Sections *sections, const char *flag) {
    return g_hash_table_contains(sections->by_flag, flag);
}

const GPtrArray *sections_flags(const Sections *sections) {
    return sections->flags;
}

void section_copy(const Sections *sections, const char *flag, GString *out) {
    Lines lines = ((const Section *)g_hash_table_lookup(sections->by_flag, flag))->body;
    g_string_append_printf(out, "%%FLAG %s\n", flag);
    for (Span line; lines_next(&lines, &line) && !span_starts_with(line, "%FLAG");)
        g_string_append_c(g_string_append_len(out, line.data, (gssize)line.length), '\n');
}

bool section_fail(Sections *sections, const char *flag, const char *format, ...) {
    va_list args;
    va_start(args, format);
    g_autofree char *problem = g_strdup_vprintf(format, args);
    va_end(args);
    if (!sections->failed)
        error_set(sections->error, ERROR_INPUT, DAMAGED_HINT, "%s, section %s: %s", sections->path,
                  flag, problem);
    sections->failed = true;
    return false;
}

typedef struct {
    Lines lines;
    Span line;
    size_t width;
} Fields;

static Fields fields_of(const Section *section) {
    return (Fields){section->body, span_of(""), section->width};
}

static bool next_field(Fields *fields, Span *field) {
    while (span_trim(fields->line).length == 0) {
        if (!lines_next(&fields->lines, &fields->line) || span_starts_with(fields->line, "%FLAG"))
            return false;
        if (span_starts_with(fields->line, "%"))
            fields->line.length = 0;
    }
    *field = span_slice(fields->line, 0, fields->width);
    fields->line = span_slice(fields->line, fields->width, SIZE_MAX);
    return true;
}

size_t section_count(Sections *sections, const char *flag) {
    const Section *section = g_hash_table_lookup(sections->by_flag, flag);
    if (!section)
        return 0;
    if (section->width == 0)
        return section_fail(sections, flag, "it has no valid %%FORMAT line");
    Fields fields = fields_of(section);
    size_t count = 0;
    for (Span field; next_field(&fields, &field);)
        count++;
    return count;
}

typedef bool (*Converter)(Span field, size_t width, void *out);

static const void *read_section(Sections *sections, const char *flag, size_t count, size_t size,
                                Converter convert) {
    const Section *section = g_hash_table_lookup(sections->by_flag, flag);
    size_t found = section_count(sections, flag);
    if (!section && count > 0)
        section_fail(sections, flag, "it is missing");
    else if (found != count)
        section_fail(sections, flag, "it has %zu values, but %zu are expected", found, count);
    if (sections->failed)
        return NULL;
    char *values = g_malloc0_n(count + 1, size);
    g_ptr_array_add(sections->arrays, values);
    Fields fields = section ? fields_of(section) : (Fields){0};
    Span field;
    for (size_t i = 0; i < count && next_field(&fields, &field); i++)
        if (!convert(field, fields.width, values + i * size)) {
            section_fail(sections, flag, "'%.*s' in line %zu is not a whole, valid number",
                         SPAN_ARG(field), fields.lines.number);
            return NULL;
        }
    return values;
}

/* Numbers are right-justified, so a short field is one that was cut. */
static bool to_int(Span field, size_t width, void *out) {
    return field.length == width && span_to_int(field, out);
}

static bool to_real(Span field, size_t width, void *out) {
    return field.length == width && span_to_double(field, out);
}

static bool to_name(Span field, size_t width, void *out) {
    (void)width;
    span_copy(field, out, sizeof(SectionName));
    return true;
}

const int *section_ints(Sections *sections, const char *flag, size_t count) {
    return read_section(sections, flag, count, sizeof(int), to_int);
}

const double *section_reals(Sections *sections, const char *flag, size_t count) {
    return read_section(sections, flag, count, sizeof(double), to_real);
}

const SectionName *section_names(Sections *sections, const char *flag, size_t count) {
    return read_section(sections, flag, count, sizeof(SectionName), to_name);
}
