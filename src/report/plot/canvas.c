#include "report/plot/canvas.h"

#include "base/file.h"
#include "base/text.h"
#include "report/plot/plot.h"

#include <cairo-pdf.h>
#include <cairo-svg.h>
#include <math.h>
#include <turbojpeg.h>

/* From the environment's fonts-conda-forge, so that a figure is the same on every machine. */
#define FONT "DejaVu Sans"
#define PADDING 5.0
#define PIXELS_PER_POINT (300.0 / 72)
#define MOST_PIXELS 8000.0 /* along either side */
#define LARGEST_VALUE 1e12

enum { JPEG_QUALITY = 95 };

typedef struct {
    Painter paint;
    const void *figure;
    Box page;
} Drawing;

/* Without hinting, text measures the same on every surface and at every scale. */
static void paint_on(cairo_t *cr, const Drawing *drawing) {
    cairo_font_options_t *options = cairo_font_options_create();
    cairo_font_options_set_hint_metrics(options, CAIRO_HINT_METRICS_OFF);
    cairo_font_options_set_hint_style(options, CAIRO_HINT_STYLE_NONE);
    cairo_font_options_set_antialias(options, CAIRO_ANTIALIAS_GRAY);
    PangoContext *context = pango_font_map_create_context(pango_cairo_font_map_get_default());
    pango_cairo_context_set_font_options(context, options);
    pango_context_set_round_glyph_positions(context, FALSE);
    Canvas canvas = {cr, pango_layout_new(context)};
    pango_layout_set_wrap(canvas.layout, PANGO_WRAP_WORD_CHAR);
    cairo_set_source_rgb(cr, 0, 0, 0);
    cairo_set_line_width(cr, THIN_LINE);
    cairo_set_line_join(cr, CAIRO_LINE_JOIN_ROUND);
    drawing->paint(&canvas, drawing->figure);
    g_object_unref(canvas.layout);
    g_object_unref(context);
    cairo_font_options_destroy(options);
}

static Box measure_page(const Drawing *drawing) {
    cairo_surface_t *surface = cairo_recording_surface_create(CAIRO_CONTENT_COLOR_ALPHA, NULL);
    cairo_t *cr = cairo_create(surface);
    Box ink;
    paint_on(cr, drawing);
    cairo_recording_surface_ink_extents(surface, &ink.x, &ink.y, &ink.width, &ink.height);
    cairo_destroy(cr);
    cairo_surface_destroy(surface);
    return (Box){ink.x - PADDING, ink.y - PADDING, ink.width + 2 * PADDING,
                 ink.height + 2 * PADDING};
}

static cairo_status_t paint_page(cairo_surface_t *surface, double scale, const Drawing *drawing) {
    cairo_t *cr = cairo_create(surface);
    cairo_set_source_rgb(cr, 1, 1, 1);
    cairo_paint(cr);
    cairo_scale(cr, scale, scale);
    cairo_translate(cr, -drawing->page.x, -drawing->page.y);
    paint_on(cr, drawing);
    cairo_status_t status = cairo_status(cr);
    cairo_destroy(cr);
    return status;
}

static cairo_status_t append(void *bytes, const unsigned char *data, unsigned length) {
    g_byte_array_append(bytes, data, length);
    return CAIRO_STATUS_SUCCESS;
}

static cairo_status_t encode_vectors(const Drawing *drawing, bool svg, GByteArray *bytes) {
    cairo_surface_t *surface =
        (svg ? cairo_svg_surface_create_for_stream : cairo_pdf_surface_create_for_stream)(
            append, bytes, drawing->page.width, drawing->page.height);
    if (svg)
        cairo_svg_surface_set_document_unit(surface, CAIRO_SVG_UNIT_PT);
    cairo_status_t status = paint_page(surface, 1, drawing);
    cairo_surface_finish(surface);
    status = status ? status : cairo_surface_status(surface);
    cairo_surface_destroy(surface);
    return status;
}

static cairo_status_t encode_jpeg(cairo_surface_t *image, GByteArray *bytes) {
    tjhandle encoder = tjInitCompress();
    unsigned char *data = NULL;
    unsigned long length = 0;
    cairo_surface_flush(image);
    int failed = tjCompress2(
        encoder, cairo_image_surface_get_data(image), cairo_image_surface_get_width(image),
        cairo_image_surface_get_stride(image), cairo_image_surface_get_height(image),
        G_BYTE_ORDER == G_LITTLE_ENDIAN ? TJPF_BGRX : TJPF_XRGB, &data, &length, TJSAMP_444,
        JPEG_QUALITY, 0);
    cairo_status_t status =
        failed ? CAIRO_STATUS_WRITE_ERROR : append(bytes, data, (unsigned)length);
    tjFree(data);
    tjDestroy(encoder);
    return status;
}

static cairo_status_t encode_pixels(const Drawing *drawing, bool png, GByteArray *bytes) {
    Box page = drawing->page;
    double scale = fmin(PIXELS_PER_POINT, MOST_PIXELS / fmax(page.width, page.height));
    cairo_surface_t *image = cairo_image_surface_create(
        CAIRO_FORMAT_RGB24, (int)lround(scale * page.width), (int)lround(scale * page.height));
    cairo_status_t status = paint_page(image, scale, drawing);
    if (!status)
        status = png ? cairo_surface_write_to_png_stream(image, append, bytes)
                     : encode_jpeg(image, bytes);
    cairo_surface_destroy(image);
    return status;
}

