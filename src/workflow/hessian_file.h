/* A Hessian on disk, as a NumPy .npz file that also says what it belongs to. */
#pragma once

#include "vib/hessian.h"
#include "workflow/model/calculator.h"

bool hessian_file_write(const char *path, const Model *model, const Point *point,
                        const Hessian *hessian, Error *error);

/* Refuses one of other atoms, another geometry than x, or another model; to tell, it spends a
 * gradient. The result is over the movable atoms of `wanted`, which the file must all have. With
 * NULL it is over those of the file, which must hold the core. */
Hessian *hessian_file_read(const char *path, Calculator *calculator, const double *x,
                           const bool *wanted, Error *error);
