/* The contour map, and the data of the landscape's page. */
#include "base/file.h"
#include "base/text.h"
#include "report/plot/axis.h"
#include "report/plot/colours.h"
#include "report/plot/page.h"
#include "report/plot/plot.h"

#include <math.h>

#define SIDE 220.0
#define BAR_LEFT (SIDE + 12)
#define BAR_WIDTH 10.0
#define N_CONTOURS 30     /* the most */
#define CONTOUR_WIDTH 1.3 /* pixels, from the middle to where it has faded */
#define CROSS 2.4

enum { PIXELS = 880, MOST_DOTS = 900 };

typedef struct {
    const Landscape *landscape;
    Axis x, y, z;
    double contour_step;
    cairo_surface_t *image;
} Map;

/* Values along one axis of a table. */
typedef struct {
    const GridAxis *axis;
    const double *values;
    size_t stride;
} Row;

static double value_at(Row row, int i) {
    return row.values[(size_t)i * row.stride];
}

/* Across the cell that starts at point i; NAN if there is none. */
static double secant(Row row, int i) {
    if (i < 0 || i + 1 >= row.axis->n_values)
        return NAN;
    return (value_at(row, i + 1) - value_at(row, i)) /
           (row.axis->values[i + 1] - row.axis->values[i]);
}

/* The harmonic mean of the secants, or zero at a turn. That keeps each cubic piece between its
 * ends, so that the map shows no well or barrier that the grid does not have. */
static double slope_at(Row row, int i) {
    double left = secant(row, i - 1);
    double right = secant(row, i);
    if (isnan(left) || isnan(right))
        return isnan(left) ? right : left;
    return left * right > 0 ? 2 * left * right / (left + right) : 0;
}

/* Hermite interpolation at the middles of PIXELS even steps. */
static void resample(Row row, double *out) {
    const double *at = row.axis->values;
    int last = row.axis->n_values - 1;
    for (int pixel = 0, i = 0; pixel < PIXELS; pixel++) {
        double place = at[0] + (at[last] - at[0]) * (pixel + 0.5) / (double)PIXELS;
        while (place > at[i + 1])
            i++;
        double width = at[i + 1] - at[i];
        double t = (place - at[i]) / width;
        double u = 1 - t;
        out[pixel] =
            u * u * (value_at(row, i) * (1 + 2 * t) + slope_at(row, i) * width * t) +
            t * t * (value_at(row, i + 1) * (1 + 2 * u) - slope_at(row, i + 1) * width * u);
    }
}

/* [y][x] */
static double *interpolate(const Landscape *landscape) {
    size_t n_columns = (size_t)landscape->axes[0].n_values;
    size_t n_rows = (size_t)landscape->axes[1].n_values;
    g_autofree double *columns = g_new0(double, n_columns *PIXELS);
    double *field = g_new0(double, (size_t)PIXELS *PIXELS);
    for (size_t i = 0; i < n_columns; i++)
        resample((Row){&landscape->axes[1], landscape->values + i * n_rows, 1},
                 columns + i * PIXELS);
    for (size_t y = 0; y < PIXELS; y++)
        resample((Row){&landscape->axes[0], columns + y, PIXELS}, field + y * PIXELS);
    return field;
}

/* The pixel's colour, lightened by its nearness to a contour. */
static unsigned shade(const Map *map, const double *field, int x, int y) {
    const double *here = field + (size_t)y * PIXELS + x;
    if (isnan(*here))
        return RULE_GREY;
    double fraction = axis_x(&map->z, *here) / SIDE;
    double contour = map->contour_step * round(*here / map->contour_step);
    double dx = here[x ? -1 : 1] - *here;
    double dy = here[y ? -PIXELS : PIXELS] - *here;
    double distance = fabs(*here - contour) / sqrt(dx * dx + dy * dy);
    bool on_line = distance < CONTOUR_WIDTH && contour > map->z.low && contour <= map->z.high;
    return colour_between(ramp_colour(fraction),
                          axis_x(&map->z, contour) < 0.75 * SIDE ? WHITE : BLACK,
                          on_line ? 0.6 * (1 - distance / CONTOUR_WIDTH) : 0);
}

static cairo_surface_t *render(const Map *map) {
    g_autofree double *field = interpolate(map->landscape);
    cairo_surface_t *image = cairo_image_surface_create(CAIRO_FORMAT_RGB24, PIXELS, PIXELS);
    guint32 *pixels = (void *)cairo_image_surface_get_data(image);
    size_t stride = (size_t)cairo_image_surface_get_stride(image) / sizeof *pixels;
    for (int y = 0; y < PIXELS; y++)
        for (int x = 0; x < PIXELS; x++)
            pixels[(size_t)(PIXELS - 1 - y) * stride + (size_t)x] = shade(map, field, x, y);
    cairo_surface_mark_dirty(image);
    return image;
}

static void draw_cross(Canvas *canvas, double x, double y) {
    cairo_save(canvas->cr);
    for (int pass = 0; pass < 2; pass++) {
        canvas_colour(canvas, pass ? MARK_COLOUR : WHITE);
        cairo_set_line_width(canvas->cr, pass ? 1 : 2);
        canvas_line(canvas, x - CROSS, y - CROSS, x + CROSS, y + CROSS);
        canvas_line(canvas, x - CROSS, y + CROSS, x + CROSS, y - CROSS);
    }
    cairo_restore(canvas->cr);
}

