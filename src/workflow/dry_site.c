#include "workflow/dry_site.h"

#include "chem/element.h"
#include "chem/residue.h"
#include "chem/selection_language.h"
#include "prep/solvent/occupancy.h"

/* The room of ten waters. A protein's own cavities have a tenth of that. */
#define LEAST_VACUUM (300 * BOHR_PER_ANGSTROM * BOHR_PER_ANGSTROM * BOHR_PER_ANGSTROM)

/* For each other heavy atom. The best crystal structures have two waters for a residue's eight. */
#define MOST_CRYSTAL_WATERS (1 / 3.0)

enum { FEWEST_ATOMS_OF_AN_ENZYME = 800 };

/* Is there vacuum, and not just a cavity, near the atoms of `region`? */
static bool site_is_dry(const Structure *structure, const bool *region) {
    return empty_volume_near(structure, region, USUAL_MOVABLE_RADIUS * BOHR_PER_ANGSTROM) >
           LEAST_VACUUM;
}

bool structure_needs_water(const Structure *structure, const bool *region) {
    int n_heavy[2] = {0, 0}; /* outside water, and in it */
    for (const Atom *atom = structure->atoms; atom < structure->atoms + structure->n_atoms; atom++)
        n_heavy[atom_is_in_water(atom)] += atom->number > HYDROGEN;
    return n_heavy[1] < MOST_CRYSTAL_WATERS * n_heavy[0] || site_is_dry(structure, region);
}

char *dry_site_remedy(const System *system, const double *x) {
    Structure structure = system_at(system, x);
    if (!system->topology || !system->region ||
        !(system->charge || topology_formal_charge(system->topology, system->in_qm).has_ions) ||
        !site_is_dry(&structure, system->in_qm))
        return NULL;
    g_autoptr(Graph) bonds = topology_bonds(system->topology);
    g_autofree char *region = selection_text(&structure, bonds, system->in_qm);
    const char *words[][2] = {{"-i", system->options.input},
                              {"--parm", system->options.topology},
                              {"--ref-pdb", system->options.reference},
                              {"--model", region}};
    GString *remedy = g_string_new("add water with `mlmm droplet");
    for (size_t i = 0; i < G_N_ELEMENTS(words); i++) {
        g_autofree char *quoted = words[i][1] ? g_shell_quote(words[i][1]) : NULL;
        if (quoted)
            g_string_append_printf(remedy, " %s %s", words[i][0], quoted);
    }
    if (system->options.frame)
        g_string_append_printf(remedy, " --frame %d", system->options.frame);
    g_string_append(remedy, " -o wet`, and run again on wet.pdb and wet.parm7");
    return g_string_free(remedy, FALSE);
}

bool dry_site_spoils_barrier(const System *system) {
    return system->structure->n_atoms >= FEWEST_ATOMS_OF_AN_ENZYME;
}
