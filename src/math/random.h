/* Random numbers that depend on nothing but a key and a count, so that a run which is resumed, or
 * shared among threads, draws the same ones. The generator is SplitMix64 (Steele, Lea and Flood
 * 2014), and normal deviates come from Marsaglia's polar method. */
#pragma once

#include <glib.h>
#include <math.h>

typedef struct {
    guint64 state;
} Random;

static inline guint64 random_next(Random *random) {
    guint64 z = random->state += 0x9E3779B97F4A7C15U;
    z = (z ^ z >> 30) * 0xBF58476D1CE4E5B9U;
    z = (z ^ z >> 27) * 0x94D049BB133111EBU;
    return z ^ z >> 31;
}

/* Stream number `index` of a key. Its state may be the key of further streams. */
static inline Random random_stream(guint64 key, guint64 index) {
    Random mixer = {random_next(&(Random){key}) ^ index};
    return (Random){random_next(&mixer)};
}

/* In [0, 1). */
static inline double random_uniform(Random *random) {
    return (double)(random_next(random) >> 11) * 0x1p-53;
}

/* `out` must have room for an even number of them. */
static inline void random_normals(Random *random, size_t count, double *out) {
    for (size_t i = 0; i < count;) {
        double u = 2 * random_uniform(random) - 1;
        double v = 2 * random_uniform(random) - 1;
        double square = u * u + v * v;
        if (square >= 1 || square == 0)
            continue;
        double scale = sqrt(-2 * log(square) / square);
        out[i++] = u * scale;
        out[i++] = v * scale;
    }
}
