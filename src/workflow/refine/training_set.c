#include "workflow/refine/training_set.h"

#include "base/file.h"
#include "math/vector.h"

enum { POINT_VERSION = 1, HASH_IN_NAME = 16 };

#define SAME_POSITION 1e-8 /* bohr */
#define SAME_SEARCH 1e-7
/* Levels whose forces on the charges differ by less (hartree / bohr) feel them in the same way. */
#define SAME_PULL 1e-5

static size_t whole_dimension(const Model *model) {
    return 3 * (size_t)model->system->structure->n_atoms;
}

TrainingPoint *training_point_new(const Model *model, const double *x, PointLabel label) {
    TrainingPoint *point = g_new(TrainingPoint, 1);
    *point = (TrainingPoint){label, vector_copy(whole_dimension(model), x), model_sites(model, x),
                             .gradient = vector_new(model_site_dimension(model))};
    return point;
}

void training_point_free(TrainingPoint *point) {
    if (!point)
        return;
    g_free(point->x);
    g_free(point->sites);
    g_free(point->gradient);
    observation_free(point->observation);
    g_free(point);
}

typedef struct {
    const Model *model;
    TrainingPoint *point;
} KeptPoint;

static void archive_point(Archive *archive, void *context) {
    const KeptPoint *kept = context;
    TrainingPoint *point = kept->point;
    archive->broken |= archive_int(archive, POINT_VERSION) != POINT_VERSION;
    archive_double(archive, &point->label.search);
    point->label.state = archive_int(archive, point->label.state);
    point->label.round = archive_int(archive, point->label.round);
    archive_doubles(archive, point->x, whole_dimension(kept->model));
    archive_double(archive, &point->energy);
    archive_double(archive, &point->lower_energy);
    archive_double(archive, &point->excited_electrons);
    archive_doubles(archive, point->gradient, model_site_dimension(kept->model));
}

/* The files are numbered, and end at the first gap. */
static Checkpoint *next_file(const TrainingSet *set, KeptPoint *kept) {
    Checkpoint *file = checkpoint_new(&set->store, "point", archive_point, kept);
    checkpoint_depend(file, &set->n_files, sizeof set->n_files);
    return file;
}

/* An ML potential takes its embedding energy from xTB, so the charges are then no features. */
static Descriptor *descriptor_for(const Model *model, const TrainingPoint *point) {
    QmMolecule molecule = model_molecule(model);
    PointCharges charges = model_point_charges(model);
    double pull = vector_largest(3 * (size_t)charges.size, point->gradient + 3 * molecule.n_atoms);
    return descriptor_new(molecule, pull > SAME_PULL ? charges : (PointCharges){0});
}

static bool take(TrainingSet *set, TrainingPoint *point, Error *error) {
    if (!set->descriptor)
        set->descriptor = descriptor_for(set->model, point);
    point->observation = observation_new(set->descriptor, training_point_difference(point), error);
    if (!point->observation) {
        training_point_free(point);
        return false;
    }
    g_ptr_array_add(set->points, point);
    return true;
}

static bool read_points(TrainingSet *set, Error *error) {
    g_autofree double *x = vector_new(whole_dimension(set->model));
    g_autofree double *gradient = vector_new(model_site_dimension(set->model));
    for (;; set->n_files++) {
        TrainingPoint read = {.x = x, .gradient = gradient};
        KeptPoint kept = {set->model, &read};
        g_autoptr(Checkpoint) file = next_file(set, &kept);
        bool found = false;
        if (!checkpoint_load(file, &found, error))
            return false;
        if (!found)
            return true;
        TrainingPoint *point = training_point_new(set->model, x, read.label);
        point->energy = read.energy;
        point->lower_energy = read.lower_energy;
        point->excited_electrons = read.excited_electrons;
        vector_assign(model_site_dimension(set->model), point->gradient, gradient);
        if (!take(set, point, error))
            return false;
    }
}

static bool enter_branch(TrainingSet *set, const char *branch, Error *error) {
    g_autofree char *trunk = (char *)set->store.directory;
    set->store.directory = g_build_filename(trunk, branch, NULL);
    set->n_files = 0;
    return directory_create(set->store.directory, error) && read_points(set, error);
}

/* Points that were computed less precisely would pass their noise on to later runs. */
static char *key_of(const Model *model) {
    const Level *level = &model->options.level;
    return g_strdup_printf("%s %a %s\n", model->hash, level->dft.tolerance,
                           level->ml.precision ? level->ml.precision : "");
}

TrainingSet *training_set_open(const Model *lower, const Model *upper, const char *directory,
                               const char *branch, Error *error) {
    g_autofree char *first = key_of(lower);
    g_autofree char *second = key_of(upper);
    g_autofree char *both = g_strconcat(first, second, NULL);
    g_autofree char *hash = g_compute_checksum_for_string(G_CHECKSUM_SHA256, both, -1);
    g_autoptr(TrainingSet) set = g_new(TrainingSet, 1);
    *set = (TrainingSet){lower,
                         {.directory = g_strdup_printf("%s/%.*s", directory, HASH_IN_NAME, hash)},
                         .points =
                             g_ptr_array_new_with_free_func((GDestroyNotify)training_point_free)};
    g_stpcpy(set->store.model_hash, hash);
    if (directory_create(set->store.directory, error) && read_points(set, error) &&
        (!branch || enter_branch(set, branch, error)))
        return g_steal_pointer(&set);
    error_prefix(error, "the training points of --refine-dir: ");
    return NULL;
}

void training_set_free(TrainingSet *set) {
    if (!set)
        return;
    g_free((char *)set->store.directory);
    descriptor_free(set->descriptor);
    g_ptr_array_unref(set->points);
    g_free(set);
}

/* Another run may have added files meanwhile. */
bool training_set_add(TrainingSet *set, TrainingPoint *point, Error *error) {
    if (!take(set, point, error))
        return false;
    for (KeptPoint kept = {set->model, point};;) {
        g_autoptr(Checkpoint) file = next_file(set, &kept);
        set->n_files++;
        if (!checkpoint_exists(file))
            return checkpoint_save(file, true, error);
    }
}

const TrainingPoint *training_set_find(const TrainingSet *set, const double *x) {
    size_t n = whole_dimension(set->model);
    g_autofree double *change = vector_new(n);
    for (guint i = 0; i < set->points->len; i++) {
        const TrainingPoint *point = set->points->pdata[i];
        vector_subtract(n, change, point->x, x);
        if (vector_largest(n, change) < SAME_POSITION)
            return point;
    }
    return NULL;
}

const TrainingPoint *training_set_latest(const TrainingSet *set, double search, int state) {
    for (guint i = set->points->len; i-- > 0;) {
        const TrainingPoint *point = set->points->pdata[i];
        if (point->label.state == state && fabs(point->label.search - search) < SAME_SEARCH)
            return point;
    }
    return NULL;
}
