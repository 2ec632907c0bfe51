/* The energy profile. */
#include "base/file.h"
#include "base/text.h"
#include "report/plot/axis.h"
#include "report/plot/colours.h"
#include "report/plot/page.h"
#include "report/plot/plot.h"

#include <math.h>

#define WIDTH 290.0
#define HEIGHT 200.0
#define LINE 1.3
#define DOT 2.0
#define MARK_DOT 3.2

enum { MOST_DOTS = 80 };

typedef struct {
    const Profile *profile;
    Axis x, y;
    int peak; /* the point that is marked, or -1 */
} Layout;

static Layout lay_out(const Profile *profile) {
    const double *values = profile->values;
    int last = profile->n_points - 1;
    int lowest = 0;
    int highest = 0;
    for (int i = 1; i <= last; i++) {
        lowest = values[i] < values[lowest] ? i : lowest;
        highest = values[i] > values[highest] ? i : highest;
    }
    bool marked = profile->marks_peak && highest > 0 && highest < last;
    Axis x = axis_around(0, last, 0.04, WIDTH, profile->x_label);
    return (Layout){profile,
                    {profile->reverse_x ? x.high : x.low, profile->reverse_x ? x.low : x.high,
                     WIDTH, true, x.label},
                    axis_around(values[lowest], values[highest], marked ? 0.12 : 0.06, HEIGHT,
                                profile->y_label),
                    marked ? highest : -1};
}

static void draw_curve(Canvas *canvas, const Layout *layout) {
    const Profile *profile = layout->profile;
    cairo_save(canvas->cr);
    canvas_colour(canvas, CURVE_COLOUR);
    cairo_set_line_width(canvas->cr, LINE);
    for (int i = 0; i < profile->n_points; i++)
        cairo_line_to(canvas->cr, axis_x(&layout->x, i), axis_y(&layout->y, profile->values[i]));
    cairo_stroke(canvas->cr);
    for (int i = 0; profile->n_points <= MOST_DOTS && i < profile->n_points; i++)
        canvas_dot(canvas, axis_x(&layout->x, i), axis_y(&layout->y, profile->values[i]), DOT,
                   CURVE_COLOUR, WHITE);
    cairo_restore(canvas->cr);
}

/* Nothing lies above the peak, so its value goes there. */
static void draw_peak(Canvas *canvas, const Layout *layout) {
    double value = layout->profile->values[layout->peak];
    double x = axis_x(&layout->x, layout->peak);
    double y = axis_y(&layout->y, value);
    Numeral number = numeral(value, 0.1);
    Text text = {number.text, TICK_FONT, .h = 0.5, .v = 1};
    double margin = text_box(canvas, text, 0, 0).width / 2 + 2;
    text_draw(canvas, text, CLAMP(x, margin, WIDTH - margin), y - MARK_DOT - 2);
    canvas_dot(canvas, x, y, MARK_DOT, MARK_COLOUR, BLACK);
}

static void paint(Canvas *canvas, const void *figure) {
    const Layout *layout = figure;
    canvas_colour(canvas, RULE_GREY);
    if (layout->y.low < 0 && layout->y.high > 0)
        canvas_line(canvas, 0, axis_y(&layout->y, 0), WIDTH, axis_y(&layout->y, 0));
    canvas_colour(canvas, BLACK);
    draw_curve(canvas, layout);
    if (layout->peak >= 0)
        draw_peak(canvas, layout);
    frame_draw(canvas, (Box){0, 0, WIDTH, HEIGHT});
    axis_draw_below(canvas, &layout->x, HEIGHT);
    axis_draw_beside(canvas, &layout->y, 0, -1);
}

static json_t *describe(const Profile *profile) {
    return json_pack("{s:o, s:o, s:b, s:[{s:o}]}", "x_label", json_text(profile->x_label),
                     "y_label", json_text(profile->y_label), "reverse_x", profile->reverse_x,
                     "series", "y", page_numbers(profile->n_points, profile->values));
}

bool plot_profile(const Profile *profile, const char *path, Error *error) {
    if (!plot_check_suffix(path, PLOT_IMAGE_SUFFIXES " .html", error) ||
        !check_values(profile->n_points, profile->values, error))
        return false;
    Layout layout = lay_out(profile);
    return words_contain(".html", path_suffix(path))
               ? page_write(path, "lines", describe(profile), PLOT_SCRIPTS, error)
               : canvas_write(path, paint, &layout, error);
}