static void draw_points(Canvas *canvas, const Map *map) {
    const Landscape *landscape = map->landscape;
    int n_rows = landscape->axes[1].n_values;
    int n_points = landscape->axes[0].n_values * n_rows;
    bool any_doubtful = false;
    for (int i = 0; i < n_points; i++) {
        double x = axis_x(&map->x, landscape->axes[0].values[i / n_rows]);
        double y = axis_y(&map->y, landscape->axes[1].values[i % n_rows]);
        any_doubtful |= landscape->doubtful[i];
        if (landscape->doubtful[i])
            draw_cross(canvas, x, y);
        else if (n_points <= MOST_DOTS && !isnan(landscape->values[i]))
            canvas_dot(canvas, x, y, 0.8, WHITE, BLACK);
    }
    if (any_doubtful) {
        Box key =
            text_draw(canvas, (Text){"not converged", TICK_FONT, .h = 1, .v = 0.5}, SIDE, -10);
        draw_cross(canvas, key.x - 3 * CROSS, -10);
    }
}

static void draw_colour_bar(Canvas *canvas, const Map *map) {
    cairo_pattern_t *ramp = cairo_pattern_create_linear(0, SIDE, 0, 0);
    for (int i = 0; i < N_RAMP_STOPS; i++) {
        double place = i / (double)(N_RAMP_STOPS - 1);
        unsigned colour = ramp_colour(place);
        cairo_pattern_add_color_stop_rgb(ramp, place, (colour >> 16) / 255.0,
                                         (colour >> 8 & 255) / 255.0, (colour & 255) / 255.0);
    }
    cairo_set_source(canvas->cr, ramp);
    cairo_rectangle(canvas->cr, BAR_LEFT, 0, BAR_WIDTH, SIDE);
    cairo_fill(canvas->cr);
    cairo_pattern_destroy(ramp);
    canvas_colour(canvas, BLACK);
    frame_draw(canvas, (Box){BAR_LEFT, 0, BAR_WIDTH, SIDE});
    axis_draw_beside(canvas, &map->z, BAR_LEFT + BAR_WIDTH, 1);
}

static void paint(Canvas *canvas, const void *figure) {
    const Map *map = figure;
    cairo_save(canvas->cr);
    cairo_scale(canvas->cr, SIDE / (double)PIXELS, SIDE / (double)PIXELS);
    cairo_set_source_surface(canvas->cr, map->image, 0, 0);
    cairo_rectangle(canvas->cr, 0, 0, PIXELS, PIXELS);
    cairo_fill(canvas->cr);
    cairo_restore(canvas->cr);
    frame_draw(canvas, (Box){0, 0, SIDE, SIDE});
    axis_draw_below(canvas, &map->x, SIDE);
    axis_draw_beside(canvas, &map->y, 0, -1);
    draw_points(canvas, map);
    draw_colour_bar(canvas, map);
}

static Axis along(const GridAxis *axis) {
    return axis_around(axis->values[0], axis->values[axis->n_values - 1], 0, SIDE, axis->label);
}

static bool write_map(const Landscape *landscape, const char *path, Error *error) {
    g_assert(landscape->n_axes == 2);
    Map map = {.landscape = landscape,
               .x = along(&landscape->axes[0]),
               .y = along(&landscape->axes[1]),
               .z = axis_around(landscape->low, landscape->high, 0, SIDE, landscape->label)};
    map.contour_step = axis_step(&map.z, N_CONTOURS);
    map.image = render(&map);
    bool ok = canvas_write(path, paint, &map, error);
    cairo_surface_destroy(map.image);
    return ok;
}

static json_t *describe(const Landscape *landscape) {
    json_t *axes = json_array();
    json_t *doubtful = json_array();
    int n_points = 1;
    for (const GridAxis *axis = landscape->axes; axis < landscape->axes + landscape->n_axes;
         axis++) {
        json_array_append_new(axes,
                              json_pack("{s:o, s:o}", "label", json_text(axis->label), "values",
                                        page_numbers(axis->n_values, axis->values)));
        n_points *= axis->n_values;
    }
    for (int i = 0; i < n_points; i++)
        json_array_append_new(doubtful, json_boolean(landscape->doubtful[i]));
    return json_pack("{s:o, s:o, s:o, s:o, s:f, s:f}", "axes", axes, "values",
                     page_numbers(n_points, landscape->values), "doubtful", doubtful, "label",
                     json_text(landscape->label), "low", landscape->low, "high", landscape->high);
}

bool plot_landscape(const Landscape *landscape, const char *path, Error *error) {
    for (const GridAxis *axis = landscape->axes; axis < landscape->axes + landscape->n_axes; axis++)
        if (!check_label(axis->label, error) || !check_values(axis->n_values, axis->values, error))
            return false;
    if (!check_values(2, (double[]){landscape->low, landscape->high}, error))
        return false;
    return words_contain(".html", path_suffix(path))
               ? page_write(path, "landscape", describe(landscape),
                            "libraries/plotly-3d pages/common pages/landscape", error)
               : write_map(landscape, path, error);
}
