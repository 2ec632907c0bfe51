#include "qmmm/embedding_hessian.h"

#include "math/matrix.h"
#include "math/vector.h"

static bool has_place(const DependentSite *site, const HessianView *hessian) {
    for (int i = 0; i < site->n_parents; i++)
        if (hessian->slot[site->parents[i]] >= 0)
            return true;
    return false;
}

/* Carries rows by the sites' positions over to the Hessian's atoms. */
static double *spread_rows(const double *rows, size_t n_rows, const GArray *sites,
                           const HessianView *hessian) {
    double *spread = matrix_new(n_rows, hessian->dimension);
    for (size_t row = 0; row < n_rows; row++)
        for (guint k = 0; k < sites->len; k++) {
            const DependentSite *site = &g_array_index(sites, DependentSite, k);
            Vec v = vec_at(rows + row * 3 * sites->len, (int)k);
            const double along[] = {v.x, v.y, v.z};
            for (int i = 0; i < site->n_parents; i++)
                for (int axis = 0; hessian->slot[site->parents[i]] >= 0 && axis < 3; axis++)
                    vec_accumulate(spread + row * hessian->dimension,
                                   hessian->slot[site->parents[i]], along[axis],
                                   site->shares[i].row[axis]);
        }
    return spread;
}

static void add_charge_blocks(const EmbeddedModel *model, const double *x, const GArray *sites,
                              const QmHessian *result, const HessianView *hessian) {
    const DependentSite *charges = (const DependentSite *)sites->data;
    for (int a = 0; a < qm_region_size(model->region); a++) {
        DependentSite atom = qm_region_site(model->region, x, a);
        for (int k = 0; k < result->n_charges; k++) {
            Tensor block = tensor_at(result->coupling, 3 * (size_t)result->n_charges, a, k);
            dependent_sites_add_block(hessian, &atom, &charges[k], block);
            dependent_sites_add_block(hessian, &charges[k], &atom, tensor_transpose(block));
        }
    }
    for (int k = 0; k < result->n_charges; k++)
        dependent_sites_add_block(hessian, &charges[k], &charges[k],
                                  tensor_at(result->diagonal, 3, k, 0));
    g_autofree double *left = spread_rows(result->left, (size_t)result->rank, sites, hessian);
    g_autofree double *right = spread_rows(result->right, (size_t)result->rank, sites, hessian);
    int n = (int)hessian->dimension;
    G_GNUC_UNUSED g_auto(WideAlgebra) wide = wide_algebra(hessian->dimension);
    cblas_dgemm(CblasRowMajor, CblasTrans, CblasNoTrans, n, n, result->rank, 1, left, n, right, n,
                1, hessian->values, n);
}

bool embedded_model_add_hessian(const EmbeddedModel *model, const double *x,
                                const HessianView *hessian, Error *error) {
    const EmbeddingCharges *set = model->charges;
    int n_atoms = qm_region_size(model->region);
    g_autoptr(GArray) sites = g_array_new(FALSE, FALSE, sizeof(DependentSite));
    g_autofree int *wanted = g_new(int, set->size);
    for (int k = 0; k < set->size; k++) {
        DependentSite site = dependent_site_in(model->topology, x, set->atoms[k]);
        wanted[sites->len] = k;
        if (set->charges[k] != 0 && has_place(&site, hessian))
            g_array_append_val(sites, site);
    }
    g_autofree double *model_x = vector_new(3 * (size_t)(n_atoms + set->size));
    embedding_charges_place(set, model->region, x, model_x);
    g_auto(QmHessian) result = {model_x, (int)sites->len, wanted, .control = model->control};
    if (!qm_hessian(model->state, &result, error))
        return false;
    qm_region_add_hessian(model->region, x, result.gradient, result.atoms, hessian);
    if (sites->len)
        add_charge_blocks(model, x, sites, &result, hessian);
    g_autofree double *gradient = vector_new(3 * (size_t)model->topology->n_atoms);
    for (int k = 0; k < set->size; k++)
        vec_put(gradient, set->atoms[k], vec_at(result.gradient, n_atoms + k));
    extra_points_add_curvature(model->topology->names->extra_points, x, gradient, hessian);
    return true;
}
