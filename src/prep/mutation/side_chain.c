#include "prep/mutation/side_chain.h"

#include "chem/element.h"
#include "chem/layers.h"
#include "chem/residue.h"
#include "io/parm7.h"
#include "math/superposition.h"

enum { LARGEST_RING = 6 };

/* The old residue in its protein, or the new one in its peptide. */
typedef struct {
    const Structure *structure;
    Graph *bonds;
    int start, end;
    int joints[N_JOINTS];
} Site;

static Site site_new(const Topology *topology, const Structure *structure, int start) {
    Site site = {
        structure, topology_bonds(topology), start, structure_residue_end(structure, start), {0}};
    find_joints(structure, site.bonds, start, site.joints);
    return site;
}

static void site_clear(Site *site) {
    graph_free(site->bonds);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Site, site_clear)

static int site_atom(const Site *site, const char *name) {
    return structure_find(site->structure, site->start, site->end, name);
}

static bool is_in_side_chain(const Site *site, int atom) {
    return !atom_is_backbone(site->structure, site->bonds, atom);
}

/* The peptide's positions, moved so that three of its joints lie on the protein's. */
static double *superposed(const Site *new, const Site *old, const Joint joints[3]) {
    double *x = g_memdup2(new->structure->x, 3 * (size_t)new->structure->n_atoms * sizeof *x);
    double from[9];
    double to[9];
    for (int i = 0; i < 3; i++) {
        vec_put(from, i, vec_at(x, new->joints[joints[i]]));
        vec_put(to, i, vec_at(old->structure->x, old->joints[joints[i]]));
    }
    placement_apply(superpose(from, to, (const int[]){0, 1, 2}, 3), new->structure->n_atoms, x);
    return x;
}

/* The atom that defines the torsion about the bond from `before` to `atom`: of two branches, the
 * one whose name does not end in 2. Past an oxygen or a sulfur it may be a hydrogen. Else -1. */
static int next_in_chain(const Site *site, int before, int atom) {
    const Atom *atoms = site->structure->atoms;
    int next = -1;
    for (int i = 0; i < graph_degree(site->bonds, atom); i++) {
        int other = graph_neighbours(site->bonds, atom)[i];
        if (other != before && (atoms[other].number > HYDROGEN || atoms[atom].number > NITROGEN) &&
            (next < 0 || g_str_has_suffix(atoms[next].name, "2")))
            next = other;
    }
    bool is_conjugated =
        graph_degree(site->bonds, before) == 3 && graph_degree(site->bonds, atom) == 3;
    return is_conjugated || graph_ring_size(site->bonds, before, atom, LARGEST_RING) ? -1 : next;
}

static bool is_branched_at_beta(const Site *site) {
    return site_atom(site, "CG2") >= 0;
}

/* The same, to be laid on that of `other`. Valine's branches are numbered the other way round than
 * those of isoleucine and threonine, so its CG2 stands where their CG1 and OG1 do. */
static int next_to_match(const Site *site, const Site *other, int before, int atom) {
    bool is_valine = g_str_equal(site->structure->atoms[site->start].residue_name, "VAL");
    bool meets_valine = g_str_equal(other->structure->atoms[other->start].residue_name, "VAL");
    return is_valine && !meets_valine && is_branched_at_beta(other) && atom == site_atom(site, "CB")
               ? site_atom(site, "CG2")
               : next_in_chain(site, before, atom);
}

static double torsion_of(const double *x, const int atoms[4]) {
    Turn turn = geometry_torsion(x, atoms, (Vec[4]){{0}});
    return atan2(turn.sin, turn.cos);
}

