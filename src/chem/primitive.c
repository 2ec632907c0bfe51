#include "chem/primitive.h"

#define COS_STRAIGHT (-0.94) /* 160 degrees */
#define COS_NO_TORSION 0.87  /* within 30 degrees of a line */

int spring_n_atoms(const Spring *spring) {
    if (spring->kind == SPRING_STRETCH)
        return 2;
    return spring->kind == SPRING_TORSION ? 4 : 3;
}

static double straight_value(const Spring *spring, const double *x, Vec d[3]) {
    Vec axis = {spring->kind == SPRING_STRAIGHT_X, spring->kind == SPRING_STRAIGHT_Y,
                spring->kind == SPRING_STRAIGHT_Z};
    double value = 0;
    for (int end = 0; end <= 2; end += 2) {
        Vec bond = vec_between(x, spring->atoms[1], spring->atoms[end]);
        double length = vec_norm(bond);
        double along = vec_dot(bond, axis) / length;
        d[end] = vec_scale(1 / length, vec_sub(axis, vec_scale(along / length, bond)));
        value += along;
    }
    d[1] = vec_scale(-1, vec_add(d[0], d[2]));
    return value;
}

double spring_value(const Spring *spring, const double *x, Vec d[4]) {
    switch (spring->kind) {
    case SPRING_STRETCH:
        return geometry_stretch(x, spring->atoms, d);
    case SPRING_BEND:
        return geometry_bend(x, spring->atoms, d);
    case SPRING_TORSION: {
        Turn turn = geometry_torsion(x, spring->atoms, d);
        return atan2(turn.sin, turn.cos);
    }
    default:
        return straight_value(spring, x, d);
    }
}

static double cosine(const double *x, const int atoms[3]) {
    Vec u = vec_between(x, atoms[1], atoms[0]);
    Vec v = vec_between(x, atoms[1], atoms[2]);
    return vec_dot(u, v) / sqrt(vec_dot(u, u) * vec_dot(v, v));
}

void springs_add_stretch(GArray *springs, const int atoms[2], double k) {
    Spring spring = {SPRING_STRETCH, {atoms[0], atoms[1]}, k};
    g_array_append_val(springs, spring);
}

void springs_add_bend(GArray *springs, const double *x, const int atoms[3], double k) {
    Spring spring = {SPRING_BEND, {atoms[0], atoms[1], atoms[2]}, k};
    if (cosine(x, atoms) > COS_STRAIGHT) {
        g_array_append_val(springs, spring);
        return;
    }
    for (int kind = SPRING_STRAIGHT_X; kind <= SPRING_STRAIGHT_Z; kind++) {
        spring.kind = (SpringKind)kind;
        g_array_append_val(springs, spring);
    }
}

void springs_add_torsion(GArray *springs, const double *x, const int atoms[4], double k) {
    Spring spring = {SPRING_TORSION, {atoms[0], atoms[1], atoms[2], atoms[3]}, k};
    if (fabs(cosine(x, atoms)) < COS_NO_TORSION && fabs(cosine(x, atoms + 1)) < COS_NO_TORSION)
        g_array_append_val(springs, spring);
}
