#include "workflow/dynamics/reaction_watch.h"

#include "chem/element.h"
#include "workflow/bond_changes.h"

/* In sums of covalent radii. Heat takes a sound bond past the limit of the bond rule, and a
 * hydrogen bond within it, so a change must go further here. */
#define SURELY_BROKEN 1.4
#define SURELY_FORMED 1.12

enum { SIGHTINGS = 3 };

static bool is_sure(const System *system, const BondChange *change) {
    double sum =
        element_radius(system->numbers[change->a]) + element_radius(system->numbers[change->b]);
    bool coordinates = element_is_metal(system->numbers[change->a]) ||
                       element_is_metal(system->numbers[change->b]);
    return !coordinates && (change->formed ? change->after < SURELY_FORMED * sum
                                           : change->after > SURELY_BROKEN * sum);
}

bool reaction_watch_look(ReactionWatch *watch, const Task *task, const CollectiveVariable *intended,
                         const double *before, const double *x) {
    const System *system = task_system(task);
    if (!system->region || reaction_watch_has_seen(watch))
        return false;
    g_autoptr(GArray) changes = task_bond_changes(task, before, x);
    ReactionWatch next = {0};
    for (guint i = 0; i < changes->len; i++) {
        const BondChange *change = &g_array_index(changes, BondChange, i);
        if (!is_sure(system, change) ||
            (intended && variable_has_distance(intended, change->a, change->b)))
            continue;
        bool again = change->a == watch->suspect.a && change->b == watch->suspect.b;
        if (again || !next.n_sightings)
            next = (ReactionWatch){*change, again ? watch->n_sightings + 1 : 1};
    }
    *watch = next;
    return reaction_watch_has_seen(watch);
}

bool reaction_watch_has_seen(const ReactionWatch *watch) {
    return watch->n_sightings >= SIGHTINGS;
}

void reaction_watch_archive(Archive *archive, ReactionWatch *watch) {
    watch->suspect.a = archive_int(archive, watch->suspect.a);
    watch->suspect.b = archive_int(archive, watch->suspect.b);
    watch->suspect.formed = archive_int(archive, watch->suspect.formed);
    watch->n_sightings = archive_int(archive, watch->n_sightings);
}

char *reaction_watch_describe(const ReactionWatch *watch, const System *system) {
    g_autoptr(GArray) changes = g_array_new(FALSE, FALSE, sizeof(BondChange));
    return bond_changes_line(g_array_append_vals(changes, &watch->suspect, 1), system);
}
