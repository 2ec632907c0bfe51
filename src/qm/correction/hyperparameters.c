#include "qm/correction/hyperparameters.h"

#include "qm/correction/gaussian_process.h"

/* Each has a log-normal hyperprior of this width, which matters only with very few points. */
#define HYPERPRIOR_WIDTH 1.5
#define WORTHWHILE_GAIN 0.5
enum { MOST_SWEEPS = 3, MOST_STRIDES = 6 };

/* The bounds keep the covariance clear of rounding errors. */
static const struct {
    double least, typical, most;
} ranges[N_HYPERPARAMETERS] = {
    [HYPER_AMPLITUDE] = {1e-5, 1e-2, 0.3},     [HYPER_PAIR_SCALE] = {0.1, 1, 10},
    [HYPER_POTENTIAL_SCALE] = {0.03, 0.5, 30}, [HYPER_BOND_AMPLITUDE] = {1e-5, 3e-3, 0.1},
    [HYPER_BOND_SCALE] = {0.05, 0.3, 3},       [HYPER_CHARGE] = {1e-3, 0.2, 3},
    [HYPER_ENERGY_NOISE] = {3e-6, 1e-4, 1e-2}, [HYPER_ATOM_NOISE] = {5e-6, 1e-4, 1e-2},
    [HYPER_FIELD_NOISE] = {5e-6, 1e-4, 1e-2}};

Hyperparameters hyperparameters_typical(void) {
    Hyperparameters hyper;
    for (int i = 0; i < N_HYPERPARAMETERS; i++)
        hyper.values[i] = ranges[i].typical;
    return hyper;
}

static double score(Hyperparameters hyper, const GPtrArray *observations) {
    g_autoptr(GaussianProcess) process = gaussian_process_new(hyper, observations, &(Error){0});
    double sum = process ? gaussian_process_evidence(process) : -INFINITY;
    for (int i = 0; i < N_HYPERPARAMETERS; i++)
        sum -= pow(log(hyper.values[i] / ranges[i].typical) / HYPERPRIOR_WIDTH, 2) / 2;
    return sum;
}

typedef struct {
    const GPtrArray *observations;
    Hyperparameters hyper;
    double score;
} Climb;

/* Multiplies one of them by the factor for as long as that helps. Says whether it did. */
static bool stride(Climb *climb, Hyperparameter which, double factor) {
    for (int n_strides = 0; n_strides < MOST_STRIDES; n_strides++) {
        Hyperparameters trial = climb->hyper;
        double value = trial.values[which] *= factor;
        bool allowed = value >= ranges[which].least && value <= ranges[which].most;
        double found = allowed ? score(trial, climb->observations) : -INFINITY;
        if (!(found > climb->score + WORTHWHILE_GAIN))
            return n_strides > 0;
        *climb = (Climb){climb->observations, trial, found};
    }
    return true;
}

static bool concerns_charges(Hyperparameter which) {
    return which == HYPER_POTENTIAL_SCALE || which == HYPER_CHARGE || which == HYPER_FIELD_NOISE;
}

Hyperparameters hyperparameters_fit(Hyperparameters start, const GPtrArray *observations) {
    bool among_charges = ((const Observation *)observations->pdata[0])->counts.n_potentials;
    Climb climb = {observations, start, score(start, observations)};
    bool moved = true;
    for (int sweep = 0; moved && sweep < MOST_SWEEPS; sweep++) {
        double factor = sweep ? 1.3 : 1.7;
        moved = false;
        for (Hyperparameter which = 0; which < N_HYPERPARAMETERS; which++)
            if (among_charges || !concerns_charges(which))
                moved |= stride(&climb, which, factor) || stride(&climb, which, 1 / factor);
    }
    return climb.hyper;
}
