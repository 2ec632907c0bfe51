/* The arrays of a Hessian's .npz file, which docs/searches.md lists. */
#pragma once

#include "base/error.h"

#include <stddef.h>

/* Atoms count from 0 here, and from 1 in the file. */
typedef struct {
    int n_atoms, n_model, n_active;
    int *numbers;   /* [n_atoms] */
    double *x;      /* [n_atoms][3], bohr */
    int *model;     /* [n_model], rising: the QM atoms */
    int *active;    /* [n_active], rising: the atoms of `values` */
    double *values; /* [3 n_active][3 n_active], hartree / bohr^2 */
    double energy;  /* hartree */
    char *level;
    char *model_hash; /* NULL in a file of version 1 */
} StoredHessian;

bool stored_hessian_write(const char *path, const StoredHessian *stored, Error *error);

/* The arrays fit each other, and all their values are finite. */
StoredHessian *stored_hessian_read(const char *path, int most_active, Error *error);
void stored_hessian_free(StoredHessian *stored);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(StoredHessian, stored_hessian_free)
