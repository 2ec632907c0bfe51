/* TRIC: the translations and rotations of fragments, and their derivatives. */
#include "opt/tric.h"

#include "chem/primitive.h"
#include "chem/rigid_motions.h"
#include "math/superposition.h"

/* A fragment whose least moment is below this (bohr^2) is too like a line to have a rotation
 * vector. */
#define LEAST_MOMENT 0.3

typedef struct {
    GArray *atoms;       /* of int */
    Placement placement; /* from the centre to the last x */
    Vec rotation_vector;
} Fragment;

struct TricFragments {
    const AtomSet *set;
    const double *centre, *last;
    GArray *list; /* of Fragment */
};

static int root_of(int *parent, int slot) {
    while (parent[slot] != slot)
        slot = parent[slot] = parent[parent[slot]];
    return slot;
}

static int *join_fragments(const AtomSet *set, const GArray *primitives) {
    int *parent = g_new(int, set->size + 1);
    for (int slot = 0; slot < set->size; slot++)
        parent[slot] = slot;
    for (guint s = 0; s < primitives->len; s++) {
        const Primitive *primitive = &g_array_index(primitives, Primitive, s);
        int a = set->slot[primitive->atoms[0]];
        int b = set->slot[primitive->atoms[1]];
        if (primitive->kind == PRIMITIVE_STRETCH && a >= 0 && b >= 0)
            parent[root_of(parent, a)] = root_of(parent, b);
    }
    return parent;
}

static void clear_fragment(void *fragment) {
    g_array_unref(((Fragment *)fragment)->atoms);
}

TricFragments *tric_new(const AtomSet *set, const GArray *primitives, const double *x) {
    TricFragments *fragments = g_new(TricFragments, 1);
    *fragments = (TricFragments){set, x, x, g_array_new(FALSE, FALSE, sizeof(Fragment))};
    g_array_set_clear_func(fragments->list, clear_fragment);
    g_autofree int *parent = join_fragments(set, primitives);
    for (int root = 0; root < set->size; root++) {
        if (parent[root] != root)
            continue;
        Fragment fragment = {.atoms = g_array_new(FALSE, FALSE, sizeof(int))};
        for (int slot = 0; slot < set->size; slot++)
            if (root_of(parent, slot) == root)
                g_array_append_val(fragment.atoms, set->atoms[slot]);
        double moments[3];
        principal_moments(x, NULL, (int *)fragment.atoms->data, (int)fragment.atoms->len, moments);
        if (moments[0] > LEAST_MOMENT)
            g_array_append_val(fragments->list, fragment);
        else
            clear_fragment(&fragment);
    }
    return fragments;
}

void tric_free(TricFragments *fragments) {
    g_array_unref(fragments->list);
    g_free(fragments);
}

/* An atom's place in its fragment's own frame: at the centre, and at the last x. */
static Vec arm_then(const TricFragments *fragments, const Fragment *fragment, int atom) {
    return vec_sub(vec_at(fragments->centre, atom), fragment->placement.from);
}

static Vec arm_now(const TricFragments *fragments, const Fragment *fragment, int atom) {
    return rotate(rotation_inverse(fragment->placement.rotation),
                  vec_sub(vec_at(fragments->last, atom), fragment->placement.to));
}

void tric_displace(TricFragments *fragments, const double *x, double *shift) {
    fragments->last = x;
    for (guint b = 0; b < fragments->list->len; b++) {
        Fragment *fragment = &g_array_index(fragments->list, Fragment, b);
        const int *atoms = (const int *)fragment->atoms->data;
        fragment->placement = superpose(fragments->centre, x, atoms, (int)fragment->atoms->len);
        Rotation rotation = fragment->placement.rotation;
        double sine = fmax(vec_norm(rotation.v), 1e-100);
        fragment->rotation_vector = vec_scale(2 * atan2(sine, rotation.w) / sine, rotation.v);
        for (guint i = 0; i < fragment->atoms->len; i++) {
            Vec arm = arm_then(fragments, fragment, atoms[i]);
            Vec whole = vec_add(vec_sub(fragment->placement.to, fragment->placement.from),
                                vec_cross(fragment->rotation_vector, arm));
            vec_put(shift, fragments->set->slot[atoms[i]],
                    vec_add(whole, vec_sub(arm_now(fragments, fragment, atoms[i]), arm)));
        }
    }
}

/* A gradient by the rotation vector, as one by a small further rotation in the fragment's frame. */
static Vec unwind(Vec rotation_vector, Vec torque) {
    double angle = vec_norm(rotation_vector);
    double second = angle < 1e-3 ? 1.0 / 12 : (1 - angle / 2 / tan(angle / 2)) / (angle * angle);
    Vec once = vec_cross(rotation_vector, torque);
    return vec_add(vec_sub(torque, vec_scale(0.5, once)),
                   vec_scale(second, vec_cross(rotation_vector, once)));
}

/* By Cramer's rule, for a symmetric matrix. */
static Vec solve(const Vec a[3], Vec b) {
    Vec minors[] = {vec_cross(a[1], a[2]), vec_cross(a[2], a[0]), vec_cross(a[0], a[1])};
    return vec_scale(1 / vec_dot(a[0], minors[0]),
                     (Vec){vec_dot(minors[0], b), vec_dot(minors[1], b), vec_dot(minors[2], b)});
}

/* The best fit keeps the sum of (arm then) x (arm now) at zero. Differentiating that gives how the
 * rotation follows the atoms. */
static void fragment_gradient_to_x(const TricFragments *fragments, const Fragment *fragment,
                                   double *gradient) {
    static const Vec axes[] = {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}};
    const int *atoms = (const int *)fragment->atoms->data;
    Vec force = {0, 0, 0};
    Vec torque_then = {0, 0, 0};
    Vec torque_now = {0, 0, 0};
    Vec inertia[3] = {{0, 0, 0}};
    for (guint i = 0; i < fragment->atoms->len; i++) {
        Vec then = arm_then(fragments, fragment, atoms[i]);
        Vec now = arm_now(fragments, fragment, atoms[i]);
        Vec slope = vec_at(gradient, fragments->set->slot[atoms[i]]);
        force = vec_add(force, slope);
        torque_then = vec_add(torque_then, vec_cross(then, slope));
        torque_now = vec_add(torque_now, vec_cross(now, slope));
        for (int a = 0; a < 3; a++)
            inertia[a] = vec_add(inertia[a], vec_cross(then, vec_cross(axes[a], now)));
    }
    Vec spin = solve(inertia, vec_sub(unwind(fragment->rotation_vector, torque_then), torque_now));
    Rotation rotation = fragment->placement.rotation;
    Vec shared = vec_scale(1.0 / fragment->atoms->len, vec_sub(force, rotate(rotation, force)));
    for (guint i = 0; i < fragment->atoms->len; i++) {
        int slot = fragments->set->slot[atoms[i]];
        Vec own = vec_add(vec_at(gradient, slot),
                          vec_cross(spin, arm_then(fragments, fragment, atoms[i])));
        vec_put(gradient, slot, vec_add(rotate(rotation, own), shared));
    }
}

void tric_gradient_to_x(const TricFragments *fragments, double *gradient) {
    for (guint b = 0; b < fragments->list->len; b++)
        fragment_gradient_to_x(fragments, &g_array_index(fragments->list, Fragment, b), gradient);
}
