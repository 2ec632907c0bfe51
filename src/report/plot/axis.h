/* Scales with round ticks, along the sides of a frame whose top left corner is the origin. */
#pragma once

#include "report/plot/canvas.h"

typedef struct {
    double low, high; /* the values at the left or bottom end, and at the other */
    double length;
    bool whole; /* ticks fall on whole numbers only */
    const char *label;
} Axis;

/* Holds low to high, with that fraction of their difference to spare on each side. */
Axis axis_around(double low, double high, double spare, double length, const char *label);

static inline double axis_x(const Axis *axis, double value) {
    return (value - axis->low) / (axis->high - axis->low) * axis->length;
}

static inline double axis_y(const Axis *axis, double value) {
    return axis->length - axis_x(axis, value);
}

/* 1, 2 or 5 times a power of ten: the least that cuts the axis into at most `n_parts`. */
double axis_step(const Axis *axis, double n_parts);

/* A number with as many decimals as multiples of `step` need, and a real minus sign. */
typedef struct {
    char text[48];
} Numeral;
Numeral numeral(double value, double step);

/* Ticks, numbers and the label: under the line at y, or beside the one at x, on the left if `side`
 * is -1 and on the right if it is 1. */
void axis_draw_below(Canvas *canvas, const Axis *axis, double y);
void axis_draw_beside(Canvas *canvas, const Axis *axis, double x, int side);
void frame_draw(Canvas *canvas, Box frame);
