/* Reads surface.csv back, also after a spreadsheet or mlmm-toolkit has written it. Columns are
 * found by name, and rows may be in any order or missing. */
#include "base/text.h"
#include "workflow/scan/table.h"

#include <math.h>
#include <string.h>

#define CSV_HINT "give a surface.csv of this command, with its header and plain numbers"
#define SEPARATORS ",;\t"
#define SAME_DISTANCE 0.005 /* angstrom */

enum { INDEX = 0, DISTANCE = 3, LABEL = 6, ENERGY = 9, CONVERGED, N_COLUMNS };

static const char *const column_names[N_COLUMNS] = {
    "i",        "j",        "k",        "d1_A",           "d2_A",          "d3_A",
    "d1_label", "d2_label", "d3_label", "energy_hartree", "bias_converged"};

typedef struct {
    int index[3];
    double energy;
    bool converged;
} Row;

typedef struct {
    ScanTable *table;
    int places[N_COLUMNS]; /* in a line; -1 if the column is absent */
    guint n_fields;
    char separator;
    char decimal_mark; /* that of the first number to have one */
    GArray *rows;
} Reader;

/* Quotes protect separators, and two in a row stand for one (RFC 4180). */
static GPtrArray *split_fields(Span line, char separator) {
    GPtrArray *fields = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GString) field = g_string_new("");
    bool quoted = false;
    for (size_t i = 0; i <= line.length; i++) {
        if (i == line.length || (line.data[i] == separator && !quoted)) {
            g_ptr_array_add(fields, g_strstrip(g_utf8_make_valid(field->str, -1)));
            g_string_truncate(field, 0);
            continue;
        }
        quoted ^= line.data[i] == '"';
        if (line.data[i] != '"' || (quoted && i > 0 && line.data[i - 1] == '"'))
            g_string_append_c(field, line.data[i]);
    }
    return fields;
}

/* The place of the column that has an axis in degrees, or -1. */
static int find_angle(const GPtrArray *fields, int a, ScanTable *table) {
    g_autofree char *name = g_strdup_printf("d%d_deg", a + 1);
    for (guint i = 0; i < fields->len; i++)
        if (g_ascii_strcasecmp(fields->pdata[i], name) == 0) {
            table->axes[a].in_degrees = true;
            return (int)i;
        }
    return -1;
}

static bool read_header(Reader *reader, const GPtrArray *fields, Error *error) {
    int n_axes = reader->table->n_axes;
    reader->n_fields = fields->len;
    for (int column = 0; column < N_COLUMNS; column++) {
        int *place = &reader->places[column];
        *place = -1;
        for (guint i = 0; i < fields->len; i++)
            if (g_ascii_strcasecmp(fields->pdata[i], column_names[column]) == 0)
                *place = (int)i;
        if (*place < 0 && column >= DISTANCE && column < LABEL)
            *place = find_angle(fields, column - DISTANCE, reader->table);
        if (*place < 0 && (column == ENERGY || (column < LABEL && column % 3 < n_axes)))
            return fail(error, ERROR_INPUT, CSV_HINT, "there is no column %s",
                        column_names[column]);
    }
    return n_axes == 3 || reader->places[DISTANCE + 2] < 0 ||
           fail(error, ERROR_INPUT, "plot it with scan3d", "the surface has three axes");
}

static const char *field_of(const Reader *reader, const GPtrArray *fields, int column) {
    int place = reader->places[column];
    return place >= 0 && (guint)place < fields->len ? fields->pdata[place] : "";
}

static bool read_number(Reader *reader, const GPtrArray *fields, int column, double *out,
                        Error *error) {
    const char *text = field_of(reader, fields, column);
    const char *mark = strpbrk(text, ".,");
    if (mark && !reader->decimal_mark)
        reader->decimal_mark = *mark;
    if (mark && *mark != reader->decimal_mark)
        return fail(error, ERROR_INPUT, "save the numbers without marks for thousands",
                    "%s is '%.80s', but the decimal mark so far was '%c'", column_names[column],
                    text, reader->decimal_mark);
    g_autoptr(GString) number = g_string_new(text);
    g_string_replace(number, "−", "-", 1);
    g_string_replace(number, ",", ".", 1);
    return (span_to_double(span_of(number->str), out) && fabs(*out) < 1e9 &&
            (column >= DISTANCE || *out == floor(*out))) ||
           fail(error, ERROR_INPUT, CSV_HINT, "%s is '%.80s'", column_names[column], text);
}

static bool place_on_axis(Reader *reader, const GPtrArray *fields, int a, int index, Error *error) {
    ScanAxis *axis = &reader->table->axes[a];
    const char *label = field_of(reader, fields, LABEL + a);
    double distance = 0;
    if (!read_number(reader, fields, DISTANCE + a, &distance, error))
        return false;
    if (!axis->label)
        axis->label = label[0] ? g_strdup(label) : g_strdup_printf("d%d", a + 1);
    axis->values = g_renew(double, axis->values, MAX(axis->n_values, index + 1));
    while (axis->n_values <= index)
        axis->values[axis->n_values++] = NAN;
    if (fabs(axis->values[index] - distance) > SAME_DISTANCE)
        return fail(error, ERROR_INPUT, "give the rows of one grid only",
                    "%s is %g, but an earlier row with this %s has %g", column_names[DISTANCE + a],
                    distance, column_names[a], axis->values[index]);
    axis->values[index] = distance;
    return true;
}

