/* What the unit tests share. */
#pragma once

#include "chem/topology.h"
#include "qmmm/potential.h"

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

/* Atoms on a jittered lattice, chained in order, with random terms of every kind and a full,
 * off-diagonal Lennard-Jones table. Its positions are topology->names->x. */
Topology *random_topology(int n_atoms, guint32 seed);

typedef double (*EnergyFunction)(const double *x, double *gradient, void *context);

/* The largest difference between the gradient and central differences of the energy. */
double gradient_error(EnergyFunction surface, void *context, int n_atoms, const double *x,
                      double step);
/* An EnergyFunction whose context is a Potential. */
double potential_surface(const double *x, double *gradient, void *potential);

enum { N_CLONED_POINTS = 12 };
/* Geometries about x, evaluated in batches by clones on threads of their own. One g_free releases
 * them with their arrays. */
Point *evaluate_on_clones(const Potential *potential, const double *x);

double largest_difference(const double *a, const double *b, size_t n);
