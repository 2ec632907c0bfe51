#include "io/npy.h"

#include "base/file.h"
#include "base/text.h"

#include <string.h>

#define MAGIC "\x93NUMPY"
#define HINT "save a float64, float32 or int64 array with numpy.save"

G_STATIC_ASSERT(G_BYTE_ORDER == G_LITTLE_ENDIAN);

/* The magic, the version and the header's length come first; the data start 64-byte aligned. */
enum { MAGIC_BYTES = 6, PREAMBLE_BYTES = 10, HEADER_BYTES = 128 - PREAMBLE_BYTES };

size_t npy_count(const NpyArray *array) {
    return (array->n_axes > 0 ? array->shape[0] : 1) * (array->n_axes > 1 ? array->shape[1] : 1);
}

GString *npy_header(const NpyArray *array) {
    g_autoptr(GString) text = g_string_new("{'descr': '");
    if (array->kind == NPY_TEXT)
        g_string_append_printf(text, "|S%zu", strlen(array->values));
    else
        g_string_append(text, array->kind == NPY_REAL ? "<f8" : "<i8");
    g_string_append(text, "', 'fortran_order': False, 'shape': (");
    for (int axis = 0; axis < array->n_axes; axis++)
        g_string_append_printf(text, "%zu,", array->shape[axis]);
    g_string_append(text, "), }");
    GString *header = g_string_new(MAGIC);
    const char version_and_length[] = {1, 0, HEADER_BYTES, 0};
    g_string_append_len(header, version_and_length, sizeof version_and_length);
    g_string_append_printf(header, "%-*s\n", HEADER_BYTES - 1, text->str);
    return header;
}

static bool open_matrix(AtomicFile *atomic, const char *path, size_t rows, size_t columns,
                        Error *error) {
    g_autoptr(GString) header = npy_header(&(NpyArray){NPY_REAL, 2, {rows, columns}, NULL});
    if (!atomic_file_open(atomic, path, error))
        return false;
    fwrite(header->str, 1, header->len, atomic->stream);
    return true;
}

bool npy_write(const char *path, const double *values, size_t rows, size_t columns, Error *error) {
    AtomicFile atomic;
    if (!open_matrix(&atomic, path, rows, columns, error))
        return false;
    fwrite(values, sizeof *values, rows * columns, atomic.stream);
    return atomic_file_commit(&atomic, error);
}

static bool put(FILE *stream, size_t place, const double *values, size_t count) {
    off_t offset = (off_t)(PREAMBLE_BYTES + HEADER_BYTES + place * sizeof *values);
    return fseeko(stream, offset, SEEK_SET) == 0 &&
           fwrite(values, sizeof *values, count, stream) == count;
}

bool npy_write_block(const char *path, int n_atoms, const int *atoms, int count,
                     const double *values, Error *error) {
    size_t n = 3 * (size_t)n_atoms;
    size_t m = 3 * (size_t)count;
    AtomicFile atomic;
    if (!open_matrix(&atomic, path, n, n, error))
        return false;
    bool ok = put(atomic.stream, n * n - 1, &(double){0}, 1);
    for (size_t row = 0; ok && row < m; row++)
        for (size_t first = 0, end = 1; ok && first < (size_t)count; first = end++) {
            while (end < (size_t)count && atoms[end] == atoms[end - 1] + 1)
                end++;
            ok = put(atomic.stream,
                     (3 * (size_t)atoms[row / 3] + row % 3) * n + 3 * (size_t)atoms[first],
                     values + row * m + 3 * first, 3 * (end - first));
        }
    if (ok)
        return atomic_file_commit(&atomic, error);
    error_set_errno(error, "write", path);
    atomic_file_discard(&atomic);
    return false;
}

typedef struct {
    char kind;    /* 'f', 'i' or 'S' */
    size_t width; /* bytes in one value */
    size_t rows, columns;
    bool by_column;
} NpyLayout;

static bool parse_header(const char *header, NpyLayout *layout) {
    g_autoptr(GRegex) form =
        g_regex_new("'descr': *'[<|]([fiS])(\\d{1,6})', *'fortran_order': *(True|False), *"
                    "'shape': *\\( *(\\d{0,9}),? *(\\d{0,9}),? *\\)",
                    G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    if (!g_regex_match(form, header, 0, &match))
        return false;
    g_auto(GStrv) parts = g_match_info_fetch_all(match);
    *layout =
        (NpyLayout){parts[1][0], g_ascii_strtoull(parts[2], NULL, 10),
                    parts[4][0] ? g_ascii_strtoull(parts[4], NULL, 10) : 1,
                    parts[5][0] ? g_ascii_strtoull(parts[5], NULL, 10) : 1, parts[3][0] == 'T'};
    if (layout->kind != 'S')
        return layout->width == 8 || (layout->width == 4 && layout->kind == 'f');
    bool is_one = layout->rows == 1 && layout->columns == 1;
    *layout = (NpyLayout){'S', 1, 1, layout->width, false};
    return is_one;
}

static double value_at(const char *bytes, const NpyLayout *layout) {
    union {
        double real;
        float single;
        gint64 integer;
        guchar byte;
    } value;
    memcpy(&value, bytes, layout->width);
    if (layout->kind == 'f')
        return layout->width == 8 ? value.real : value.single;
    return layout->kind == 'i' ? (double)value.integer : value.byte;
}

GArray *npy_parse(const char *bytes, size_t size, const char *name, Error *error) {
    bool known = size >= PREAMBLE_BYTES && memcmp(bytes, MAGIC "\x01", MAGIC_BYTES + 1) == 0;
    size_t start = known ? PREAMBLE_BYTES + (guchar)bytes[8] + 256 * (size_t)(guchar)bytes[9] : 0;
    g_autofree char *header =
        known && start <= size ? g_strndup(bytes + PREAMBLE_BYTES, start - PREAMBLE_BYTES) : NULL;
    NpyLayout layout;
    if (!header || !parse_header(header, &layout) ||
        layout.rows * layout.columns * layout.width != size - start) {
        error_set(error, ERROR_INPUT, HINT, "%s is not a whole NumPy array of up to two axes",
                  name);
        return NULL;
    }
    size_t count = layout.rows * layout.columns;
    GArray *values = g_array_set_size(g_array_new(FALSE, FALSE, sizeof(double)), (guint)count);
    for (size_t i = 0; i < count; i++) {
        size_t place = layout.by_column ? i % layout.columns * layout.rows + i / layout.columns : i;
        g_array_index(values, double, i) = value_at(bytes + start + place * layout.width, &layout);
    }
    return values;
}

static GArray *parse_text(const GString *text, const char *path, Error *error) {
    g_autoptr(GArray) values = g_array_new(FALSE, FALSE, sizeof(double));
    Lines lines = lines_of(text);
    for (Span line; lines_next(&lines, &line);)
        for (Span word = span_next_word(&line); word.length && word.data[0] != '#';
             word = span_next_word(&line)) {
            double value = 0;
            if (!span_to_double(word, &value)) {
                error_set(
                    error, ERROR_INPUT, "give numbers with spaces between them, or a .npy file",
                    "%s, line %zu: '%.*s' is not a number", path, lines.number, SPAN_ARG(word));
                return NULL;
            }
            g_array_append_val(values, value);
        }
    return g_steal_pointer(&values);
}

GArray *numbers_read(const char *path, Error *error) {
    bool binary = path_has_format(path, ".npy");
    g_autoptr(GString) text = (binary ? file_read_decompressed : file_read_text)(path, error);
    if (!text)
        return NULL;
    return binary ? npy_parse(text->str, text->len, path, error) : parse_text(text, path, error);
}