/* Turns `atom` and what lies beyond it, seen from `before`, about an axis through `before`. */
static void turn_branch(const Site *site, int before, int atom, Vec axis, double angle, double *x) {
    Vec pivot = vec_at(x, before);
    Placement turn = {pivot, pivot, {cos(angle / 2), vec_scale(sin(angle / 2), vec_unit(axis))}};
    g_autofree bool *seen = g_new0(bool, site->structure->n_atoms);
    g_autofree int *queue = g_new(int, site->structure->n_atoms);
    seen[before] = seen[atom] = true;
    queue[0] = atom;
    placement_apply(turn, 1, x + 3 * (size_t)atom);
    for (int head = 0, tail = 1; head < tail; head++)
        for (int i = 0; i < graph_degree(site->bonds, queue[head]); i++) {
            int other = graph_neighbours(site->bonds, queue[head])[i];
            if (seen[other])
                continue;
            seen[other] = true;
            queue[tail++] = other;
            placement_apply(turn, 1, x + 3 * (size_t)other);
        }
}

/* Points a bond, given as its two atoms, the way of an old one. In a long side chain the strain of
 * the angles adds up to more than an angstrom. */
static void inherit_direction(const Site *new, const Site *old, const int *own, const int *theirs,
                              double *x) {
    Vec present = vec_unit(vec_between(x, own[0], own[1]));
    Vec wanted = vec_unit(vec_between(old->structure->x, theirs[0], theirs[1]));
    Vec axis = vec_cross(present, wanted);
    if (graph_degree(new->bonds, own[0]) == graph_degree(old->bonds, theirs[0]) &&
        vec_norm(axis) > 0 && !graph_ring_size(new->bonds, own[0], own[1], LARGEST_RING) &&
        !graph_ring_size(old->bonds, theirs[0], theirs[1], LARGEST_RING))
        turn_branch(new, own[0], own[1], axis, atan2(vec_norm(axis), vec_dot(present, wanted)), x);
}

static void inherit_torsions(const Site *new, const Site *old, double *x, bool *inherited) {
    int own[4] = {new->joints[JOINT_N], new->joints[JOINT_CA], site_atom(new, "CB"), 0};
    int theirs[4] = {old->joints[JOINT_N], old->joints[JOINT_CA], site_atom(old, "CB"), 0};
    while (own[2] >= 0 && theirs[2] >= 0) {
        inherit_direction(new, old, own + 1, theirs + 1, x);
        own[3] = next_to_match(new, old, own[1], own[2]);
        theirs[3] = next_to_match(old, new, theirs[1], theirs[2]);
        if (own[3] < 0 || theirs[3] < 0)
            return;
        turn_branch(new, own[1], own[2], vec_between(x, own[1], own[2]),
                    torsion_of(old->structure->x, theirs) - torsion_of(x, own), x);
        inherited[own[3] - new->start] = true;
        memmove(own, own + 1, 3 * sizeof *own);
        memmove(theirs, theirs + 1, 3 * sizeof *theirs);
    }
}

/* The old backbone atom of the same name, or -1. */
static int counterpart(const Site *new, const Site *old, int atom) {
    return is_in_side_chain(new, atom) ? -1 : site_atom(old, new->structure->atoms[atom].name);
}

/* By atom of the peptide. A hydrogen in the place of a proline's ring lies in the peptide plane. */
static double *place_atoms(const Site *new, const Site *old, bool *inherited) {
    double *x = superposed(new, old, (const Joint[]){JOINT_N, JOINT_CA, JOINT_C});
    int amide = site_atom(new, "H");
    inherit_torsions(new, old, x, inherited);
    if (amide >= 0 && old->joints[JOINT_PREVIOUS_C] >= 0) {
        g_autofree double *plane =
            superposed(new, old, (const Joint[]){JOINT_PREVIOUS_C, JOINT_N, JOINT_CA});
        vec_put(x, amide, vec_at(plane, amide));
    }
    for (int atom = new->start; atom < new->end; atom++)
        if (counterpart(new, old, atom) >= 0)
            vec_put(x, atom, vec_at(old->structure->x, counterpart(new, old, atom)));
    return x;
}

