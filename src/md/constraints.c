#include "md/constraints.h"

#include "chem/element.h"

#define TOLERANCE 1e-10 /* of a squared length, relative */

enum { MOST_BONDS = 4, MOST_ITERATIONS = 30 };

typedef struct {
    int n_bonds;
    Edge bonds[MOST_BONDS];
    double squares[MOST_BONDS];
    /* How far bond k's vector moves for an impulse along bond l. */
    double coupling[MOST_BONDS][MOST_BONDS];
} Cluster;

struct Constraints {
    const double *inverse_masses;
    GArray *clusters;
    int count;
};

static void couple(Cluster *cluster, const double *inverse_masses) {
    for (int k = 0; k < cluster->n_bonds; k++)
        for (int l = 0; l < cluster->n_bonds; l++) {
            Edge p = cluster->bonds[k];
            Edge q = cluster->bonds[l];
            cluster->coupling[k][l] = inverse_masses[p.b] * ((p.b == q.b) - (p.b == q.a)) -
                                      inverse_masses[p.a] * ((p.a == q.b) - (p.a == q.a));
        }
}

/* `cluster_of` has, by atom, its cluster's number from 1. A fifth hydrogen on an atom, or one that
 * would join two clusters, is left to vibrate. */
static void add_bond(Constraints *constraints, const Term *term, int *cluster_of) {
    Edge bond = {term->atoms[0], term->atoms[1]};
    int number = MAX(cluster_of[bond.a], cluster_of[bond.b]);
    if (cluster_of[bond.a] && cluster_of[bond.b] && cluster_of[bond.a] != cluster_of[bond.b])
        return;
    if (!number)
        number = (int)g_array_set_size(constraints->clusters, constraints->clusters->len + 1)->len;
    Cluster *cluster = &g_array_index(constraints->clusters, Cluster, number - 1);
    if (cluster->n_bonds == MOST_BONDS)
        return;
    cluster_of[bond.a] = cluster_of[bond.b] = number;
    cluster->squares[cluster->n_bonds] = term->harmonic.rest * term->harmonic.rest;
    cluster->bonds[cluster->n_bonds++] = bond;
    couple(cluster, constraints->inverse_masses);
    constraints->count++;
}

Constraints *constraints_new(const Topology *topology, const bool *core,
                             const double *inverse_masses) {
    Constraints *constraints = g_new(Constraints, 1);
    *constraints = (Constraints){inverse_masses, g_array_new(FALSE, TRUE, sizeof(Cluster)), 0};
    g_autofree int *cluster_of = g_new0(int, topology ? topology->n_atoms : 1);
    for (guint i = 0; topology && i < topology->terms[TERM_BOND]->len; i++) {
        const Term *term = &g_array_index(topology->terms[TERM_BOND], Term, i);
        bool has_hydrogen = false;
        for (int end = 0; end < 2; end++) {
            const Atom *atom = &topology->names->atoms[term->atoms[end]];
            has_hydrogen |= atom->number == HYDROGEN && !core[term->atoms[end]];
        }
        if (has_hydrogen && term->harmonic.rest > 0 &&
            inverse_masses[term->atoms[0]] + inverse_masses[term->atoms[1]] > 0)
            add_bond(constraints, term, cluster_of);
    }
    return constraints;
}

void constraints_free(Constraints *constraints) {
    g_array_unref(constraints->clusters);
    g_free(constraints);
}

int constraints_count(const Constraints *constraints) {
    return constraints->count;
}

/* Gauss's elimination. The matrix is close to a positive definite one, so it needs no pivots. */
static void solve(int n, double matrix[MOST_BONDS][MOST_BONDS], double *right) {
    for (int k = 0; k < n; k++) {
        matrix[k][k] = 1 / matrix[k][k];
        for (int row = k + 1; row < n; row++) {
            double factor = matrix[row][k] * matrix[k][k];
            for (int column = k + 1; column < n; column++)
                matrix[row][column] -= factor * matrix[k][column];
            right[row] -= factor * right[k];
        }
    }
    for (int k = n - 1; k >= 0; k--) {
        for (int column = k + 1; column < n; column++)
            right[k] -= matrix[k][column] * right[column];
        right[k] *= matrix[k][k];
    }
}

/* Changes y by impulses along `directions`, so that the part of each bond's y along its `normals`
 * falls by its `excess`. */
static void correct(const Cluster *cluster, const double *inverse_masses, const Vec *normals,
                    const Vec *directions, double *excess, double *y) {
    double matrix[MOST_BONDS][MOST_BONDS] = {0};
    for (int k = 0; k < cluster->n_bonds; k++)
        for (int l = 0; l < cluster->n_bonds; l++)
            matrix[k][l] = cluster->coupling[k][l] * vec_dot(normals[k], directions[l]);
    solve(cluster->n_bonds, matrix, excess);
    for (int k = 0; k < cluster->n_bonds; k++) {
        Edge bond = cluster->bonds[k];
        vec_accumulate(y, bond.a, excess[k] * inverse_masses[bond.a], directions[k]);
        vec_accumulate(y, bond.b, -excess[k] * inverse_masses[bond.b], directions[k]);
    }
}

static bool shake(const Cluster *cluster, const double *inverse_masses, const double *before,
                  double *x) {
    Vec directions[MOST_BONDS];
    for (int k = 0; k < cluster->n_bonds; k++)
        directions[k] = vec_between(before, cluster->bonds[k].a, cluster->bonds[k].b);
    for (int iteration = 0; iteration < MOST_ITERATIONS; iteration++) {
        Vec now[MOST_BONDS];
        double excess[MOST_BONDS] = {0};
        bool met = true;
        for (int k = 0; k < cluster->n_bonds; k++) {
            now[k] = vec_between(x, cluster->bonds[k].a, cluster->bonds[k].b);
            excess[k] = (vec_dot(now[k], now[k]) - cluster->squares[k]) / 2;
            met &= fabs(excess[k]) < TOLERANCE * cluster->squares[k];
        }
        if (met)
            return true;
        correct(cluster, inverse_masses, now, directions, excess, x);
    }
    return false;
}

int constraints_shake(const Constraints *constraints, const double *before, double *x) {
    for (guint i = 0; i < constraints->clusters->len; i++) {
        const Cluster *cluster = &g_array_index(constraints->clusters, Cluster, i);
        if (!shake(cluster, constraints->inverse_masses, before, x))
            return cluster->bonds[0].a;
    }
    return -1;
}

void constraints_rattle(const Constraints *constraints, const double *x, double *v) {
    for (guint i = 0; i < constraints->clusters->len; i++) {
        const Cluster *cluster = &g_array_index(constraints->clusters, Cluster, i);
        Vec bonds[MOST_BONDS];
        double excess[MOST_BONDS] = {0};
        for (int k = 0; k < cluster->n_bonds; k++) {
            bonds[k] = vec_between(x, cluster->bonds[k].a, cluster->bonds[k].b);
            excess[k] = vec_dot(bonds[k], vec_between(v, cluster->bonds[k].a, cluster->bonds[k].b));
        }
        correct(cluster, constraints->inverse_masses, bonds, bonds, excess, v);
    }
}
