/* A curve with its error band, above the histograms that it came from. */
#include "report/plot/axis.h"
#include "report/plot/colours.h"
#include "report/plot/plot.h"

#include <math.h>

#define WIDTH 320.0
#define HEIGHT 190.0
#define PANEL_HEIGHT 60.0
#define PANEL_GAP 6.0
#define MARK_DOT 3.2

typedef struct {
    const Curve *curve;
    Axis x, y;
} CurveLayout;

static double error_at(const Curve *curve, int i) {
    return curve->errors ? curve->errors[i] : 0;
}

static CurveLayout lay_out(const Curve *curve) {
    double low = INFINITY;
    double high = -INFINITY;
    for (int i = 0; i < curve->n_points; i++) {
        low = fmin(low, curve->y[i] - error_at(curve, i));
        high = fmax(high, curve->y[i] + error_at(curve, i));
    }
    return (CurveLayout){
        curve, axis_around(curve->x[0], curve->x[curve->n_points - 1], 0.04, WIDTH, curve->x_label),
        axis_around(low, high, curve->marked < 0 ? 0.06 : 0.12, HEIGHT, curve->y_label)};
}

/* Along the curve moved by `errors` times its errors; backwards if that is negative. */
static void trace(Canvas *canvas, const CurveLayout *layout, double errors) {
    const Curve *curve = layout->curve;
    for (int k = 0; k < curve->n_points; k++) {
        int i = errors < 0 ? curve->n_points - 1 - k : k;
        cairo_line_to(canvas->cr, axis_x(&layout->x, curve->x[i]),
                      axis_y(&layout->y, curve->y[i] + errors * error_at(curve, i)));
    }
}

static void draw_curve(Canvas *canvas, const CurveLayout *layout) {
    cairo_save(canvas->cr);
    canvas_colour(canvas, colour_between(CURVE_COLOUR, WHITE, 0.72));
    trace(canvas, layout, 1);
    trace(canvas, layout, -1);
    cairo_fill(canvas->cr);
    canvas_colour(canvas, CURVE_COLOUR);
    cairo_set_line_width(canvas->cr, 1.3);
    trace(canvas, layout, 0);
    cairo_stroke(canvas->cr);
    cairo_restore(canvas->cr);
}

static void draw_mark(Canvas *canvas, const CurveLayout *layout) {
    const Curve *curve = layout->curve;
    int i = curve->marked;
    double x = axis_x(&layout->x, curve->x[i]);
    Text text = {curve->mark, TICK_FONT, .h = 0.5, .v = 1};
    double margin = text_box(canvas, text, 0, 0).width / 2 + 2;
    text_draw(canvas, text, CLAMP(x, margin, WIDTH - margin),
              axis_y(&layout->y, curve->y[i] + error_at(curve, i)) - MARK_DOT - 1);
    canvas_dot(canvas, x, axis_y(&layout->y, curve->y[i]), MARK_DOT, MARK_COLOUR, BLACK);
}

static void draw_histograms(Canvas *canvas, const CurveLayout *layout, Box panel) {
    const Histogram *first = layout->curve->histograms;
    const Histogram *end = first + layout->curve->n_histograms;
    double highest = 0;
    for (const Histogram *h = first; h < end; h++)
        for (int i = 0; i < h->n_points; i++)
            highest = fmax(highest, h->heights[i]);
    cairo_save(canvas->cr);
    cairo_rectangle(canvas->cr, panel.x, panel.y, panel.width, panel.height);
    cairo_clip(canvas->cr);
    for (const Histogram *h = first; h < end; h++) {
        canvas_colour(canvas, (h - first) % 2 ? MARK_COLOUR : CURVE_COLOUR);
        for (int i = 0; i < h->n_points; i++)
            cairo_line_to(canvas->cr, axis_x(&layout->x, h->x[i]),
                          panel.y + panel.height * (1 - 0.92 * h->heights[i] / highest));
        cairo_stroke(canvas->cr);
    }
    cairo_restore(canvas->cr);
    frame_draw(canvas, panel);
    text_draw(canvas, (Text){"Windows", LABEL_FONT, .h = 0.5, .v = 1, .upwards = true}, -6,
              panel.y + panel.height / 2);
}

static void paint(Canvas *canvas, const void *figure) {
    const CurveLayout *layout = figure;
    bool has_panel = layout->curve->n_histograms > 0;
    canvas_colour(canvas, RULE_GREY);
    if (layout->y.low < 0 && layout->y.high > 0)
        canvas_line(canvas, 0, axis_y(&layout->y, 0), WIDTH, axis_y(&layout->y, 0));
    canvas_colour(canvas, BLACK);
    draw_curve(canvas, layout);
    if (layout->curve->marked >= 0)
        draw_mark(canvas, layout);
    canvas_colour(canvas, BLACK);
    frame_draw(canvas, (Box){0, 0, WIDTH, HEIGHT});
    if (has_panel)
        draw_histograms(canvas, layout, (Box){0, HEIGHT + PANEL_GAP, WIDTH, PANEL_HEIGHT});
    axis_draw_below(canvas, &layout->x, HEIGHT + (has_panel ? PANEL_GAP + PANEL_HEIGHT : 0));
    axis_draw_beside(canvas, &layout->y, 0, -1);
}

bool plot_curve(const Curve *curve, const char *path, Error *error) {
    if (!plot_check_suffix(path, PLOT_IMAGE_SUFFIXES, error) ||
        !check_values(curve->n_points, curve->y, error))
        return false;
    CurveLayout layout = lay_out(curve);
    return canvas_write(path, paint, &layout, error);
}
