#include "qm/xtb/mixer.h"

#include "math/vector.h"

/* In atomic units, of any moment. Over a long step the response is not linear, so earlier cycles
 * are no guide. Over a longer one the screening changes. */
#define LONG_STEP 0.1
#define SCREENING_STEP 0.2
#define LONGEST_STEP 0.5
#define FIRST_DAMPING 0.7
#define PLAIN_DAMPING 0.25

enum {
    MEMORY = 16,
    MOST_LONG_STEPS = 12, /* after these, only the earlier cycles can end a sloshing */
    USUAL_STEPS = 7,
    MOST_SLOW = 6, /* SCFs, before the screening is made again */
    STEPS_TO_RESTART = 30,
};

Mixer mixer_new(const Spins *spins, const Functional *functional) {
    size_t size = (size_t)spins->basis->hueckel;
    return (Mixer){spins, functional, size, anderson_new(size, MEMORY),
                   .last_long_step = vector_new(size)};
}

void mixer_clear(Mixer *mixer) {
    anderson_free(mixer->anderson);
    screening_release(mixer->screening);
    g_free(mixer->last_long_step);
}

void mixer_copy_screening(Mixer *to, const Mixer *from) {
    screening_release(to->screening);
    to->screening = from ? screening_acquire(from->screening) : NULL;
    to->n_slow = from ? from->n_slow : 0;
}

void mixer_start(Mixer *mixer) {
    anderson_forget(mixer->anderson);
    mixer->n_steps = mixer->n_long_steps = 0;
    mixer->damping = FIRST_DAMPING;
    if (mixer->n_slow >= MOST_SLOW)
        mixer_copy_screening(mixer, NULL);
}

/* The damping falls when a step undoes the last, and rises when it carries that on. */
static void take_long_step(Mixer *mixer, double *moments, const double *step, double length) {
    size_t n = mixer->size;
    double *last = mixer->last_long_step;
    if (mixer->n_long_steps > 1) {
        double along = vector_dot(n, last, step) / vector_dot(n, last, last);
        mixer->damping *= along < 0 ? 1 / (1 - fmax(along, -2)) : 1.5;
    }
    mixer->damping = fmin(CLAMP(mixer->damping, 0.02, 1), LONGEST_STEP / length);
    vector_assign(n, last, step);
    vector_add(n, moments, mixer->damping, step);
    anderson_forget(mixer->anderson);
    if (mixer->damping * length > SCREENING_STEP)
        mixer_copy_screening(mixer, NULL);
}

void mixer_advance(Mixer *mixer, double *moments, double *residual, double kt) {
    mixer->n_slow += ++mixer->n_steps == USUAL_STEPS;
    if (!mixer->screening || mixer->n_steps % STEPS_TO_RESTART == 0) {
        mixer_copy_screening(mixer, NULL);
        mixer->screening = screening_new(mixer->spins, mixer->functional, moments);
        anderson_forget(mixer->anderson);
    }
    screening_apply(mixer->screening, mixer->spins, kt, residual);
    double length = vector_largest(mixer->size, residual);
    if (length > LONG_STEP && ++mixer->n_long_steps <= MOST_LONG_STEPS)
        take_long_step(mixer, moments, residual, length);
    else
        anderson_advance(mixer->anderson, moments, residual,
                         mixer->n_long_steps > MOST_LONG_STEPS / 2 ? 0.5 : 1);
}

void mixer_advance_plainly(Mixer *mixer, double *moments, const double *residual) {
    anderson_advance(mixer->anderson, moments, residual, PLAIN_DAMPING);
}