/* May the QM region begin beyond the beta carbon? It must be cut at one C-C bond, or none. */
static bool can_cut_beyond(const Site *site, int beta) {
    int n_carbons = 0;
    int n_hydrogens = 0;
    for (int i = 0; i < graph_degree(site->bonds, beta); i++) {
        int number = site->structure->atoms[graph_neighbours(site->bonds, beta)[i]].number;
        n_carbons += number == CARBON;
        n_hydrogens += number == HYDROGEN;
    }
    return n_hydrogens >= 2 && n_carbons + n_hydrogens == 4;
}

/* Is the beta carbon QM, with more of the side chain beyond it, and none of that QM? */
static bool is_cut_beyond_beta(const Site *site) {
    const Atom *atoms = site->structure->atoms;
    int beta = site_atom(site, "CB");
    bool goes_on = false;
    for (int i = site->start; i < site->end; i++) {
        if (!is_in_side_chain(site, i) || atom_bearer(site->structure, site->bonds, i) == beta)
            continue;
        if (atoms[i].b_factor == layer_b_factor(LAYER_ML))
            return false;
        goes_on = true;
    }
    return goes_on && beta >= 0 && atoms[beta].b_factor == layer_b_factor(LAYER_ML);
}

/* As a B-factor. A side chain takes the innermost that the old one or its alpha carbon had. But one
 * that was cut off from a QM alpha or beta carbon stays so, where the new one can be cut there. */
static double layer_of(const Site *new, const Site *old, int atom) {
    const Atom *atoms = old->structure->atoms;
    int bearer = atom_bearer(new->structure, new->bonds, atom);
    int beta = site_atom(old, "CB");
    if (counterpart(new, old, bearer) >= 0)
        return atoms[counterpart(new, old, bearer)].b_factor;
    bool is_ring = g_str_equal(new->structure->atoms[atom].residue_name, "PRO");
    if (bearer == site_atom(new, "CB") && beta >= 0 && !is_ring && can_cut_beyond(new, bearer))
        return atoms[beta].b_factor;
    if (!is_ring && is_cut_beyond_beta(old) && can_cut_beyond(new, site_atom(new, "CB")))
        return layer_b_factor(LAYER_MOVABLE);
    double b_factor = atoms[old->joints[JOINT_CA]].b_factor;
    if (beta >= 0 && !is_ring)
        b_factor = fmax(b_factor, layer_b_factor(LAYER_MOVABLE));
    for (int i = old->start; i < old->end; i++)
        if (is_in_side_chain(old, i))
            b_factor = fmin(b_factor, atoms[i].b_factor);
    return b_factor;
}

static void append_residue(Protein *mutant, const Protein *protein, const Site *new,
                           const Site *old, const double *x) {
    const Atom *atoms = old->structure->atoms;
    for (int i = new->start; i < new->end; i++) {
        const Atom *template = &new->structure->atoms[i];
        int same = counterpart(new, old, i);
        mutant->origin[mutant->structure->n_atoms] = same < 0 ? -1 : protein->origin[same];
        Atom *atom = structure_append(mutant->structure, &atoms[old->start], vec_at(x, i));
        g_strlcpy(atom->name, template->name, sizeof atom->name);
        g_strlcpy(atom->residue_name, template->residue_name, sizeof atom->residue_name);
        atom->number = template->number;
        atom->starts_residue &= i == new->start;
        atom->ends_chain = i == new->end - 1 && atoms[old->end - 1].ends_chain;
        atom->b_factor = layer_of(new, old, i);
    }
}

