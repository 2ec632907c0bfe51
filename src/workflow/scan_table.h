/* The energies of a grid scan: as surface.csv, and as figures. */
#pragma once

#include "base/json.h"

enum { GRID_MAX_POINTS = 10000 };

typedef struct {
    int n_values;
    double *values; /* angstrom, in the order of the index, which need not be rising */
    char *label;
} ScanAxis;

/* Points are numbered with the first axis outermost. */
typedef struct {
    int n_axes;
    ScanAxis axes[3];
    int n_points;
    double *energies; /* hartree; NAN where there is none */
    bool *converged;
    struct {
        double distances[3]; /* angstrom */
        double energy;
        bool converged;
    } start; /* the structure that the scan began with */
} ScanTable;

/* Once the axes are set: makes room for the points, which have no energies yet. */
void scan_table_allocate(ScanTable *surface);
void scan_table_clear(ScanTable *surface);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ScanTable, scan_table_clear)

int scan_table_point(const ScanTable *surface, const int index[3]);
void scan_table_index(const ScanTable *surface, int point, int index[3]);
/* The point of lowest energy, or -1 if none has one. */
int scan_table_lowest(const ScanTable *surface);

typedef struct {
    bool from_first;  /* relative to the first point, and not to the lowest */
    double low, high; /* of the colours, in kcal/mol; NAN for the surface's own */
} ScanTableStyle;

bool scan_table_write(const ScanTable *surface, ScanTableStyle style, const char *path,
                      Error *error);
/* Reads all but the start. The caller clears the surface either way. */
bool scan_table_parse(ScanTable *surface, int n_axes, const GString *text, const char *path,
                      Error *error);

/* Writes the figures of a surface with that many axes, and lists them in `files`. */
bool scan_table_plot(const ScanTable *surface, ScanTableStyle style, const char *directory,
                     json_t *files, Error *error);
