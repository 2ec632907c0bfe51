/* The steps of the transition state searches: RS-P-RFO, RS-I-RFO, TRIM and the dimer method. Each
 * works on independent modes, goes up one and down the others, and has one parameter that shortens
 * the step. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

typedef enum {
    /* RS-P-RFO, restricted-step partitioned rational function optimisation: a rational function for
     * the followed mode, and another for the rest (Banerjee et al. 1985; restricted as by Besalu
     * and Bofill 1998). */
    TS_RS_P_RFO,
    /* RS-I-RFO, restricted-step image RFO: one rational function of the image surface, on which the
     * followed mode is inverted (Besalu and Bofill 1998). */
    TS_RS_I_RFO,
    /* TRIM, trust-region image minimisation: the lowest point of the image surface's quadratic
     * within the trust region (Helgaker 1991). */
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
