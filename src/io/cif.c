#include "io/cif.h"

#include "base/subprocess.h"
#include "chem/element.h"
#include "chem/geometry.h"
#include "chem/units.h"

#include <string.h>

#define DAMAGED_HINT "download the entry again, or save it as a PDB file"

/* As the worker prints them. */
enum {
    MODEL,
    MOLECULE,
    GROUP,
    SYMBOL,
    NAME,
    ALTLOC,
    RESIDUE,
    CHAIN,
    NUMBER,
    INSERTION,
    X,
    Y,
    Z,
    OCCUPANCY,
    B_FACTOR,
    N_COLUMNS
};

static GString *ask_gemmi(const char *const *words, const GString *input, const char *path,
                          Error *error) {
    GString *output = subprocess_run_worker("mmcif.py", words, input, DAMAGED_HINT, error);
    if (!output)
        error_prefix(error, "%s: ", path);
    return output;
}

static void split_row(Span line, Span fields[N_COLUMNS]) {
    for (int i = 0; i < N_COLUMNS; i++)
        fields[i] = span_next_field(&line, '\t');
}

static bool take_name(Span field, const char *what, char *out, size_t size, Error *error) {
    span_copy(field, out, size);
    return field.length < size ||
           fail(error, ERROR_INPUT, "shorten it", "the %s '%.*s' has more than %zu characters",
                what, SPAN_ARG(field), size - 1);
}

static bool take_number(Span field, bool optional, double *value, Error *error) {
    return (optional && !field.length) ||
           (span_to_double(field, value) && fabs(*value) < FARTHEST_COORDINATE) ||
           fail(error, ERROR_INPUT, DAMAGED_HINT, "'%.*s' is not a valid number", SPAN_ARG(field));
}

static bool parse_row(const Span *fields, Atom *atom, double x[3], Error *error) {
    atom->hetero = span_is(fields[GROUP], "HETATM");
    atom->number = element_by_symbol(fields[SYMBOL]);
    for (int axis = 0; axis < 3; axis++) {
        if (!take_number(fields[X + axis], false, &x[axis], error))
            return false;
        x[axis] *= BOHR_PER_ANGSTROM;
    }
    return take_name(fields[NAME], "atom name", atom->name, sizeof atom->name, error) &&
           take_name(fields[ALTLOC], "alternate location", atom->altloc, sizeof atom->altloc,
                     error) &&
           take_name(fields[RESIDUE], "residue name", atom->residue_name, sizeof atom->residue_name,
                     error) &&
           take_name(fields[CHAIN], "chain", atom->chain, sizeof atom->chain, error) &&
           take_name(fields[NUMBER], "residue number", atom->residue_number,
                     sizeof atom->residue_number, error) &&
           take_name(fields[INSERTION], "insertion code", atom->insertion, sizeof atom->insertion,
                     error) &&
           take_number(fields[OCCUPANCY], true, &atom->occupancy, error) &&
           take_number(fields[B_FACTOR], true, &atom->b_factor, error) &&
           (atom->name[0] || fail(error, ERROR_INPUT, DAMAGED_HINT, "the atom has no name"));
}

/* Takes the first line off what the worker printed. */
static PeriodicBox take_box(GString *rows) {
    size_t length = strcspn(rows->str, "\n");
    Span line = {rows->str, length};
    double values[6] = {0};
    for (size_t i = 0; i < G_N_ELEMENTS(values); i++)
        span_to_double(span_next_word(&line), &values[i]);
    g_string_erase(rows, 0, (gssize)MIN(length + 1, rows->len));
    return box_from_parameters(values, values + 3);
}

