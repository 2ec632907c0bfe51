/* The energies of a grid scan: as surface.csv, and as figures. */
#pragma once

#include "base/json.h"

enum { GRID_MAX_POINTS = 10000 };

typedef struct {
    int n_values;
    double *values; /* angstrom, in the order of the index, which need not be rising */
    char *label;
} SurfaceAxis;

/* Points are numbered with the first axis outermost. */
typedef struct {
    int n_axes;
    SurfaceAxis axes[3];
    int n_points;
    double *energies; /* hartree; NAN where there is none */
    bool *converged;
    struct {
        double distances[3]; /* angstrom */
        double energy;
        bool converged;
    } start; /* the structure that the scan began with */
} Surface;

/* Once the axes are set: makes room for the points, which have no energies yet. */
void surface_allocate(Surface *surface);
void surface_clear(Surface *surface);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Surface, surface_clear)

int surface_point(const Surface *surface, const int index[3]);
void surface_index(const Surface *surface, int point, int index[3]);
/* The point of lowest energy, or -1 if none has one. */
int surface_lowest(const Surface *surface);

typedef struct {
    bool from_first;  /* relative to the first point, and not to the lowest */
    double low, high; /* of the colours, in kcal/mol; NAN for the surface's own */
} SurfaceStyle;

bool surface_write(const Surface *surface, SurfaceStyle style, const char *path, Error *error);
/* Reads all but the start. The caller clears the surface either way. */
bool surface_parse(Surface *surface, int n_axes, const GString *text, const char *path,
                   Error *error);

/* Writes the figures of a surface with that many axes, and lists them in `files`. */
bool surface_plot(const Surface *surface, SurfaceStyle style, const char *directory, json_t *files,
                  Error *error);
