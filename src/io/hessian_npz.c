#include "io/hessian_npz.h"

#include "chem/element.h"
#include "chem/structure.h"
#include "io/npz.h"

enum { VERSION = 2, LONGEST_TEXT = 4096 };

/* In the order of the file. */
typedef enum {
    FORMAT,
    VALUES,
    ENERGY,
    ATOMS,
    POSITIONS,
    NUMBERS,
    MODEL,
    LEVEL,
    MODEL_HASH,
    N_ARRAYS
} Part;
static const char *const names[] = {"format_version", "hessian",     "energy_ha",
                                    "active_atoms",   "coords_bohr", "atomic_numbers",
                                    "ml_atoms",       "level",       "model_hash"};

/* Each plus `offset`. */
static double *as_doubles(const int *values, int count, int offset) {
    double *doubles = g_new(double, count + 1);
    for (int i = 0; i < count; i++)
        doubles[i] = values[i] + offset;
    return doubles;
}

bool stored_hessian_write(const char *path, const StoredHessian *stored, Error *error) {
    size_t n = 3 * (size_t)stored->n_active;
    g_autofree double *active = as_doubles(stored->active, stored->n_active, 1);
    g_autofree double *numbers = as_doubles(stored->numbers, stored->n_atoms, 0);
    g_autofree double *model = as_doubles(stored->model, stored->n_model, 1);
    const NpyArray arrays[N_ARRAYS] = {
        [FORMAT] = {NPY_INTEGER, 0, {0}, &(double){VERSION}},
        [VALUES] = {NPY_REAL, 2, {n, n}, stored->values},
        [ENERGY] = {NPY_REAL, 0, {0}, &stored->energy},
        [ATOMS] = {NPY_INTEGER, 1, {n / 3}, active},
        [POSITIONS] = {NPY_REAL, 2, {(size_t)stored->n_atoms, 3}, stored->x},
        [NUMBERS] = {NPY_INTEGER, 1, {(size_t)stored->n_atoms}, numbers},
        [MODEL] = {NPY_INTEGER, 1, {(size_t)stored->n_model}, model},
        [LEVEL] = {NPY_TEXT, 0, {0}, stored->level},
        [MODEL_HASH] = {NPY_TEXT, 0, {0}, stored->model_hash}};
    return npz_write(path, names, arrays, N_ARRAYS, error);
}

static void *refuse(const char *path, Part part, const char *fault, Error *error) {
    error_set(error, ERROR_INPUT, NULL, "the array %s of %s %s", names[part], path, fault);
    return NULL;
}

static double *read_reals(const char *path, Part part, size_t count, Error *error) {
    g_autoptr(GArray) array = npz_read(path, names[part], count, error);
    if (!array)
        return NULL;
    if (array->len != count)
        return refuse(path, part, "does not fit atomic_numbers or active_atoms", error);
    for (size_t i = 0; i < count; i++)
        if (!isfinite(g_array_index(array, double, i)))
            return refuse(path, part, "is not finite", error);
    return (double *)g_array_free(g_steal_pointer(&array), FALSE);
}

/* What a list of whole numbers may hold. One of atoms rises, and counts from 1. */
typedef struct {
    int longest, highest;
    bool of_atoms;
} Bounds;

static int *read_list(const char *path, Part part, Bounds bounds, int *count, Error *error) {
    g_autoptr(GArray) array = npz_read(path, names[part], (size_t)bounds.longest, error);
    if (!array)
        return NULL;
    if (array->len == 0 || array->len > (guint)bounds.longest)
        return refuse(path, part, "is empty or too long", error);
    g_autofree int *list = g_new0(int, array->len + 1);
    *count = (int)array->len;
    for (int i = 0, lowest = bounds.of_atoms; i < *count; i++) {
        double value = g_array_index(array, double, i);
        if (!(value >= lowest && value <= bounds.highest) || value != floor(value))
            return refuse(path, part, "has a value that is out of order or range", error);
        list[i] = (int)value - bounds.of_atoms;
        lowest = bounds.of_atoms ? (int)value + 1 : 0;
    }
    return g_steal_pointer(&list);
}

static char *read_text(const char *path, Part part, Error *error) {
    int length = 0;
    g_autofree int *bytes =
        read_list(path, part, (Bounds){LONGEST_TEXT, G_MAXUINT8, false}, &length, error);
    char *text = bytes ? g_new0(char, length + 1) : NULL;
    for (int i = 0; text && i < length; i++)
        text[i] = (char)bytes[i];
    return text;
}

static bool read_scalars(const char *path, StoredHessian *stored, Error *error) {
    g_autofree double *version = read_reals(path, FORMAT, 1, error);
    if (version && *version != 1 && *version != (double)VERSION)
        return fail(error, ERROR_INPUT, NULL, "%s is not a Hessian of a version up to %d", path,
                    VERSION);
    g_autofree double *energy = version ? read_reals(path, ENERGY, 1, error) : NULL;
    if (!energy)
        return false;
    stored->energy = *energy;
    stored->level = read_text(path, LEVEL, error);
    if (!stored->level || *version == 1)
        return stored->level != NULL;
    stored->model_hash = read_text(path, MODEL_HASH, error);
    return stored->model_hash != NULL;
}

/* Each array's size is known from those before it, so none can claim more memory than its due. */
static bool read_arrays(const char *path, int most_active, StoredHessian *stored, Error *error) {
    Bounds elements = {STRUCTURE_MAX_ATOMS, ELEMENT_LAST, false};
    stored->numbers = read_list(path, NUMBERS, elements, &stored->n_atoms, error);
    int n = stored->n_atoms;
    stored->x = stored->numbers ? read_reals(path, POSITIONS, 3 * (size_t)n, error) : NULL;
    if (!stored->x)
        return false;
    stored->model = read_list(path, MODEL, (Bounds){n, n, true}, &stored->n_model, error);
    if (!stored->model)
        return false;
    stored->active =
        read_list(path, ATOMS, (Bounds){most_active, n, true}, &stored->n_active, error);
    size_t dimension = 3 * (size_t)stored->n_active;
    stored->values = stored->active ? read_reals(path, VALUES, dimension * dimension, error) : NULL;
    return stored->values != NULL;
}

StoredHessian *stored_hessian_read(const char *path, int most_active, Error *error) {
    g_autoptr(StoredHessian) stored = g_new0(StoredHessian, 1);
    return read_scalars(path, stored, error) && read_arrays(path, most_active, stored, error)
               ? g_steal_pointer(&stored)
               : NULL;
}

void stored_hessian_free(StoredHessian *stored) {
    g_free(stored->numbers);
    g_free(stored->x);
    g_free(stored->model);
    g_free(stored->active);
    g_free(stored->values);
    g_free(stored->level);
    g_free(stored->model_hash);
    g_free(stored);
}
