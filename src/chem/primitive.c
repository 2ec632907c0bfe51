#include "chem/primitive.h"

#define COS_STRAIGHT (-0.94) /* 160 degrees */
#define COS_NO_TORSION 0.87  /* within 30 degrees of a line */

int primitive_n_atoms(const Primitive *primitive) {
    if (primitive->kind == PRIMITIVE_STRETCH)
        return 2;
    return primitive->kind == PRIMITIVE_TORSION ? 4 : 3;
}

static double straight_value(const Primitive *primitive, const double *x, Vec d[3]) {
    Vec axis = {primitive->kind == PRIMITIVE_STRAIGHT_X, primitive->kind == PRIMITIVE_STRAIGHT_Y,
                primitive->kind == PRIMITIVE_STRAIGHT_Z};
    double value = 0;
    for (int end = 0; end <= 2; end += 2) {
        Vec bond = vec_between(x, primitive->atoms[1], primitive->atoms[end]);
        double length = vec_norm(bond);
        double along = vec_dot(bond, axis) / length;
        d[end] = vec_scale(1 / length, vec_sub(axis, vec_scale(along / length, bond)));
        value += along;
    }
    d[1] = vec_scale(-1, vec_add(d[0], d[2]));
    return value;
}

double primitive_value(const Primitive *primitive, const double *x, Vec d[4]) {
    switch (primitive->kind) {
    case PRIMITIVE_STRETCH:
        return geometry_stretch(x, primitive->atoms, d);
    case PRIMITIVE_BEND:
        return geometry_bend(x, primitive->atoms, d);
    case PRIMITIVE_TORSION: {
        Turn turn = geometry_torsion(x, primitive->atoms, d);
        return atan2(turn.sin, turn.cos);
    }
    default:
        return straight_value(primitive, x, d);
    }
}

static double cosine(const double *x, const int atoms[3]) {
    Vec u = vec_between(x, atoms[1], atoms[0]);
    Vec v = vec_between(x, atoms[1], atoms[2]);
    return vec_dot(u, v) / sqrt(vec_dot(u, u) * vec_dot(v, v));
}

void primitives_add_stretch(GArray *primitives, const int atoms[2], double k) {
    Primitive primitive = {PRIMITIVE_STRETCH, {atoms[0], atoms[1]}, k};
    g_array_append_val(primitives, primitive);
}

void primitives_add_bend(GArray *primitives, const double *x, const int atoms[3], double k) {
    Primitive primitive = {PRIMITIVE_BEND, {atoms[0], atoms[1], atoms[2]}, k};
    if (cosine(x, atoms) > COS_STRAIGHT) {
        g_array_append_val(primitives, primitive);
        return;
    }
    for (int kind = PRIMITIVE_STRAIGHT_X; kind <= PRIMITIVE_STRAIGHT_Z; kind++) {
        primitive.kind = (PrimitiveKind)kind;
        g_array_append_val(primitives, primitive);
    }
}

void primitives_add_torsion(GArray *primitives, const double *x, const int atoms[4], double k) {
    Primitive primitive = {PRIMITIVE_TORSION, {atoms[0], atoms[1], atoms[2], atoms[3]}, k};
    if (fabs(cosine(x, atoms)) < COS_NO_TORSION && fabs(cosine(x, atoms + 1)) < COS_NO_TORSION)
        g_array_append_val(primitives, primitive);
}