static void build_structure(Protein *mutant, const Protein *protein, const Site *new,
                            const Site *old, bool *inherited) {
    const Structure *before = protein->structure;
    int n_atoms = mutant->topology->n_atoms;
    int n_after = before->n_atoms - old->end;
    g_autofree double *x = place_atoms(new, old, inherited);
    mutant->structure = structure_with_room(n_atoms);
    mutant->structure->from_cif = before->from_cif;
    mutant->origin = g_new(int, n_atoms);
    memcpy(mutant->origin, protein->origin, (size_t)old->start * sizeof(int));
    memcpy(mutant->origin + n_atoms - n_after, protein->origin + old->end,
           (size_t)n_after * sizeof(int));
    structure_append_range(mutant->structure, before, 0, old->start);
    append_residue(mutant, protein, new, old, x);
    structure_append_range(mutant->structure, before, old->end, before->n_atoms);
    mutant->vacated = g_array_ref(protein->vacated);
    for (int atom = old->start; atom < old->end; atom++)
        if (is_in_side_chain(old, atom) && before->atoms[atom].number > HYDROGEN)
            g_array_append_vals(mutant->vacated, (const Vec[]){vec_at(before->x, atom)}, 1);
}

static bool is_joint(const Site *site, int atom) {
    for (int i = 0; i < N_JOINTS; i++)
        if (site->joints[i] == atom)
            return true;
    return false;
}

/* A CMAP term goes with the alpha carbon in its middle. */
static bool is_of_template(const int *atoms, int n_atoms, const void *context) {
    const Site *new = context;
    bool has_new_atom = false;
    for (int i = 0; i < n_atoms; i++)
        has_new_atom |= !is_joint(new, atoms[i]);
    return has_new_atom || (n_atoms == 5 && atoms[2] == new->joints[JOINT_CA]);
}

static bool is_of_protein(const int *atoms, int n_atoms, const void *context) {
    const Site *old = context;
    return old && !(n_atoms == 5 && atoms[2] == old->joints[JOINT_CA]);
}

/* The atoms before the residue bring all the protein's terms that stay. */
static GString *splice(const Parm7Source *protein, const Parm7Source *peptide, const Site *new,
                       const Site *old, Error *error) {
    int n = protein->topology->n_atoms;
    int m = peptide->topology->n_atoms;
    int growth = new->end - new->start - (old->end - old->start);
    g_autofree bool *kept = g_new0(bool, 2 * n + m);
    g_autofree int *places = g_new(int, n + m);
    bool *after = kept + n;
    bool *inserted = after + n;
    int *joined = places + n;
    for (int atom = 0; atom < n; atom++) {
        kept[atom] = atom < old->start;
        after[atom] = atom >= old->end;
        places[atom] = kept[atom] ? atom : after[atom] ? atom + growth : -1;
    }
    for (int atom = 0; atom < m; atom++) {
        inserted[atom] = atom >= new->start && atom < new->end;
        joined[atom] = -1;
    }
    for (int i = 0; i < N_JOINTS; i++) {
        if (new->joints[i] < 0 || old->joints[i] < 0)
            continue;
        if (inserted[new->joints[i]])
            places[old->joints[i]] = old->start + new->joints[i] - new->start;
        joined[new->joints[i]] = places[old->joints[i]];
    }
    return parm7_assemble((const Parm7Part[]){{protein, kept, 1, places, is_of_protein, old},
                                              {peptide, inserted, 1, joined, is_of_template, new},
                                              {protein, after, 1, NULL, is_of_protein, NULL}},
                          3, error);
}

bool side_chain_replace(Protein *protein, int start, const ResidueTemplate *template,
                        bool *inherited, Error *error) {
    g_auto(Site) old = site_new(protein->topology, protein->structure, start);
    g_auto(Site) new = site_new(template->source.topology, template->structure, template->start);
    if (old.joints[JOINT_H] < 0) /* so that the template gives its terms */
        new.joints[JOINT_H] = -1;
    Parm7Source source = {protein->text, "the topology", protein->topology};
    g_auto(Protein) mutant = {.text = splice(&source, &template->source, &new, &old, error)};
    mutant.topology = mutant.text ? parm7_parse(mutant.text, "the mutant's topology", error) : NULL;
    if (!mutant.topology)
        return false;
    build_structure(&mutant, protein, &new, &old, inherited);
    Protein before = *protein;
    *protein = mutant;
    mutant = before;
    return true;
}
