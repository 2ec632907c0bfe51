#include "vib/polarisation.h"

#include "math/matrix.h"
#include "math/vector.h"

#define STEP 0.01 /* bohr, shared among the atoms of a direction */
/* A direction that changes the potentials by less (hartree / e bohr) curves the energy by less than
 * about 1e-5 hartree / bohr^2. */
#define WEAKEST_FIELD 1.5e-3

enum { BATCH = 32 }; /* geometries */

/* Rows are compact over the Hessian's atoms, and zero on the core. */
typedef struct {
    Potential *potential;
    const double *x;
    const AtomSet *set;
    size_t n, rank;
    double *directions; /* [rank][n], orthonormal */
    double *products;   /* [rank][n]: the block times each */
} Response;

static void response_clear(Response *response) {
    g_free(response->directions);
    g_free(response->products);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Response, response_clear)

static void gather_outside(const Response *response, const double *gradient, double *row) {
    const AtomSet *set = response->set;
    for (int i = 0; i < set->size; i++)
        if (!response->potential->core[set->atoms[i]])
            vec_put(row, i, vec_at(gradient, set->atoms[i]));
}

/* The right singular vectors of the potentials' gradients. */
static bool choose_directions(Response *response, Error *error) {
    Potential *potential = response->potential;
    g_autoptr(AtomSet) core = atom_set_new(potential->n_atoms, potential->core, potential->core);
    size_t m = (size_t)core->size;
    size_t n = response->n;
    g_autofree double *fields = matrix_new(m, n);
    g_autofree double *overlaps = matrix_new(m, m);
    g_autofree double *squares = vector_new(m);
    for (size_t i = 0; i < m; i++) {
        g_autofree double *gradient = vector_new(3 * (size_t)potential->n_atoms);
        potential->ops->add_field_gradient(potential, response->x, core->atoms[i], gradient);
        gather_outside(response, gradient, fields + i * n);
    }
    cblas_dgemm(CblasRowMajor, CblasNoTrans, CblasTrans, (int)m, (int)m, (int)n, 1, fields, (int)n,
                fields, (int)n, 0, overlaps, (int)m);
    if (!matrix_diagonalise(m, overlaps, squares, error))
        return false;
    response->directions = matrix_new(m, n);
    response->products = matrix_new(m, n);
    for (size_t k = 0; k < m; k++)
        if (squares[k] > WEAKEST_FIELD * WEAKEST_FIELD)
            cblas_dgemv(CblasRowMajor, CblasTrans, (int)m, (int)n, 1 / sqrt(squares[k]), fields,
                        (int)n, overlaps + k * m, 1, 0, response->directions + response->rank++ * n,
                        1);
    return true;
}

/* The gradients after the displacements from `first`; that numbered `rank` is none. */
static bool take_batch(const Response *response, size_t first, size_t count, double *gradients,
                       Error *error) {
    size_t size = 3 * (size_t)response->potential->n_atoms;
    g_autofree double *storage = matrix_new(2 * count, size);
    Point points[BATCH];
    for (size_t i = 0; i < count; i++) {
        double *x = storage + 2 * i * size;
        vector_assign(size, x, response->x);
        for (int k = 0; first + i < response->rank && k < response->set->size; k++)
            vec_accumulate(x, response->set->atoms[k], STEP,
                           vec_at(response->directions + (first + i) * response->n, k));
        points[i] = (Point){x, 0, x + size};
    }
    if (!potential_high_level(response->potential, points, count, error))
        return false;
    for (size_t i = 0; i < count; i++)
        gather_outside(response, points[i].gradient, gradients + (first + i) * response->n);
    return true;
}

static bool take_differences(Response *response, Error *error) {
    size_t n = response->n;
    size_t rank = response->rank;
    g_autofree double *gradients = matrix_new(rank + 1, n);
    for (size_t first = 0; first <= rank; first += BATCH)
        if (!take_batch(response, first, MIN(BATCH, rank + 1 - first), gradients, error))
            return false;
    for (size_t k = 0; k < rank; k++)
        vector_subtract(n, response->products + k * n, gradients + k * n, gradients + rank * n);
    vector_scale(rank * n, response->products, 1 / STEP);
    return true;
}

/* The directions are stored too, for their signs are arbitrary. */
static void archive_response(Archive *archive, void *state) {
    Response *response = state;
    archive_doubles(archive, response->directions, response->rank * response->n);
    archive_doubles(archive, response->products, response->rank * response->n);
}

/* With the directions V and the products Y as rows, the block is V'Y + Y'V - V'(V Y')V. */
static void add_block(Response *response, double *hessian) {
    int n = (int)response->n;
    int rank = (int)response->rank;
    const double *v = response->directions;
    double *y = response->products;
    g_autofree double *inner = matrix_new(response->rank, response->rank);
    cblas_dgemm(CblasRowMajor, CblasNoTrans, CblasTrans, rank, rank, n, 1, y, n, v, n, 0, inner,
                rank);
    cblas_dgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, rank, n, rank, -0.5, inner, rank, v, n,
                1, y, n);
    cblas_dgemm(CblasRowMajor, CblasTrans, CblasNoTrans, n, n, rank, 1, v, n, y, n, 1, hessian, n);
    cblas_dgemm(CblasRowMajor, CblasTrans, CblasNoTrans, n, n, rank, 1, y, n, v, n, 1, hessian, n);
}

bool polarisation_add_hessian(Potential *potential, const double *x, const AtomSet *set,
                              double *hessian, PolarisationOptions options, Error *error) {
    g_auto(Response) response = {potential, x, set, .n = atom_set_dimension(set)};
    if (!(potential->traits & POTENTIAL_REACHES_OUT) || !set->size)
        return true;
    if (!choose_directions(&response, error))
        return false;
    if (!response.rank)
        return true;
    bool found = false;
    g_autoptr(Checkpoint) kept =
        checkpoint_new(options.checkpoints, "polarisation", archive_response, &response);
    checkpoint_depend(kept, x, 3 * (size_t)potential->n_atoms * sizeof *x);
    checkpoint_depend(kept, set->atoms, (size_t)set->size * sizeof *set->atoms);
    if (!checkpoint_load(kept, &found, error) ||
        (!found && !(take_differences(&response, error) && checkpoint_save(kept, true, error))))
        return false;
    if (!found && options.n_gradients)
        *options.n_gradients += (int)response.rank + 1;
    add_block(&response, hessian);
    return true;
}
