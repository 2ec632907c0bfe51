#include "io/mdcrd.h"

#include "base/text.h"
#include "chem/units.h"
#include "io/frame_choice.h"

#include <string.h>

#define MISFIT_HINT "give the topology that the trajectory was written with"

enum { FIELD_WIDTH = 8, FIELDS_PER_LINE = 10 };

static bool next_filled(Lines *lines, Span *line) {
    while (lines_next(lines, line))
        if (span_trim(*line).length)
            return true;
    return false;
}

static Lines after_title(const GString *text) {
    Lines lines = lines_of(text);
    lines_next(&lines, &(Span){0});
    return lines;
}

bool mdcrd_is_format(const GString *text) {
    Lines lines = after_title(text);
    Span line = span_of("");
    next_filled(&lines, &line);
    Span first = span_next_word(&line);
    return first.length && memchr(first.data, '.', first.length);
}

static size_t count_fields(Span line) {
    Span trimmed = span_trim(line);
    return ((size_t)(trimmed.data - line.data) + trimmed.length + FIELD_WIDTH - 1) / FIELD_WIDTH;
}

static bool parse_fields(Span line, size_t count, double *values, Error *error) {
    for (size_t i = 0; i < count; i++) {
        Span field = span_slice(line, i * FIELD_WIDTH, FIELD_WIDTH);
        if (field.length < FIELD_WIDTH || !span_to_double(field, &values[i]) ||
            fabs(values[i]) > FARTHEST_COORDINATE)
            return fail(error, ERROR_INPUT, "write the trajectory again, as NetCDF",
                        "'%.*s' is not a whole coordinate", SPAN_ARG(field));
    }
    return true;
}

/* Takes a frame off `lines`, and parses it into `out` unless that is NULL. */
static bool take_frame(Lines *lines, const Structure *names, Structure *out, Error *error) {
    size_t wanted = 3 * (size_t)names->n_atoms;
    Span line = span_of("");
    for (size_t filled = 0; filled < wanted; filled += FIELDS_PER_LINE) {
        size_t count = MIN(wanted - filled, FIELDS_PER_LINE);
        if (!next_filled(lines, &line) || count_fields(line) != count)
            return fail(error, ERROR_INPUT, MISFIT_HINT,
                        "it is cut short, or its frames are not of %d atoms", names->n_atoms);
        if (out && !parse_fields(line, count, out->x + filled, error))
            return false;
    }
    Lines ahead = *lines;
    size_t count = next_filled(&ahead, &line) ? count_fields(line) : 0;
    if ((count != 3 && count != 6) || count == wanted)
        return true;
    *lines = ahead;
    double cell[6] = {0, 0, 0, 90, 90, 90};
    if (names->box.exists)
        memcpy(cell + 3, names->box.angles, sizeof names->box.angles);
    if (out && !parse_fields(line, count, cell, error))
        return false;
    if (out)
        out->box = box_from_parameters(cell, cell + 3);
    return true;
}

static bool parse(Lines *lines, const Structure *names, int frame, Structure *out, Error *error) {
    Lines first = *lines;
    int index = 0;
    Span line;
    out->n_frames = 0;
    for (Lines ahead = *lines; next_filled(&ahead, &line); ahead = *lines, out->n_frames++)
        if (!take_frame(lines, names, NULL, error))
            return false;
    if (!frame_find(frame, out->n_frames, &index, error))
        return false;
    *lines = first;
    for (int i = 0; i <= index; i++)
        if (!take_frame(lines, names, i == index ? out : NULL, error))
            return false;
    for (int atom = 0; atom < out->n_atoms; atom++)
        vec_put(out->x, atom, vec_scale(BOHR_PER_ANGSTROM, vec_at(out->x, atom)));
    return true;
}

Structure *mdcrd_parse(const GString *text, const Structure *names, int frame, const char *path,
                       Error *error) {
    if (!names) {
        error_set(error, ERROR_USAGE, "give its topology with --parm",
                  "%s is a trajectory that does not say how many atoms it has", path);
        return NULL;
    }
    g_autoptr(Structure) structure = structure_new(names->n_atoms);
    Lines lines = after_title(text);
    if (parse(&lines, names, frame, structure, error))
        return g_steal_pointer(&structure);
    error_prefix(error, "%s, line %zu: ", path, MAX(lines.number, 1));
    return NULL;
}