bool plot_check_suffix(const char *path, const char *suffixes, Error *error) {
    g_autofree char *hint = g_strconcat("end its name with one of ", suffixes, NULL);
    return words_contain(suffixes, path_suffix(path)) ||
           fail(error, ERROR_USAGE, hint, "%s: the suffix names no format for this figure", path);
}

bool canvas_write(const char *path, Painter paint, const void *figure, Error *error) {
    if (!plot_check_suffix(path, PLOT_IMAGE_SUFFIXES, error))
        return false;
    const char *suffix = path_suffix(path);
    g_autoptr(GByteArray) bytes = g_byte_array_new();
    Drawing drawing = {.paint = paint, .figure = figure};
    drawing.page = measure_page(&drawing);
    cairo_status_t status = words_contain(".svg .pdf", suffix)
                                ? encode_vectors(&drawing, words_contain(".svg", suffix), bytes)
                                : encode_pixels(&drawing, words_contain(".png", suffix), bytes);
    if (status)
        return fail(error, ERROR_SYSTEM, NULL, "cannot draw %s: %s", path,
                    cairo_status_to_string(status));
    return file_write(path, bytes->data, bytes->len, error);
}

/* Lays the text out, and returns its extent from the layout's origin. */
static Box lay_out(Canvas *canvas, Text text) {
    g_autofree char *valid = g_utf8_make_valid(text.text ? text.text : "", -1);
    PangoFontDescription *font = pango_font_description_from_string(FONT);
    PangoRectangle extent;
    pango_font_description_set_absolute_size(font, text.font * PANGO_SCALE);
    pango_layout_set_font_description(canvas->layout, font);
    pango_font_description_free(font);
    pango_layout_set_width(canvas->layout, text.wrap > 0 ? pango_units_from_double(text.wrap) : -1);
    pango_layout_set_alignment(canvas->layout, text.h > 0 ? PANGO_ALIGN_CENTER : PANGO_ALIGN_LEFT);
    pango_layout_set_text(canvas->layout, valid, -1);
    pango_layout_get_extents(canvas->layout, NULL, &extent);
    return (Box){pango_units_to_double(extent.x), pango_units_to_double(extent.y),
                 pango_units_to_double(extent.width), pango_units_to_double(extent.height)};
}

Box text_box(Canvas *canvas, Text text, double x, double y) {
    Box extent = lay_out(canvas, text);
    return (Box){x - text.h * extent.width, y - text.v * extent.height, extent.width,
                 extent.height};
}

Box text_draw(Canvas *canvas, Text text, double x, double y) {
    Box extent = lay_out(canvas, text);
    Box box = text_box(canvas, text, x, y);
    cairo_save(canvas->cr);
    cairo_translate(canvas->cr, x, y);
    cairo_rotate(canvas->cr, text.upwards ? -G_PI_2 : 0);
    cairo_move_to(canvas->cr, box.x - x - extent.x, box.y - y - extent.y);
    pango_cairo_show_layout(canvas->cr, canvas->layout);
    cairo_new_path(canvas->cr);
    cairo_restore(canvas->cr);
    return box;
}

void canvas_colour(Canvas *canvas, unsigned colour) {
    cairo_set_source_rgb(canvas->cr, (colour >> 16) / 255.0, (colour >> 8 & 255) / 255.0,
                         (colour & 255) / 255.0);
}

void canvas_line(Canvas *canvas, double x0, double y0, double x1, double y1) {
    cairo_move_to(canvas->cr, x0, y0);
    cairo_line_to(canvas->cr, x1, y1);
    cairo_stroke(canvas->cr);
}

void canvas_dot(Canvas *canvas, double x, double y, double radius, unsigned fill, unsigned edge) {
    cairo_save(canvas->cr);
    cairo_set_line_width(canvas->cr, fmin(THIN_LINE, radius / 3));
    cairo_arc(canvas->cr, x, y, radius, 0, 2 * G_PI);
    canvas_colour(canvas, fill);
    cairo_fill_preserve(canvas->cr);
    canvas_colour(canvas, edge);
    cairo_stroke(canvas->cr);
    cairo_restore(canvas->cr);
}

bool check_label(const char *label, Error *error) {
    g_autofree char *valid = g_utf8_make_valid(label ? label : "", -1);
    return g_utf8_strlen(valid, -1) <= PLOT_MAX_LABEL ||
           fail(error, ERROR_USAGE, "shorten it",
                "the label '%.40s...' is longer than the limit of %d characters", valid,
                PLOT_MAX_LABEL);
}

bool check_values(int n, const double *values, Error *error) {
    for (int i = 0; i < n; i++)
        if (!(fabs(values[i]) <= LARGEST_VALUE))
            return fail(error, ERROR_INPUT, "check the values and their unit",
                        "%g cannot be drawn: the limit is %g", values[i], LARGEST_VALUE);
    return true;
}
