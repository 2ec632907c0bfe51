#include "workflow/scan_table.h"

#include "report/plot/plot.h"
#include "workflow/scan_review.h"

#include <math.h>

void scan_table_allocate(ScanTable *surface) {
    surface->n_points = 1;
    for (int a = 0; a < surface->n_axes; a++)
        surface->n_points *= surface->axes[a].n_values;
    surface->energies = g_new(double, surface->n_points);
    surface->converged = g_new0(bool, surface->n_points);
    for (int i = 0; i < surface->n_points; i++)
        surface->energies[i] = NAN;
}

void scan_table_clear(ScanTable *surface) {
    for (int a = 0; a < surface->n_axes; a++) {
        g_free(surface->axes[a].values);
        g_free(surface->axes[a].label);
    }
    g_free(surface->energies);
    g_free(surface->converged);
    *surface = (ScanTable){0};
}

int scan_table_point(const ScanTable *surface, const int index[3]) {
    int point = 0;
    for (int a = 0; a < surface->n_axes; a++)
        point = point * surface->axes[a].n_values + index[a];
    return point;
}

void scan_table_index(const ScanTable *surface, int point, int index[3]) {
    for (int a = surface->n_axes - 1; a >= 0; a--) {
        index[a] = point % surface->axes[a].n_values;
        point /= surface->axes[a].n_values;
    }
}

int scan_table_lowest(const ScanTable *surface) {
    int lowest = -1;
    for (int i = 0; i < surface->n_points; i++)
        if (surface->energies[i] < (lowest < 0 ? INFINITY : surface->energies[lowest]))
            lowest = i;
    return lowest;
}

/* In a partial surface, the first point is the first that has an energy. */
static double zero_of(const ScanTable *surface, ScanTableStyle style) {
    for (int i = 0; style.from_first && i < surface->n_points; i++)
        if (!isnan(surface->energies[i]))
            return surface->energies[i];
    return surface->energies[MAX(scan_table_lowest(surface), 0)];
}

static void write_header(FILE *out, int n_axes) {
    fputs(n_axes == 2 ? "i,j,d1_A,d2_A," : "i,j,k,d1_A,d2_A,d3_A,", out);
    fputs("energy_hartree,bias_converged,is_preopt,energy_kcal,d1_label,d2_label", out);
    fputs(n_axes == 2 ? "\n" : ",d3_label\n", out);
}

/* Point -1 is the start. */
static void write_row(FILE *out, const ScanTable *surface, int point, double zero) {
    int index[3] = {-1, -1, -1};
    bool is_start = point < 0;
    double energy = is_start ? surface->start.energy : surface->energies[point];
    bool converged = is_start ? surface->start.converged : surface->converged[point];
    if (!is_start)
        scan_table_index(surface, point, index);
    for (int a = 0; a < surface->n_axes; a++)
        fprintf(out, "%d,", index[a]);
    for (int a = 0; a < surface->n_axes; a++)
        fprintf(out, "%.6f,",
                is_start ? surface->start.distances[a] : surface->axes[a].values[index[a]]);
    fprintf(out, "%.10f,%s,%s,%.6f", energy, converged ? "True" : "False",
            is_start ? "True" : "False", (energy - zero) * KCAL_PER_HARTREE);
    for (int a = 0; a < surface->n_axes; a++)
        fprintf(out, ",%s", surface->axes[a].label);
    fputc('\n', out);
}

bool scan_table_write(const ScanTable *surface, ScanTableStyle style, const char *path,
                      Error *error) {
    AtomicFile atomic;
    double zero = zero_of(surface, style);
    if (!atomic_file_open(&atomic, path, error))
        return false;
    write_header(atomic.stream, surface->n_axes);
    for (int point = 0; point < surface->n_points; point++)
        if (!isnan(surface->energies[point]))
            write_row(atomic.stream, surface, point, zero);
    write_row(atomic.stream, surface, -1, zero);
    return atomic_file_commit(&atomic, error);
}

static int rank_of(const ScanAxis *axis, int index) {
    int rank = 0;
    for (int i = 0; i < axis->n_values; i++)
        rank += axis->values[i] < axis->values[index];
    return rank;
}

/* A copy whose axes rise and are labelled with their unit, with energies in kcal/mol. */
static ScanTable as_plotted(const ScanTable *surface, ScanTableStyle style) {
    ScanTable plotted = {.n_axes = surface->n_axes};
    double zero = zero_of(surface, style);
    for (int a = 0; a < surface->n_axes; a++) {
        const ScanAxis *axis = &surface->axes[a];
        plotted.axes[a] = (ScanAxis){axis->n_values, g_new(double, axis->n_values),
                                     g_strconcat(axis->label, " (Å)", NULL)};
    }
    scan_table_allocate(&plotted);
    for (int point = 0; point < surface->n_points; point++) {
        int index[3];
        scan_table_index(surface, point, index);
        for (int a = 0; a < surface->n_axes; a++) {
            double value = surface->axes[a].values[index[a]];
            index[a] = rank_of(&surface->axes[a], index[a]);
            plotted.axes[a].values[index[a]] = value;
        }
        int place = scan_table_point(&plotted, index);
        plotted.energies[place] = (surface->energies[point] - zero) * KCAL_PER_HARTREE;
        plotted.converged[place] = surface->converged[point];
    }
    return plotted;
}

bool scan_table_plot(const ScanTable *surface, ScanTableStyle style, const char *directory,
                     json_t *files, Error *error) {
    static const char *const names[][3] = {
        [2] = {"scan2d_map.png", "scan2d_landscape.html"}, [3] = {"scan3d_density.html"}};
    g_auto(ScanTable) plotted = as_plotted(surface, style);
    g_autofree bool *doubtful = g_new(bool, plotted.n_points);
    Landscape landscape = {
        plotted.n_axes, .values = plotted.energies, doubtful, "ΔE (kcal/mol)", INFINITY, -INFINITY};
    for (int a = 0; a < plotted.n_axes; a++)
        landscape.axes[a] =
            (GridAxis){plotted.axes[a].n_values, plotted.axes[a].values, plotted.axes[a].label};
    for (int i = 0; i < plotted.n_points; i++) {
        doubtful[i] = !plotted.converged[i] && !isnan(plotted.energies[i]);
        landscape.low = fmin(landscape.low, plotted.energies[i]);
        landscape.high = fmax(landscape.high, plotted.energies[i]);
    }
    /* An end that was not given yields to one that was, and a flat surface still gets a range. */
    if (!isnan(style.high))
        landscape.high = style.high;
    if (!isnan(style.low))
        landscape.low = style.low;
    if (landscape.high <= landscape.low && isnan(style.high))
        landscape.high = landscape.low + 1;
    else if (landscape.high <= landscape.low)
        landscape.low = landscape.high - 1;
    for (const char *const *name = names[plotted.n_axes]; *name; name++) {
        g_autofree char *path = g_build_filename(directory, *name, NULL);
        if (!plot_landscape(&landscape, path, error))
            return false;
        list_file(files, *name);
    }
    return true;
}
