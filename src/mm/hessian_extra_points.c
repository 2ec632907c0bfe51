/* The chain rule that takes extra points out of a Hessian. */
#include "mm/hessian.h"

#include "chem/extra_points.h"

/* Moves what the point's three rows (or columns) hold onto its parents'. `stride` steps from one of
 * those to the next, and `line_stride` along them. */
static void fold(const ExtraPoint *point, const Tensor *shares, const HessianView *hessian,
                 size_t stride, size_t line_stride) {
    for (size_t i = 0; i < hessian->dimension; i++) {
        double *line = hessian->values + i * line_stride;
        const double *from = line + 3 * (size_t)hessian->slot[point->atom] * stride;
        for (int k = 0; k < point->n_parents; k++) {
            if (hessian->slot[point->parents[k]] < 0)
                continue;
            double *to = line + 3 * (size_t)hessian->slot[point->parents[k]] * stride;
            for (size_t axis = 0; axis < 3; axis++) {
                Vec share = vec_scale(from[axis * stride], shares[k].row[axis]);
                to[0] += share.x;
                to[stride] += share.y;
                to[2 * stride] += share.z;
            }
        }
    }
}

void hessian_fold_extra_points(const GArray *points, const double *x, const double *gradient,
                               const HessianView *hessian) {
    for (guint i = 0; i < extra_points_count(points); i++) {
        const ExtraPoint *point = &g_array_index(points, ExtraPoint, i);
        if (hessian->slot[point->atom] < 0)
            continue;
        Tensor shares[MOST_PARENTS];
        extra_point_shares(point, x, shares);
        fold(point, shares, hessian, hessian->dimension, 1);
        fold(point, shares, hessian, 1, hessian->dimension);
    }
    extra_points_add_curvature(points, x, gradient, hessian);
}
