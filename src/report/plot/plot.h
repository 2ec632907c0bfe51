/* Figures. Each is written to a path whose suffix picks the format, whole or not at all. Values are
 * drawn as given, so the caller chooses the units and names them in the labels, which are plain
 * text. A figure grows to hold its labels. */
#pragma once

#include "base/error.h"

#define PLOT_IMAGE_SUFFIXES ".png .jpg .jpeg .svg .pdf"

enum { PLOT_MAX_LEVELS = 100, PLOT_MAX_LABEL = 200 /* characters */ };

/* Values over their numbers, from 0. */
typedef struct {
    const char *x_label, *y_label;
    int n_points; /* 1 or more */
    const double *values;
    bool marks_peak; /* in an image: the highest value, unless that is the first or the last */
    bool reverse_x;
} Profile;

/* An image, or an interactive page for ".html". */
bool plot_profile(const Profile *profile, const char *path, Error *error);

/* Shares of samples, over the same x as a curve. */
typedef struct {
    int n_points;
    const double *x, *heights;
} Histogram;

/* y over a rising x. */
typedef struct {
    const char *x_label, *y_label;
    int n_points; /* 1 or more */
    const double *x, *y;
    const double *errors; /* drawn as a band; may be NULL */
    int marked;           /* the point that gets `mark` above it, or -1 */
    const char *mark;
    int n_histograms; /* for a panel below */
    const Histogram *histograms;
} Curve;

/* As an image. */
bool plot_curve(const Curve *curve, const char *path, Error *error);

typedef struct {
    int n_levels;
    const double *values;
    const char *const *labels; /* one for each level */
    const char *y_label;
} Levels;

bool plot_levels(const Levels *levels, const char *path, Error *error);

/* Level bars from zero, the first on top. */
typedef struct {
    int n_bars; /* 1 or more */
    const double *values;
    const double *errors; /* NAN where there is none */
    const bool *faint;    /* may be NULL */
    const char *const *labels;
    const char *x_label;
} Bars;

/* As an image. */
bool plot_bars(const Bars *bars, const char *path, Error *error);

typedef struct {
    int n_values;         /* 2 or more */
    const double *values; /* rising */
    const char *label;
} GridAxis;

/* Values on a grid of two or three axes, with the first outermost. */
typedef struct {
    int n_axes;
    GridAxis axes[3];
    const double *values; /* NAN where there is none */
    const bool *doubtful; /* drawn as "not converged" */
    const char *label;
    double low, high; /* the range of the colours; low < high */
} Landscape;

/* A contour map of two axes as an image, or for ".html" a page with a surface (two axes) or
 * isosurfaces (three) that the reader can turn. */
bool plot_landscape(const Landscape *landscape, const char *path, Error *error);

/* Fails unless the path ends in one of `suffixes`, which are separated by spaces. */
bool plot_check_suffix(const char *path, const char *suffixes, Error *error);
