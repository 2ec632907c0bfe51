#include "report/plot/colours.h"

#include <glib.h>
#include <math.h>

unsigned colour_between(unsigned from, unsigned to, double share) {
    unsigned colour = 0;
    for (int shift = 0; shift < 24; shift += 8)
        colour |=
            (unsigned)((1 - share) * (from >> shift & 255) + share * (to >> shift & 255) + 0.5)
            << shift;
    return colour;
}

unsigned ramp_colour(double fraction) {
    static const unsigned stops[N_RAMP_STOPS] = {0x440154, 0x482475, 0x414487, 0x355f8d,
                                                 0x2a788e, 0x21918c, 0x22a884, 0x44bf70,
                                                 0x7ad151, 0xbddf26, 0xfde725};
    double place = fmin(fmax(fraction, 0), 1) * (N_RAMP_STOPS - 1);
    int below = MIN((int)place, N_RAMP_STOPS - 2);
    return colour_between(stops[below], stops[below + 1], place - below);
}
