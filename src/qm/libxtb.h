/* xTB among point charges, through libxtb, because tblite's C interface takes none. The charges
 * interact with the model's shell charges by xTB's own damped law, each with the hardness of its
 * element, and not with each other. SCFs are restarted and retried as in xtb.h. */
#pragma once

#include "qm/tblite.h"

typedef struct {
    XtbOptions model; /* its tally is needed, but its gradients are not counted */
    int n_charges;    /* may be 0 */
    const int *elements;
    const double *charges; /* these two must outlive the result */
} PolarisedOptions;

typedef struct Polarised Polarised;

/* Here and below, positions and gradients are those of the model's atoms, then of the charges. */
Polarised *polarised_new(const PolarisedOptions *options, const double *x, Error *error);
Polarised *polarised_clone(const Polarised *polarised, Error *error);
void polarised_free(Polarised *polarised);

/* `mulliken` receives the model's atomic charges. With `keep`, the next SCF starts from this one.
 */
bool polarised_evaluate(Polarised *polarised, Point *point, bool keep, double *mulliken,
                        Error *error);

/* Of the last SCF that was kept, as xtb_last_gap. */
double polarised_last_gap(const Polarised *polarised);
