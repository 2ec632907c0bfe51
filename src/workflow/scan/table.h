/* The energies of a grid scan, and their file, surface.csv. */
#pragma once

#include "base/error.h"

enum { GRID_MAX_POINTS = 10000 };

typedef struct {
    int n_values;
    double *values; /* angstrom or degrees, in the order of the index, which need not be rising */
    char *label;
    bool in_degrees;
} ScanAxis;

/* Points are numbered with the first axis outermost. */
typedef struct {
    int n_axes;
    ScanAxis axes[3];
    int n_points;
    double *energies; /* hartree; NAN where there is none */
    bool *converged;
    struct {
        double distances[3]; /* or angles, in the axes' units */
        double energy;
        bool converged;
    } start; /* the structure that the scan began with */
} ScanTable;

/* Once the axes are set: makes room for the points, which have no energies yet. */
void scan_table_allocate(ScanTable *table);
void scan_table_clear(ScanTable *table);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ScanTable, scan_table_clear)

int scan_table_point(const ScanTable *table, const int index[3]);
void scan_table_index(const ScanTable *table, int point, int index[3]);
/* The number of points that have an energy. */
int scan_table_count(const ScanTable *table);
int scan_table_count_unconverged(const ScanTable *table);
/* The point of lowest energy, or -1 if none has one. */
int scan_table_lowest(const ScanTable *table);

typedef struct {
    bool from_first;  /* relative to the first point, and not to the lowest */
    double low, high; /* of the colours, in kcal/mol; NAN for the table's own */
} ScanTableStyle;

/* The energy (hartree) that the others are given against. */
double scan_table_zero(const ScanTable *table, ScanTableStyle style);

bool scan_table_write(const ScanTable *table, ScanTableStyle style, const char *path, Error *error);
/* Reads all but the start. The caller clears the table either way. */
bool scan_table_parse(ScanTable *table, int n_axes, const GString *text, const char *path,
                      Error *error);
