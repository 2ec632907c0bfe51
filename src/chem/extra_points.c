#include "chem/extra_points.h"

#define CURVATURE_STEP 1e-5 /* bohr; the differences are then good to about 1e-10 */

typedef struct {
    Vec first, second;
} VecPair;

static VecPair arms_of(const ExtraPoint *point, const double *x) {
    VecPair arms = {0};
    for (int k = 1; k < point->n_parents; k++) {
        Vec bond = vec_between(x, point->parents[0], point->parents[k]);
        arms.first = vec_add(arms.first, vec_scale(point->arms[0][k - 1], bond));
        arms.second = vec_add(arms.second, vec_scale(point->arms[1][k - 1], bond));
    }
    return arms;
}

static Vec part_across(Vec v, Vec unit) {
    return vec_sub(v, vec_scale(vec_dot(v, unit), unit));
}

/* The axes of AXES_BISECTING, before they are brought to unit length. */
static VecPair bisectors(VecPair arms) {
    Vec a = vec_unit(arms.first);
    Vec b = vec_unit(arms.second);
    return (VecPair){vec_scale(-1, vec_add(a, b)), vec_sub(b, a)};
}

static VecPair axes_of(Axes kind, VecPair arms) {
    if (kind == AXES_PLAIN)
        return arms;
    if (kind == AXES_BISECTING) {
        VecPair axes = bisectors(arms);
        return (VecPair){vec_unit(axes.first), vec_unit(axes.second)};
    }
    Vec u = vec_unit(arms.first);
    return (VecPair){u,
                     kind == AXES_SQUARE ? vec_unit(part_across(arms.second, u)) : (Vec){0, 0, 0}};
}

/* Turns a gradient by the direction of v into one by v. */
static Vec through_unit(Vec v, Vec gradient) {
    return vec_scale(1 / vec_norm(v), part_across(gradient, vec_unit(v)));
}

/* Turns a gradient by the point's position into one by its arms: axes_of, run backwards. */
static VecPair by_arms(const ExtraPoint *point, VecPair arms, Vec gradient) {
    VecPair axes = axes_of(point->axes, arms);
    Vec twist = vec_scale(point->place.z, gradient);
    Vec by_u = vec_add(vec_scale(point->place.x, gradient), vec_cross(axes.second, twist));
    Vec by_v = vec_add(vec_scale(point->place.y, gradient), vec_cross(twist, axes.first));
    if (point->axes == AXES_PLAIN)
        return (VecPair){by_u, by_v};
    if (point->axes == AXES_SINGLE)
        return (VecPair){through_unit(arms.first, by_u), {0, 0, 0}};
    if (point->axes == AXES_SQUARE) {
        Vec by_b =
            part_across(through_unit(part_across(arms.second, axes.first), by_v), axes.first);
        /* As a tips towards v, v tips away from u; as it leaves the plane, v turns about u. */
        by_u = vec_sub(by_u, vec_scale(vec_dot(by_v, axes.first), axes.second));
        by_u = vec_sub(by_u, vec_scale(vec_dot(arms.second, axes.first), by_b));
        return (VecPair){through_unit(arms.first, by_u), by_b};
    }
    VecPair raw = bisectors(arms);
    by_u = through_unit(raw.first, by_u);
    by_v = through_unit(raw.second, by_v);
    return (VecPair){through_unit(arms.first, vec_scale(-1, vec_add(by_u, by_v))),
                     through_unit(arms.second, vec_sub(by_v, by_u))};
}

/* What a gradient by the point's position amounts to on each parent. */
static void share_out(const ExtraPoint *point, VecPair arms, Vec gradient,
                      Vec shares[MOST_PARENTS]) {
    VecPair by = by_arms(point, arms, gradient);
    shares[0] = gradient;
    for (int k = 1; k < point->n_parents; k++) {
        shares[k] = vec_add(vec_scale(point->arms[0][k - 1], by.first),
                            vec_scale(point->arms[1][k - 1], by.second));
        shares[0] = vec_sub(shares[0], shares[k]);
    }
}

