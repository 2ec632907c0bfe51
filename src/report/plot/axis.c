#include "report/plot/axis.h"

#include <math.h>
#include <string.h>

#define TICK 3.5
#define GAP 3.0
#define TICK_SPACING 24.0 /* the least */

Axis axis_around(double low, double high, double spare, double length, const char *label) {
    double size = fmax(fabs(low), fabs(high));
    bool flat = high - low <= 1e-12 * fmax(size, 1);
    double room = flat ? fmax(1, 1e-6 * size) : spare * (high - low);
    return (Axis){low - room, high + room, length, false, label};
}

double axis_step(const Axis *axis, double n_parts) {
    double least = fabs(axis->high - axis->low) / n_parts;
    double power = pow(10, floor(log10(least)));
    double ratio = least / power - 1e-9;
    double step = power * (ratio <= 1 ? 1 : ratio <= 2 ? 2 : ratio <= 5 ? 5 : 10);
    return axis->whole ? fmax(step, 1) : step;
}

Numeral numeral(double value, double step) {
    char digits[40];
    Numeral result;
    g_snprintf(digits, sizeof digits, "%.*f", (int)fmax(0, -floor(log10(step) + 1e-9)),
               fabs(value));
    g_snprintf(result.text, sizeof result.text, "%s%s",
               value < 0 && strpbrk(digits, "123456789") ? "−" : "", digits);
    return result;
}

/* The ticks are the multiples of `step` from `first` to `last` times it. */
typedef struct {
    double step;
    gint64 first, last;
} Ticks;

static Ticks ticks_of(const Axis *axis, double spacing) {
    double step = axis_step(axis, axis->length / spacing);
    return (Ticks){step, (gint64)ceil(fmin(axis->low, axis->high) / step - 1e-6),
                   (gint64)floor(fmax(axis->low, axis->high) / step + 1e-6)};
}

static double widest_numeral(Canvas *canvas, Ticks ticks) {
    double widest = 0;
    for (gint64 i = ticks.first; i <= ticks.last; i++) {
        Numeral number = numeral((double)i * ticks.step, ticks.step);
        widest = fmax(widest, text_box(canvas, (Text){.text = number.text, TICK_FONT}, 0, 0).width);
    }
    return widest;
}

void axis_draw_below(Canvas *canvas, const Axis *axis, double y) {
    double spacing = widest_numeral(canvas, ticks_of(axis, TICK_SPACING)) + 3 * GAP;
    Ticks ticks = ticks_of(axis, fmax(spacing, TICK_SPACING));
    for (gint64 i = ticks.first; i <= ticks.last; i++) {
        double value = (double)i * ticks.step;
        double x = axis_x(axis, value);
        Numeral number = numeral(value, ticks.step);
        canvas_line(canvas, x, y, x, y + TICK);
        text_draw(canvas, (Text){number.text, TICK_FONT, .h = 0.5}, x, y + TICK + GAP / 2);
    }
    text_draw(canvas, (Text){axis->label, LABEL_FONT, axis->length, .h = 0.5}, axis->length / 2,
              y + TICK + TICK_FONT + 2 * GAP);
}

void axis_draw_beside(Canvas *canvas, const Axis *axis, double x, int side) {
    Ticks ticks = ticks_of(axis, 0.85 * TICK_SPACING);
    double near_end = side < 0;
    for (gint64 i = ticks.first; i <= ticks.last; i++) {
        double value = (double)i * ticks.step;
        double y = axis_y(axis, value);
        Numeral number = numeral(value, ticks.step);
        canvas_line(canvas, x, y, x + side * TICK, y);
        text_draw(canvas, (Text){number.text, TICK_FONT, .h = near_end, .v = 0.5},
                  x + side * (TICK + GAP), y);
    }
    text_draw(canvas, (Text){axis->label, LABEL_FONT, axis->length, 0.5, near_end, true},
              x + side * (TICK + widest_numeral(canvas, ticks) + 2.5 * GAP), axis->length / 2);
}

void frame_draw(Canvas *canvas, Box frame) {
    cairo_rectangle(canvas->cr, frame.x, frame.y, frame.width, frame.height);
    cairo_stroke(canvas->cr);
}
