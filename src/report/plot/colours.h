/* Colours, as 0xRRGGBB, that readers with a colour-vision deficiency can tell apart. */
#pragma once

enum { BLACK = 0x000000, WHITE = 0xffffff, GREY = 0x777777, RULE_GREY = 0xd0d0d0 };
enum { CURVE_COLOUR = 0x0072b2, MARK_COLOUR = 0xd55e00 }; /* from Okabe and Ito */
enum { N_RAMP_STOPS = 11 };

/* Viridis (van der Walt and Smith), from 0 to 1; beyond those it keeps the colours of its ends. */
unsigned ramp_colour(double fraction);

/* `share` of the way from one colour to another. */
unsigned colour_between(unsigned from, unsigned to, double share);
