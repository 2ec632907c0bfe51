#include "prep/mutation/mutant.h"

#include "base/file.h"
#include "chem/element.h"
#include "chem/extra_points.h"
#include "chem/layers.h"
#include "chem/region.h"
#include "chem/residue.h"
#include "io/parm7.h"
#include "prep/local_minimum.h"
#include "prep/mutation/hydration.h"
#include "prep/mutation/side_chain.h"
#include "prep/torsion_search.h"

/* The wild type's torsions are known to fit the site, while a search without water folds a charged
 * side chain onto any counter-charge. So they are only given up for a rotamer that is less strained
 * by this much (hartree). */
#define ROTAMER_MARGIN (3 / KCAL_PER_HARTREE)
/* Closer than any hydrogen bond: two heavy atoms, and a pair with a hydrogen. */
#define HEAVY_CLASH (2.5 * BOHR_PER_ANGSTROM)
#define HYDROGEN_CLASH (1.55 * BOHR_PER_ANGSTROM)

enum { LARGEST_RESIDUE = 32 /* atoms */ };

static int residue_start(const Structure *structure, int residue) {
    g_autofree int *starts = structure_residue_starts(structure, &(int){0});
    return starts[residue];
}

static ChainPosition position_of(const Topology *topology, const Graph *bonds, int residue) {
    return find_joints(topology->names, bonds, residue_start(topology->names, residue),
                       (int[N_JOINTS]){0});
}

static bool any_ends_a_chain(const Topology *topology, const GArray *variants) {
    g_autoptr(Graph) bonds = topology_bonds(topology);
    for (guint i = 0; i < variants->len; i++) {
        const GArray *mutations = g_array_index(variants, Variant, i).mutations;
        for (guint k = 0; k < mutations->len; k++)
            if (position_of(topology, bonds, g_array_index(mutations, Mutation, k).residue) !=
                POSITION_INNER)
                return true;
    }
    return false;
}

bool mutation_library_load(MutationLibrary *library, const char *path, const Topology *topology,
                           const GArray *variants, Log *log, Error *error) {
    bool ends = any_ends_a_chain(topology, variants);
    library->text = file_read_text(path, error);
    return library->text &&
           templates_load(&library->templates, &(Parm7Source){library->text, path, topology}, ends,
                          log, error) &&
           (first_water(topology->names) < 0 ||
            solvent_library_load(&library->solvent, water_model_of(topology), log, error));
}

void mutation_library_clear(MutationLibrary *library) {
    if (library->text)
        g_string_free(library->text, TRUE);
    templates_clear(&library->templates);
    solvent_library_clear(&library->solvent);
}

static bool is_qm(const Atom *atom) {
    return atom->b_factor == layer_b_factor(LAYER_ML) && atom->number;
}

/* Water is not in a side chain's way, for it can be cleared. Returns whether it left the torsions
 * that it inherited. */
static bool choose_rotamer(Protein *protein, int start, const bool *inherited) {
    Structure *structure = protein->structure;
    int n = structure->n_atoms;
    g_autofree bool *masks = g_new0(bool, 3 * (size_t)n);
    bool *rest = masks + n;
    bool *water = rest + n;
    for (int atom = 0; atom < n; atom++)
        water[atom] = atom_is_in_water(&structure->atoms[atom]) && !is_qm(&structure->atoms[atom]);
    for (int atom = start; atom < structure_residue_end(structure, start); atom++) {
        masks[atom] = protein->origin[atom] < 0;
        rest[atom] = masks[atom] && !inherited[atom - start];
    }
    TorsionScope whole = {protein->topology, masks, water};
    torsion_search((TorsionScope){protein->topology, rest, water}, structure->x);
    g_autofree double *best = g_memdup2(structure->x, 3 * (size_t)n * sizeof *best);
    torsion_search(whole, best);
    bool changes =
        torsion_strain(whole, best) < torsion_strain(whole, structure->x) - ROTAMER_MARGIN;
    if (changes)
        memcpy(structure->x, best, 3 * (size_t)n * sizeof *best);
    return changes;
}

/* All are replaced before any is turned, so that none avoids a side chain that will be gone. */
static bool replace_residues(const ResidueTemplates *templates, const GArray *mutations,
                             Protein *protein, MutantChanges *changes, Error *error) {
    bool inherited[MOST_MUTATIONS][LARGEST_RESIDUE] = {{false}};
    for (guint i = 0; i < mutations->len; i++) {
        const Mutation *mutation = &g_array_index(mutations, Mutation, i);
        g_autoptr(Graph) bonds = topology_bonds(protein->topology);
        const ResidueTemplate *template = templates_find(
            templates, mutation->name, position_of(protein->topology, bonds, mutation->residue));
        if (!side_chain_replace(protein, residue_start(protein->structure, mutation->residue),
                                template, inherited[i], error))
            return false;
    }
    for (guint i = 0; i < mutations->len; i++)
        changes->n_rotamers_changed += choose_rotamer(
            protein,
            residue_start(protein->structure, g_array_index(mutations, Mutation, i).residue),
            inherited[i]);
    return true;
}

