#include "path/irc_integrator.h"

#include "math/vector.h"

/* That of 5,600 wavenumbers, above any bond's. It is raised if a super-step turns out unstable. */
#define MAX_CURVATURE 1.2
#define LONGEST_TIME 3000.0
#define ENERGY_NOISE 1e-10 /* hartree */

enum { SUPER_STEPS = 2, MOST_SUPER_STEPS = 12 };

static double velocity_at(const IntegratorOptions *options, const double *x, double *velocity) {
    double energy = options->function(x, velocity, options->context);
    for (size_t i = 0; i < options->n; i++)
        velocity[i] *= -options->inverse_masses[i];
    return energy;
}

static double weight(const IntegratorOptions *options, int stage) {
    double j = MAX(stage, 2);
    return options->second_order ? (j * j + j - 2) / (2 * j * (j + 1)) : 1;
}

/* One super-step over `time` from x, where the velocity is v. */
static void super_step(const IntegratorOptions *options, double time, double max_curvature,
                       const double *x, const double *v, double *out) {
    size_t n = options->n;
    double needed = options->second_order ? 2 * time * max_curvature + 2 : time * max_curvature;
    int s = (int)ceil((sqrt(1 + 4 * needed) - 1) / 2 + 1e-9);
    double dt = time * (options->second_order ? 4.0 / (s * s + s - 2) : 2.0 / (s * s + s));
    g_autofree double *older = vector_copy(n, x);
    g_autofree double *velocity = vector_new(n);
    vector_assign(n, out, x);
    vector_add(n, out, weight(options, 1) * dt, v);
    for (int j = 2; j <= s; j++) {
        double mu = (2.0 * j - 1) / j * weight(options, j) / weight(options, j - 1);
        double nu = (1.0 - j) / j * weight(options, j) / weight(options, j - 2);
        double lag = 1 - weight(options, j - 1);
        velocity_at(options, out, velocity);
        for (size_t i = 0; i < n; i++) {
            double next = x[i] + mu * (out[i] - x[i]) + nu * (older[i] - x[i]) +
                          mu * dt * (velocity[i] - lag * v[i]);
            older[i] = out[i];
            out[i] = next;
        }
    }
}

void irc_integrate(const IntegratorOptions *options, double length, IntegratorState *integrator,
                   double *x) {
    size_t n = options->n;
    g_autofree double *storage = vector_new(4 * n);
    double *v = storage;
    double *trial = storage + n;
    double *trial_v = storage + 2 * n;
    double *move = storage + 3 * n;
    double energy = velocity_at(options, x, v);
    if (integrator->max_curvature == 0)
        *integrator = (IntegratorState){vector_norm(n, v), MAX_CURVATURE};
    double left = length;
    for (int i = 0; i < MOST_SUPER_STEPS && left > 0.02 * length; i++) {
        /* A little too far, for the last super-step can be cut back but not drawn out. */
        double aim = 1.1 * fmin(left, length / (double)SUPER_STEPS);
        double time = fmin(aim / integrator->speed, LONGEST_TIME);
        super_step(options, time, integrator->max_curvature, x, v, trial);
        double reached = velocity_at(options, trial, trial_v);
        vector_subtract(n, move, trial, x);
        double gone = vector_norm(n, move);
        if (!(reached <= energy + ENERGY_NOISE && gone < 3 * aim)) {
            integrator->speed = 4 * aim / time;
            integrator->max_curvature *= reached <= energy ? 1 : 1.2;
            continue;
        }
        integrator->speed = fmax(gone / time, integrator->speed / 4);
        vector_add(n, x, gone > left ? left / gone : 1, move);
        left -= gone;
        vector_assign(n, v, trial_v);
        energy = reached;
    }
}
