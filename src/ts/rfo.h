/* The step formulas of the transition state searches. Each works on independent modes, goes up one
 * and down the others, and has one parameter that shortens the step. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

typedef enum {
    /* A rational function for the followed mode, and another for the rest (Banerjee et al. 1985;
     * restricted as by Besalu and Bofill 1998). */
    TS_RS_P_RFO,
    /* One rational function of the image surface, on which the followed mode is turned over
     * (Besalu and Bofill 1998). */
    TS_RS_I_RFO,
    /* The lowest point of the image's quadratic within the trust region (Helgaker 1991). */
    TS_TRIM,
    /* The force with its part along the dimer's axis reversed (dimer.h), preconditioned. */
    TS_DIMER,
} TsMethod;

typedef struct {
    TsMethod method;
    size_t n;
    const double *curvatures, *slopes;
    size_t followed;
    const double *axis; /* the dimer's, of unit length, and the curvature measured along it */
    double axis_curvature;
    double (*length)(const double *step, void *context);
    void *context;
    double trust; /* the limit of `length` */
} RfoStepOptions;

/* Returns whether the trust radius shortened the step. */
bool rfo_step(const RfoStepOptions *options, double *step);