/* Adds the residues that clash with the atoms of `built`: their movable atoms, and any water. */
static void free_clashing(const Protein *protein, const bool *built, bool *freed) {
    const Structure *structure = protein->structure;
    const Atom *atoms = structure->atoms;
    g_autoptr(GArray) pairs = structure_close_pairs(structure, HEAVY_CLASH);
    g_autofree bool *clashes = g_new0(bool, structure->n_atoms);
    for (guint i = 0; i < pairs->len; i++) {
        Edge pair = g_array_index(pairs, Edge, i);
        int lighter = MIN(atoms[pair.a].number, atoms[pair.b].number);
        if (built[pair.a] != built[pair.b] && lighter &&
            !graph_joins(protein->topology->excluded, pair.a, pair.b) &&
            (lighter > HYDROGEN || atom_distance(structure->x, pair.a, pair.b) < HYDROGEN_CLASH))
            clashes[built[pair.a] ? pair.b : pair.a] = true;
    }
    for (int start = 0, end = 0; start < structure->n_atoms; start = end) {
        end = structure_residue_end(structure, start);
        bool is_water = atom_is_in_water(&atoms[start]);
        for (int i = start; i < end && memchr(clashes + start, true, (size_t)(end - start)); i++)
            freed[i] |= atoms[i].number && !is_qm(&atoms[i]) &&
                        (is_water || atoms[i].b_factor == layer_b_factor(LAYER_MOVABLE));
    }
}

/* As little as possible moves here, for whatever does is a difference from the wild type. The
 * search will relax the whole movable layer. */
static void relax(Protein *protein) {
    Structure *structure = protein->structure;
    int n = structure->n_atoms;
    g_autofree bool *built = g_new0(bool, 3 * (size_t)n);
    bool *loose = built + n;
    bool *freed = loose + n;
    for (int atom = 0; atom < n; atom++) {
        const Atom *own = &structure->atoms[atom];
        built[atom] = protein->origin[atom] < 0 && own->number &&
                      residue_classify(own->residue_name, &(int){0}) != RESIDUE_ION;
        loose[atom] = built[atom] && atom_is_in_water(own);
        freed[atom] = built[atom];
    }
    torsion_search((TorsionScope){protein->topology, loose, NULL}, structure->x);
    free_clashing(protein, built, freed);
    minimise_locally(protein->topology, freed, structure);
    extra_points_place(protein->topology->names->extra_points, structure->x);
}

/* New water stands last, and reaches a metal only as it relaxes. */
static void add_ligands_to_region(Protein *protein) {
    Structure *structure = protein->structure;
    g_autofree bool *in_qm = g_new(bool, structure->n_atoms);
    int n_old = structure->n_atoms;
    while (n_old && protein->origin[n_old - 1] < 0 &&
           atom_is_in_water(&structure->atoms[n_old - 1]))
        n_old--;
    for (int atom = 0; atom < structure->n_atoms; atom++)
        in_qm[atom] = is_qm(&structure->atoms[atom]);
    region_add_new_ligands(structure, n_old, in_qm);
    for (int atom = n_old; atom < structure->n_atoms; atom++)
        if (in_qm[atom])
            structure->atoms[atom].b_factor = layer_b_factor(LAYER_ML);
}

/* The whole of it, and that of the QM region. */
static void add_charges(const Protein *protein, int sign, MutantChanges *changes) {
    g_autofree bool *in_qm = g_new(bool, protein->topology->n_atoms);
    double sum = 0;
    for (int atom = 0; atom < protein->topology->n_atoms; atom++) {
        in_qm[atom] = is_qm(&protein->structure->atoms[atom]);
        sum += protein->topology->charge[atom];
    }
    changes->charge_change += sign * (int)lround(sum);
    changes->qm_charge_change += sign * topology_formal_charge(protein->topology, in_qm).charge;
}

bool mutant_build(const MutationLibrary *library, const Structure *wild, const Variant *variant,
                  const double *ion_costs, Protein *mutant, MutantChanges *changes, Error *error) {
    *mutant = (Protein){g_string_new_len(library->text->str, (gssize)library->text->len),
                        parm7_parse(library->text, "the topology", error),
                        structure_slice(wild, 0, wild->n_atoms), g_new(int, wild->n_atoms),
                        g_array_new(FALSE, FALSE, sizeof(Vec))};
    *changes = (MutantChanges){0};
    if (!mutant->topology)
        return false;
    mutant->structure->from_cif = wild->from_cif;
    for (int atom = 0; atom < wild->n_atoms; atom++)
        mutant->origin[atom] = atom;
    if (!variant->mutations->len)
        return true;
    add_charges(mutant, -1, changes);
    if (!replace_residues(&library->templates, variant->mutations, mutant, changes, error))
        return false;
    add_charges(mutant, 1, changes);
    if (library->solvent.box &&
        !hydration_adjust(mutant, &library->solvent, ion_costs, changes, error))
        return false;
    relax(mutant);
    add_ligands_to_region(mutant);
    return true;
}