void extra_points_place(const GArray *points, double *x) {
    for (guint i = 0; i < extra_points_count(points); i++) {
        const ExtraPoint *point = &g_array_index(points, ExtraPoint, i);
        VecPair axes = axes_of(point->axes, arms_of(point, x));
        vec_put(x, point->atom, vec_at(x, point->parents[0]));
        vec_accumulate(x, point->atom, point->place.x, axes.first);
        vec_accumulate(x, point->atom, point->place.y, axes.second);
        vec_accumulate(x, point->atom, point->place.z, vec_cross(axes.first, axes.second));
    }
}

void extra_points_spread(const GArray *points, const double *x, double *gradient) {
    for (guint i = 0; i < extra_points_count(points); i++) {
        const ExtraPoint *point = &g_array_index(points, ExtraPoint, i);
        Vec shares[MOST_PARENTS];
        share_out(point, arms_of(point, x), vec_at(gradient, point->atom), shares);
        for (int k = 0; k < point->n_parents; k++)
            vec_accumulate(gradient, point->parents[k], 1, shares[k]);
        vec_put(gradient, point->atom, (Vec){0, 0, 0});
    }
}

void extra_point_shares(const ExtraPoint *point, const double *x, Tensor shares[MOST_PARENTS]) {
    for (int axis = 0; axis < 3; axis++) {
        Vec row[MOST_PARENTS];
        share_out(point, arms_of(point, x), tensor_diagonal(1).row[axis], row);
        for (int k = 0; k < point->n_parents; k++)
            shares[k].row[axis] = row[k];
    }
}

static VecPair arms_moved(const ExtraPoint *point, VecPair arms, int parent, Vec step) {
    double weights[2] = {0, 0};
    for (int arm = 0; arm < 2; arm++)
        for (int k = 1; k < point->n_parents; k++)
            weights[arm] += point->arms[arm][k - 1] * ((k == parent) - (parent == 0));
    return (VecPair){vec_add(arms.first, vec_scale(weights[0], step)),
                     vec_add(arms.second, vec_scale(weights[1], step))};
}

/* The rows of one parent, from central differences of the shares of a fixed gradient. */
static void add_rows(const ExtraPoint *point, VecPair arms, Vec gradient, int parent,
                     const HessianView *hessian) {
    Tensor blocks[MOST_PARENTS];
    for (int axis = 0; axis < 3; axis++) {
        Vec step = tensor_diagonal(CURVATURE_STEP).row[axis];
        Vec ahead[MOST_PARENTS];
        Vec behind[MOST_PARENTS];
        share_out(point, arms_moved(point, arms, parent, step), gradient, ahead);
        share_out(point, arms_moved(point, arms, parent, vec_scale(-1, step)), gradient, behind);
        for (int k = 0; k < point->n_parents; k++)
            blocks[k].row[axis] = vec_scale(0.25 / CURVATURE_STEP, vec_sub(ahead[k], behind[k]));
    }
    /* Half into each triangle, which keeps the matrix exactly symmetric. */
    for (int k = 0; k < point->n_parents; k++) {
        hessian_view_add(hessian, point->parents[parent], point->parents[k], blocks[k]);
        hessian_view_add(hessian, point->parents[k], point->parents[parent],
                         tensor_transpose(blocks[k]));
    }
}

void extra_points_add_curvature(const GArray *points, const double *x, const double *gradient,
                                const HessianView *hessian) {
    for (guint i = 0; i < extra_points_count(points); i++) {
        const ExtraPoint *point = &g_array_index(points, ExtraPoint, i);
        for (int k = 0; k < point->n_parents; k++)
            if (hessian->slot[point->parents[k]] >= 0)
                add_rows(point, arms_of(point, x), vec_at(gradient, point->atom), k, hessian);
    }
}
