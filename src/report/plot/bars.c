/* A bar chart with error bars. */
#include "report/plot/axis.h"
#include "report/plot/colours.h"
#include "report/plot/plot.h"

#include <math.h>

#define WIDTH 260.0
#define ROW 14.0
#define THICKNESS 9.0
#define WHISKER 2.5
#define MARGIN 3.0

static double error_of(const Bars *bars, int i) {
    return isnan(bars->errors[i]) ? 0 : bars->errors[i];
}

static void draw_bar(Canvas *canvas, const Bars *bars, const Axis *axis, int i) {
    double y = MARGIN + (i + 0.5) * ROW;
    double zero = axis_x(axis, 0);
    unsigned colour = bars->values[i] > 0 ? MARK_COLOUR : CURVE_COLOUR;
    canvas_colour(canvas, colour_between(colour, WHITE, bars->faint && bars->faint[i] ? 0.65 : 0));
    cairo_rectangle(canvas->cr, zero, y - THICKNESS / 2, axis_x(axis, bars->values[i]) - zero,
                    THICKNESS);
    cairo_fill(canvas->cr);
    canvas_colour(canvas, BLACK);
    text_draw(canvas, (Text){bars->labels[i], TICK_FONT, .h = 1, .v = 0.5}, -4, y);
    for (int side = -1; side <= 1 && error_of(bars, i) > 0; side += 2) {
        double end = axis_x(axis, bars->values[i] + side * error_of(bars, i));
        canvas_line(canvas, axis_x(axis, bars->values[i]), y, end, y);
        canvas_line(canvas, end, y - WHISKER, end, y + WHISKER);
    }
}

static void paint(Canvas *canvas, const void *figure) {
    const Bars *bars = figure;
    double low = 0;
    double high = 0;
    for (int i = 0; i < bars->n_bars; i++) {
        low = fmin(low, bars->values[i] - error_of(bars, i));
        high = fmax(high, bars->values[i] + error_of(bars, i));
    }
    Axis axis = axis_around(low, high, 0.05, WIDTH, bars->x_label);
    double height = bars->n_bars * ROW + 2 * MARGIN;
    for (int i = 0; i < bars->n_bars; i++)
        draw_bar(canvas, bars, &axis, i);
    canvas_line(canvas, axis_x(&axis, 0), 0, axis_x(&axis, 0), height);
    frame_draw(canvas, (Box){0, 0, WIDTH, height});
    axis_draw_below(canvas, &axis, height);
}

bool plot_bars(const Bars *bars, const char *path, Error *error) {
    return plot_check_suffix(path, PLOT_IMAGE_SUFFIXES, error) &&
           check_values(bars->n_bars, bars->values, error) &&
           canvas_write(path, paint, bars, error);
}
