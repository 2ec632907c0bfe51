/* The RS-P-RFO, RS-I-RFO, TRIM and dimer steps. A bisection on one parameter restricts each to the
 * trust radius. */
#include "ts/rfo.h"

#include "math/vector.h"

/* On a symmetry element a wrongly curved mode has no slope, and would never be left. */
#define LEAST_SLOPE 1e-12

enum { BISECTIONS = 50 };

/* The curvatures and slopes of the image surface, on which the followed mode's are negated. */
typedef struct {
    size_t n;
    double *curvatures, *slopes;
} Modes;

/* The lowest root of shift = alpha sum(slope^2 / (shift - curvature)), as its distance below the
 * lowest curvature or 0, whichever is less: that can be tiny, and is found to full precision. */
static double rational_gap(Modes modes, double floor, double alpha) {
    double low = 1e-30;
    double high = sqrt(alpha * vector_dot(modes.n, modes.slopes, modes.slopes)) + low;
    for (int i = 0; i < BISECTIONS; i++) {
        double gap = sqrt(low * high);
        double sum = 0;
        for (size_t k = 0; k < modes.n; k++)
            sum += modes.slopes[k] * modes.slopes[k] / (modes.curvatures[k] - floor + gap);
        *(alpha * sum > gap - floor ? &low : &high) = gap;
    }
    return high;
}

static double floor_of(Modes modes) {
    double lowest = 0;
    for (size_t k = 0; k < modes.n; k++)
        lowest = fmin(lowest, modes.curvatures[k]);
    return lowest;
}

static void shifted_step(Modes modes, double gap, double *step) {
    double floor = floor_of(modes);
    for (size_t k = 0; k < modes.n; k++)
        step[k] = -modes.slopes[k] / (modes.curvatures[k] - floor + gap);
}

static void rfo_minimisation_step(Modes modes, double alpha, double *step) {
    shifted_step(modes, rational_gap(modes, floor_of(modes), alpha), step);
}

static void rs_p_rfo_step(Modes image, size_t up, double alpha, double *step) {
    double curvature = image.curvatures[up];
    double slope = image.slopes[up];
    image.curvatures[up] = 1;
    image.slopes[up] = 0;
    rfo_minimisation_step(image, alpha, step);
    image.curvatures[up] = curvature;
    image.slopes[up] = slope;
    rfo_minimisation_step((Modes){1, &curvature, &slope}, alpha, step + up);
}

/* Across the axis, the Newton step for the sizes of the curvatures. */
static void dimer_step(const RfoStepOptions *options, double damping, double *step) {
    double axis_force = 0;
    double axis_compliance = 0;
    for (size_t k = 0; k < options->n; k++) {
        step[k] = 1 / (fabs(options->curvatures[k]) + damping + 1e-12);
        axis_force += options->axis[k] * step[k] * options->slopes[k];
        axis_compliance += options->axis[k] * step[k] * options->axis[k];
    }
    for (size_t k = 0; k < options->n; k++)
        step[k] *= axis_force / axis_compliance * options->axis[k] - options->slopes[k];
    double along = vector_dot(options->n, options->axis, options->slopes);
    vector_add(options->n, step, along / (fmax(-options->axis_curvature, 0) + damping + 1e-12),
               options->axis);
}

static void damped_step(const RfoStepOptions *options, Modes image, double damping, double *step) {
    if (options->method == TS_RS_P_RFO)
        rs_p_rfo_step(image, options->followed, 1 + damping, step);
    else if (options->method == TS_RS_I_RFO)
        rfo_minimisation_step(image, 1 + damping, step);
    else if (options->method == TS_TRIM)
        shifted_step(image, damping + 1e-30, step);
    else
        dimer_step(options, damping, step);
}

bool rfo_step(const RfoStepOptions *options, double *step) {
    g_autofree double *curvatures = vector_copy(options->n, options->curvatures);
    g_autofree double *slopes = vector_copy(options->n, options->slopes);
    Modes image = {options->n, curvatures, slopes};
    curvatures[options->followed] *= -1;
    slopes[options->followed] *= -1;
    for (size_t k = 0; k < options->n; k++)
        slopes[k] = copysign(fmax(fabs(slopes[k]), LEAST_SLOPE), slopes[k]);
    damped_step(options, image, 0, step);
    if (options->length(step, options->context) <= options->trust)
        return false;
    double low = 1e-16;
    double high = 1e30;
    for (int i = 0; i < BISECTIONS; i++) {
        double damping = sqrt(low * high);
        damped_step(options, image, damping, step);
        *(options->length(step, options->context) > options->trust ? &low : &high) = damping;
    }
    damped_step(options, image, high, step);
    return true;
}
