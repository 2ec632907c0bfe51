/* What every figure draws with. Lengths are in points, and y runs downwards. */
#pragma once

#include "base/error.h"

#include <pango/pangocairo.h>

#define TICK_FONT 8.5
#define LABEL_FONT 9.5
#define THIN_LINE 0.7

typedef struct {
    cairo_t *cr;
    PangoLayout *layout;
} Canvas;

typedef struct {
    double x, y, width, height;
} Box;

/* May draw anywhere: the page is cut to fit the ink. It is called twice, and must draw the same. */
typedef void (*Painter)(Canvas *canvas, const void *figure);
bool canvas_write(const char *path, Painter paint, const void *figure, Error *error);

typedef struct {
    const char *text;
    double font;  /* size */
    double wrap;  /* the width at which lines break; 0 for none */
    double h, v;  /* the point of the text that is placed: 0 left or top, 1 right or bottom */
    bool upwards; /* turned to read from the bottom up; h and v are taken before the turn */
} Text;

/* The room that the text takes if placed at (x, y), before any turn. */
Box text_box(Canvas *canvas, Text text, double x, double y);
Box text_draw(Canvas *canvas, Text text, double x, double y);

/* Colours are 0xRRGGBB. */
void canvas_colour(Canvas *canvas, unsigned colour);
void canvas_line(Canvas *canvas, double x0, double y0, double x1, double y1);
/* A disc with an outline. */
void canvas_dot(Canvas *canvas, double x, double y, double radius, unsigned fill, unsigned edge);

/* These refuse what no figure can show. A label may be NULL. */
bool check_label(const char *label, Error *error);
bool check_values(int n, const double *values, Error *error);
