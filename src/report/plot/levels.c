/* The level diagram. Each level has a slot wide enough for its label and its value, and the lines
 * between levels run only between the bars, so nothing can collide. */
#include "report/plot/axis.h"
#include "report/plot/colours.h"
#include "report/plot/plot.h"

#include <math.h>

#define HEIGHT 200.0
#define LEAST_WIDTH 250.0
#define LEAST_BAR 26.0
#define LEAST_LINK 16.0 /* between two bars */
#define LABEL_WRAP 84.0

typedef struct {
    Axis y;
    double precision; /* of the values printed */
    double slot, bar;
} Layout;

static Text label_of(const Levels *levels, int i) {
    return (Text){levels->labels[i], LABEL_FONT, LABEL_WRAP, .h = 0.5};
}

static Layout lay_out(Canvas *canvas, const Levels *levels) {
    double low = INFINITY;
    double high = -INFINITY;
    for (int i = 0; i < levels->n_levels; i++) {
        low = fmin(low, levels->values[i]);
        high = fmax(high, levels->values[i]);
    }
    Layout layout = {axis_around(low, high, 0.08, HEIGHT, levels->y_label), 0,
                     LEAST_WIDTH / levels->n_levels, LEAST_BAR};
    layout.y.high += 0.05 * (layout.y.high - layout.y.low);
    layout.precision = fmin(axis_step(&layout.y, 10), 1) / 10;
    for (int i = 0; i < levels->n_levels; i++) {
        Numeral value = numeral(levels->values[i], layout.precision);
        Box box = text_box(canvas, (Text){.text = value.text, TICK_FONT}, 0, 0);
        layout.bar = fmax(layout.bar, box.width + 4);
        layout.slot = fmax(layout.slot, text_box(canvas, label_of(levels, i), 0, 0).width + 8);
    }
    layout.slot = fmax(layout.slot, layout.bar + LEAST_LINK);
    layout.bar = fmax(layout.bar, layout.slot / 2);
    return layout;
}

static void paint(Canvas *canvas, const void *figure) {
    const Levels *levels = figure;
    Layout layout = lay_out(canvas, levels);
    for (int i = 0; i < levels->n_levels; i++) {
        double x = (i + 0.5) * layout.slot;
        double y = axis_y(&layout.y, levels->values[i]);
        Numeral value = numeral(levels->values[i], layout.precision);
        cairo_save(canvas->cr);
        canvas_colour(canvas, GREY);
        cairo_set_dash(canvas->cr, (double[]){2.5, 2}, 2, 0);
        if (i + 1 < levels->n_levels)
            canvas_line(canvas, x + layout.bar / 2, y, x + layout.slot - layout.bar / 2,
                        axis_y(&layout.y, levels->values[i + 1]));
        canvas_colour(canvas, CURVE_COLOUR);
        cairo_rectangle(canvas->cr, x - layout.bar / 2, y - 1.25, layout.bar, 2.5);
        cairo_fill(canvas->cr);
        cairo_restore(canvas->cr);
        text_draw(canvas, (Text){value.text, TICK_FONT, .h = 0.5, .v = 1}, x, y - 2.5);
        text_draw(canvas, label_of(levels, i), x, HEIGHT + 5);
    }
    frame_draw(canvas, (Box){0, 0, levels->n_levels * layout.slot, HEIGHT});
    axis_draw_beside(canvas, &layout.y, 0, -1);
}

bool plot_levels(const Levels *levels, const char *path, Error *error) {
    if (levels->n_levels < 1 || levels->n_levels > PLOT_MAX_LEVELS)
        return fail(error, ERROR_USAGE, "draw a long series with trj2fig",
                    "a diagram holds 1 to %d levels, not %d", PLOT_MAX_LEVELS, levels->n_levels);
    for (int i = 0; i < levels->n_levels; i++)
        if (!check_label(levels->labels[i], error))
            return false;
    return check_label(levels->y_label, error) &&
           check_values(levels->n_levels, levels->values, error) &&
           canvas_write(path, paint, levels, error);
}
