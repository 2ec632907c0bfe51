#include "workflow/scan/review.h"

#include "workflow/bond_changes.h"

#include <math.h>

/* At the default k, a force that would tear any bond moves a distance by a third of this. */
#define OFF_TARGET (0.1 * BOHR_PER_ANGSTROM)

bool *scanned_atoms(const System *system, const ScanOptions *options) {
    bool *mask = g_new0(bool, system->structure->n_atoms);
    for (guint i = 0; i < options->tuples->len; i++) {
        const CollectiveVariable *variable = &g_array_index(options->tuples, ScanTuple, i).variable;
        for (int k = 0; k < variable->n_atoms; k++)
            mask[variable->atoms[k]] = true;
    }
    return mask;
}

static void note(Flaw *flaw, const char *name, const char *detail) {
    if (flaw->count++ == 0)
        g_snprintf(flaw->first, sizeof flaw->first, "%s%s", name, detail);
}

void flaws_note(Flaws *flaws, const Task *task, const ScanOptions *options, const ScanPoint *point,
                const double *start, const char *name) {
    const System *system = task_system(task);
    g_autofree bool *scanned = scanned_atoms(system, options);
    g_autoptr(GArray) changes = task_bond_changes(task, start, point->x);
    flaws->n_points++;
    if (!point->converged)
        note(&flaws->unconverged, name, "");
    if (point->miss > OFF_TARGET)
        note(&flaws->off_target, name, "");
    for (guint i = 0; i < changes->len; i++) {
        const BondChange *change = &g_array_index(changes, BondChange, i);
        if (scanned[change->a] || scanned[change->b])
            continue;
        g_autofree char *detail = g_strdup_printf(
            ", where %s has %s", pair_label(system, (int[]){change->a, change->b}).text,
            change->formed ? "formed" : "broken");
        note(&flaws->stray, name, detail);
        break;
    }
}

void flaws_add(Flaws *flaws, const Flaws *one_point) {
    flaws->n_points += one_point->n_points;
    if (one_point->unconverged.count)
        note(&flaws->unconverged, one_point->unconverged.first, "");
    if (one_point->off_target.count)
        note(&flaws->off_target, one_point->off_target.first, "");
    if (one_point->stray.count)
        note(&flaws->stray, one_point->stray.first, "");
}

static void warn(const Flaws *flaws, const Flaw *flaw, const char *problem, const char *advice,
                 Log *log) {
    if (flaw->count)
        log_warning(log, "%d of %d points %s, the first being %s: %s", flaw->count, flaws->n_points,
                    problem, flaw->first, advice);
}

void flaws_warn(const Flaws *flaws, Log *log) {
    warn(flaws, &flaws->unconverged, "did not converge",
         "their energies may be too high; raise --relax-max-cycles", log);
    warn(flaws, &flaws->off_target, "stayed more than 0.1 Å or 11° from a target",
         "the targets may contradict each other, or --bias-k is too low", log);
    warn(flaws, &flaws->stray, "have a bond change between atoms that were not scanned",
         "check that this is the reaction you meant", log);
}