static bool read_row(Reader *reader, const GPtrArray *fields, Error *error) {
    Row row = {.energy = NAN, .converged = true};
    const char *energy = field_of(reader, fields, ENERGY);
    const char *converged = field_of(reader, fields, CONVERGED);
    if (fields->len > reader->n_fields)
        return fail(error, ERROR_INPUT, CSV_HINT, "it has more fields than the header");
    for (int a = 0; a < reader->table->n_axes; a++) {
        double index = 0;
        if (!read_number(reader, fields, INDEX + a, &index, error))
            return false;
        if (index < 0) /* the starting structure */
            return true;
        if (index >= (double)GRID_MAX_POINTS || reader->rows->len >= GRID_MAX_POINTS)
            return fail(error, ERROR_INPUT, "plot a part of it",
                        "the grid is beyond the limit of %d points", GRID_MAX_POINTS);
        row.index[a] = (int)index;
        if (!place_on_axis(reader, fields, a, row.index[a], error))
            return false;
    }
    if (energy[0] && !words_contain("nan", energy) &&
        !read_number(reader, fields, ENERGY, &row.energy, error))
        return false;
    if (converged[0] && !text_to_bool(converged, &row.converged))
        return fail(error, ERROR_INPUT, "write True or False", "bias_converged is '%.80s'",
                    converged);
    g_array_append_val(reader->rows, row);
    return true;
}

/* Leaves out the indices that no row has. */
static bool close_gaps(Reader *reader, int a, Error *error) {
    ScanAxis *axis = &reader->table->axes[a];
    g_autofree int *moved = g_new(int, axis->n_values);
    int n_kept = 0;
    for (int i = 0; i < axis->n_values; i++) {
        for (int j = 0; j < n_kept; j++)
            if (axis->values[j] == axis->values[i])
                return fail(error, ERROR_INPUT, "give the rows of one grid only",
                            "two values of %s have the same distance", column_names[a]);
        moved[i] = n_kept;
        if (!isnan(axis->values[i]))
            axis->values[n_kept++] = axis->values[i];
    }
    axis->n_values = n_kept;
    for (guint i = 0; i < reader->rows->len; i++) {
        int *index = &g_array_index(reader->rows, Row, i).index[a];
        *index = moved[*index];
    }
    return n_kept >= 2 || fail(error, ERROR_INPUT, "give two or more points along each axis",
                               "%s has fewer than two values", column_names[DISTANCE + a]);
}

static bool fill(Reader *reader, Error *error) {
    ScanTable *table = reader->table;
    double n_points = 1;
    for (int a = 0; a < table->n_axes; a++) {
        if (!close_gaps(reader, a, error))
            return false;
        n_points *= table->axes[a].n_values;
    }
    if (n_points > (double)GRID_MAX_POINTS)
        return fail(error, ERROR_INPUT, "plot a part of it",
                    "the grid is beyond the limit of %d points", GRID_MAX_POINTS);
    scan_table_allocate(table);
    for (guint i = 0; i < reader->rows->len; i++) {
        const Row *row = &g_array_index(reader->rows, Row, i);
        int point = scan_table_point(table, row->index);
        if (!isnan(table->energies[point]))
            return fail(error, ERROR_INPUT, "keep one of them", "two rows have the same indices");
        table->energies[point] = row->energy;
        table->converged[point] = row->converged;
    }
    return scan_table_lowest(table) >= 0 ||
           fail(error, ERROR_INPUT, CSV_HINT, "no row has an energy");
}

/* The header is the first line that one of the separators cuts into a field for the energy. Titles
 * and Excel's "sep=;" may stand above it. */
static bool find_header(Reader *reader, Lines *lines) {
    Lines before = *lines;
    for (Span line; lines_next(lines, &line); before = *lines)
        for (const char *separator = SEPARATORS; *separator; separator++) {
            g_autoptr(GPtrArray) fields = split_fields(line, *separator);
            for (guint i = 0; i < fields->len; i++)
                if (span_is(span_of(fields->pdata[i]), column_names[ENERGY])) {
                    reader->separator = *separator;
                    *lines = before;
                    return true;
                }
        }
    return false;
}

static bool is_blank(const GPtrArray *fields) {
    for (guint i = 0; i < fields->len; i++)
        if (*(const char *)fields->pdata[i])
            return false;
    return true;
}

bool scan_table_parse(ScanTable *table, int n_axes, const GString *text, const char *path,
                      Error *error) {
    *table = (ScanTable){.n_axes = n_axes};
    g_autoptr(GArray) rows = g_array_new(FALSE, FALSE, sizeof(Row));
    Reader reader = {.table = table, .rows = rows};
    Lines lines = lines_of(text);
    if (!find_header(&reader, &lines))
        return fail(error, ERROR_INPUT, CSV_HINT, "%s: there is no column %s", path,
                    column_names[ENERGY]);
    for (Span line; lines_next(&lines, &line);) {
        g_autoptr(GPtrArray) fields = split_fields(line, reader.separator);
        if (is_blank(fields))
            continue;
        if (!(reader.n_fields ? read_row : read_header)(&reader, fields, error)) {
            error_prefix(error, "%s, line %zu: ", path, lines.number);
            return false;
        }
    }
    if (fill(&reader, error))
        return true;
    error_prefix(error, "%s: ", path);
    return false;
}