static bool parse_rows(const GString *rows, Structure *structure, Error *error) {
    Span before[N_COLUMNS] = {0};
    Lines lines = lines_of(rows);
    for (Span line; lines_next(&lines, &line);) {
        Span fields[N_COLUMNS];
        size_t i = lines.number - 1;
        split_row(line, fields);
        if (i > 0) {
            structure->n_frames += !span_equal(fields[MODEL], before[MODEL]);
            structure->atoms[i - 1].ends_chain = !span_equal(fields[MOLECULE], before[MOLECULE]);
        }
        structure->atoms[i].model = structure->n_frames - 1;
        if (!parse_row(fields, &structure->atoms[i], structure->x + 3 * i, error)) {
            error_prefix(error, "row %zu of _atom_site: ", lines.number);
            return false;
        }
        memcpy(before, fields, sizeof before);
    }
    return true;
}

Structure *cif_parse_all(const GString *text, const char *path, Error *error) {
    g_autoptr(GString) rows = ask_gemmi((const char *[]){"read", NULL}, text, path, error);
    if (!rows)
        return NULL;
    PeriodicBox box = take_box(rows);
    int count = 0;
    for (size_t i = 0; i < rows->len; i++)
        count += rows->str[i] == '\n';
    if (count < 1 || count > STRUCTURE_MAX_ATOMS) {
        error_set(error, ERROR_INPUT, "trim the system", "%s has %d atoms, not 1 to %d", path,
                  count, STRUCTURE_MAX_ATOMS);
        return NULL;
    }
    g_autoptr(Structure) structure = structure_new(count);
    structure->from_cif = true;
    structure->box = box;
    if (parse_rows(rows, structure, error))
        return g_steal_pointer(&structure);
    error_prefix(error, "%s, ", path);
    return NULL;
}

GString *cif_edit(const GString *text, const char *path, const char *column, const GString *values,
                  Error *error) {
    g_autoptr(GString) input = g_string_append_c(g_string_new(values->str), '\n');
    g_string_append(input, text->str);
    return ask_gemmi((const char *[]){"edit", column, NULL}, input, path, error);
}

void cif_write_header(FILE *out, const PeriodicBox *box) {
    Span columns = span_of("group_PDB id type_symbol label_atom_id label_alt_id label_comp_id "
                           "label_asym_id label_seq_id pdbx_PDB_ins_code auth_asym_id auth_seq_id "
                           "Cartn_x Cartn_y Cartn_z occupancy B_iso_or_equiv pdbx_PDB_model_num");
    static const char *const angles[] = {"alpha", "beta", "gamma"};
    fputs("data_retort\n", out);
    for (int i = 0; box->exists && i < 3; i++)
        fprintf(out, "_cell.length_%c %.6f\n_cell.angle_%s %.6f\n", 'a' + i, box->lengths[i],
                angles[i], box->angles[i]);
    fputs("loop_\n", out);
    for (Span name = span_next_word(&columns); name.length; name = span_next_word(&columns))
        fprintf(out, "_atom_site.%.*s\n", SPAN_ARG(name));
}

static void write_value(FILE *out, const char *text) {
    bool plain = true;
    for (const char *c = text; *c; c++)
        plain &= g_ascii_isalnum(*c) || *c == '-';
    const char *quote = strchr(text, '"') ? "'" : "\"";
    fprintf(out, " %s%s%s", plain ? "" : quote, text[0] ? text : ".", plain ? "" : quote);
}

void cif_write_model(FILE *out, const Structure *structure, const double *x, int model,
                     size_t first_id) {
    for (int i = 0; i < structure->n_atoms; i++) {
        const Atom *atom = &structure->atoms[i];
        const char *names[] = {atom->name,  atom->altloc,         atom->residue_name,
                               atom->chain, atom->residue_number, atom->insertion,
                               atom->chain, atom->residue_number};
        Vec position = vec_scale(ANGSTROM_PER_BOHR, vec_at(x, i));
        fprintf(out, "%s %zu %s", atom->hetero ? "HETATM" : "ATOM", first_id + (size_t)i,
                element_symbol(atom->number));
        for (size_t k = 0; k < G_N_ELEMENTS(names); k++)
            write_value(out, names[k]);
        fprintf(out, " %.6f %.6f %.6f %.2f %.2f %d\n", position.x, position.y, position.z,
                atom->occupancy, isnan(atom->b_factor) ? 0 : atom->b_factor, model);
    }
}
