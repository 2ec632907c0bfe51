#include "prep/solvent/ions.h"

#include "chem/element.h"
#include "chem/units.h"

/* So that an ion keeps a shell of water on the side of the solute, and towards the next ion. */
#define FROM_SOLUTE (4.0 * BOHR_PER_ANGSTROM)
#define FROM_ION (5.0 * BOHR_PER_ANGSTROM)

typedef struct {
    Vec position;
    int own;   /* an atom of the structure's water, or -1 */
    int added; /* else the index of the added water */
    double energy;
} IonSite;

double mixture_own_charge(const Mixture *mixture) {
    double charge = 0;
    for (int atom = 0; atom < mixture->structure->n_atoms; atom++)
        charge += mixture->kept[atom] ? mixture->source.topology->charge[atom] : 0;
    return charge;
}

static void feel(GArray *sites, Vec position, double repulsion, double closest) {
    for (IonSite *site = (IonSite *)sites->data; site < (IonSite *)sites->data + sites->len;
         site++) {
        double distance = vec_norm(vec_sub(site->position, position));
        site->energy += distance < closest ? INFINITY : repulsion / distance;
    }
}

static void consider(const Mixture *mixture, IonSite site, GArray *sites) {
    double distance = mixture_distance(mixture, site.position);
    if (distance > mixture->rim && distance < mixture->radius - 1 * BOHR_PER_ANGSTROM)
        g_array_append_val(sites, site);
}

/* Without costs, only a periodic snapshot gives up water of its own. */
static GArray *list_sites(const Mixture *mixture, int ion_charge, const double *costs) {
    const Structure *structure = mixture->structure;
    GArray *sites = g_array_new(FALSE, FALSE, sizeof(IonSite));
    for (int i = 0; (costs || mixture->is_periodic) && i < structure->n_atoms; i++)
        if (mixture->kept[i] && structure->atoms[i].number == OXYGEN &&
            atom_is_in_water(&structure->atoms[i]))
            consider(mixture, (IonSite){vec_at(structure->x, i), i, -1, costs ? costs[i] : 0},
                     sites);
    for (guint i = 0; !costs && i < mixture->waters->len; i++)
        consider(mixture, (IonSite){g_array_index(mixture->waters, Water, i).oxygen, -1, (int)i, 0},
                 sites);
    for (int i = 0; i < structure->n_atoms; i++)
        if (mixture->kept[i] && !atom_is_in_water(&structure->atoms[i]))
            feel(sites, vec_at(structure->x, i), ion_charge * mixture->source.topology->charge[i],
                 structure->atoms[i].number > HYDROGEN ? FROM_SOLUTE : 0);
    return sites;
}

static int by_falling_index(const void *a, const void *b) {
    return ((const IonSite *)b)->added - ((const IonSite *)a)->added;
}

static void replace(Mixture *mixture, const IonSite *site) {
    g_array_append_vals(mixture->ions, &site->position, 1);
    if (site->own < 0) {
        g_array_remove_index(mixture->waters, (guint)site->added);
        return;
    }
    int end = structure_residue_end(mixture->structure, site->own);
    for (int atom = end - 1; atom >= 0 && structure_residue_end(mixture->structure, atom) == end;
         atom--)
        mixture->kept[atom] = false;
}

bool ions_place(Mixture *mixture, int charge, const double *costs) {
    int sign = charge > 0 ? -1 : 1;
    g_autoptr(GArray) sites = list_sites(mixture, costs ? 0 : sign, costs);
    g_autoptr(GArray) chosen = g_array_new(FALSE, FALSE, sizeof(IonSite));
    while ((int)chosen->len < abs(charge)) {
        IonSite best = {.energy = INFINITY};
        for (guint i = 0; i < sites->len; i++)
            if (g_array_index(sites, IonSite, i).energy < best.energy)
                best = g_array_index(sites, IonSite, i);
        if (!isfinite(best.energy))
            return false;
        g_array_append_val(chosen, best);
        feel(sites, best.position, !costs, FROM_ION);
    }
    g_array_sort(chosen, by_falling_index);
    for (guint i = 0; i < chosen->len; i++)
        replace(mixture, &g_array_index(chosen, IonSite, i));
    mixture->ions_are_chloride = charge > 0;
    return true;
}
