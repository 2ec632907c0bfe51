#include "workflow/scan/table.h"

#include "base/file.h"
#include "chem/units.h"

#include <math.h>

void scan_table_allocate(ScanTable *table) {
    table->n_points = 1;
    for (int a = 0; a < table->n_axes; a++)
        table->n_points *= table->axes[a].n_values;
    table->energies = g_new(double, table->n_points);
    table->converged = g_new0(bool, table->n_points);
    for (int i = 0; i < table->n_points; i++)
        table->energies[i] = NAN;
}

void scan_table_clear(ScanTable *table) {
    for (int a = 0; a < table->n_axes; a++) {
        g_free(table->axes[a].values);
        g_free(table->axes[a].label);
    }
    g_free(table->energies);
    g_free(table->converged);
    *table = (ScanTable){0};
}

int scan_table_point(const ScanTable *table, const int index[3]) {
    int point = 0;
    for (int a = 0; a < table->n_axes; a++)
        point = point * table->axes[a].n_values + index[a];
    return point;
}

void scan_table_index(const ScanTable *table, int point, int index[3]) {
    for (int a = table->n_axes - 1; a >= 0; a--) {
        index[a] = point % table->axes[a].n_values;
        point /= table->axes[a].n_values;
    }
}

int scan_table_count(const ScanTable *table) {
    int count = 0;
    for (int i = 0; i < table->n_points; i++)
        count += !isnan(table->energies[i]);
    return count;
}

int scan_table_count_unconverged(const ScanTable *table) {
    int count = 0;
    for (int i = 0; i < table->n_points; i++)
        count += !isnan(table->energies[i]) && !table->converged[i];
    return count;
}

int scan_table_lowest(const ScanTable *table) {
    int lowest = -1;
    for (int i = 0; i < table->n_points; i++)
        if (table->energies[i] < (lowest < 0 ? INFINITY : table->energies[lowest]))
            lowest = i;
    return lowest;
}

/* In a partial table, the first point is the first that has an energy. */
double scan_table_zero(const ScanTable *table, ScanTableStyle style) {
    for (int i = 0; style.from_first && i < table->n_points; i++)
        if (!isnan(table->energies[i]))
            return table->energies[i];
    return table->energies[MAX(scan_table_lowest(table), 0)];
}

static void write_header(FILE *out, const ScanTable *table) {
    int n_axes = table->n_axes;
    fputs(n_axes == 2 ? "i,j," : "i,j,k,", out);
    for (int a = 0; a < n_axes; a++)
        fprintf(out, "d%d_%s,", a + 1, table->axes[a].in_degrees ? "deg" : "A");
    fputs("energy_hartree,bias_converged,is_preopt,energy_kcal,d1_label,d2_label", out);
    fputs(n_axes == 2 ? "\n" : ",d3_label\n", out);
}

/* Point -1 is the start. */
static void write_row(FILE *out, const ScanTable *table, int point, double zero) {
    int index[3] = {-1, -1, -1};
    bool is_start = point < 0;
    double energy = is_start ? table->start.energy : table->energies[point];
    bool converged = is_start ? table->start.converged : table->converged[point];
    if (!is_start)
        scan_table_index(table, point, index);
    for (int a = 0; a < table->n_axes; a++)
        fprintf(out, "%d,", index[a]);
    for (int a = 0; a < table->n_axes; a++)
        fprintf(out, "%.6f,",
                is_start ? table->start.distances[a] : table->axes[a].values[index[a]]);
    fprintf(out, "%.10f,%s,%s,%.6f", energy, converged ? "True" : "False",
            is_start ? "True" : "False", (energy - zero) * KCAL_PER_HARTREE);
    for (int a = 0; a < table->n_axes; a++)
        fprintf(out, ",%s", table->axes[a].label);
    fputc('\n', out);
}

bool scan_table_write(const ScanTable *table, ScanTableStyle style, const char *path,
                      Error *error) {
    AtomicFile atomic;
    double zero = scan_table_zero(table, style);
    if (!atomic_file_open(&atomic, path, error))
        return false;
    write_header(atomic.stream, table);
    for (int point = 0; point < table->n_points; point++)
        if (!isnan(table->energies[point]))
            write_row(atomic.stream, table, point, zero);
    write_row(atomic.stream, table, -1, zero);
    return atomic_file_commit(&atomic, error);
}
